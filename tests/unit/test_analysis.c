/* The GPU reports of a run that no format read: it is made through the Builder, and has no file.
 *
 * Two ranks take the same steps. In each, the host launches a multiplication, and then a reduction that ends on both
 * ranks together. Rank 1 multiplies for longer, so it comes late to every reduction.
 *
 *     host     [ step                                                          ]
 *              [ load ][ mm [launch] ][ all_reduce [launch] ]
 *     compute                   [ gemm                 ]
 *     comm                                        [ reduce             ]
 *                                                 |<-->| OVERLAP
 */
#include "testing.h"
#include "tracetop/analysis/analyses.h"
#include "tracetop/analysis/gpu.h"
#include "tracetop/analysis/steps.h"
#include "tracetop/query/views.h"
#include "tracetop/store/builder.h"

enum { RANKS = 2, STEPS = 3, SLOW_RANK = 1 };

/* In microseconds, those with _AT and _END from the start of a step. */
enum {
    PERIOD = 1000,
    LOAD_TIME = 200,
    OPERATOR_TIME = 40,
    LAUNCH_DELAY = 10,
    LAUNCH_TIME = 5,
    GEMM_AT = 230,
    GEMM_TIME = 400,
    SLOWDOWN = 150,
    OVERLAP = 50,
    REDUCE_END = 950,
};

enum { NS_PER_US = 1000, RECORDING_START_US = 7000000 };

static Ticks gemm_time(uint32_t rank) { return rank == SLOW_RANK ? GEMM_TIME + SLOWDOWN : GEMM_TIME; }
static Ticks reduce_at(uint32_t rank) { return GEMM_AT + gemm_time(rank) - OVERLAP; }
static Ticks reduce_time(uint32_t rank) { return REDUCE_END - reduce_at(rank); }

/* What both ranks' GPUs do in each step, and between two. */
enum { BUSY_TIME = REDUCE_END - GEMM_AT, GAP_TIME = PERIOD - BUSY_TIME };

typedef struct {
    Builder *builder;
    uint32_t rank;
    uint32_t thread, compute_stream, comm_stream;
    Ticks step_start;
    uint32_t launches; /* so far; both ranks use the same correlation ids */
} Recorder;

static uint32_t add_track(const Recorder *recorder, TrackKind kind, const char *tid) {
    Run *run = recorder->builder->run;
    Track track = {.kind = kind, .origin = recorder->rank, .states_rank = true};

    track.slot[TRACK_PID] = run_intern(run, kind == TRACK_STREAM ? "0" : "100");
    track.slot[TRACK_TID] = run_intern(run, tid);
    track.slot[TRACK_LABEL] = track.slot[TRACK_TID];
    track.slot[TRACK_RANK] = intern_format(&run->strings, "%u", recorder->rank);
    if (kind == TRACK_STREAM) {
        track.slot[TRACK_DEVICE] = track.slot[TRACK_PID];
        track.slot[SLOT_STREAM] = track.slot[TRACK_TID];
    }
    return builder_add_track(recorder->builder, &track);
}

static uint32_t add_span(const Recorder *recorder, uint32_t track, Role role, const char *name, Ticks at, Ticks time) {
    Builder *builder = recorder->builder;
    Site site = {.role = role};
    site.slot[SITE_NAME] = run_intern(builder->run, name);

    Ticks start = (recorder->step_start + at) * NS_PER_US;
    return builder_add_span(builder, track, builder_site(builder, &site), start, time * NS_PER_US, NO_OFFSET);
}

/* An operator, and inside it the call that launches `work`. */
static void add_launch(Recorder *recorder, const char *operator_name, Ticks at, uint32_t work) {
    add_span(recorder, recorder->thread, ROLE_OPERATOR, operator_name, at, OPERATOR_TIME);
    uint32_t call = add_span(recorder, recorder->thread, ROLE_CALL, "launch", at + LAUNCH_DELAY, LAUNCH_TIME);

    Column *correlation = run_column(recorder->builder->run, CORRELATION_COLUMN, COLUMN_INDEX);
    recorder->launches++;
    *column_u32(correlation, call) = recorder->launches;
    *column_u32(correlation, work) = recorder->launches;
}

