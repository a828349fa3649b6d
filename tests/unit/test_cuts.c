/* A small file of each family, cut at every byte: what loads is a prefix of the data, and says that it is. */
#include "testing.h"

static uint32_t span_at(const Run *run, uint64_t offset) {
    for (uint32_t span = 0; span < run->span_count; span++)
        if (run->offset[span] == offset) return span;
    return NONE;
}

/* TensorCast works out each duration anew, and keeps the recorded one if events are missing. */
static bool same_duration(const Run *a, uint32_t span, const Run *b, uint32_t other) {
    long double difference = clock_time(a->clock, a->duration[span]).ns - clock_time(b->clock, b->duration[other]).ns;
    return fabsl(difference) <= (b->is_simulated ? 1000 : 0);
}

/* A last record with no line ending is kept, since editors drop the ending of a whole one, and a warning says so. */
static bool is_doubted(const Run *run, uint32_t span) {
    bool is_last = true;
    for (uint32_t other = 0; other < run->span_count; other++)
        is_last &= run->offset[other] == NO_OFFSET || run->offset[other] <= run->offset[span];
    return is_last && warning_count(&run->warnings, WARN_UNTERMINATED);
}

/* In plain text, half a record may be all that shows. */
static bool warns_of_cut(const Run *run, bool gzipped) {
    static const WarningKind signs[] = {WARN_UNTERMINATED, WARN_BAD_RECORD, WARN_EMPTY};
    bool warns = warning_count(&run->warnings, WARN_TRUNCATED);
    for (size_t i = 0; !gzipped && !run_has_arguments(run) && i < COUNT_OF(signs); i++)
        warns |= warning_count(&run->warnings, signs[i]) > 0;
    return warns;
}

static void check_prefix(const Run *cut, const Run *whole, size_t length) {
    for (uint32_t span = 0; span < cut->span_count; span++) {
        if (cut->offset[span] == NO_OFFSET) continue; /* made up to hold others */
        uint32_t original = span_at(whole, cut->offset[span]);
        if (original == NONE || !same_text(span_name(cut, span), span_name(whole, original)))
            fail_msg("%zu bytes: the span '%s' is not in the whole file", length, span_name(cut, span));
        if (!(cut->flags[span] & SPAN_UNFINISHED) && !is_doubted(cut, span) &&
            !same_duration(cut, span, whole, original))
            fail_msg("%zu bytes: the span '%s' has another duration", length, span_name(cut, span));
    }
}

/* Nothing shows that a log was cut between two lines, or within the chatter around its records. */
static bool cut_can_be_seen(const Run *whole, Slice plain, size_t length) {
    if (run_has_arguments(whole)) return slice_trim(slice_from(plain, length)).length > 0;
    size_t line = length;
    while (line && plain.at[line - 1] != '\n') line--;
    if (line == length || plain.at[length] == '\n') return false;
    return !same_text(whole->family->name, "tensile") ||
           slice_starts(slice_between(plain.at + line, plain.at + length), "TIMING:");
}

static void check_cuts(const Run *whole, Slice stored, bool gzipped) {
    uint32_t spans = 0;
    for (size_t length = 0; length <= stored.length; length++) {
        Error error = {0};
        Run *cut = load_bytes((Slice){stored.at, length}, NULL, &error);
        if (!cut) {
            if (spans || !starts_with(error.message, "input:")) fail_msg("%zu bytes: %s", length, error.message);
            continue;
        }
        check_prefix(cut, whole, length);
        if (cut->span_count < spans) fail_msg("%zu bytes give fewer spans than one byte less", length);
        spans = cut->span_count;
        bool must_warn = length < stored.length && (gzipped || cut_can_be_seen(whole, stored, length));
        if (must_warn && !warns_of_cut(cut, gzipped)) fail_msg("%zu bytes: no warning", length);
        run_free(cut);
    }
    assert_int_equal(spans, whole->span_count);
}

static void every_cut_is_a_prefix(void **state) {
    Text plain = {0}, zipped = {0};
    read_source_file(*state, &plain);
    add_gzipped(&zipped, text_slice(&plain));
    Run *whole = load_bytes(text_slice(&plain), NULL, &(Error){0});
    assert_true(whole && whole->span_count && !repair_count(&whole->warnings));
    assert_non_null(strstr(*state, whole->family->name));
    check_cuts(whole, text_slice(&plain), false);
    check_cuts(whole, text_slice(&zipped), true);
    run_free(whole);
    vec_free(&plain);
    vec_free(&zipped);
}

#define CUTS_OF(file)                                                                                                  \
    { .name = (file), .test_func = every_cut_is_a_prefix, .initial_state = "tests/fuzz/seeds/" file }

int main(void) {
    scan_uses_vectors = true;
    const struct CMUnitTest tests[] = {
        CUTS_OF("chrome/small.json"), CUTS_OF("pytorch/small.json"), CUTS_OF("tensorcast/small.json"),
        CUTS_OF("daisy/small.json"),  CUTS_OF("tensile/small.log"),  CUTS_OF("tenstorrent/small.csv"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
