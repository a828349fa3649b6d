/* cmocka, after the headers that it needs. */
#ifndef TRACETOP_TESTS_TESTING_H
#define TRACETOP_TESTS_TESTING_H

#include "support.h"

#include <setjmp.h>

/* Both cmocka and tracetop define fail. */
#undef fail
#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Compares, then empties the text for its next use. */
#define assert_text(text, expected) (assert_string_equal(text_str(text), expected), vec_free(text))

#endif
