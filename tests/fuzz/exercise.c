#include "exercise.h"
#include "tracetop/analysis/path.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/details.h"
#include "tracetop/query/diff.h"
#include "tracetop/query/views.h"
#include "tracetop/report/report.h"
#include "tracetop/report/save.h"
#include "tracetop/ui/app.h"

#include <stdio.h>
#include <unistd.h>

enum { EXERCISES_PER_RUN = 2, KEYS_PRESSED = 3, ROWS_WRITTEN = 4, SPANS_DETAILED = 2 };

void require(bool holds, const char *promise) {
    if (holds) return;
    fprintf(stderr, "broken promise: %s\n", promise);
    abort();
}

static void require_plain_text(Text *text) {
    for (size_t i = 0; i < text->count; i++) {
        unsigned char byte = (unsigned char)text->at[i];
        bool upper_control = i && text->at[i - 1] == '\xC2' && byte < 0xA0;
        require(byte == '\n' || (byte >= ' ' && byte != 0x7F && byte != 0xC0 && !upper_control),
                "output holds no control character");
    }
    require(utf8_valid(text_str(text)), "output is UTF-8");
}

typedef struct {
    int fd;
    Output *output;
} Capture;

static Capture capture_start(void) {
    int fd = memory_file(SLICE(""));
    return (Capture){fd, output_to_fd(fd, "output")};
}

static Text capture_finish(Capture capture) {
    Text text = {0};
    require(output_commit(capture.output, &(Error){0}), "output is written");
    read_descriptor(capture.fd, &text);
    close(capture.fd);
    return text;
}

/* Takes over `table`, which may be NULL. */
static void exercise_table(Table *table, const Query *query, Random *dice) {
    if (!table) return;
    if (table->columns.count)
        table_sort(table, &table->columns.at[random_below(dice, table->columns.count)], random_below(dice, 2));
    if (table->rows.count) table_describe(table, table->rows.at[random_below(dice, table->rows.count)]);
    Report report = {.name = "report",
                     .format = (ReportFormat)random_below(dice, FORMAT_JSON + 1),
                     .top = ROWS_WRITTEN,
                     .ascii = query->ascii,
                     .width = query->width,
                     .warnings = &query->run->warnings};
    Capture capture = capture_start();
    report_write(&report, table, capture.output);
    Text text = capture_finish(capture);
    require_plain_text(&text);
    if (report.format == FORMAT_JSON) {
        cJSON *parsed = cJSON_ParseWithOpts(text_str(&text), NULL, true);
        require(parsed != NULL, "a JSON report is valid");
        cJSON_Delete(parsed);
    }
    vec_free(&text);
    table_free(table);
}

static void exercise_view(const View *view, const Query *query, Random *dice) {
    Error error;
    Text text = {0};
    exercise_table(view_build(view, query, &error), query, dice);
    if (view->print && view->print(query, &text, &error)) require_plain_text(&text);
    vec_free(&text);
}

static void exercise_diff(const Query *query, Random *dice) {
    Error error;
    Selection whole;
    Query baseline = query_whole(query, &whole);
    Diff *diff = diff_compute(&baseline, query, &error);
    if (diff && random_below(dice, 2) && !diff_use_trees(diff, &error)) diff_free(diff);
    else if (diff) exercise_table(diff_table(diff), query, dice);
    selection_free(&whole);
}

static void exercise_save(const Query *query, Random *dice) {
    Run *run = query->run;
    const Selection *selection = query->selection;
    (void)dice;
    Error error;
    if (run->family->is_digest) return;

    Capture capture = capture_start();
    require(save_trace(run, selection, capture.output, NULL, &error), "a run that was loaded can be saved");
    Text saved = capture_finish(capture);
    require_plain_text(&saved);
    Run *reopened = load_bytes(text_slice(&saved), NULL, &error);
    require(reopened != NULL, "a saved trace reopens");
    if (selection_is_whole(selection) && !repair_count(&run->warnings))
        require(reopened->span_count == run->span_count, "a saved trace has the same spans");
    run_free(reopened);
    vec_free(&saved);
}

static void require_sound_spans(const Run *run) {
    for (uint32_t span = 0; span < run->span_count; span++) {
        require(run->duration[span] >= 0, "no duration is negative");
        require(run->parent[span] == NONE || run->parent[span] < span, "a parent precedes its children");
    }
}

