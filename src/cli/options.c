#include "tracetop/cli/options.h"
#include "report_names.h"
#include "tracetop/query/grouping.h"
#include "tracetop/query/views.h"

#include <assert.h>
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
    FOLLOW,
    MERGE,
    COMBINE,
    DIGEST,
    SHARD,
    SAVE,
    VALIDATE,
    STRICT,
    HIERARCHY,
    MHZ,
    OPS_CSV,
    LABELS,
    LAUNCH,
    COMM,
    STEP,
    WHAT_IF,
    PEAK_TFLOPS,
    PEAK_GBPS,
    ASCII,
    NO_MOUSE,
    COLOR,
} LongOnly;

typedef struct {
    const char *name;
    int code;             /* its letter, or a LongOnly */
    const char *argument; /* NULL if it takes none */
    const char *help;
} Option;

static const Option OPTIONS[] = {
    {"report", 'r', "NAME", "print one report and exit"},
    {"format", 'F', "FORM", "text, csv, json, markdown, or for tree folded"},
    {"filter", 'f', "EXPR", "choose spans, as in 'gemm dur>10us'"},
    {"range", RANGE, "FROM..TO", "a time range, as in 1.2s..1.3s"},
    {"step", STEP, "REGEX", "the spans of this name are the steps"},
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
    {"what-if", WHAT_IF, "FACTOR:FILTER", "predict the run with those spans scaled"},
    {"follow", FOLLOW, NULL, "keep up with a file, pipe or folder"},
    {"merge", MERGE, NULL, "all files are parts of one run"},
    {"combine", COMBINE, NULL, "daisy: unite the counters of several runs"},
    {"digest", DIGEST, "DIR", "GPUs: write a small digest of each FILE"},
    {"shard", SHARD, "I/N|auto", "digest only this task's share of them"},
    {"save", SAVE, "FILE", "write the filtered run as a Chrome trace"},
    {"validate", VALIDATE, NULL, "list every fault; exit 1 if there is any"},
    {"strict", STRICT, NULL, "exit 1 if any input had to be repaired"},
    {"hierarchy", HIERARCHY, "FILE", "TensileLite: another category tree"},
    {"mhz", MHZ, "N", "Tenstorrent: the clock"},
    {"ops-csv", OPS_CSV, "FILE", "Tenstorrent: op names; repeat it for each run"},
    {"labels", LABELS, "A:6,B:6", "Tenstorrent: labels of the final launches"},
    {"launch", LAUNCH, "N|last", "Tenstorrent: the launch to look at"},
    {"comm", COMM, "REGEX", "GPUs: further communication kernels"},
    {"peak-tflops", PEAK_TFLOPS, "N", "the device's peak, in TFLOP/s"},
    {"peak-gbps", PEAK_GBPS, "N", "its memory's peak, in GB/s"},
    {"ascii", ASCII, NULL, "draw with ASCII only"},
    {"no-mouse", NO_MOUSE, NULL, "leave the mouse to the terminal"},
    {"color", COLOR, "WHEN", "auto, always or never"},
    {"help", 'h', NULL, "print this help"},
    {"version", 'V', NULL, "print the version"},
};

/* Abbreviations that were unique in a release, and that later options would have made ambiguous. */
static const struct {
    const char *name;
    int code;
} KEPT_ABBREVIATIONS[] = {{"d", 'd'},          {"di", 'd'},         {"fo", 'F'},       {"ra", RANGE},
                          {"ran", RANGE},      {"rang", RANGE},     {"fa", FAIL_OVER}, {"fai", FAIL_OVER},
                          {"fail", FAIL_OVER}, {"fail-", FAIL_OVER}};

static bool has_letter(const Option *option) { return option->code < FIRST_LONG_ONLY; }

static const Option *find_option(int code) {
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        if (OPTIONS[i].code == code) return &OPTIONS[i];
    return NULL;
}

static void describe_option(const Option *option, Text *text) {
    Label letter = {0};
    if (has_letter(option)) letter = label_format("-%c,", option->code);

    Label usage = label_format("--%s %s", option->name, option->argument ? option->argument : "");
    text_printf(text, "  %3s %-24s %s\n", letter.text, usage.text, option->help);
}

