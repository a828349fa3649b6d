/* Hardware counters: read from a row's meta data, and given to the zone in which the firmware wrote them out. */
#include "tenstorrent.h"
#include "tracetop/base/number.h"

#include <inttypes.h>

static bool is_one_of(char c, const char *set) { return c != '\0' && strchr(set, c) != NULL; }

/* Of JSON whose commas became semicolons, and whose quotes a spreadsheet may have doubled. Empty if it is absent or
 * cut off. */
static Slice member(Slice line, const char *quoted_name) {
    const char *end = line.at + line.length;
    const char *from = slice_find(line, quoted_name);
    if (!from) return SLICE("");

    from += strlen(quoted_name);
    while (from < end && is_one_of(*from, "\": ")) from++;

    const char *to = from;
    while (to < end && !is_one_of(*to, "\";,}")) to++;
    return to < end ? slice_trim(slice_between(from, to)) : SLICE("");
}

static uint64_t last_part_position(const Run *run, uint64_t offset) {
    return (uint64_t)record_position((uint32_t)run->parts.count - 1, offset);
}

StrId read_counter(Run *run, Slice line, uint64_t offset) {
    DeviceLog *log = run->detail;
    Slice name = member(line, "\"counter type\"");
    Counter counter = {.span = NONE};

    if (!name.length || !parse_u64(member(line, "\"value\""), &counter.value)) return NO_STR;
    if (!parse_u64(member(line, "\"ref cnt\""), &counter.reference)) return NO_STR;

    counter.name = intern(&run->strings, name);
    map_put(&log->counter_at, last_part_position(run, offset), (uint32_t)log->counters.count);
    vec_push(&log->counters, counter);
    return counter.name;
}

/* The outermost zone that began last, since the one around the mark may have lost its end. NONE if there is none. */
static uint32_t zone_of_mark(const Run *run, const Mark *mark) {
    uint32_t span = track_span_before(run, &run->tracks.at[mark->track], mark->time);

    while (span != NONE && run->parent[span] != NONE) span = run->parent[span];
    return span;
}

/* Returns the counters that have a launch, by zone. A file that failed may have left some that have no mark. */
static Counters counters_by_zone(Run *run) {
    const DeviceLog *log = run->detail;
    const uint32_t *launch_of = run_column_values(run, LAUNCH_COLUMN);
    Counters placed = {0};

    for (size_t i = 0; i < run->marks.count; i++) {
        const Mark *mark = &run->marks.at[i];
        uint64_t position = (uint64_t)record_position(run->tracks.at[mark->track].part, mark->offset);
        uint32_t index = map_get(&log->counter_at, position);
        if (index == NONE || log->counters.at[index].name != mark->name) continue;

        Counter counter = log->counters.at[index];
        counter.span = zone_of_mark(run, mark);
        if (counter.span != NONE && launch_of[counter.span] != NONE) vec_push(&placed, counter);
        else
            warn(&run->warnings, WARN_UNMATCHED, run_whole(run), "a hardware counter is in no launch, and is left out");
    }
    return placed;
}

/* A log's keys are what --save writes of a zone. */
static void add_counters_key(Run *run) {
    const DeviceLog *log = run->detail;
    StrId *texts = xcalloc(run->span_count, sizeof *texts);
    Text text = {0};

    for (size_t i = 0; i < log->counters.count; i++) {
        const Counter *counter = &log->counters.at[i];

        text_join(&text, " ", run_text(run, counter->name));
        text_printf(&text, "=%" PRIu64 "/%" PRIu64, counter->value, counter->reference);
        if (i + 1 < log->counters.count && counter[1].span == counter->span) continue;

        texts[counter->span] = intern(&run->strings, text_slice(&text));
        text.count = 0;
    }

    vec_free(&text);
    run_add_key(run,
                &(Key){.name = "counters", .kind = KEY_COLUMN, .element = texts, .owned = texts, .is_hidden = true});
}

void place_counters(Run *run) {
    DeviceLog *log = run->detail;
    if (!log->counters.count) return;

    Counters placed = counters_by_zone(run);
    vec_free(&log->counters);
    map_free(&log->counter_at);
    log->counters = placed;

    if (placed.count) add_counters_key(run);
}
