/* The test in which a record was logged, from what pytest and Tensile print around the records. */
#include "tensile.h"

#define ID_SEPARATOR ".py::"
#define SESSION_START " test session starts "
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

/* "Class::test[a b] PASSED" gives "Class.test[a b]", which is how pytest heads that test's section. Returns what
 * follows the id. */
static Slice name_from_id(Slice id, Text *name) {
    int brackets = 0;

    for (size_t i = 0; i < id.length; i++) {
        char c = id.at[i];
        if (c == '[') brackets++;
        if (c == ']') brackets--;
        if (brackets <= 0 && is_blank(c)) return slice_trim(slice_from(id, i));

        if (brackets > 0 || c != ':') text_char(name, c);
        else if (i > 0 && id.at[i - 1] == ':') text_char(name, '.');
    }
    return (Slice){0};
}

/* Removes the last word of `text`, which ends in no blank, and returns it. */
static Slice take_last_word(Slice *text) {
    const char *end = text->at + text->length;
    const char *start = end;

    while (start > text->at && !is_blank(start[-1])) start--;
    *text = slice_trim(slice_between(text->at, start));
    return slice_between(start, end);
}

static size_t count_words(Slice text) {
    size_t count = 0;

    for (; text.length; count++) take_last_word(&text);
    return count;
}

static bool has_digit(Slice word) {
    for (size_t i = 0; i < word.length; i++)
        if (is_digit(word.at[i])) return true;
    return false;
}

/* Whether `text` is only what a CI system adds: times and numbers, after any labels that end in a tab or a bar. */
static bool is_margin(const TestScan *scan, Slice text) {
    if (count_words(text) == scan->margin_words) return true;

    while (text.length) {
        Slice word = take_last_word(&text);
        if (slice_is(word, "|")) return true;
        if (!has_digit(word)) return false;
        if (text.length && word.at[-1] == '\t') return true;
    }
    return true;
}

static bool has_outcome(Slice text) {
    static const char *const outcomes[] = {"PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "RERUN", NULL};
    return has_any(text, outcomes);
}

/* pytest -v begins a line with a test's id as it starts. Any other id is in a summary, or in something a test said. */
static bool starts_test(const TestScan *scan, Slice margin, Slice file, Slice rest) {
    static const char *const quoting[] = {"'", "\"", "`", "(", "=", NULL};
    if (scan->in_captured || !is_margin(scan, margin) || has_any(file, quoting)) return false;

    /* A test's first words may follow its id, but only once the test before it is over. */
    return !scan->awaits_outcome || !rest.length || slice_starts(rest, "<- ") || has_outcome(rest);
}

static void read_id(TestScan *scan, Slice line, const char *separator, uint64_t offset) {
    Log *log = scan->run->detail;
    Slice margin = slice_between(line.at, separator + strlen(".py"));
    Slice file = take_last_word(&margin);
    Text name = {0};
    Slice rest = name_from_id(text_after(line, separator, ID_SEPARATOR), &name);

    if (starts_test(scan, margin, file, rest)) {
        add_mark(scan, offset, TEST_FROM_ID, text_slice(&name));
        vec_last(&log->tests).id =
            intern_format(&scan->run->strings, "%.*s::%s", (int)file.length, file.at, text_str(&name));
        scan->awaits_outcome = !has_outcome(rest);
    }
    vec_free(&name);
}

/* Where the test's name begins in a section's heading, or NULL. */
static const char *section_start(Slice line) {
    static const char *const errors[] = {"_ ERROR at setup of ", "_ ERROR at call of ", "_ ERROR at teardown of "};

    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        const char *error = slice_find(line, errors[i]);
        if (error) return error + strlen(errors[i]);
    }

    const char *start = slice_find(line, "_ test");
    if (!start) start = slice_find(line, "_ Test");
    return start ? start + strlen("_ ") : NULL;
}

/* The name in "____ test_config[a.yaml] ____", above a test's captured output; empty for any other line. */
static Slice section_name(Slice line) {
    if (!line.length || line.at[line.length - 1] != '_') return (Slice){0};

    const char *start = section_start(line);
    if (!start) return (Slice){0};

    Slice name = slice_between(start, line.at + line.length);
    while (name.length && name.at[name.length - 1] == '_') name.length--;
    return name.length && is_blank(name.at[name.length - 1]) ? slice_trim(name) : (Slice){0};
}

static bool bounds_session(Slice line) {
    static const char *const words[] = {SESSION_START, " passed", " failed", NULL};
    return slice_find(line, "== ") && slice_find(line, " ==") && has_any(line, words);
}

static void read_session_bound(TestScan *scan, Slice line, uint64_t offset) {
    add_mark(scan, offset, TEST_ENDED, (Slice){0});
    scan->awaits_outcome = false;
    scan->in_captured = false;

    const char *start = slice_find(line, SESSION_START);
    if (!start) return;

    Slice margin = slice_trim(slice_between(line.at, start));
    take_last_word(&margin);
    scan->margin_words = count_words(margin);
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
    else if (bounds_session(line)) read_session_bound(scan, line, offset);
    else if (scan->in_pytest && slice_find(line, "-- Captured ")) scan->in_captured = true;
    else if (scan->awaits_outcome && has_outcome(line)) scan->awaits_outcome = false;
}

void tests_end_file(TestScan *scan) {
    Log *log = scan->run->detail;
    if (!scan->has_workers) return;

    /* Parallel workers mix their lines, so only a section of captured output says whose they are. */
    for (size_t i = scan->first_mark; i < log->tests.count; i++)
        if (log->tests.at[i].source != TEST_FROM_SECTION) log->tests.at[i].name = NO_STR;
}

/* Tests of one name in different files go by their whole ids. */
static void tell_namesakes_apart(Log *log) {
    Map first_id = {0}, shared = {0};

    for (size_t i = 0; i < log->tests.count; i++) {
        const TestMark *mark = &log->tests.at[i];
        if (mark->name == NO_STR || mark->id == NO_STR) continue;

        if (map_get_or_put(&first_id, mark->name, mark->id) != mark->id) map_number(&shared, mark->name);
    }

    for (size_t i = 0; i < log->tests.count; i++) {
        TestMark *mark = &log->tests.at[i];
        if (mark->id != NO_STR && map_get(&shared, mark->name) != NONE) mark->name = mark->id;
    }

    map_free(&first_id);
    map_free(&shared);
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

    tell_namesakes_apart(run->detail);
    if (!run_find_key(run, test.name)) run_add_key(run, &test);
}
