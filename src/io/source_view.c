/* Revisits a source at any offset. */
#include "source_state.h"
#include "tracetop/io/outfile.h"

enum { VIEW_BYTES = 256 * 1024, SHORT_JUMP_BYTES = 1 << 20, JUMPS_BEFORE_UNZIPPING = 8 };

/* The last one at or before `offset`, or else the start of the file, which has no inflater. */
static Place snapshot_before(const Source *source, uint64_t offset) {
    Place found = {0};

    for (size_t i = 0; i < source->snapshots.count; i++) {
        if (source->snapshots.at[i].offset > offset) break;
        found = source->snapshots.at[i];
    }
    return found;
}

/* Takes over the place's inflater. */
static void jump_to(Source *source, Place place) {
    inflater_free(source->place.inflater);
    source->place = place;
    source->unread.length = 0;
    source->exhausted = false;
}

/* Moves to `offset`, by way of the nearest snapshot when that is closer than the present place. Overwrites the window.
 */
static void seek(Source *source, uint64_t offset) {
    if (!source->gzip) {
        jump_to(source, (Place){.raw_offset = offset, .offset = offset});
        return;
    }

    const Place *place = &source->place;
    Place start = snapshot_before(source, offset);
    bool is_on_the_way = place->inflater && place->offset >= start.offset && place->offset <= offset;
    if (!is_on_the_way) {
        start.inflater = start.inflater ? inflater_copy(start.inflater) : inflater_new();
        jump_to(source, start);
    }

    while (place->offset < offset && !source->exhausted)
        source_read_text(source, source->window.at, MIN(offset - place->offset, VIEW_BYTES));
}

/* Each jump back in gzip inflates megabytes again. Without room for the copy, it stays that slow. */
static void unzip_for_jumps(Source *source) {
    int spool = spool_open(&(Error){0});
    bool is_written = spool >= 0;

    seek(source, 0);
    while (is_written && !source->exhausted)
        is_written =
            write_all(spool, (Slice){source->window.at, source_read_text(source, source->window.at, VIEW_BYTES)});

    source->text_fd = spool;
    source->has_text_fd = is_written;
    if (!is_written) close_descriptor(&source->text_fd);
}

static size_t read_on(Source *source, uint64_t offset, char *buffer, size_t size) {
    if (!source->has_text_fd) return source_read_text(source, buffer, size);

    ssize_t got = pread(source->text_fd, buffer, size, (off_t)offset);
    return (size_t)MAX(got, 0);
}

/* The bytes from `offset` to the end of the window; 0 if it is outside. */
static size_t bytes_held_from(const Source *source, uint64_t offset) {
    uint64_t end = source->window_end;

    if (offset >= end || end - offset > source->window.count) return 0;
    return end - offset;
}

/* Makes the window start at `offset`. After a jump it reads little, since another may follow. */
static void fill_window(Source *source, uint64_t offset, size_t wanted) {
    Text *window = &source->window;
    size_t kept = bytes_held_from(source, offset);
    size_t size = MAX(wanted, kept ? MIN(2 * window->count, VIEW_BYTES) : 0);
    vec_reserve(window, MAX(size, VIEW_BYTES) + INPUT_PADDING);

    if (!kept && source->expects_jumps && offset < source->window_end) {
        source->jumps_back++;
        if (source->gzip && source->jumps_back == JUMPS_BEFORE_UNZIPPING) unzip_for_jumps(source);
    }

    if (kept) memmove(window->at, window->at + window->count - kept, kept);
    else if (!source->has_text_fd) seek(source, offset);

    window->count = kept + read_on(source, offset + kept, window->at + kept, size - kept);
    text_padded(window);
    source->window_end = offset + window->count;
    source->window_is_last = window->count < size;
}

/* While jumps are short, as between the ends of a pair, a window that reaches both ways holds them all. */
static void fill_window_around(Source *source, uint64_t offset, size_t wanted) {
    uint64_t start = source->window_end - source->window.count;
    bool is_near = offset >= start && offset < source->window_end + SHORT_JUMP_BYTES;

    if (source->expects_jumps && is_near && source->jumps_back < JUMPS_BEFORE_UNZIPPING) {
        size_t behind = MIN(offset - start, SHORT_JUMP_BYTES);
        fill_window(source, offset - behind, behind + wanted + SHORT_JUMP_BYTES);
    } else {
        fill_window(source, offset, wanted);
    }
}

void source_expect_jumps(Source *source) { source->expects_jumps = true; }

bool source_view(Source *source, uint64_t offset, size_t wanted, Slice *view, Error *error) {
    const Text *window = &source->window;
    size_t held = bytes_held_from(source, offset);

    if (!held || (held < wanted && !source->window_is_last)) {
        if (!source_wake(source, error)) return false;

        fill_window_around(source, offset, wanted);
        if (!source_check_unchanged(source, error)) return false;
        held = bytes_held_from(source, offset);
    }

    *view = (Slice){window->at + window->count - held, held};
    return true;
}
