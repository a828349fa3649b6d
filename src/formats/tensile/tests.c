/* The test in which a record was logged, from what pytest and Tensile print around the records. */
#include "tensile.h"

#define ID_SEPARATOR ".py::"
#define CONFIG_TEST "test_config["

/* Nearly every test is test_config[FILE]. FILE alone tells them apart, and is what a run without pytest prints. */
static Slice short_name(Slice name) {
    if (!slice_starts(name, CONFIG_TEST) || name.at[name.length - 1] != ']') return name;
    return slice_between(name.at + strlen(CONFIG_TEST), name.at + name.length - 1);
}

static void add_mark(TestScan *scan, uint64_t offset, TestSource source, Slice name) {
    Log *log = scan->run->detail;
    TestMark mark = {.part = (uint32_t)scan->run->parts.count - 1, .offset = offset, .source = source};

    if (name.length) mark.name = intern(&scan->run->strings, short_name(name));
    vec_push(&log->tests, mark);
    scan->in_pytest = source == TEST_FROM_ID || source == TEST_FROM_SECTION;
}

static Slice text_after(Slice line, const char *found, const char *word) {
    return slice_between(found + strlen(word), line.at + line.length);
}

static bool has_any(Slice text, const char *const *words) {
    for (; *words; words++)
        if (slice_find(text, *words)) return true;
    return false;
}

/* "Class::test[a b] PASSED" gives "Class.test[a b]", which is how pytest heads that test's section. */
static void name_from_id(Slice id, Text *name) {
    int brackets = 0;

    for (size_t i = 0; i < id.length; i++) {
        char c = id.at[i];
        if (c == '[') brackets++;
        if (c == ']') brackets--;
        if (brackets <= 0 && is_blank(c)) return;

        if (brackets > 0 || c != ':') text_char(name, c);
        else if (i > 0 && id.at[i - 1] == ':') text_char(name, '.');
    }
}

/* pytest -v prints a test's id as it starts. After one of these words, the id is that of a test long over. */
static void read_id(TestScan *scan, Slice line, const char *separator, uint64_t offset) {
    static const char *const reports[] = {"PASSED ", "FAILED ", "ERROR ",   "SKIPPED ",    "XFAIL ",
                                          "XPASS ",  "s call ", "s setup ", "s teardown ", NULL};
    if (has_any(slice_between(line.at, separator), reports)) return;

    Text name = {0};
    name_from_id(text_after(line, separator, ID_SEPARATOR), &name);
    add_mark(scan, offset, TEST_FROM_ID, text_slice(&name));
    vec_free(&name);
}

/* The name in "____ test_config[a.yaml] ____", above a test's captured output; empty for any other line. */
static Slice section_name(Slice line) {
    if (!line.length || line.at[line.length - 1] != '_') return (Slice){0};

    const char *start = slice_find(line, "_ test");
    if (!start) start = slice_find(line, "_ Test");
    if (!start) return (Slice){0};

    Slice name = text_after(line, start, "_ ");
    while (name.at[name.length - 1] == '_') name.length--;
    return is_blank(name.at[name.length - 1]) ? slice_trim(name) : (Slice){0};
}

static bool bounds_session(Slice line) {
    static const char *const words[] = {" test session starts ", " passed", " failed", NULL};
    return slice_find(line, "== ") && slice_find(line, " ==") && has_any(line, words);
}

/* What Tensile's banner names; empty for any other line. */
static Slice config_name(Slice line) {
    static const char *const labels[] = {"#  Config: ", "#  Configs: "};

    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        const char *label = slice_find(line, labels[i]);
        if (label) return slice_trim(text_after(line, label, labels[i]));
    }
    return (Slice){0};
}

void tests_scan(TestScan *scan, Slice text, uint64_t offset) {
    Slice line = slice_trim(text);
    if (!line.length) return;

    const char *worker = slice_find(line, "[gw");
    if (worker && is_digit(worker[strlen("[gw")])) scan->has_workers = true;

    const char *separator = slice_find(line, ID_SEPARATOR);
    Slice section = section_name(line);
    Slice config = scan->in_pytest ? (Slice){0} : config_name(line);

    if (section.length) add_mark(scan, offset, TEST_FROM_SECTION, section);
    else if (separator) read_id(scan, line, separator, offset);
    else if (config.length) add_mark(scan, offset, TEST_FROM_CONFIG, config);
    else if (bounds_session(line)) add_mark(scan, offset, TEST_ENDED, (Slice){0});
}

void tests_end_file(TestScan *scan) {
    Log *log = scan->run->detail;
    if (!scan->has_workers) return;

    /* Parallel workers mix their lines, so only a section of captured output says whose they are. */
    for (size_t i = scan->first_mark; i < log->tests.count; i++)
        if (log->tests.at[i].source != TEST_FROM_SECTION) log->tests.at[i].name = NO_STR;
}

static StrId test_at(const Log *log, uint32_t part, uint64_t offset) {
    size_t low = 0;
    size_t high = log->tests.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const TestMark *mark = &log->tests.at[middle];

        if (mark->part < part || (mark->part == part && mark->offset <= offset)) low = middle + 1;
        else high = middle;
    }

    if (low == 0 || log->tests.at[low - 1].part != part) return NO_STR;
    return log->tests.at[low - 1].name;
}

static bool prepare_test_key(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress;
    (void)error;

    key->owned = xcalloc(run->span_count, sizeof *key->owned);
    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];

        for (uint32_t span = track->first; span < track->end; span++)
            key->owned[span] = test_at(run->detail, track->part, run->offset[span]);
    }

    key->element = key->owned;
    return true;
}

void add_test_key(Run *run) {
    static const Key test = {
        .name = "test",
        .kind = KEY_COLUMN,
        .prepare = prepare_test_key,
        .hint = "The log names no test: run pytest with -v -s and one worker, or with -rP.",
    };

    if (!run_find_key(run, test.name)) run_add_key(run, &test);
}
