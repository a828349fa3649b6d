#include "tracetop/io/lines.h"
#include "tracetop/io/scan.h"

enum { ESCAPE = 0x1B };

/* The first line ending or the window's end. Sets *coloured when it may have passed an escape byte. */
static const char *find_ending(const Stream *stream, bool *coloured) {
    for (const char *at = stream->at; at < stream->end; at += 16) {
        unsigned endings = scan_mask(at, '\n', '\r');
        *coloured |= scan_mask(at, ESCAPE, ESCAPE) != 0;
        if (endings) return at + __builtin_ctz(endings);
    }
    return stream->end;
}

static void strip_colours(Lines *lines) {
    Text *plain = &lines->plain;
    plain->count = 0;
    const char *end = lines->text.at + lines->text.length;
    for (const char *at = lines->text.at; at < end; at++) {
        if (at[0] != ESCAPE || at[1] != '[') {
            text_char(plain, *at);
            continue;
        }
        for (at += 2; at < end && *at >= ' ' && *at < '@';) at++;
    }
    size_t length = plain->count;
    vec_extend(plain, length + INPUT_PADDING, 0);
    lines->text = (Slice){plain->at, length};
}

bool lines_next(Lines *lines) {
    Stream *stream = lines->stream;
    bool coloured = false;
    lines->shortened = false;
    const char *ending = find_ending(stream, &coloured);
    while (stream->end - ending < 2 && !stream->ended) { /* two, to see the LF after a CR */
        if (ending - stream->at > LINE_LIMIT) {
            stream->at = ending - LINE_LIMIT / 2;
            lines->shortened = true;
        }
        stream_refill(stream);
        ending = find_ending(stream, &coloured);
    }
    if (stream->at == stream->end) return false;
    lines->text = slice_between(stream->at, ending);
    lines->number++;
    lines->offset = stream_offset(stream, stream->at);
    lines->terminated = ending < stream->end;
    stream->at = ending + lines->terminated + (ending[0] == '\r' && ending[1] == '\n');
    if (coloured) strip_colours(lines);
    return true;
}

void lines_free(Lines *lines) { vec_free(&lines->plain); }
