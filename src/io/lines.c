#include "tracetop/io/lines.h"
#include "tracetop/io/scan.h"

enum { ESCAPE = 0x1B };

/* The first line ending or the window's end. Sets *coloured when it may have passed an escape byte. */
static const char *find_ending(const Stream *stream, bool *coloured) {
    for (const char *at = stream->at; at < stream->end; at += SCAN_BLOCK_BYTES) {
        unsigned endings = scan_mask(at, '\n', '\r');

        if (scan_mask(at, ESCAPE, ESCAPE)) *coloured = true;
        if (endings) return at + __builtin_ctz(endings);
    }
    return stream->end;
}

/* Steps over the parameters of a control sequence and the letter that ends it. */
static const char *skip_sequence(const char *at, const char *end) {
    while (at < end && *at >= ' ' && *at < '@') at++;
    return at + 1;
}

static void strip_colours(Lines *lines) {
    const char *at = lines->text.at;
    const char *end = at + lines->text.length;
    Text *plain = &lines->plain;

    plain->count = 0;
    while (at < end) {
        if (at[0] == ESCAPE && at[1] == '[') at = skip_sequence(at + 2, end);
        else text_char(plain, *at++);
    }

    lines->text = text_padded(plain);
}

/* Like find_ending, but refills until the window holds the whole line, or as much as is kept of it. */
static const char *read_to_ending(Lines *lines, bool *coloured) {
    Stream *stream = lines->stream;

    lines->shortened = false;
    for (;;) {
        const char *ending = find_ending(stream, coloured);
        bool is_whole = stream->end - ending >= 2 || *ending == '\n'; /* a CR may yet have its LF */
        if (is_whole || stream->ended) return ending;

        if (ending - stream->at > LINE_LIMIT) {
            stream->at = ending - LINE_LIMIT / 2;
            lines->shortened = true;
        }
        stream_refill(stream);
    }
}

bool lines_next(Lines *lines) {
    Stream *stream = lines->stream;
    bool coloured = false;
    const char *ending = read_to_ending(lines, &coloured);
    if (stream->at == stream->end) return false;

    lines->text = slice_between(stream->at, ending);
    lines->number++;
    lines->offset = stream_offset(stream, stream->at);
    lines->terminated = ending < stream->end;
    if (coloured) strip_colours(lines);

    if (!lines->terminated) stream->at = ending;
    else if (ending[0] == '\r' && ending[1] == '\n') stream->at = ending + 2;
    else stream->at = ending + 1;
    return true;
}

void lines_free(Lines *lines) { vec_free(&lines->plain); }
