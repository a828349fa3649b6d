#include "tracetop/store/records.h"
#include "tracetop/base/sort.h"

/* A merge may have more files than a process may have descriptors. */
bool view_record(Run *run, uint32_t part, uint64_t offset, size_t wanted, Slice *view, Error *error) {
    if (part != run->open_part) source_rest(run->parts.at[run->open_part]);
    run->open_part = part;

    return source_view(run->parts.at[part], offset, wanted, view, error);
}

static bool line_of_span(Run *run, uint32_t span, Text *line, Error *error) {
    enum { SHOWN_BYTES = 1024 };
    uint32_t part = span_track(run, span)->part;
    Slice view;
    if (!view_record(run, part, run->offset[span], SHOWN_BYTES, &view, error)) return false;

    size_t length = strcspn(view.at, "\r\n");
    text_append(line, (Slice){view.at, MIN(length, SHOWN_BYTES)});
    return true;
}

const Records LINE_RECORDS = {.text = line_of_span};

void sort_by_offsets(const Run *run, const uint64_t *offsets, uint32_t *spans, size_t count) {
    int64_t *positions = xmalloc(count, sizeof *positions);

    for (size_t i = 0; i < count; i++) {
        uint32_t part = run->parts.count > 1 ? span_track(run, spans[i])->part : 0;
        positions[i] = record_position(part, offsets[spans[i]]);
    }

    sort_by_key(positions, spans, count, NULL, NULL);
    free(positions);
}

void sort_by_record(const Run *run, uint32_t *spans, size_t count) { sort_by_offsets(run, run->offset, spans, count); }
