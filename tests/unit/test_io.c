#include "testing.h"
#include "tracetop/io/lines.h"
#include "tracetop/io/outfile.h"
#include "tracetop/io/utf16.h"
#include "tracetop/query/details.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static Text numbered_lines(size_t count) {
    Random random = {1};
    Text text = {0};
    for (size_t i = 1; i <= count; i++) text_printf(&text, "%zu %x\r\n", i, random_below(&random, UINT32_MAX));
    return text;
}

static SourceEnd read_all(Source *source, Text *text) {
    char block[10000];
    for (size_t length = 0; (length = source_read(source, block, sizeof block)) > 0;)
        text_append(text, (Slice){block, length});
    return source_end(source);
}

static void check_views(Slice stored, Slice expected) {
    Error error;
    Random random = {2};
    Text text = {0};
    Source *source = source_of(stored, &error);
    assert_int_equal(read_all(source, &text), SOURCE_COMPLETE);
    assert_true(slice_equal(text_slice(&text), expected));
    for (int i = 0; i < 30; i++) {
        size_t offset = i ? random_below(&random, expected.length) : expected.length - 1;
        size_t wanted = 1 + random_below(&random, 300000);
        Slice view;
        if (i % 7 == 0) source_rest(source);
        assert_true(source_view(source, offset, wanted, &view, &error));
        assert_in_range(view.length, MIN(wanted, expected.length - offset), expected.length - offset);
        assert_true(slice_equal(view, (Slice){expected.at + offset, view.length}));
        assert_memory_equal(view.at + view.length, (char[INPUT_PADDING]){0}, INPUT_PADDING);
    }
    source_free(source);
    vec_free(&text);
}

TEST(any_offset_can_be_revisited) {
    Text plain = numbered_lines(400000), zipped = {0};
    size_t split = plain.count / 3;
    add_gzipped(&zipped, (Slice){plain.at, split});
    add_gzipped(&zipped, SLICE(""));
    add_gzipped(&zipped, slice_from(text_slice(&plain), split));
    check_views(text_slice(&plain), text_slice(&plain));
    check_views(text_slice(&zipped), text_slice(&plain));
    vec_free(&plain);
    vec_free(&zipped);
}

static void check_ending(Slice stored, SourceEnd expected) {
    Text text = {0};
    Source *source = source_of(stored, &(Error){0});
    assert_int_equal(read_all(source, &text), expected);
    assert_text(&text, "some text");
    source_free(source);
}

TEST(each_bad_ending_of_gzip_is_told_apart) {
    enum { TRAILER_BYTES = 8 };
    Text zipped = {0};
    add_gzipped(&zipped, SLICE("some text"));
    size_t length = zipped.count;
    check_ending((Slice){zipped.at, length - 1}, SOURCE_CUT);
    text_add(&zipped, "more");
    check_ending(text_slice(&zipped), SOURCE_TRAILING);
    zipped.at[length - TRAILER_BYTES] ^= 1;
    check_ending((Slice){zipped.at, length}, SOURCE_BAD_CHECKSUM);
    vec_free(&zipped);
}

TEST(lines_keep_their_numbers_across_blocks) {
    Text text = numbered_lines(200000);
    Source *source = source_of(text_slice(&text), &(Error){0});
    Stream stream;
    stream_open(&stream, source, NULL);
    Lines lines = {.stream = &stream};
    uint64_t count = 0;
    while (lines_next(&lines)) {
        assert_int_equal(lines.number, ++count);
        assert_int_equal(strtoull(text.at + lines.offset, NULL, 10), count);
        assert_true(slice_equal(lines.text, (Slice){text.at + lines.offset, lines.text.length}));
        assert_int_equal(text.at[lines.offset + lines.text.length], '\r');
    }
    assert_int_equal(count, 200000);
    lines_free(&lines);
    stream_close(&stream);
    source_free(source);
    vec_free(&text);
}

