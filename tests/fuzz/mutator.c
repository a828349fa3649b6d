/* Changes of whole values and lines. Changes of bytes alone seldom get past the syntax to the arithmetic. */
#include "../unit/support.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static const char *const NUMBERS[] = {"0",
                                      "1",
                                      "2",
                                      "-1",
                                      "-0",
                                      "0.0001",
                                      "1023",
                                      "4294967295",
                                      "4294967296",
                                      "3999999999",
                                      "3999999999999",
                                      "1999999999999999",
                                      "3999999999999999",
                                      "-3999999999999999",
                                      "3999999999999999999",
                                      "9223372036854775807",
                                      "-9223372036854775808",
                                      "18446744073709551615",
                                      "1e15",
                                      "1e30",
                                      "1e308",
                                      "-1e308",
                                      "1e-308",
                                      "NaN",
                                      "Infinity",
                                      "null",
                                      "true",
                                      "[]",
                                      "{}",
                                      "\"\"",
                                      ""};
static const char *const STRINGS[] = {"\"\"",          "null",        "7",
                                      "[[]]",          "{}",          "\"\\u0000\"",
                                      "\"\\u001b[m\"", "\"\\ud800\"", "\"\xc2\x9b\"",
                                      "\"\xc0\x81\"",  "\"\\u202e\"", "\"\xe6\xbc\xa2\"",
                                      "\"=%s\"",       "\"B\"",       "\"E\"",
                                      "\"b\"",         "\"e\"",       "\"C\"",
                                      "\"i\"",         "\"X\"",       "\"M\""};

static bool in_number(char c) { return is_digit(c) || c == '.' || c == '-'; }
static bool in_word(char c) { return !strchr(",:={}[]\n", c); }
static bool in_line(char c) { return c != '\n'; }

/* A run of bytes that `belongs` accepts; empty if none turns up. */
static Slice random_piece(Slice text, bool (*belongs)(char), Random *random) {
    if (!text.at) return text;

    size_t from = random_below(random, text.length);
    for (int tries = 0; tries < 100 && !belongs(text.at[from]); tries++) from = random_below(random, text.length);
    size_t to = from;
    while (from && belongs(text.at[from - 1])) from--;
    while (to < text.length && belongs(text.at[to])) to++;
    return slice_between(text.at + from, text.at + to);
}

static size_t replace(uint8_t *data, size_t size, size_t max_size, Slice old, Slice new) {
    size_t at = (size_t)(old.at - (const char *)data), changed_size = size - old.length + new.length;
    if (changed_size > max_size) return size;
    char *copy = padded_copy(new);
    memmove(data + at + new.length, data + at + old.length, size - at - old.length);
    memcpy(data + at, copy, new.length);
    free(copy);
    return changed_size;
}

/* Bytes that move would ruin every page after them. */
static size_t mutate_in_place(uint8_t *data, size_t size, Random *random) {
    enum { WINDOW = 8, TRIES = 100 };
    size_t at = random_below(random, size);
    for (int tries = 0; tries < TRIES && !data[at]; tries++) at = random_below(random, size);

    size_t length = MIN(WINDOW, size - at);
    LLVMFuzzerMutate(data + at, length, length);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    static bool (*const kinds[])(char) = {in_number, in_number, in_number, in_word, in_word, in_line};
    Random random = {seed};
    if (slice_starts((Slice){(const char *)data, size}, "SQLite format 3") && random_below(&random, 16))
        return mutate_in_place(data, size, &random);
    if (!size || random_below(&random, 4) == 0) return LLVMFuzzerMutate(data, size, max_size);
    bool (*belongs)(char) = kinds[random_below(&random, COUNT_OF(kinds))];
    Slice text = {(const char *)data, size}, old = random_piece(text, belongs, &random);
    Slice new = random_piece(text, belongs, &random);
    if (belongs == in_number && random_below(&random, 4))
        new = slice_of(NUMBERS[random_below(&random, COUNT_OF(NUMBERS))]);
    if (belongs == in_word && random_below(&random, 2))
        new = slice_of(STRINGS[random_below(&random, COUNT_OF(STRINGS))]);
    return replace(data, size, max_size, old, new);
}