void options_help(Text *text) {
    text_add(text, "Usage: tracetop [OPTION]... FILE...\n"
                   "Show where the time went in a trace. Each FILE is one run; - is standard input.\n\n");

    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) describe_option(&OPTIONS[i], text);
    describe_reports(text);
    text_add(text, "\nIn the explorer, ? lists the keys. The manual is tracetop(1).\n");
}

/* A word that an option takes. A list of them ends with one that has no word. */
typedef struct {
    const char *word;
    int value;
} Choice;

static const Choice FORMAT_CHOICES[] = {{"text", FORMAT_TEXT},         {"csv", FORMAT_CSV},       {"json", FORMAT_JSON},
                                        {"markdown", FORMAT_MARKDOWN}, {"folded", FORMAT_FOLDED}, {0}};
static const Choice STAT_CHOICES[] = {
    {"total", STAT_TOTAL}, {"avg", STAT_AVG}, {"p50", STAT_P50}, {"min", STAT_MIN}, {0}};
static const Choice COLOUR_CHOICES[] = {{.word = "auto"}, {.word = "always"}, {.word = "never"}, {0}};

/* NULL on failure. */
static const Choice *find_choice(const char *name, const char *text, const Choice *choices, Error *error) {
    for (const Choice *choice = choices; choice->word; choice++)
        if (same_text(choice->word, text)) return choice;

    Text words = {0};
    for (const Choice *choice = choices; choice->word; choice++) text_join(&words, " ", choice->word);

    error_set(error, ERROR_FAILED, "--%s takes one of: %s; not '%s'", name, text_str(&words), text);
    vec_free(&words);
    return NULL;
}

static bool read_format(const char *name, const char *text, ReportFormat *format, Error *error) {
    const Choice *choice = find_choice(name, text, FORMAT_CHOICES, error);
    if (!choice) return false;

    *format = (ReportFormat)choice->value;
    return true;
}

static bool read_stat(const char *name, const char *text, Stat *stat, Error *error) {
    const Choice *choice = find_choice(name, text, STAT_CHOICES, error);
    if (!choice) return false;

    *stat = (Stat)choice->value;
    return true;
}

static bool read_count(const char *name, const char *text, uint32_t least, uint32_t *count, Error *error) {
    uint64_t value = 0;
    if (!parse_u64(slice_of(text), &value) || value < least)
        return fail(error, "--%s takes a whole number from %u, not '%s'", name, least, text);

    *count = (uint32_t)MIN(value, INT32_MAX);
    return true;
}

static bool read_launch(const char *name, const char *text, uint32_t *launch, Error *error) {
    if (!same_text(text, "last")) return read_count(name, text, 1, launch, error);

    *launch = 0;
    return true;
}

static bool read_time_limit(const char *text, Time *limit, Error *error) {
    if (parse_time(slice_of(text), limit) && time_size(*limit) >= 0) return true;
    return fail(error, "--fail-above takes a time with its unit, as in 1.5s, not '%s'", text);
}

static bool read_percentage(const char *text, double *percent, Error *error) {
    Slice number = slice_of(text);
    if (ends_with(text, "%")) number.length--;

    if (parse_double(number, percent) && *percent >= 0) return true;
    return fail(error, "--fail-over takes a percentage, as in 5, not '%s'", text);
}

static bool read_clock(const char *text, double *mhz, Error *error) {
    const double slowest = 1e-3, fastest = 1e6;

    if (parse_double(slice_of(text), mhz) && *mhz >= slowest && *mhz <= fastest) return true;
    return fail(error, "--mhz takes a clock in MHz, as in 1350, not '%s'", text);
}

static bool read_peak(const char *name, const char *text, double unit, double *peak, Error *error) {
    const double least = 1e-6, most = 1e9;
    if (!parse_double(slice_of(text), peak) || *peak < least || *peak > most)
        return fail(error, "--%s takes a number above 0, as in 989, not '%s'", name, text);

    *peak *= unit;
    return true;
}

static bool add_what_if(Request *request, const char *text, Error *error) {
    if (!load_check_what_if(text, error)) return false;

    vec_push(&request->load.what_if, xstrdup(text));
    return true;
}

static void add_side_filter(Request *request, int side, const char *expression) {
    vec_push(&request->side_filters[side], xstrdup(expression));
    request->compare = true;
}

static void set_side_range(Request *request, int side, const char *range) {
    request->side_ranges[side] = range;
    request->compare = true;
}

