#include "tracetop/query/details.h"
#include "tracetop/base/demangle.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/query/analysis.h"
#include "tracetop/store/records.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_LIMIT = 2000, VALUE_BYTES = 4000, FLOWS_SHOWN = 8 };

/* Of arguments: how deep they are unfolded, and the longest array that stays on one line. */
enum { DEEPEST_UNFOLDED = 8, INLINE_COLUMNS = 100 };

enum { SOURCE_BYTES = 4 << 20, SOURCE_LINES = 40, SOURCE_LINE_BYTES = 400 };

static void add_line(Details *details, const char *label, Slice value, int depth) {
    value.length = MIN(value.length, VALUE_BYTES);
    StrId kept = intern(&details->strings, value);

    Detail line = {.value = strings_text(&details->strings, kept), .depth = depth};
    line.label = strings_keep(&details->strings, label);
    vec_push(&details->lines, line);
}

static void highlight_last_line(Details *details) { vec_last(&details->lines).highlighted = true; }

void details_heading(Details *details, const char *heading) { add_line(details, heading, (Slice){0}, 0); }

void details_field(Details *details, const char *label, const char *format, ...) {
    Text value = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&value, format, arguments);
    va_end(arguments);

    add_line(details, label, text_slice(&value), 0);
    vec_free(&value);
}

/* The path comes from a trace. Opening a device may have effects, so it is checked before as well as after. */
static bool read_regular_file(const char *path, Text *text) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return false;

    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) return false;

    size_t size = (size_t)MIN(status.st_size, SOURCE_BYTES);
    vec_reserve(text, size + 1);

    ssize_t got = 0;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) got = read(fd, text->at, size);
    close(fd);
    if (got <= 0) return false;

    text->count = (size_t)got;
    return true;
}

static void add_source_lines(Details *details, Slice source, uint64_t first, uint64_t last) {
    Slice line;

    for (uint64_t number = 1; number <= last; number++) {
        if (!slice_split(&source, '\n', &line)) break;
        if (number < first) continue;
        if (number - first == SOURCE_LINES) break;

        details_field(details, NULL, "%5" PRIu64 "  %.*s", number, (int)MIN(line.length, SOURCE_LINE_BYTES), line.at);
        if (number == first) highlight_last_line(details);
    }
}

void details_source(Details *details, const char *path, uint64_t first, uint64_t last) {
    Text text = {0};

    if (read_regular_file(path, &text)) add_source_lines(details, text_slice(&text), first, last);
    else details_field(details, NULL, "(the source file cannot be read here)");
    vec_free(&text);
}

/* Writes an argument's value on one line. False if its members are to have lines of their own instead. */
static bool write_inline(Text *value, const cJSON *item, int depth) {
    bool can_unfold = item->child && depth <= DEEPEST_UNFOLDED;
    if (can_unfold && cJSON_IsObject(item)) return false;

    if (cJSON_IsString(item)) text_add(value, item->valuestring);
    else json_tree_write(value, item);
    return !can_unfold || value->count <= INLINE_COLUMNS;
}

static void add_members(Details *details, const cJSON *container, int depth) {
    unsigned index = 0;

    for (const cJSON *item = container->child; item; item = item->next) {
        if (details->lines.count >= LINE_LIMIT) break;

        Label position = label_format("%u", index);
        const char *label = item->string ? item->string : position.text;
        index++;

        Text value = {0};
        if (write_inline(&value, item, depth)) {
            add_line(details, label, text_slice(&value), depth);
        } else {
            add_line(details, label, SLICE(""), depth);
            add_members(details, item, depth + 1);
        }
        vec_free(&value);
    }
}

static void add_arguments(Details *details, const cJSON *arguments) {
    if (!arguments || !(arguments->child || cJSON_IsString(arguments))) return;

    details_heading(details, "Arguments");
    if (cJSON_IsString(arguments)) details_field(details, NULL, "%s", arguments->valuestring);
    else add_members(details, arguments, 0);
}

static void add_time(Details *details, const Run *run, const char *label, Ticks ticks, const char *remark) {
    Time time = clock_time(run->clock, (long double)ticks);
    Text exact = {0};

    if (run->clock.counts_cycles) {
        text_number(&exact, time.cycles);
        text_add(&exact, " cycles");
    } else {
        text_number(&exact, time.ns);
        text_add(&exact, " ns");
    }

    details_field(details, label, "%s (%s)%s", label_time(time).text, text_str(&exact), remark);
    vec_free(&exact);
}

/* A summary is drawn, but is none of the run's calls. */
static bool is_summary(const Run *run, uint32_t span) { return span >= run->span_count; }

