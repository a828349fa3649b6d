/* Numbers, units and names, to and from text. */
#include "testing.h"
#include "tracetop/base/utf8.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <locale.h>

TEST(scaled_numbers_are_exact) {
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {{"0", 0},
                 {"1.5", 1500},
                 {"-2.25", -2250},
                 {"0.0005", 1},
                 {"-0.0005", -1},
                 {"0.00049999", 0},
                 {"1e3", 1000000},
                 {"12E-3", 12},
                 {"1e-999", 0},
                 {"1798188532862686.001", 1798188532862686001},
                 {"9223372036854775.807", INT64_MAX}};
    static const char *const refused[] = {"",     "-", ".", "1e", "1x", "1,5", "0x10", "nan", "9223372036854775.808",
                                          "1e999"};
    int64_t value = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse_scaled(slice_of(cases[i].text), 3, &value));
        assert_int_equal(value, cases[i].ns);
    }
    for (size_t i = 0; i < COUNT_OF(refused); i++) assert_false(parse_scaled(slice_of(refused[i]), 3, &value));
}

TEST(printed_numbers_read_back) {
    Random random = {1};
    for (int i = 0; i < 20000; i++) {
        uint64_t ns = random_next(&random) >> (1 + random_below(&random, 63)), whole = 0;
        int64_t scaled = 0;
        assert_true(
            parse_scaled(slice_of(label_format("%" PRIu64 ".%03" PRIu64, ns / 1000, ns % 1000).text), 3, &scaled));
        assert_true(parse_u64(slice_of(label_format("%" PRIu64, ns).text), &whole));
        assert_true(whole == ns && (uint64_t)scaled == ns);

        double value = ldexp((double)ns, (int)random_below(&random, 120) - 90), read = 0;
        Text text = {0};
        text_shortest(&text, value);
        assert_true(parse_double(text_slice(&text), &read) && read == value);
        vec_free(&text);
        Label rounded = label_format("%.*g", 1 + i % 17, value);
        assert_true(parse_double(slice_of(rounded.text), &read) && read == strtod(rounded.text, NULL));
    }
    assert_false(parse_u64(SLICE("18446744073709551616"), &(uint64_t){0}));
    assert_false(parse_double(SLICE("1e999"), &(double){0}));
}

TEST(times_need_a_unit) {
    Time time;
    assert_true(parse_time(SLICE("1.5ms"), &time) && time.ns == 1500000);
    assert_true(parse_time(SLICE("2\u00b5s"), &time) && time.ns == 2000);
    assert_true(parse_time(SLICE("200cy"), &time) && time.cycles == 200 && isnan(time.ns));
    assert_true(parse_time(SLICE("0"), &time) && time.ns == 0);
    assert_false(parse_time(SLICE("15"), &time));
    assert_false(parse_time(SLICE("ms"), &time));
    assert_true(clock_time((Clock){1250, true}, 5000).ns == 4000);
    assert_true(isnan(clock_ticks((Clock){0, true}, time_of_ns(5))));
}

