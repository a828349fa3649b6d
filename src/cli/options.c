#include "tracetop/cli/options.h"
#include "tracetop/analysis/analyses.h"
#include "tracetop/formats/format.h"
#include "tracetop/query/grouping.h"
#include "tracetop/query/views.h"

#include <getopt.h>

typedef enum {
    FIRST_LONG_ONLY = 256,
    RANGE = FIRST_LONG_ONLY,
    SKIP_FIRST,
    FILTER_A,
    FILTER_B,
    STAT,
    RANGE_A,
    RANGE_B,
    PER_STEP,
    FAIL_OVER,
    FAIL_ABOVE,
    MERGE,
    COMBINE,
    SAVE,
    VALIDATE,
    STRICT,
    HIERARCHY,
    MHZ,
    OPS_CSV,
    LABELS,
    LAUNCH,
    COMM,
    ASCII,
    NO_MOUSE,
    COLOR,
} LongOnly;

static const struct {
    const char *name;
    int code;
    const char *argument, *help;
} OPTIONS[] = {
    {"report", 'r', "NAME", "print one report and exit"},
    {"format", 'F', "FORM", "text, csv or json"},
    {"filter", 'f', "EXPR", "choose spans, as in 'gemm dur>10us'"},
    {"range", RANGE, "FROM..TO", "a time range, as in 1.2s..1.3s"},
    {"skip-first", SKIP_FIRST, "N", "drop each group's first N calls"},
    {"group-by", 'g', "KEY,...", "split rows; =KEY replaces the name"},
    {"sort", 's', "COLUMN", "largest first; +COLUMN smallest first"},
    {"top", 'n', "N", "print only the first N rows"},
    {"diff", 'd', NULL, "compare two runs: A, the baseline, then B"},
    {"filter-a", FILTER_A, "EXPR", "a further filter for side A"},
    {"filter-b", FILTER_B, "EXPR", "a further filter for side B"},
    {"range-a", RANGE_A, "FROM..TO", "the time range of side A"},
    {"range-b", RANGE_B, "FROM..TO", "the time range of side B"},
    {"per-step", PER_STEP, NULL, "judge one step, not the whole run"},
    {"stat", STAT, "STAT", "judge by total, avg, p50 or min"},
    {"fail-over", FAIL_OVER, "PCT", "exit 1 if B is more than PCT % slower"},
    {"fail-above", FAIL_ABOVE, "TIME", "exit 1 if the run takes longer than TIME"},
    {"merge", MERGE, NULL, "all files are parts of one run"},
    {"combine", COMBINE, NULL, "daisy: unite the counters of several runs"},
    {"save", SAVE, "FILE", "write the filtered run as a Chrome trace"},
    {"validate", VALIDATE, NULL, "list every fault; exit 1 if there is any"},
    {"strict", STRICT, NULL, "exit 1 if any input had to be repaired"},
    {"hierarchy", HIERARCHY, "FILE", "TensileLite: another category tree"},
    {"mhz", MHZ, "N", "Tenstorrent: the clock"},
    {"ops-csv", OPS_CSV, "FILE", "Tenstorrent: the report that names the ops"},
    {"labels", LABELS, "A:6,B:6", "Tenstorrent: labels of the final launches"},
    {"launch", LAUNCH, "N|last", "Tenstorrent: the launch to look at"},
    {"comm", COMM, "REGEX", "PyTorch: further communication kernels"},
    {"ascii", ASCII, NULL, "draw with ASCII only"},
    {"no-mouse", NO_MOUSE, NULL, "leave the mouse to the terminal"},
    {"color", COLOR, "WHEN", "auto, always or never"},
    {"help", 'h', NULL, "print this help"},
    {"version", 'V', NULL, "print the version"},
};

typedef VEC(const Analysis *) Analyses;

static void add_once(Analyses *list, const Analysis *analysis) {
    for (size_t i = 0; i < list->count; i++)
        if (list->at[i] == analysis) return;
    if (analysis) vec_push(list, analysis);
}

static Analyses every_analysis(void) {
    Analyses list = {0};
    for (const Format *const *format = FORMATS; *format; format++) add_once(&list, (*format)->analysis);
    for (const Analysis *const *shared = SHARED_ANALYSES; *shared; shared++) add_once(&list, *shared);
    return list;
}

static bool is_report(const char *name) {
    Analyses analyses = every_analysis();
    bool known = same_text(name, "diff") || view_of_report(NULL, name);

    for (size_t i = 0; i < analyses.count; i++)
        for (const View *view = analyses.at[i]->views; view && view->id; view++)
            known |= view->is_report && same_text(view->id, name);
    vec_free(&analyses);
    return known;
}

