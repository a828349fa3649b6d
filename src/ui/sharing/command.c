/* Each part returns NULL, or the reason why no command can be written. */
#include "command.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/key_check.h"
#include "tracetop/query/tree.h"

const char *pane_report(Pane *pane) {
    const View *view = pane_view(pane);
    return view->is_report ? view->id : view->variant_of;
}

static void add_quoted(Text *command, const char *word) {
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+./:,=-";

    text_char(command, ' ');
    if (*word && *word != '=' && !word[strspn(word, harmless)]) text_add(command, word);
    else text_shell_quoted(command, word);
}

/* Adds nothing for a value that is NULL or empty. */
static void add_option(Text *command, const char *option, const char *value) {
    if (!value || !*value) return;
    text_printf(command, " %s", option);
    add_quoted(command, value);
}

static void add_instant(Text *text, Time time) {
    if (isnan(time_size(time))) return;
    text_number(text, time_size(time));
    text_add(text, isnan(time.ns) ? "cy" : "ns");
}

static const char *add_narrowing(Text *command, const Narrowing *narrowing, const char *filter_option,
                                 const char *range_option) {
    if (narrowing->by_prefix) return "the filter's last value is only begun; / and Tab complete it";

    add_option(command, filter_option, narrowing->filter);
    for (size_t i = 0; i < narrowing->scope_count; i++) add_option(command, filter_option, narrowing->scopes[i].filter);
    if (!narrowing->range.given) return NULL;

    Text range = {0};
    add_instant(&range, narrowing->range.from);
    text_add(&range, "..");
    add_instant(&range, narrowing->range.to);
    add_option(command, range_option, text_str(&range));
    vec_free(&range);
    return NULL;
}

static void add_path(Text *command, const char *path) {
    char *safe = xformat("%s%s", *path == '-' ? "./" : "", path);
    add_quoted(command, safe);
    free(safe);
}

static bool lists_its_files(const RunSpec *spec) {
    for (size_t i = 0; spec->files.count > 1 && i < spec->files.count; i++)
        if (!spec->files.at[i].found_in_folder || !starts_with(spec->files.at[i].path, spec->name)) return true;
    return false;
}

/* A folder stands for the files in it, and brings its own ops reports. */
static bool is_given_as_folder(const RunSpec *spec) {
    if (spec->files.count > 1) return !lists_its_files(spec);
    return spec->files.at[0].ops_csv && !same_text(spec->name, spec->files.at[0].path);
}

/* What --ops-csv must say for the run, or NULL. */
static const char *report_option(const Session *session, const RunSpec *spec) {
    const InputFile *file = &spec->files.at[0];
    const char *report = spec_ops_report(spec, file, &session->request->load);

    return report == file->ops_csv && is_given_as_folder(spec) ? NULL : report;
}

/* Listed one by one, the logs of several folders would lose their reports. */
static bool loses_reports(const Session *session, const RunSpec *spec) {
    if (!lists_its_files(spec)) return false;

    for (size_t i = 0; i < spec->files.count; i++)
        if (!same_text(spec_ops_report(spec, &spec->files.at[i], &session->request->load),
                       report_option(session, spec)))
            return true;
    return false;
}

static const char *add_reports(const Session *session, Text *command, const RunSpec *a, const RunSpec *b) {
    const char *of_a = report_option(session, a);
    const char *of_b = report_option(session, b);
    if (!of_a != !of_b) return "only one side was given an ops report";

    add_option(command, "--ops-csv", of_a);
    if (!same_text(of_a, of_b)) add_option(command, "--ops-csv", of_b);
    return NULL;
}

static const char *add_files(Text *command, const OpenRun *open) {
    const RunSpec *spec = &open->spec;
    if (open->superseded) return "this is the run from before the reload";
    if (!spec_bytes(spec) || same_text(spec->files.at[0].path, "-")) return "the trace came through a pipe";

    if (is_given_as_folder(spec)) add_path(command, spec->name);
    else
        for (size_t i = 0; i < spec->files.count; i++) add_path(command, spec->files.at[i].path);
    return NULL;
}

static void add_changes(Text *command, const OpenRun *open) {
    for (size_t i = 0; i < open->changes.count; i++) add_option(command, "--what-if", open->changes.at[i]);
}

static const char *add_run(const Session *session, Text *command, const OpenRun *open) {
    if (loses_reports(session, &open->spec)) return "its parts have ops reports of their own";

    add_changes(command, open);
    add_option(command, "--ops-csv", report_option(session, &open->spec));
    if (open->spec.files.count > 1) text_add(command, open->spec.combine ? " --combine" : " --merge");
    return add_files(command, open);
}

/* --diff merges a folder by itself, but takes only one path for each side. */
static const char *add_two_runs(const Session *session, Text *command, const OpenRun *a, const OpenRun *b,
                                bool narrowed) {
    bool combines = a->spec.combine || b->spec.combine;
    if (lists_its_files(&a->spec) || lists_its_files(&b->spec) || (combines && narrowed))
        return "a side is made of several files";

    add_changes(command, b);
    if (combines) text_add(command, " --combine");
    const char *obstacle = add_reports(session, command, &a->spec, &b->spec);
    if (!obstacle) obstacle = add_files(command, a);
    return obstacle ? obstacle : add_files(command, b);
}

