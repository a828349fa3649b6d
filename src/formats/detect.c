/* Tells a file's format from its content. */
#include "tracetop/formats/format.h"
#include "tracetop/io/foreign.h"
#include "tracetop/io/trace_scan.h"

enum { SAMPLE_SPANS = 200, SAMPLE_BYTES = 16 << 20, SEARCH_BYTES = 4 * SAMPLE_BYTES };

typedef struct {
    const Format *by_event, *by_member;
    unsigned objects, events, spans;
    bool truncated, has_array;
    bool ran_out; /* of window, so that more may follow */
    bool is_all;  /* only blanks follow it */
} Sample;

static bool sample_event(void *context, const Event *event) {
    Sample *sample = context;
    char phase = event_phase(event);

    if (event->whole.text.length > strlen("{}")) sample->objects++;
    if (event->ph.type || event->ts.type) sample->events++;
    if (phase && phase != 'M') sample->spans++;

    for (const Format *const *format = FORMATS; *format && !sample->by_event; format++)
        if ((*format)->claims_event && (*format)->claims_event(event)) sample->by_event = *format;
    return !sample->by_event && sample->spans < SAMPLE_SPANS;
}

static void sample_member(void *context, const JsonMember *member, uint64_t offset, uint64_t length) {
    Sample *sample = context;
    (void)offset, (void)length;

    for (const Format *const *format = FORMATS; *format && !sample->by_member; format++)
        if ((*format)->claims_member && (*format)->claims_member(member)) sample->by_member = *format;
}

static void sample_fault(void *context, ScanFault fault, const char *at) {
    (void)at;
    ((Sample *)context)->truncated |= fault == FAULT_TRUNCATED;
}

static const Format *format_for_others(bool is_json) {
    const Format *const *format = FORMATS;
    while (*format && !(is_json ? (*format)->takes_other_json : (*format)->takes_other_text)) format++;

    assert(*format);
    return *format;
}

static bool widened(Stream *stream) { return stream_unread(stream).length < SAMPLE_BYTES && stream_refill(stream); }

static Sample take_sample(Slice text, size_t *effort) {
    Sample sample = {0};
    Stream window = stream_over(text);

    sample.has_array = trace_scan(&window, &(TraceHandler){sample_event, sample_member, sample_fault, &sample, NULL});
    sample.ran_out = sample.truncated || window.at + 1 >= window.end;
    sample.is_all = sample.truncated || json_skip_blanks(window.at) >= window.end;

    *effort += (size_t)(window.at - text.at);
    return sample;
}

/* Without events, it is one if it holds an empty list of them or was cut off before the first. */
static bool is_trace(const Sample *sample, bool is_object, bool starts_file) {
    if (sample->events) return true;
    if (sample->objects) return false;

    if (starts_file && sample->truncated) return true;
    return sample->has_array && (is_object || (starts_file && sample->is_all));
}

/* The format of the JSON document `skip` bytes into the window, or NULL if it is no trace. Adds the bytes that
 * it read to `effort`. */
static const Format *json_format(Stream *stream, size_t skip, size_t *effort) {
    bool starts_file = json_skip_blanks(stream->at) == stream->at + skip;
    Sample sample;

    do sample = take_sample(slice_from(stream_unread(stream), skip), effort);
    while (!sample.by_event && sample.spans < SAMPLE_SPANS && sample.ran_out && widened(stream));

    if (!is_trace(&sample, stream->at[skip] == '{', starts_file)) return NULL;
    if (sample.by_event) return sample.by_event;
    return sample.by_member ? sample.by_member : format_for_others(true);
}

/* Moves the stream to the document if it is a trace. */
static const Format *try_json(Stream *stream, size_t skip, size_t *effort, Warnings *warnings) {
    const Format *format = json_format(stream, skip, effort);
    if (format && json_skip_blanks(stream->at) != stream->at + skip)
        warn(warnings, WARN_EXTRA_TEXT, ((Location){.file = source_name(stream->source), .line = 1}),
             "%zu bytes of text before the trace were passed over", skip);
    if (format) stream->at += skip;
    return format;
}