static void add_group(Options *options, const char *keys) {
    if (group_replaces(keys)) options->groups.count = 0;

    text_join(&options->groups, ",", keys);
    options->request.group = text_str(&options->groups);
}

static bool read_option(Options *options, const Option *option, const char *value, Error *error) {
    Request *request = &options->request;
    const char *name = option->name;

    switch (option->code) {
    case 'd': request->compare = true; break;
    case PER_STEP: request->per_step = true; break;
    case FOLLOW: request->follow = true; break;
    case MERGE: options->merge = true; break;
    case COMBINE: options->combine = true; break;
    case VALIDATE: request->load.validate = true; break;
    case STRICT: options->strict = true; break;
    case ASCII: request->ascii = true; break;
    case NO_MOUSE: request->mouse = false; break;
    case 'h': options->help = true; break;
    case 'V': options->version = true; break;

    case 'r': options->report = value; break;
    case 's': request->sort = value; break;
    case RANGE: request->range = value; break;
    case DIGEST: options->digest = value; break;
    case SHARD: options->shard = value; break;
    case SAVE: options->save = value; break;
    case HIERARCHY: request->load.hierarchy = value; break;
    case LABELS: request->load.labels = value; break;
    case COMM: request->load.communication = value; break;
    case STEP: request->load.step = value; break;

    case 'f': vec_push(&request->filters, xstrdup(value)); break;
    case OPS_CSV: vec_push(&options->ops_reports, xstrdup(value)); break;
    case 'g': add_group(options, value); break;
    case FILTER_A: add_side_filter(request, 0, value); break;
    case FILTER_B: add_side_filter(request, 1, value); break;
    case RANGE_A: set_side_range(request, 0, value); break;
    case RANGE_B: set_side_range(request, 1, value); break;

    case SKIP_FIRST: return read_count(name, value, 0, &request->skip_first, error);
    case STAT: return read_stat(name, value, &request->stat, error);
    case LAUNCH: return read_launch(name, value, &request->launch, error);
    case FAIL_OVER: return read_percentage(value, &options->fail_over, error);
    case FAIL_ABOVE: return read_time_limit(value, &options->fail_above, error);
    case PEAK_TFLOPS: return read_peak(name, value, 1e12, &request->load.peaks.flop, error);
    case PEAK_GBPS: return read_peak(name, value, 1e9, &request->load.peaks.bytes, error);
    case WHAT_IF: return add_what_if(request, value, error);
    case MHZ: return read_clock(value, &request->load.mhz, error);

    case 'F': options->format_given = true; return read_format(name, value, &options->format, error);
    case 'n': options->top_given = true; return read_count(name, value, 0, &options->top, error);
    case COLOR: options->colour_choice = value; return find_choice(name, value, COLOUR_CHOICES, error) != NULL;

    default: assert(false); /* every option has a case */
    }
    return true;
}

/* OPTIONS as getopt_long wants it. */
typedef struct {
    struct option longs[COUNT_OF(OPTIONS) + COUNT_OF(KEPT_ABBREVIATIONS) + 1];
    Text letters;
} GetoptTables;

static struct option long_option(const char *name, const Option *option) {
    return (struct option){
        .name = name, .has_arg = option->argument ? required_argument : no_argument, .val = option->code};
}

static void fill_getopt_tables(GetoptTables *tables) {
    text_char(&tables->letters, ':'); /* so that getopt prints nothing, and tells a missing value apart */

    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
        const Option *option = &OPTIONS[i];

        tables->longs[i] = long_option(option->name, option);
        if (!has_letter(option)) continue;

        text_char(&tables->letters, (char)option->code);
        if (option->argument) text_char(&tables->letters, ':');
    }

    for (size_t i = 0; i < COUNT_OF(KEPT_ABBREVIATIONS); i++)
        tables->longs[COUNT_OF(OPTIONS) + i] =
            long_option(KEPT_ABBREVIATIONS[i].name, find_option(KEPT_ABBREVIATIONS[i].code));
}

static bool fail_unknown_option(const char *word, Error *error) {
    Label letter = label_format("-%c", optopt);
    bool is_visible_letter = optopt >= '!' && optopt <= '~';

    return fail(error, "unknown option '%s'; see tracetop --help", is_visible_letter ? letter.text : word);
}

