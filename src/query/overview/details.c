#include "tracetop/query/details.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/query/analysis.h"
#include "tracetop/store/records.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_LIMIT = 2000, INLINE_COLUMNS = 100, VALUE_BYTES = 4000, SOURCE_BYTES = 4 << 20, SOURCE_LINES = 40 };

static void add_line(Details *details, const char *label, Slice value, int depth) {
    value.length = MIN(value.length, VALUE_BYTES);
    vec_push(&details->lines,
             (Detail){strings_keep(&details->strings, label),
                      strings_text(&details->strings, intern(&details->strings, value)), depth, false});
}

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

static bool read_regular_file(const char *path, Text *text) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return false;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) return false;
    size_t size = (size_t)MIN(status.st_size, SOURCE_BYTES);
    vec_reserve(text, size + 1);
    ssize_t got = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? read(fd, text->at, size) : -1;
    close(fd);
    text->count = (size_t)MAX(got, 0);
    return got > 0;
}

void details_source(Details *details, const char *path, uint64_t first, uint64_t last) {
    Text text = {0};
    Slice rest = read_regular_file(path, &text) ? text_slice(&text) : (Slice){0}, line;
    if (!rest.at) details_field(details, NULL, "(the source file cannot be read here)");
    for (uint64_t number = 1; number <= last && slice_split(&rest, '\n', &line); number++) {
        if (number < first) continue;
        if (number - first == SOURCE_LINES) break;
        details_field(details, NULL, "%5" PRIu64 "  %.*s", number, (int)MIN(line.length, 400), line.at);
        vec_last(&details->lines).highlighted = number == first;
    }
    vec_free(&text);
}

static void add_tree(Details *details, const cJSON *container, int depth) {
    unsigned index = 0;
    for (const cJSON *item = container->child; item && details->lines.count < LINE_LIMIT; item = item->next, index++) {
        Label position = label_format("%u", index);
        const char *label = item->string ? item->string : position.text;
        Text value = {0};
        if (cJSON_IsString(item)) text_add(&value, item->valuestring);
        else if (!cJSON_IsObject(item) || !item->child || depth > 8) json_tree_write(&value, item);
        bool unfolds = item->child && depth <= 8 && (cJSON_IsObject(item) || value.count > INLINE_COLUMNS);
        add_line(details, label, unfolds ? SLICE("") : text_slice(&value), depth);
        vec_free(&value);
        if (unfolds) add_tree(details, item, depth + 1);
    }
}

static void add_time(Details *details, const Run *run, const char *label, Ticks ticks, const char *remark) {
    Time time = clock_time(run->clock, (long double)ticks);
    Text exact = {0};
    text_number(&exact, run->clock.counts_cycles ? time.cycles : time.ns);
    details_field(details, label, "%s (%s %s)%s", label_time(time).text, text_str(&exact),
                  run->clock.counts_cycles ? "cycles" : "ns", remark);
    vec_free(&exact);
}

static void add_times(Details *details, const Run *run, uint32_t span) {
    uint8_t flags = run->flags[span];
    const char *remark = span >= run->span_count ? ", a summary: not counted" : "";
    if (flags & SPAN_APPROXIMATE) remark = ", approximate";
    if (flags & SPAN_CLIPPED) remark = ", cut short: the recorded one is impossible";
    if (flags & SPAN_UNFINISHED) remark = ", unfinished";

    add_time(details, run, span_is_aggregate(run, span) ? "total" : "duration", run->duration[span], remark);
    if (span_is_aggregate(run, span)) return;
    if (span_has_self(run, span) && run->self[span] != run->duration[span])
        add_time(details, run, "self", run->self[span], "");
    add_time(details, run, "start", run->start[span], "");
    if (span >= run->span_count) return;
    if (run->launches.device && !span_is_work(run, span) && run->launches.device[span])
        add_time(details, run, "device", run->launches.device[span], "");
    uint32_t caller = span_caller(run, span);
    if (caller != NONE)
        details_field(details, span_is_work(run, span) ? "launched by" : "caller", "%s", span_name(run, caller));
}

static void add_flows(Details *details, const Run *run, uint32_t span) {
    enum { FLOWS_SHOWN = 8 };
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

static void add_keys(Details *details, Run *run, uint32_t span, Progress *progress) {
    for (size_t i = 1; i < run->keys.count; i++) {
        const Key *key = run->keys.at[i];
        Error ignored;
        if (key->is_hidden || !key_is_text(key) || (key->kind == KEY_COLUMN && span >= run->span_count) ||
            !run_key(run, key->name, progress, &key, &ignored))
            continue;
        const char *value = run_text(run, key_value(run, key, span));
        if (value && *value) details_field(details, key->name, "%s", value);
    }
}

static void add_arguments(Details *details, const cJSON *arguments) {
    if (!arguments || !(arguments->child || cJSON_IsString(arguments))) return;

    details_heading(details, "Arguments");
    if (cJSON_IsString(arguments)) details_field(details, NULL, "%s", arguments->valuestring);
    else add_tree(details, arguments, 0);
}

Details *details_of_span(Run *run, uint32_t span, Progress *progress) {
    const Records *records = run->family->records;
    Details *details = xcalloc(1, sizeof *details);
    Source *source = run->parts.at[span_track(run, span)->part];
    if (source_changed(source)) source_rest(source); /* what it still holds is no longer the file */

    Error error = {0};
    Text record = {0};
    cJSON *event = records->span_event ? records->span_event(run, span, &error) : NULL;
    bool has_text = records->text && records->text(run, span, &record, &error);
    details->arguments = json_tree_get(event, "args");

    add_line(details, NULL, slice_of(span_name(run, span)), 0);
    vec_last(&details->lines).highlighted = true;
    if (error.message[0]) details_field(details, NULL, "%s (R reloads)", error.message);
    add_times(details, run, span);
    add_flows(details, run, span);
    for (size_t i = 0; i < run->analyses.count; i++)
        if (run->analyses.at[i]->details) run->analyses.at[i]->details(run, span, details);

    details_heading(details, "Keys");
    add_keys(details, run, span, progress);
    add_arguments(details, details->arguments);
    if (has_text) details_field(details, "record", "%s", text_str(&record));

    details->arguments = NULL;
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
