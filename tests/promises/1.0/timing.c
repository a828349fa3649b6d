/* Uses everything in the tracetop/timing.h of 1.0. Writes its log to standard output, and fails if a call does. */
#include <tracetop/timing.h>

#include <pthread.h>

#define REQUIRE(condition)                                                                                             \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                                                    \
            exit(EXIT_FAILURE);                                                                                        \
        }                                                                                                              \
    } while (0)

#ifdef TRACETOP_TIMING_DISABLE
enum { COMPILED_IN = 0 };
#else
enum { COMPILED_IN = 1 };
#endif

static void run_case(int count) {
    tracetop_timing_context("count=%d,order=%s", count, "random");
    TRACETOP_TIME("case");

    TracetopTimer timer = tracetop_timer_start("fill");
    tracetop_timer_stop(&timer);
    tracetop_timer_stop(&timer);

    TRACETOP_TIME("sort");
    if (count > 10) return;

    TRACETOP_TIME("check");
}

static void *record_on_another_thread(void *unused) {
    tracetop_timing_record("device", 1500001);
    REQUIRE(tracetop_timing_flush(stdout) == 0);
    return unused;
}

static void use_the_lower_layer(void) {
    TracetopRecord record = {"buffered", NULL, 2000000};
    TracetopBuffer *buffer = &tracetop_timing_buffer;
    tracetop_buffer_add(buffer, record);
    REQUIRE(buffer->count == 1 && buffer->capacity >= 1 && !buffer->lost && buffer->records[0].ns == record.ns);
    REQUIRE(tracetop_timing_flush(stdout) == 0);

    tracetop_timing_print(stdout, "printed", 3000000);
    REQUIRE(tracetop_timing_calibrate(0) == 0);
    REQUIRE(TRACETOP_JOIN(tracetop_timing_, switch) == 1);
}

int main(void) {
    long long start = tracetop_timing_now_ns();
    REQUIRE(!tracetop_timing_enabled());
    tracetop_timing_record("too_early", 1);

    tracetop_timing_enable(1);
    REQUIRE(tracetop_timing_enabled() == COMPILED_IN);
    {
        TRACETOP_TIME("suite");
        run_case(10);
        run_case(20);
    }
    REQUIRE(tracetop_timing_flush(stdout) == 0);

    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, record_on_another_thread, NULL) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
    if (COMPILED_IN) use_the_lower_layer();

    tracetop_timing_enable(0);
    tracetop_timing_record("too_late", 1);
    REQUIRE(tracetop_timing_now_ns() > start);
    return tracetop_timing_flush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