static void describe_reports(Text *text) {
    Text names = {0};
    list_reports(NULL, &names);
    text_printf(text, "\nReports: %s\n", text_str(&names));

    Analyses analyses = every_analysis();
    for (size_t i = 0; i < analyses.count; i++) {
        names.count = 0;
        for (const View *view = analyses.at[i]->views; view && view->id; view++)
            if (view->is_report && !view_of_report(NULL, view->id)) text_join(&names, " ", view->id);
        if (names.count) text_printf(text, "  %s: %s\n", analyses.at[i]->title, text_str(&names));
    }
    vec_free(&analyses);
    vec_free(&names);
}

void options_help(Text *text) {
    text_add(text, "Usage: tracetop [OPTION]... FILE...\nShow where the time went in a trace. Each FILE is one run; - "
                   "is standard input.\n\n");
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
        Label brief =
            OPTIONS[i].code < FIRST_LONG_ONLY ? label_format("-%c,", OPTIONS[i].code) : label_format("%s", "");
        text_printf(text, "  %3s %-24s %s\n", brief.text,
                    label_format("--%s %s", OPTIONS[i].name, OPTIONS[i].argument ? OPTIONS[i].argument : "").text,
                    OPTIONS[i].help);
    }
    describe_reports(text);
    text_add(text, "\nIn the explorer, ? lists the keys. The manual is tracetop(1).\n");
}

static bool read_count(const char *name, const char *text, uint32_t least, uint32_t *count, Error *error) {
    uint64_t value = 0;
    if (!parse_u64(slice_of(text), &value) || value < least)
        return fail(error, "--%s takes a whole number from %u, not '%s'", name, least, text);
    *count = (uint32_t)MIN(value, INT32_MAX);
    return true;
}

/* The position of `text` among the blank-separated `words`. */
static bool read_choice(const char *name, const char *text, const char *words, int *choice, Error *error) {
    *choice = 0;
    for (Slice rest = slice_of(words), word; slice_split(&rest, ' ', &word); ++*choice)
        if (slice_is(word, text)) return true;
    *choice = 0;
    return fail(error, "--%s takes one of: %s; not '%s'", name, words, text);
}

static bool read_checked(Options *options, int code, const char *name, const char *value, Error *error) {
    Request *request = &options->request;
    int choice = 0;
    bool ok = true;
    switch (code) {
    case 'F':
        options->format_given = ok = read_choice(name, value, "text csv json", &choice, error);
        options->format = (ReportFormat)choice;
        return ok;
    case STAT:
        ok = read_choice(name, value, "total avg p50 min", &choice, error);
        request->stat = (Stat)(STAT_TOTAL + choice);
        return ok;
    case COLOR: return read_choice(name, options->colour_choice = value, "auto always never", &choice, error);
    case 'n': return options->top_given = read_count(name, value, 0, &options->top, error);
    case SKIP_FIRST: return read_count(name, value, 0, &request->skip_first, error);
    case LAUNCH:
        request->launch = 0;
        return strcmp(value, "last") == 0 || read_count(name, value, 1, &request->launch, error);
    case FAIL_ABOVE:
        return (parse_time(slice_of(value), &options->fail_above) && time_size(options->fail_above) >= 0) ||
               fail(error, "--fail-above takes a time with its unit, as in 1.5s, not '%s'", value);
    case MHZ:
        return (parse_double(slice_of(value), &request->load.mhz) && request->load.mhz >= 1e-3 &&
                request->load.mhz <= 1e6) ||
               fail(error, "--mhz takes a clock in MHz, as in 1350, not '%s'", value);
    default:
        return (parse_double((Slice){value, strlen(value) - ends_with(value, "%")}, &options->fail_over) &&
                options->fail_over >= 0) ||
               fail(error, "--fail-over takes a percentage, as in 5, not '%s'", value);
    }
}

static bool read_option(Options *options, int code, const char *name, const char *value, Error *error) {
    Request *request = &options->request;
    const struct {
        int code;
        const char **text;
        bool *flag;
    } plain[] = {
        {'r', &options->report, NULL},
        {RANGE, &request->range, NULL},
        {'s', &request->sort, NULL},
        {RANGE_A, &request->side_ranges[0], &request->compare},
        {RANGE_B, &request->side_ranges[1], &request->compare},
        {SAVE, &options->save, NULL},
        {HIERARCHY, &request->load.hierarchy, NULL},
        {OPS_CSV, &request->load.ops_csv, NULL},
        {LABELS, &request->load.labels, NULL},
        {COMM, &request->load.communication, NULL},
        {'d', NULL, &request->compare},
        {PER_STEP, NULL, &request->per_step},
        {MERGE, NULL, &options->merge},
        {COMBINE, NULL, &options->combine},
        {VALIDATE, NULL, &request->load.validate},
        {STRICT, NULL, &options->strict},
        {ASCII, NULL, &request->ascii},
        {'h', NULL, &options->help},
        {'V', NULL, &options->version},
    };
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        if (plain[i].code != code) continue;
        if (plain[i].text) *plain[i].text = value;
        if (plain[i].flag) *plain[i].flag = true;
        return true;
    }
    switch (code) {
    case 'f': vec_push(&request->filters, xstrdup(value)); return true;
    case FILTER_A:
    case FILTER_B:
        vec_push(&request->side_filters[code == FILTER_B], xstrdup(value));
        request->compare = true;
        return true;
    case 'g':
        if (group_replaces(value)) options->groups.count = 0;
        text_join(&options->groups, ",", value);
        request->group = text_str(&options->groups);
        return true;
    case NO_MOUSE: request->mouse = false; return true;
    default: return read_checked(options, code, name, value, error);
    }
}