static const char *add_sides(const Session *session, Text *command) {
    Narrowing a = session_side(session, 0), b = session_side(session, 1);
    if (session->request->per_step) text_add(command, " --per-step");

    size_t before = command->count;
    const char *obstacle = add_narrowing(command, &a, "--filter-a", "--range-a");
    if (!obstacle) obstacle = add_narrowing(command, &b, "--filter-b", "--range-b");
    if (obstacle) return obstacle;

    bool narrowed = command->count > before;
    if (session->runs.at[a.run]->changes.count) return "--what-if predicts only side B";
    if (a.run != b.run && a.run == session_real_run(session, b.run))
        return add_run(session, command, session->runs.at[b.run]);
    if (a.run != b.run)
        return add_two_runs(session, command, session->runs.at[a.run], session->runs.at[b.run], narrowed);
    if (!narrowed) text_add(command, " --filter-a ''");
    return add_run(session, command, session->runs.at[a.run]);
}

static const char *add_table_options(Pane *pane, Text *command) {
    const Parameters *parameters = &pane->session->parameters;
    const View *view = pane_view(pane);
    if (view->form == FORM_MAP && parameters->subject) return "no option chooses the zone";
    if (view->form == FORM_MAP && parameters->measure != MEASURE_TOTAL) return "no option chooses the measure";

    Query query = session_query(pane->session, NULL);
    if (view->form == FORM_TREE && tree_hides_frames(&query))
        return "reports never hide Python frames, and P shows them";

    add_option(command, "-g", pane_grouping(pane));

    const TableView *widget = pane_table(pane);
    const Table *table = widget->table;
    bool has_own_order = !view->is_report && view->form != FORM_TREE;
    bool has_chosen_order = table_view_sort_column(widget, table) != NULL;
    if (!table->sorted_by || !(has_own_order || has_chosen_order)) return NULL;

    char *sort = xformat("%s%s", table->ascending ? "+" : "", table->sorted_by);
    add_option(command, "-s", sort);
    free(sort);
    return NULL;
}

static void add_common_options(const Session *session, Text *command) {
    const LoadOptions *load = &session->request->load;

    add_option(command, "--stat", stat_word(session->stat));
    if (session->request->skip_first) text_printf(command, " --skip-first %u", session->request->skip_first);
    if (session->parameters.turn) text_printf(command, " --launch %u", session->parameters.turn);
    if (load->mhz > 0) text_printf(command, " --mhz %.15g", load->mhz);
    add_option(command, "--hierarchy", load->hierarchy);
    add_option(command, "--labels", load->labels);
    add_option(command, "--comm", load->communication);
    add_option(command, "--step", load->step);
    if (load->peaks.flop > 0) text_printf(command, " --peak-tflops %.15g", load->peaks.flop / 1e12);
    if (load->peaks.bytes > 0) text_printf(command, " --peak-gbps %.15g", load->peaks.bytes / 1e9);
}

/* The explorer accepts a key that any open run has, and a command only those of its own runs. */
static bool runs_have_the_keys(Pane *pane) {
    const Session *session = pane->session;
    Narrowing sides[2] = {session->narrowing, session->narrowing};
    Filter filter = {0};
    Error ignored;

    bool ok = narrowing_add_to(&session->narrowing, &filter, &ignored);
    if (pane->class->compares) {
        for (int side = 0; ok && side < 2; side++) {
            sides[side] = session_side(session, side);
            ok = narrowing_add_to(&sides[side], &filter, &ignored);
        }
    }

    KeyCheck check = {0};
    key_check_want(&check, &filter, pane_grouping(pane));
    for (int side = 0; side < 2; side++) key_check_offer(&check, session->runs.at[sides[side].run]->run);
    ok = ok && key_check_verdict(&check, NULL, &ignored);

    filter_free(&filter);
    key_check_free(&check);
    return ok;
}

static bool is_typable(const char *command) {
    Text shown = {0};
    text_display(&shown, command, false);

    bool unchanged = strcmp(text_str(&shown), command) == 0;
    vec_free(&shown);
    return unchanged;
}

const char *write_command(Pane *pane, Text *command) {
    const Session *session = pane->session;
    if (!pane_report(pane)) return "it is no report";
    if (!runs_have_the_keys(pane)) return "it uses a key that only another run has";

    text_printf(command, "tracetop -r %s", pane_report(pane));
    const char *obstacle = add_narrowing(command, &session->narrowing, "-f", "--range");
    if (!obstacle && pane_table(pane)) obstacle = add_table_options(pane, command);
    if (obstacle) return obstacle;

    add_common_options(session, command);
    obstacle =
        pane->class->compares ? add_sides(session, command) : add_run(session, command, session_open_run(session));
    if (obstacle) return obstacle;
    return is_typable(text_str(command)) ? NULL : "a name in it has characters that cannot be typed";
}