TEST(lines_lose_their_endings_and_colours) {
    static const char *const expected[] = {"a", "", "b", "red c", "cut"};
    const Slice input = SLICE("a\n\r\nb\r\033[1;31mred\033[0m c\r\ncut");
    char *padded = padded_copy(input);
    Stream stream = stream_over((Slice){padded, input.length});
    Lines lines = {.stream = &stream};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(lines_next(&lines) && slice_is(lines.text, expected[i]));
        assert_int_equal(lines.terminated, i + 1 < COUNT_OF(expected));
    }
    assert_false(lines_next(&lines));
    lines_free(&lines);
    free(padded);
}

TEST(a_surrogate_pair_may_straddle_pieces) {
    Utf16 decoder = {0};
    Text text = {0};
    assert_false(utf16_detect(SLICE("{\"tr"), &decoder));
    assert_true(utf16_detect(SLICE("\0{\0\""), &decoder) && decoder.big_endian);
    utf16_convert(&decoder, SLICE("\0\xE9\xD8\x3D"), &text);
    utf16_convert(&decoder, SLICE("\xDE\0\xDE\0\0z"), &text);
    assert_text(&text, "\u00e9\U0001F600\uFFFDz");
}

static void assert_file_holds(const char *path, const char *expected) {
    Text text = {0};
    read_path(path, &text);
    assert_text(&text, expected);
}

static Output *output_holding(const char *path, const char *text) {
    Output *output = output_open(path, &(TextList){0}, &(Error){0});
    assert_non_null(output);
    text_add(output_text(output), text);
    return output;
}

TEST(only_a_commit_replaces_the_file) {
    char folder[] = "output.XXXXXX";
    assert_non_null(mkdtemp(folder));
    Label path = label_format("%s/file", folder);
    Error error;
    assert_true(output_commit(output_holding(path.text, "old"), &error));
    assert_int_equal(chmod(path.text, 0640), 0);

    Output *dropped = output_holding(path.text, "");
    text_repeat(output_text(dropped), "enough to be written out", 10000);
    assert_true(output_drain(dropped));
    assert_file_holds(path.text, "old");
    output_discard(dropped);
    assert_file_holds(path.text, "old");

    struct stat status;
    assert_true(output_commit(output_holding(path.text, "new"), &error));
    assert_file_holds(path.text, "new");
    assert_true(stat(path.text, &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_true(unlink(path.text) == 0 && rmdir(folder) == 0); /* so no temporary file is left */
}

static void assert_source_line(const char *path, uint64_t line, const char *expected) {
    Details *details = xcalloc(1, sizeof *details);
    details_source(details, path, line, line);
    assert_true(details->lines.count > 0);
    assert_non_null(strstr(details->lines.at[0].value, expected));
    details_free(details);
}

TEST(a_source_file_is_read_only_if_regular_and_only_so_far) {
    char folder[] = "source.XXXXXX";
    assert_non_null(mkdtemp(folder));
    Label path = label_format("%s/file", folder);
    assert_int_equal(mkfifo(path.text, 0600), 0);
    const char *const irregular[] = {path.text, folder, "/dev/zero"};
    for (size_t i = 0; i < COUNT_OF(irregular); i++) assert_source_line(irregular[i], 1, "cannot be read");
    assert_int_equal(unlink(path.text), 0);

    assert_true(output_commit(output_holding(path.text, "one\ntwo\n"), &(Error){0}));
    assert_int_equal(truncate(path.text, (off_t)1 << 38), 0); /* a hole, larger than memory */
    assert_source_line(path.text, 2, "two");
    assert_true(unlink(path.text) == 0 && rmdir(folder) == 0);
}

int main(void) {
    scan_uses_vectors = true;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_offset_can_be_revisited),
        cmocka_unit_test(each_bad_ending_of_gzip_is_told_apart),
        cmocka_unit_test(lines_keep_their_numbers_across_blocks),
        cmocka_unit_test(lines_lose_their_endings_and_colours),
        cmocka_unit_test(a_surrogate_pair_may_straddle_pieces),
        cmocka_unit_test(only_a_commit_replaces_the_file),
        cmocka_unit_test(a_source_file_is_read_only_if_regular_and_only_so_far),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
