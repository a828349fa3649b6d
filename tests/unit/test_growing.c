/* A file that comes in pieces reads as the whole does, and each look at it on the way leaves the reading unharmed. */
#include "../../src/formats/draft.h"
#include "testing.h"
#include "tracetop/io/growing.h"

#include <unistd.h>

/* Past a stream's first block, after which the format is known. */
enum { LEAST_BYTES = 440 * 1000, MOST_BYTES = 600 * 1000, PIECES = 400, LOOKS = 12 };

typedef struct {
    Source *source;
    Random random;
    size_t shown, size;
    uint64_t whole_repairs;
    uint32_t looks, spans;
    bool counts_lines; /* each is a span */
    const char *text;
} Writer;

static uint32_t whole_lines(const Writer *writer) {
    uint32_t lines = 0;

    for (size_t i = 0; i < writer->shown; i++) lines += writer->text[i] == '\n';
    return lines;
}

static void look(Writer *writer, const Reading *reading) {
    Draft draft = {0};
    Error error;
    assert_true(reading_preview(reading, &draft, &error));

    Run *run = draft_finish(draft, &(LoadOptions){0}, &error);
    assert_non_null(run);
    assert_true(repair_count(&run->warnings) <= writer->whole_repairs);
    assert_true(run->drawn_count >= writer->spans);
    if (writer->counts_lines) assert_int_equal(run->span_count, whole_lines(writer));

    writer->spans = run->drawn_count;
    writer->looks++;
    run_free(run);
}

static bool write_piece(void *context, Reading *reading, bool is_dry) {
    Writer *writer = context;
    if (!is_dry) return true;
    if (reading_has_format(reading) && random_below(&writer->random, PIECES / LOOKS / 4) == 0) look(writer, reading);

    size_t most = random_below(&writer->random, 2) ? 3 : 4 * writer->size / PIECES;
    size_t piece = 1 + random_below(&writer->random, most);
    writer->shown = MIN(writer->shown + piece, writer->size);

    source_extend(writer->source, &(FileState){.exists = true, .size = writer->shown});
    if (writer->shown == writer->size) source_stop_growing(writer->source);
    return true;
}

static void assert_same_run(const Run *run, const Run *whole) {
    assert_ptr_equal(run->family, whole->family);
    assert_int_equal(run->drawn_count, whole->drawn_count);
    assert_int_equal(run->wall, whole->wall);
    assert_int_equal(run->marks.count, whole->marks.count);
    assert_int_equal(run->edges.all.count, whole->edges.all.count);
    for (WarningKind kind = 0; kind < WARNING_KINDS; kind++)
        assert_int_equal(warning_count(&run->warnings, kind), warning_count(&whole->warnings, kind));

    for (uint32_t span = 0; span < whole->drawn_count; span++) {
        assert_string_equal(span_name(run, span), span_name(whole, span));
        assert_int_equal(run->start[span], whole->start[span]);
        assert_int_equal(run->duration[span], whole->duration[span]);
        assert_int_equal(run->parent[span], whole->parent[span]);
        assert_int_equal(run->flags[span], whole->flags[span]);
    }
}

static void feed_in_pieces(Slice bytes, uint64_t seed, bool counts_lines) {
    enum { HEAD_BYTES = 1000 };
    Error error;
    Run *whole = load_bytes(bytes, NULL, &error);
    assert_non_null(whole);

    int spool = memory_file(bytes);
    Writer writer = {.source = source_over_spool("input", spool, HEAD_BYTES, NULL),
                     .random = {seed},
                     .shown = HEAD_BYTES,
                     .size = bytes.length,
                     .whole_repairs = repair_count(&whole->warnings),
                     .counts_lines = counts_lines,
                     .text = bytes.at};
    Draft draft = {0};
    assert_true(draft_follow(&draft, writer.source, &(Watcher){write_piece, &writer}, &(LoadOptions){0}, &error));

    Run *run = draft_finish(draft, &(LoadOptions){0}, &error);
    assert_non_null(run);
    assert_same_run(run, whole);
    assert_true(writer.looks > 0);

    run_free(run);
    run_free(whole);
    close(spool);
}

/* Its text, repeated until it is long enough, or cut after a line if it is too long. */
static void read_sample(const char *path, Text *text) {
    Text packed = {0}, once = {0};
    read_source_file(path, &packed);
    Source *source = source_of(text_slice(&packed), &(Error){0});

    vec_reserve(&once, MOST_BYTES + 1);
    once.count = source_read(source, once.at, MOST_BYTES);
    assert_true(once.count > 0);
    if (once.count == MOST_BYTES)
        while (vec_last(&once) != '\n') once.count--;

    while (text->count < LEAST_BYTES) text_append(text, text_slice(&once));
    source_free(source);
    vec_free(&once);
    vec_free(&packed);
}

TEST(every_family_reads_the_same_in_pieces) {
    static const char *const samples[] = {"clang.json",          "simulated-training.json", "tensorcast.json",
                                          "daisy.json",          "tensile-base.log",        "tenstorrent.csv",
                                          "ops_perf_results.csv"};

    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        Text text = {0}, packed = {0};
        read_sample(label_format("data/samples/%s.gz", samples[i]).text, &text);
        feed_in_pieces(text_slice(&text), i + 1, false);

        add_gzipped(&packed, (Slice){text.at, text.count / 3});
        add_gzipped(&packed, slice_from(text_slice(&text), text.count / 3));
        feed_in_pieces(text_slice(&packed), i + 100, false);

        vec_free(&text);
        vec_free(&packed);
    }
}

TEST(a_look_has_every_whole_record_and_no_other) {
    Text log = {0};
    for (int i = 0; log.count < MOST_BYTES; i++) text_printf(&log, "TIMING:phase_%d:%d.125\n", i % 7, i);

    feed_in_pieces(text_slice(&log), 7, true);
    vec_free(&log);
}

TEST(repairs_are_the_same_wherever_a_piece_ends) {
    static const char *const names[] = {"\"plain\"", "\"say \"hi\" now\"", "\"C:\\dir\"", "\"{\\\"a\\\":\\\"b\\\"}\"",
                                        "@"};
    Random random = {3};
    Text trace = {0};

    text_add(&trace, "{\"traceEvents\":[\n");
    for (int i = 0; trace.count < MOST_BYTES; i++)
        text_printf(&trace, "{\"name\":%s,\n \"ph\":\"X\",\"ts\":%d,\"dur\":1,\"pid\":1,\"tid\":1},\n",
                    names[i < 300 ? 0 : random_below(&random, COUNT_OF(names))], 2 * i);
    text_add(&trace, "{}]}");

    for (uint64_t seed = 1; seed <= 4; seed++) feed_in_pieces(text_slice(&trace), seed, false);
    vec_free(&trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_family_reads_the_same_in_pieces),
        cmocka_unit_test(a_look_has_every_whole_record_and_no_other),
        cmocka_unit_test(repairs_are_the_same_wherever_a_piece_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