static void add_step(Recorder *recorder, uint32_t step) {
    uint32_t rank = recorder->rank;
    recorder->step_start = RECORDING_START_US + (Ticks)step * PERIOD;

    add_span(recorder, recorder->thread, ROLE_STEP, label_format("step#%u", step).text, 0, PERIOD);
    add_span(recorder, recorder->thread, ROLE_ANNOTATION, "load", 0, LOAD_TIME);

    uint32_t gemm = add_span(recorder, recorder->compute_stream, ROLE_COMPUTE, "gemm", GEMM_AT, gemm_time(rank));
    add_launch(recorder, "mm", LOAD_TIME, gemm);

    uint32_t reduce =
        add_span(recorder, recorder->comm_stream, ROLE_COMM, "reduce", reduce_at(rank), reduce_time(rank));
    add_launch(recorder, "all_reduce", LOAD_TIME + OPERATOR_TIME, reduce);
}

static void add_rank(Builder *builder, uint32_t rank) {
    Recorder recorder = {.builder = builder, .rank = rank};
    recorder.thread = add_track(&recorder, TRACK_THREAD, "100");
    recorder.compute_stream = add_track(&recorder, TRACK_STREAM, "7");
    recorder.comm_stream = add_track(&recorder, TRACK_STREAM, "20");

    for (uint32_t step = 0; step < STEPS; step++) add_step(&recorder, step);
}

static Run *build_run(void) {
    static const Records no_records = {0};
    static const Family family = {.name = "built", .title = "Built", .records = &no_records};

    Builder *builder = builder_new(&family, "job");
    builder->run->world_size = RANKS;
    for (uint32_t rank = 0; rank < RANKS; rank++) add_rank(builder, rank);

    builder_sort(builder);
    gpu_index(builder->run);

    Run *run = builder_finish(builder);
    assert_true(steps_choose(run, NULL, &(Error){0}));
    run_add_shared_analyses(run);
    return run;
}

typedef struct {
    Run *run;
    Selection whole;
    Table *table;
} Answer;

static void ask(Answer *answer, const char *report, size_t rows) {
    answer->run = build_run();
    assert_int_equal(answer->run->warnings.list.count, 0);

    const View *view = view_of_report(answer->run, report);
    assert_non_null(view);

    Error error;
    Query query = query_whole(&(Query){.run = answer->run}, &answer->whole);
    answer->table = view_build(view, &query, &error);
    assert_non_null(answer->table);
    assert_int_equal(answer->table->rows.count, rows);
}

static void answer_free(Answer *answer) {
    table_free(answer->table);
    selection_free(&answer->whole);
    run_free(answer->run);
}

static Cell cell_at(const Answer *answer, uint32_t row, const char *id) {
    const TableColumn *column = table_column(answer->table, id);
    assert_non_null(column);
    return table_cell(answer->table, answer->table->rows.at[row], column);
}

static int64_t whole_number(Cell cell) {
    assert_true(!isnan(cell.number));

    int64_t number = (int64_t)cell.number;
    assert_true(cell.number == (long double)number);
    return number;
}

/* Macros, so that a failure names the line that asked. */
#define assert_count(answer, row, id, count) assert_int_equal(whole_number(cell_at(answer, row, id)), count)
#define assert_us(answer, row, id, us) assert_count(answer, row, id, (Ticks)(us)*NS_PER_US)
#define assert_word(answer, row, id, word) assert_string_equal(cell_at(answer, row, id).text, word)
#define assert_numeral(answer, row, id, number) assert_word(answer, row, id, label_format("%u", number).text)