TEST(labels_round_to_three_digits) {
    assert_string_equal(label_time(time_of_ns(9354)).text, "9.35 us");
    assert_string_equal(label_time(time_of_ns(999)).text, "999 ns");
    assert_string_equal(label_time(time_of_ns(999999)).text, "1.00 ms");
    assert_string_equal(label_time(time_of_ns(-12340000000)).text, "-12.3 s");
    assert_string_equal(label_time(UNKNOWN_TIME).text, "-");
    assert_string_equal(label_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(label_quantity(1.25e9L).text, "1.25 G");
}

TEST(digits_sort_by_value) {
    static const char *const sorted[] = {"", "rank", "rank2", "rank2b", "rank10", "rank100000000000000000000", "s"};
    for (size_t a = 0; a < COUNT_OF(sorted); a++)
        for (size_t b = 0; b < COUNT_OF(sorted); b++)
            assert_int_equal(natural_compare(sorted[a], sorted[b]) < 0, a < b);
}

TEST(every_character_survives_encoding) {
    Text text = {0};
    for (uint32_t character = 0; character <= 0x10FFFF; character++, text.count = 0) {
        text_utf8(&text, character);
        const char *at = text_str(&text);
        bool is_surrogate = character >= 0xD800 && character < 0xE000;
        assert_int_equal(utf8_next(&at), is_surrogate ? REPLACEMENT_CHARACTER : character);
    }
    vec_free(&text);
    assert_false(utf8_valid("\xC0\xAF"));
    assert_false(utf8_valid("\xE2\x82"));
    assert_false(utf8_valid("\xF4\x90\x80\x80"));
}

TEST(controls_are_never_displayed) {
    Text text = {0};
    text_display(&text, "a\033[m\t\xC2\x9B\xFF\x7F\u00e9", false);
    assert_text(&text, "a\uFFFD[m \uFFFD\uFFFD\uFFFD\u00e9");
    text_display(&text, "a\033\u00e9", true);
    assert_text(&text, "a??");
}

static const char *random_name(Random *random, Text *name) {
    static const char *const pieces[] = {"a",      "std::",   "<",  ">",  "(",    ")",
                                         "\u6f22", "e\u0301", "\"", "\\", "\033", "\n"};
    for (uint32_t i = random_below(random, 30); i--;) text_add(name, pieces[random_below(random, COUNT_OF(pieces))]);
    return text_str(name);
}

TEST(a_fitted_name_is_never_too_wide) {
    Random random = {2};
    for (int i = 0; i < 5000; i++) {
        Text name = {0}, fitted = {0};
        text_fit_name(&fitted, random_name(&random, &name), i % 41, i % 2);
        assert_true(display_width(text_str(&fitted), false) <= i % 41);
        vec_free(&name);
        vec_free(&fitted);
    }
}

TEST(shortening_keeps_what_identifies) {
    static const struct {
        const char *raw;
        int width;
        const char *shown;
    } cases[] = {
        {"/work/pkg/run.py(12): step", 22, "\u2026/pkg/run.py(12): step"},
        {"/work/pkg/run.py(12): step", 16, "run.py(12): step"},
        {"/work/pkg/run.py(12): step", 15, "run.py\u2026: step"},
        {"/work/pkg/run.py(12): <lambda>", 9, "<lambda>"},
        {"nn.Module: Linear_0", 10, "Linear_0"},
        {"Warm-up Step 12", 12, "Warm-up S\u202612"},
        {"512x1024x2048", 8, "512x\u2026"},
        {"1024x1024x1024 4096x4096", 18, "1024x1024x\u2026x4096"},
        {"space.quant_linear.default", 13, "quant_linear\u2026"},
        {"elementwise<4, Binary<float, float, MulFunctor<f>>>", 25, "elementwi\u2026MulFunctor<f>>>"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text fitted = {0};
        text_fit_name(&fitted, cases[i].raw, cases[i].width, false);
        assert_string_equal(text_str(&fitted), cases[i].shown);
        vec_free(&fitted);
    }
}

TEST(listed_names_read_alike_only_if_they_are) {
    enum { NAMES = 12, LEAST_WIDTH = 4 };
    Random random = {4};

    for (int trial = 0; trial < 1000; trial++) {
        int width = LEAST_WIDTH + trial % 41;
        Text start = {0}, raw[NAMES] = {0};
        ListedName names[NAMES];

        random_name(&random, &start);
        for (size_t i = 0; i < NAMES; i++) {
            text_add(&raw[i], text_str(&start));
            if (i % 4) random_name(&random, &raw[i]);
            names[i] = (ListedName){.raw = text_str(&raw[i]), .width = width};
        }
        fit_names_apart(names, NAMES, trial % 2);

        for (size_t i = 0; i < NAMES; i++) {
            assert_true(display_width(text_str(&names[i].shown), false) <= width);
            for (size_t j = 0; j < i; j++)
                assert_int_equal(same_text(names[i].raw, names[j].raw),
                                 same_text(text_str(&names[i].shown), text_str(&names[j].shown)));
        }

        for (size_t i = 0; i < NAMES; i++) {
            vec_free(&raw[i]);
            vec_free(&names[i].shown);
        }
        vec_free(&start);
    }
}

TEST(json_strings_read_back_with_cjson) {
    Random random = {3};
    for (int i = 0; i < 1000; i++) {
        Text name = {0}, quoted = {0};
        text_json_string(&quoted, random_name(&random, &name));
        assert_null(strpbrk(text_str(&quoted), "\033\n"));
        cJSON *parsed = cJSON_Parse(text_str(&quoted));
        assert_text(&name, cJSON_GetStringValue(parsed));
        cJSON_Delete(parsed);
        vec_free(&quoted);
    }
}

TEST(bars_are_drawn_in_eighths) {
    Text text = {0};
    text_bar(&text, 0.25, 10, false);
    assert_text(&text, "\u2588\u2588\u258C");
    text_bar(&text, 1e-9, 10, false);
    assert_text(&text, "\u258F");
    text_bar(&text, 7, 3, true);
    assert_text(&text, "###");
    text_bar(&text, NAN, 3, true);
    assert_text(&text, "");
}

int main(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scaled_numbers_are_exact),
        cmocka_unit_test(printed_numbers_read_back),
        cmocka_unit_test(times_need_a_unit),
        cmocka_unit_test(labels_round_to_three_digits),
        cmocka_unit_test(digits_sort_by_value),
        cmocka_unit_test(every_character_survives_encoding),
        cmocka_unit_test(controls_are_never_displayed),
        cmocka_unit_test(a_fitted_name_is_never_too_wide),
        cmocka_unit_test(shortening_keeps_what_identifies),
        cmocka_unit_test(listed_names_read_alike_only_if_they_are),
        cmocka_unit_test(json_strings_read_back_with_cjson),
        cmocka_unit_test(bars_are_drawn_in_eighths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