static bool read_options(Options *options, int argc, char **argv, GetoptTables *tables, Error *error) {
    const char *letters = text_str(&tables->letters);

    for (;;) {
        int code = getopt_long(argc, argv, letters, tables->longs, NULL);
        if (code == -1) return true;
        if (code == ':') return fail(error, "%s needs a value; see tracetop --help", argv[optind - 1]);

        const Option *option = find_option(code);
        if (!option) return fail_unknown_option(argv[optind - 1], error);
        if (!read_option(options, option, optarg, error)) return false;
    }
}

static bool check_report(const char *report, Error *error) {
    if (!report || is_report_name(report)) return true;

    Text names = {0};
    list_reports(NULL, &names);
    error_set(error, ERROR_FAILED, "there is no report '%s'; every trace has: %s; --help lists each family's own",
              report, text_str(&names));
    vec_free(&names);
    return false;
}

/* No option may switch a gate off in silence. */
static bool check_gate(const Options *options, Error *error) {
    const Request *request = &options->request;

    if (options_limit_share(options) && !options_report_diff(options))
        return fail(error, "--fail-over goes with --diff and its report");

    if (options_gate(options) && (request->load.validate || options->save)) {
        const char *other = options->save ? "--save" : "--validate";
        return fail(error, "%s judges no time; run it apart from --fail-over and --fail-above", other);
    }

    if (request->per_step && !options_report_diff(options) && !options_gate(options))
        return fail(error, "--per-step goes with --diff or --fail-above");
    return true;
}

static bool check_follow(const Options *options, Error *error) {
    const Request *request = &options->request;
    if (!request->follow) return true;

    if (options->save || request->load.validate)
        return fail(error, "%s takes a finished trace; leave out --follow", options->save ? "--save" : "--validate");
    if (request->compare && request->load.what_if.count)
        return fail(error, "--follow cannot compare a run with its prediction; leave out --diff or --what-if");
    if (options->ops_reports.count > 1) return fail(error, "--follow takes one --ops-csv");
    return true;
}

static bool check_digest(const Options *options, Error *error) {
    const Request *request = &options->request;
    if (!options->digest) return !options->shard || fail(error, "--shard goes with --digest");

    bool narrows = request->filters.count || request->range || request->skip_first || request->group ||
                   request->load.what_if.count;
    bool does_more = options->report || options->format_given || options->save || options_gate(options) ||
                     request->compare || request->follow || request->load.validate || options->merge ||
                     options->combine;
    return !(narrows || does_more) || fail(error, "--digest takes each trace whole and does nothing else; give the "
                                                  "other options when opening the digests with --merge");
}

static bool check_together(const Options *options, Error *error) {
    if (!check_report(options->report, error)) return false;
    if (!check_gate(options, error) || !check_follow(options, error) || !check_digest(options, error)) return false;

    bool is_of_tree = options->report ? same_text(options->report, "tree") : !options->request.compare;
    if (options->format == FORMAT_FOLDED && !is_of_tree) return fail(error, "only the report tree can be folded");

    if (options->merge && options->combine) return fail(error, "--merge and --combine cannot go together");
    if (options->save && (options->report || options->request.compare))
        return fail(error, "--save writes one run and prints no report; leave out --report and --diff");
    return true;
}

bool options_parse(Options *options, int argc, char **argv, Error *error) {
    *options = (Options){.request.mouse = true, .fail_over = NAN, .fail_above = UNKNOWN_TIME, .colour_choice = "auto"};

    GetoptTables tables = {0};
    fill_getopt_tables(&tables);
    bool ok = read_options(options, argc, argv, &tables, error);
    vec_free(&tables.letters);
    if (!ok) return false;

    for (int i = optind; i < argc; i++) vec_push(&options->files, xstrdup(argv[i]));
    if (same_text(options->report, "diff")) options->request.compare = true;
    return check_together(options, error);
}

void options_free(Options *options) {
    Request *request = &options->request;

    specs_free(&request->runs);
    text_list_free(&request->folders);
    text_list_free(&request->filters);
    text_list_free(&request->load.what_if);
    for (size_t side = 0; side < COUNT_OF(request->side_filters); side++) text_list_free(&request->side_filters[side]);

    text_list_free(&options->files);
    text_list_free(&options->ops_reports);
    vec_free(&options->groups);
}