static const Format *json_at_line_start(Stream *stream, Warnings *warnings) {
    for (size_t skip = 0, effort = 0; effort < SEARCH_BYTES;) {
        const char *start = trace_candidate(stream->at + skip, stream->end);
        if (!start) break;

        skip = (size_t)(start - stream->at);
        const Format *format = try_json(stream, skip, &effort, warnings);
        if (format) return format;

        const char *next_line = memchr(stream->at + skip, '\n', stream_unread(stream).length - skip);
        if (!next_line) break;
        skip = (size_t)(next_line - stream->at);
    }
    return NULL;
}

/* The first JSON of all may follow a logger's prefix on its line. */
static const Format *json_within_line(Stream *stream, Warnings *warnings) {
    const char *start = slice_find(stream_unread(stream), "{\"");
    if (!start || trace_candidate(stream->at, start + 1)) return NULL;

    if (start > stream->at && start[-1] == '[') start--;
    return try_json(stream, (size_t)(start - stream->at), &(size_t){0}, warnings);
}

static const Format *text_format(Slice head) {
    for (const Format *const *format = FORMATS; *format; format++)
        if ((*format)->claims_text && (*format)->claims_text(head)) return *format;
    return NULL;
}

/* A format looks only at the start of what it is shown. */
static const Format *later_text_format(Slice text) {
    enum { STEP = 4096 };
    const Format *format = NULL;

    for (size_t skip = STEP; !format && skip < text.length; skip += STEP) {
        skip = (size_t)(json_skip_blanks(text.at + skip) - text.at);
        format = text_format(slice_from(text, skip));
    }
    return format;
}

/* A trace may follow a program's own output. */
static const Format *search_format(Stream *stream, Warnings *warnings) {
    const Format *format = text_format(stream_unread(stream));
    bool starts_as_json = slice_starts(slice_trim(stream_unread(stream)), "{\"");

    for (bool more = true; more && !format;) {
        bool has_timings = slice_find(stream_unread(stream), "TIMING:") != NULL;
        if (!has_timings) format = json_within_line(stream, warnings);
        if (!format) format = json_at_line_start(stream, warnings);
        if (!format && !has_timings && !starts_as_json) format = later_text_format(stream_unread(stream));
        more = !format && !has_timings && widened(stream);
    }
    return format;
}

static bool is_binary(Slice window) {
    enum { HEAD_BYTES = 4096 };
    return memchr(window.at, '\0', MIN(window.length, HEAD_BYTES)) && !slice_find(window, "TIMING:");
}

static void refuse_blank(const Stream *stream, Error *error) {
    const char *name = source_name(stream->source);

    if (source_end(stream->source) == SOURCE_COMPLETE)
        error_set(error, ERROR_EMPTY,
                  "%s: the file is empty; its writer may have died before writing, so record it again", name);
    else
        error_set(error, ERROR_FAILED,
                  "%s: nothing could be read: the file is cut off or damaged; copy or record it again", name);
}

const Format *format_detect(Stream *stream, Warnings *warnings, Error *error) {
    const char *name = source_name(stream->source);

    Text advice = {0};
    if (describe_foreign(stream_unread(stream), name, source_compression(stream->source), &advice)) {
        bool damaged = stream->ended && source_end(stream->source) != SOURCE_COMPLETE;
        error_set(error, damaged ? ERROR_FAILED : ERROR_NOT_A_TRACE, "%s: %s", name, text_str(&advice));
        vec_free(&advice);
        return NULL;
    }

    if (json_skip_blanks(stream->at) >= stream->end && stream->ended) {
        refuse_blank(stream, error);
        return NULL;
    }

    const Format *format = search_format(stream, warnings);
    if (format) return format;

    if (!is_binary(stream_unread(stream))) return format_for_others(false);
    error_set(error, ERROR_NOT_A_TRACE, "%s: this is binary data, with no trace events and no TIMING: records", name);
    return NULL;
}
