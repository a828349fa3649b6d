/* A harness timed with tracetop/timing.h. It compiles as C or C++:
 *
 *     cc -O2 -o sort-bench sort-bench.c
 *     TIMING=1 ./sort-bench 2>&1 | tracetop --hierarchy sort-bench.hierarchy.json
 */
#include <tracetop/timing.h>

static int compare(const void *a, const void *b) {
    unsigned left = *(const unsigned *)a, right = *(const unsigned *)b;
    return (left > right) - (left < right);
}

static void fill(unsigned *values, size_t count) {
    TRACETOP_TIME("fill");
    for (size_t i = 0; i < count; i++) values[i] = (unsigned)i * 2654435761U;
}

static void sort(unsigned *values, size_t count) {
    TRACETOP_TIME("sort");
    qsort(values, count, sizeof *values, compare);
}

static int is_sorted(const unsigned *values, size_t count) {
    TRACETOP_TIME("check");
    for (size_t i = 1; i < count; i++)
        if (values[i - 1] > values[i]) return 0;
    return 1;
}

static int run_case(size_t count) {
    tracetop_timing_context("count=%zu", count);
    TRACETOP_TIME("case");
    unsigned *values = (unsigned *)malloc(count * sizeof *values);
    int ok = values != NULL;
    for (int repeat = 0; ok && repeat < 3; repeat++) {
        fill(values, count);
        sort(values, count);
        ok = is_sorted(values, count);
    }
    free(values);
    return ok;
}

static int run_suite(void) {
    TRACETOP_TIME("suite");
    return run_case(1000) && run_case(10000) && run_case(100000);
}

int main(void) {
    tracetop_timing_enable(getenv("TIMING") != NULL);
    int ok = run_suite();
    return tracetop_timing_flush(stderr) == 0 && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