static const char *remark_on_duration(const Run *run, uint32_t span) {
    uint8_t flags = run->flags[span];

    if (flags & SPAN_UNFINISHED) return run->is_growing ? " so far: running" : ", unfinished";
    if (flags & SPAN_CLIPPED) return ", cut short: the recorded one is impossible";
    if (flags & SPAN_APPROXIMATE) return ", approximate";
    if (is_summary(run, span)) return ", a summary: not counted";
    return "";
}

static void add_times(Details *details, const Run *run, uint32_t span) {
    const char *remark = remark_on_duration(run, span);
    if (span_is_aggregate(run, span)) {
        add_time(details, run, "total", run->duration[span], remark);
        return;
    }

    add_time(details, run, "duration", run->duration[span], remark);
    if (span_has_self(run, span) && run->self[span] != run->duration[span])
        add_time(details, run, "self", run->self[span], "");
    add_time(details, run, "start", run->start[span], "");
    if (is_summary(run, span)) return;

    bool is_work = span_is_work(run, span);
    if (!is_work && run->launches.device && run->launches.device[span])
        add_time(details, run, "device", run->launches.device[span], "");

    uint32_t caller = span_caller(run, span);
    if (caller != NONE) details_field(details, is_work ? "launched by" : "caller", "%s", span_name(run, caller));
}

static void add_flows(Details *details, const Run *run, uint32_t span) {
    const EdgeList sides[] = {edges_to(&run->edges, span), edges_from(&run->edges, span)};
    size_t count = 0;

    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            Edge edge = edge_at(sides[side], i);
            if (edge.kind != EDGE_FLOW) continue;

            count++;
            if (count > FLOWS_SHOWN) continue;
            if (edge.from == span) details_field(details, "flows to", "%s", span_name(run, edge.to));
            else details_field(details, "flows from", "%s", span_name(run, edge.from));
        }
    }
    if (count > FLOWS_SHOWN) details_field(details, "flows", "%zu more", count - FLOWS_SHOWN);
}

static void add_key(Details *details, Run *run, const Key *key, uint32_t span, Progress *progress) {
    if (key->is_hidden || !key_is_text(key) || (key->is_costly && key->prepare)) return;
    if (key->kind == KEY_COLUMN && is_summary(run, span)) return;

    Error ignored;
    if (!run_key(run, key->name, progress, &key, &ignored)) return;

    const char *value = run_text(run, key_value(run, key, span));
    if (value && *value) details_field(details, key->name, "%s", value);
}

/* Leaves out the first key, which is the name. */
static void add_keys(Details *details, Run *run, uint32_t span, Progress *progress) {
    details_heading(details, "Keys");
    for (size_t i = 1; i < run->keys.count; i++) add_key(details, run, run->keys.at[i], span, progress);
}

static void add_what_is_known(Details *details, Run *run, uint32_t span) {
    for (size_t i = 0; i < run->analyses.count; i++)
        if (run->analyses.at[i]->introduce) run->analyses.at[i]->introduce(run, span, details);

    add_times(details, run, span);
    add_flows(details, run, span);

    for (size_t i = 0; i < run->analyses.count; i++)
        if (run->analyses.at[i]->details) run->analyses.at[i]->details(run, span, details);
}

Details *details_of_span(Run *run, uint32_t span, Progress *progress) {
    const Records *records = run->family->records;
    Source *source = run->parts.at[span_track(run, span)->part];
    if (source_changed(source)) source_rest(source); /* what it still holds is no longer the file */

    Error error = {0};
    Text record = {0};
    cJSON *event = records->span_event ? records->span_event(run, span, &error) : NULL;
    bool has_text = records->text && records->text(run, span, &record, &error);
    const cJSON *arguments = json_tree_get(event, "args");

    Details *details = xcalloc(1, sizeof *details);
    Demangled scratch;
    const char *name = demangled(span_name(run, span), &scratch);
    add_line(details, NULL, slice_of(name), 0);
    highlight_last_line(details);
    if (run->family->is_digest) {
        details_field(details, NULL, "A digest keeps no single calls. Enter opens the trace of this rank.");
        details_field(details, "rank", "%s", run_text(run, span_track(run, span)->slot[TRACK_RANK]));
        return details;
    }
    if (error.message[0]) details_field(details, NULL, "%s (R reloads)", error.message);

    details->arguments = arguments;
    add_what_is_known(details, run, span);
    details->arguments = NULL;

    add_keys(details, run, span, progress);
    if (name == scratch.text) details_field(details, "mangled", "%s", span_name(run, span));
    add_arguments(details, arguments);
    if (has_text) details_field(details, "record", "%s", text_str(&record));

    cJSON_Delete(event);
    vec_free(&record);
    return details;
}

void details_free(Details *details) {
    if (!details) return;

    vec_free(&details->lines);
    strings_free(&details->strings);
    free(details);
}