/* No option may switch a gate off in silence. */
static bool check_gate(const Options *options, Error *error) {
    const Request *request = &options->request;
    bool prints_diff = request->compare && (!options->report || same_text(options->report, "diff"));

    if (!isnan(options->fail_over) && !prints_diff) return fail(error, "--fail-over goes with --diff and its report");
    if (options_gate(options) && (request->load.validate || options->save))
        return fail(error, "%s judges no time; run it apart from --fail-over and --fail-above",
                    options->save ? "--save" : "--validate");
    if (request->per_step && !prints_diff && !options_gate(options))
        return fail(error, "--per-step goes with --diff or --fail-above");
    return true;
}

static bool check_together(Options *options, Error *error) {
    Request *request = &options->request;
    request->compare |= same_text(options->report, "diff");
    if (options->report && !is_report(options->report)) {
        Text names = {0};
        list_reports(NULL, &names);
        error_set(error, ERROR_FAILED, "there is no report '%s'; every trace has: %s; --help lists each family's own",
                  options->report, text_str(&names));
        vec_free(&names);
        return false;
    }
    if (!check_gate(options, error)) return false;
    if (options->merge && options->combine) return fail(error, "--merge and --combine cannot go together");
    if (options->save && (options->report || request->compare))
        return fail(error, "--save writes one run and prints no report; leave out --report and --diff");
    return true;
}

bool options_parse(Options *options, int argc, char **argv, Error *error) {
    *options = (Options){.request.mouse = true, .fail_over = NAN, .fail_above = UNKNOWN_TIME, .colour_choice = "auto"};
    struct option longs[COUNT_OF(OPTIONS) + 1] = {{0}};
    char shorts[2 * COUNT_OF(OPTIONS) + 2] = ":";
    for (size_t i = 0, length = 1; i < COUNT_OF(OPTIONS); i++) {
        longs[i] = (struct option){OPTIONS[i].name, OPTIONS[i].argument ? required_argument : no_argument, NULL,
                                   OPTIONS[i].code};
        if (OPTIONS[i].code >= FIRST_LONG_ONLY) continue;
        shorts[length++] = (char)OPTIONS[i].code;
        if (OPTIONS[i].argument) shorts[length++] = ':';
    }
    for (int code = 0; (code = getopt_long(argc, argv, shorts, longs, NULL)) != -1;) {
        size_t i = 0;
        while (i < COUNT_OF(OPTIONS) && OPTIONS[i].code != code) i++;
        if (code == ':') return fail(error, "%s needs a value; see tracetop --help", argv[optind - 1]);
        if (i == COUNT_OF(OPTIONS))
            return fail(error, "unknown option '%s'; see tracetop --help",
                        optopt > ' ' && optopt < 0x7F ? label_format("-%c", optopt).text : argv[optind - 1]);
        if (!read_option(options, code, OPTIONS[i].name, optarg, error)) return false;
    }
    for (int i = optind; i < argc; i++) vec_push(&options->files, xstrdup(argv[i]));
    return check_together(options, error);
}

static bool narrows_a_side(const Request *request) {
    return request->side_filters[0].count || request->side_filters[1].count || request->side_ranges[0] ||
           request->side_ranges[1];
}

bool options_list_runs(Options *options, Error *error) {
    Request *request = &options->request;
    size_t files = options->files.count;
    bool one_run =
        (options->merge || options->combine) && !(request->compare && files == 2 && !narrows_a_side(request));
    for (size_t i = 0; i < files; i++) {
        const char *path = options->files.at[i];
        if (!one_run && !request->compare) {
            if (!specs_add_each(&request->runs, path)) return fail(error, "%s: the folder has no files", path);
            continue;
        }
        if (!one_run || !i) vec_push(&request->runs, (RunSpec){.combine = options->combine});
        spec_add_path(&vec_last(&request->runs), path);
    }
    bool parts = request->runs.count == 1 && narrows_a_side(request);
    if (request->compare && request->runs.count != 2 && !parts)
        return fail(error, "--diff takes two FILEs, or one with --filter-a and --filter-b");
    return !options->save || request->runs.count == 1 ||
           fail(error, "--save writes one run; join the files with --merge or --combine");
}

void options_free(Options *options) {
    specs_free(&options->request.runs);
    text_list_free(&options->request.filters);
    for (int side = 0; side < 2; side++) text_list_free(&options->request.side_filters[side]);
    text_list_free(&options->files);
    vec_free(&options->groups);
}