TEST(gpu_divides_each_devices_time) {
    Answer gpus;
    ask(&gpus, "gpu", RANKS);

    for (uint32_t rank = 0; rank < RANKS; rank++) {
        assert_numeral(&gpus, rank, "rank", rank);
        assert_word(&gpus, rank, "device", "0");
        assert_count(&gpus, rank, "streams", 2);
        assert_count(&gpus, rank, "events", 2 * STEPS);
        assert_count(&gpus, rank, "unattributed", 0);

        assert_us(&gpus, rank, "span_ns", (STEPS - 1) * PERIOD + BUSY_TIME);
        assert_us(&gpus, rank, "busy_ns", STEPS * BUSY_TIME);
        assert_us(&gpus, rank, "sum_ns", STEPS * (BUSY_TIME + OVERLAP));
        assert_us(&gpus, rank, "compute_ns", STEPS * gemm_time(rank));
        assert_us(&gpus, rank, "comm_ns", STEPS * reduce_time(rank));
        assert_us(&gpus, rank, "exposed_comm_ns", STEPS * (reduce_time(rank) - OVERLAP));
        assert_us(&gpus, rank, "other_busy_ns", 0);

        assert_us(&gpus, rank, "idle_ns", (STEPS - 1) * GAP_TIME);
        assert_us(&gpus, rank, "host_wait_ns", (STEPS - 1) * GAP_TIME);
        assert_us(&gpus, rank, "kernel_wait_ns", 0);
        assert_us(&gpus, rank, "other_idle_ns", 0);
    }
    answer_free(&gpus);
}

/* All gaps are equally long, so they stay in the order of rank and time. */
TEST(gaps_lie_between_steps_while_the_host_loads) {
    enum { GAPS_OF_RANK = STEPS - 1 };
    Answer gaps;
    ask(&gaps, "gaps", RANKS * GAPS_OF_RANK);

    for (uint32_t row = 0; row < RANKS * GAPS_OF_RANK; row++) {
        uint32_t step_before = row % GAPS_OF_RANK;

        assert_numeral(&gaps, row, "rank", row / GAPS_OF_RANK);
        assert_us(&gaps, row, "start_ns", step_before * PERIOD + REDUCE_END);
        assert_us(&gaps, row, "dur_ns", GAP_TIME);

        assert_word(&gaps, row, "cause", "waiting for the host");
        assert_word(&gaps, row, "host", "load");
        assert_word(&gaps, row, "before", "reduce");
        assert_word(&gaps, row, "after", "gemm");
        assert_word(&gaps, row, "operator", "mm");
    }
    answer_free(&gaps);
}

TEST(steps_hold_the_work_that_they_launched) {
    Answer steps;
    ask(&steps, "steps", RANKS * STEPS);

    for (uint32_t row = 0; row < RANKS * STEPS; row++) {
        uint32_t rank = row / STEPS;
        uint32_t step = row % STEPS;

        assert_numeral(&steps, row, "rank", rank);
        assert_numeral(&steps, row, "step", step);
        assert_us(&steps, row, "start_ns", step * PERIOD);
        assert_us(&steps, row, "period_ns", PERIOD);
        assert_us(&steps, row, "dur_ns", PERIOD);

        assert_count(&steps, row, "events", 2);
        assert_us(&steps, row, "device_ns", gemm_time(rank) + reduce_time(rank));
        assert_us(&steps, row, "compute_ns", gemm_time(rank));
        assert_us(&steps, row, "comm_ns", reduce_time(rank));
        assert_us(&steps, row, "exposed_comm_ns", reduce_time(rank) - OVERLAP);
        assert_us(&steps, row, "busy_ns", BUSY_TIME);
        assert_us(&steps, row, "idle_ns", GAP_TIME);
    }
    answer_free(&steps);
}

TEST(ranks_name_the_one_that_comes_late) {
    Answer ranks;
    ask(&ranks, "ranks", RANKS);

    for (uint32_t rank = 0; rank < RANKS; rank++) {
        bool is_slow = rank == SLOW_RANK;

        assert_numeral(&ranks, rank, "rank", rank);
        assert_us(&ranks, rank, "start_ns", 0);
        assert_us(&ranks, rank, "wall_ns", STEPS * PERIOD);
        assert_us(&ranks, rank, "busy_ns", STEPS * BUSY_TIME);
        assert_us(&ranks, rank, "compute_ns", STEPS * gemm_time(rank));
        assert_us(&ranks, rank, "comm_ns", STEPS * reduce_time(rank));
        assert_us(&ranks, rank, "late_ns", is_slow ? STEPS * SLOWDOWN : 0);
        assert_count(&ranks, rank, "straggler", is_slow);
    }
    answer_free(&ranks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpu_divides_each_devices_time),
        cmocka_unit_test(gaps_lie_between_steps_while_the_host_loads),
        cmocka_unit_test(steps_hold_the_work_that_they_launched),
        cmocka_unit_test(ranks_name_the_one_that_comes_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
