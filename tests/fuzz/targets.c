#include "targets.h"
#include "exercise.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/io/trace_scan.h"

#include <locale.h>
#include <unistd.h>

static bool note_event(void *context, const Event *event) {
    Text *log = context;
    cJSON *tree = json_tree(event->whole);
    size_t start = log->count;
    json_tree_write(log, tree);
    cJSON_Delete(tree);
    cJSON *parsed = cJSON_Parse(text_str(log) + start);
    require(parsed != NULL, "an event is written back as valid JSON");
    cJSON_Delete(parsed);
    return true;
}

static void note_fault(void *context, ScanFault fault, const char *at) {
    (void)at;
    text_printf(context, "fault %d", (int)fault);
}

static bool fuzz_scanner(const char *name, Slice input, Random *dice) {
    (void)name, (void)dice;
    char *padded = padded_copy(input);
    Text logs[2] = {{0}};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        scan_uses_vectors = i > 0;
        Stream stream = stream_over((Slice){padded, input.length});
        found = trace_scan(&stream, &(TraceHandler){.event = note_event, .fault = note_fault, .context = &logs[i]});
    }
    require(slice_equal(text_slice(&logs[0]), text_slice(&logs[1])), "vector and portable scans agree");
    for (size_t i = 0; i < COUNT_OF(logs); i++) vec_free(&logs[i]);
    free(padded);
    return found;
}

/* Takes over `run`, which may be NULL. */
static void exercise_somehow(Run *run, Question question, Random *dice) {
    if (run && random_below(dice, 3) == 0) {
        exercise_explorer(run, dice);
        return;
    }
    if (run) exercise_run(run, question, dice);
    run_free(run);
}

static bool fuzz_reader(const char *family, Slice input, Random *dice) {
    static const Question questions[] = {
        {0}, {0}, {0}, {.filter = "dur>1us"}, {.range = "2us..50us"}, {.filter = "!e", .group = "tid,args.detail"},
    };
    Error error;
    Run *run = load_bytes(input, &(LoadOptions){.validate = random_below(dice, 4) == 0}, &error);
    bool is_ours = run && same_text(run->family->name, family);
    exercise_somehow(run, questions[random_below(dice, COUNT_OF(questions))], dice);
    return is_ours;
}

/* Its family has the name of the device log's. */
static bool fuzz_ops_report(const char *name, Slice input, Random *dice) {
    (void)name;
    return fuzz_reader("tenstorrent", input, dice);
}

/* It has the family of its trace. */
static bool fuzz_digest(const char *name, Slice input, Random *dice) {
    (void)name;
    return fuzz_reader("pytorch", input, dice);
}

static Run *load_seed(const char *path, const LoadOptions *options) {
    Text bytes = {0};
    read_source_file(path, &bytes);
    Run *run = load_bytes(text_slice(&bytes), options, &(Error){0});
    vec_free(&bytes);
    return run;
}

/* Three lines: a filter, a range and a grouping. */
static bool fuzz_filter(const char *name, Slice input, Random *dice) {
    static const char *const seeds[] = {"tests/fuzz/seeds/chrome/small.json", "tests/fuzz/seeds/pytorch/small.json",
                                        "tests/fuzz/seeds/tenstorrent/small.csv"};
    (void)name;
    char *lines[3] = {0};
    Slice line;
    for (size_t i = 0; i < COUNT_OF(lines) && slice_split(&input, '\n', &line); i++)
        if (line.length) lines[i] = xstrndup(line.at, line.length);
    Run *run = load_seed(seeds[random_below(dice, COUNT_OF(seeds))], NULL);
    require(run != NULL, "a seed loads");
    bool understood = exercise_run(run, (Question){lines[0], lines[1], lines[2]}, dice);
    run_free(run);
    for (size_t i = 0; i < COUNT_OF(lines); i++) free(lines[i]);
    return understood;
}

static bool fuzz_hierarchy(const char *name, Slice input, Random *dice) {
    (void)name;
    int fd = memory_file(input);
    Label path = label_format("/dev/fd/%d", fd);
    Run *run = load_seed("tests/fuzz/seeds/tensile/small.log",
                         &(LoadOptions){.hierarchy = path.text, .validate = random_below(dice, 2)});
    bool understood = run != NULL;
    exercise_somehow(run, (Question){0}, dice);
    close(fd);
    return understood;
}

const FuzzTarget FUZZ_TARGETS[] = {
    {"scanner", fuzz_scanner},     {"chrome", fuzz_reader},
    {"pytorch", fuzz_reader},      {"tensorcast", fuzz_reader},
    {"daisy", fuzz_reader},        {"tensile", fuzz_reader},
    {"tenstorrent", fuzz_reader},  {"filter", fuzz_filter},
    {"hierarchy", fuzz_hierarchy}, {"ttops", fuzz_ops_report},
    {"nsys", fuzz_reader},         {"rocprof", fuzz_reader},
    {"digest", fuzz_digest},       {0},
};

void fuzz_prepare(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    scan_uses_vectors = true;
}
