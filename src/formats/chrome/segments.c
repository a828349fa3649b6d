/* Reads a plain file in segments, on all cores. Each starts at a guess of where an event ends. */
#include "reader.h"
#include "tracetop/base/parallel.h"

/* Several to a thread even out their speeds; each costs the joining of its names. */
enum { SEGMENTS_PER_THREAD = 2, LEAST_SEGMENT_BYTES = 256 * 1024 };

#define NEVER UINT64_MAX

/* A place between two events. A segment counts newlines from where its stream began. */
typedef struct {
    uint64_t offset, newlines;
} Boundary;

typedef struct {
    ChromeReader *reader; /* NULL if it is of no use */
    Boundary start, end;
} Segment;

struct Segments {
    const ChromeReader *parent;
    uint64_t offset, length; /* of the first segment; the others are as long */
    size_t count, next;
    Segment at[];
};

static Boundary boundary_of(const Stream *stream) {
    return (Boundary){stream_offset(stream, stream->at), stream_newlines(stream, stream->at)};
}

/* It knows what the file's header said, and nothing of its events. */
static ChromeReader *segment_reader(const ChromeReader *parent) {
    const Dialect *dialect = parent->dialect;
    Builder *builder = builder_new(parent->run->family, parent->run->name);
    builder->run->clock = parent->run->clock;
    builder->run->prediction = parent->run->prediction;
    builder->run->states_nesting = parent->run->states_nesting;

    ChromeReader *reader = xcalloc(1, sizeof *reader);
    reader->builder = builder;
    reader->run = builder->run;
    reader->dialect = dialect;
    reader->is_segment = true;
    reader->has_saved_clock = parent->has_saved_clock;
    vec_extend(&reader->saved_sources, parent->saved_sources.count, 0); /* only their number matters here */

    if (dialect->new_state) reader->state = dialect->new_state(builder->run);
    return reader;
}

static void drop_segment(Segment *segment) {
    ChromeReader *reader = segment->reader;
    if (!reader) return;

    if (reader->state) reader->dialect->free_state(reader->state);
    builder_free(reader->builder);
    reader_free(reader);
    free(reader);
    segment->reader = NULL;
}

/* In so many bytes, if they are a little denser than the start of the file. */
static size_t likely_spans(const ChromeReader *parent, uint64_t bytes) {
    const double margin = 1.25;
    const Stream *stream = parent->stream;

    return (size_t)(margin * (double)bytes * parent->run->span_count / (double)stream_offset(stream, stream->at));
}

static void read_events(const Segments *segments, Segment *segment, Stream *stream, uint64_t limit) {
    const ChromeReader *parent = segments->parent;
    Error past_a_limit; /* which the parent will meet for itself */
    ChromeReader *reader = segment_reader(parent);
    builder_reserve(reader->builder, likely_spans(parent, segments->length));
    reader->stream = stream;
    reader->error = &past_a_limit;

    segment->reader = reader;
    segment->start = boundary_of(stream);
    trace_scan_events(stream, &(TraceHandler){.event = reader_on_event, .fault = reader_on_fault, .context = reader},
                      limit);
    segment->end = boundary_of(stream);

    reader->stream = NULL;
    reader->error = NULL;
    if (reader->failed || segment->end.offset == segment->start.offset) drop_segment(segment);
}

static void read_segment(void *context, size_t index) {
    Segments *segments = context;
    const Stream *whole = segments->parent->stream;
    uint64_t from = segments->offset + index * segments->length;

    /* One byte early, for the brace of an event that ends just there. */
    Source *source = source_from(whole->source, from - 1);
    if (!source) return;

    Stream stream;
    stream_open_at(&stream, source, from - 1, whole->progress);
    if (trace_guess_event_end(&stream)) read_events(segments, &segments->at[index], &stream, from + segments->length);

    stream_close(&stream);
    source_free(source);
}

/* Validating lists every fault, and a segment keeps only the first of each cause. */
static bool may_divide(const ChromeReader *reader) {
    return reader->dialect->is_divisible && !reader->run->warnings.fault_kinds && parallel_share() > 1 &&
           source_is_divisible(reader->stream->source);
}

/* NULL if too little is left. */
static Segments *read_segments(const ChromeReader *reader) {
    Stream *stream = reader->stream;
    uint64_t offset = stream_offset(stream, stream->at);
    uint64_t left = MAX(source_size(stream->source), offset) - offset;

    size_t count = MIN(parallel_share() * SEGMENTS_PER_THREAD, left / LEAST_SEGMENT_BYTES);
    if (count < 2) return NULL;

    Segments *segments = xcalloc(1, sizeof *segments + count * sizeof *segments->at);
    segments->parent = reader;
    segments->offset = offset;
    segments->length = left / count + 1;
    segments->count = count;

    stream_go_alone(stream);
    parallel_load(count, read_segment, segments, stream->progress);

    size_t spans = reader->run->span_count;
    for (size_t i = 0; i < count; i++)
        if (segments->at[i].reader) spans += segments->at[i].reader->run->span_count;
    builder_reserve(reader->builder, spans);
    return segments;
}

/* Returns where the reader then stands. */
static Boundary take_segment(ChromeReader *reader, const Segment *segment, Boundary here) {
    uint64_t earlier_newlines = here.newlines - segment->start.newlines;

    reader_join(reader, segment->reader);
    reader_release_warnings(reader, segment->reader, earlier_newlines);
    return (Boundary){segment->end.offset, earlier_newlines + segment->end.newlines};
}

uint64_t reader_take_segments(void *context) {
    ChromeReader *reader = context;
    if (!reader->segments && may_divide(reader)) reader->segments = read_segments(reader);

    Segments *segments = reader->segments;
    if (!segments) return NEVER;

    Stream *stream = reader->stream;
    Boundary here = boundary_of(stream);
    for (; segments->next < segments->count && progress_report_load(stream->progress); segments->next++) {
        Segment *segment = &segments->at[segments->next];
        if (!segment->reader) continue;
        if (segment->start.offset > here.offset) break;

        if (segment->start.offset == here.offset && reader_can_join(reader, segment->reader))
            here = take_segment(reader, segment, here);
        drop_segment(segment);
    }

    if (here.offset != stream_offset(stream, stream->at)) stream_skip_to(stream, here.offset, here.newlines);
    return segments->next < segments->count ? segments->at[segments->next].start.offset : NEVER;
}

void segments_free(Segments *segments) {
    for (size_t i = 0; segments && i < segments->count; i++) drop_segment(&segments->at[i]);
    free(segments);
}