static void exercise_views(const Query *query, Random *dice) {
    ViewList views = {0};
    while (!views.count) views = views_of_pane(query->run, (PaneId)random_below(dice, PANE_NONE + 1));
    exercise_view(views.at[random_below(dice, views.count)], query, dice);
}

static void exercise_details(const Query *query, Random *dice) {
    Run *run = query->run;
    for (int i = 0; run->drawn_count && i < SPANS_DETAILED; i++)
        details_free(details_of_span(run, random_below(dice, run->drawn_count), NULL));
}

static void exercise_overview(const Query *query, Random *dice) {
    exercise_view(view_of_report(query->run, "summary"), query, dice);
}

static void add_piece_length(void *sum, const PathPiece *piece) {
    require(piece->from < piece->to, "a piece of the path takes time");
    *(Wide *)sum += (Wide)piece->to - piece->from;
}

static void exercise_path(const Query *query, Random *dice) {
    Run *run = query->run;
    exercise_view(&PATH_ANALYSIS.views[0], query, dice);
    if (path_obstacle(run) || run_origins(run) > 1 || run_has_rivals(run)) return;

    Wide sum = 0;
    path_visit(run, add_piece_length, &sum);
    require(sum == run->wall, "the path tiles the run");
}

/* One run in four becomes a prediction. */
static void maybe_predict(Run *run, Random *dice) {
    static const char *const changes[] = {"0:dur>=0", "0:e", "0.5:a", "3:!e", "1000000:dur>=0", "1000000:e"};
    if (random_below(dice, 4)) return;

    TextList chosen = {0};
    vec_push(&chosen, xstrdup(changes[random_below(dice, COUNT_OF(changes))]));
    run_predict(run, &chosen, NULL, &(Error){0});
    text_list_free(&chosen);
}

static void exercise_query(const Query *query, Random *dice) {
    static void (*const exercises[])(const Query *, Random *) = {exercise_views,    exercise_views,   exercise_views,
                                                                 exercise_overview, exercise_details, exercise_diff,
                                                                 exercise_save,     exercise_path};
    for (int i = 0; i < EXERCISES_PER_RUN; i++) exercises[random_below(dice, COUNT_OF(exercises))](query, dice);
}

bool exercise_run(Run *run, Question question, Random *dice) {
    Error error;
    Filter filter = {0};
    TimeRange range = {0};
    Selection selection = {0};
    maybe_predict(run, dice);
    require_sound_spans(run);
    bool ok = (!question.filter || filter_add(&filter, question.filter, random_below(dice, 2), &error)) &&
              (!question.range || range_parse(question.range, &range, &error)) &&
              selection_make(&selection, run, &filter, range, NULL, &error);
    Query query = {.run = run, .selection = &selection, .group = question.group};
    query.skip_first = random_below(dice, 2);
    query.stat = (Stat)random_below(dice, STAT_MIN + 1);
    query.parameters.measure = (Measure)random_below(dice, MEASURES);
    query.on_screen = random_below(dice, 2);
    query.ascii = random_below(dice, 2);
    query.width = 20 + (int)random_below(dice, 140);
    if (ok) exercise_query(&query, dice);
    selection_free(&selection);
    filter_free(&filter);
    return ok;
}

static void draw(App *app) {
    Text screen = {0};
    grid_print(app_draw(app), &screen);
    require_plain_text(&screen);
    vec_free(&screen);
}

void exercise_explorer(Run *run, Random *dice) {
    static const uint32_t keys[] = {PRESS_DOWN, PRESS_DOWN, PRESS_RIGHT, PRESS_ENTER, PRESS_ENTER, 'V', 'v', '+', '}'};
    static const Host no_terminal;
    Request request = {.ascii = random_below(dice, 2), .colour = true};
    TextList failures = {0};
    maybe_predict(run, dice);
    App *app = app_new(&request, &no_terminal);
    app_add_run(app, run, &(RunSpec){.name = run->name});
    int width = 40 + (int)random_below(dice, 100);
    app_resize(app, width, 10 + (int)random_below(dice, 20));
    require(app_start(app, &failures), "a run that was loaded can be explored");
    app_press(app, (Press){.key = '1' + random_below(dice, PANE_COUNT)});
    draw(app);
    for (int i = 0; i < KEYS_PRESSED; i++) app_press(app, (Press){.key = keys[random_below(dice, COUNT_OF(keys))]});
    draw(app);
    app_free(app);
}
