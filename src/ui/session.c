#include "session.h"
#include "tracetop/query/key_check.h"

#include <assert.h>

enum { PROGRESS_AFTER_MS = 120, PROGRESS_EVERY_MS = 60, CALLS_ON_SCREEN = 2000 };

static void draw_progress(Session *session, const char *task, double fraction) {
    Grid *grid = &session->grid;
    Rect line = {0, grid->height - 1, grid->width, 1};
    Label label =
        fraction > 0 ? label_format(" %s %3.0f%% ", task, MIN(fraction, 1) * 100) : label_format(" %s ", task);

    if (!session->runs.count) grid_text(grid, 1, 0, grid->width, "tracetop", ACCENT);

    grid_fill(grid, line, ' ', PLAIN);
    cut_left(&line, grid_text(grid, 0, line.y, line.width, label.text, BOLD));
    line.width -= grid_right(grid, line.x, line.y, line.width, " Esc stops ", DIM);
    grid_bar(grid, line.x, line.y, line.width, fraction, style(INK_BAR, 0));
}

static bool show_progress(Progress *progress, const char *task, double fraction) {
    Session *session = progress->context;
    const Host *host = session->host;

    if (session->yields && host->waiting_key && host->waiting_key()) return false;
    if (monotonic_ms() < session->next_progress_ms) return true;
    if (host->called_off && host->called_off()) return false;

    if (host->present) {
        session->next_progress_ms = monotonic_ms() + PROGRESS_EVERY_MS;
        draw_progress(session, task, fraction);
        host->present(&session->grid);
    }
    return true;
}

void session_begin_work(Session *session, bool yields) {
    session->progress.cancelled = false;
    session->yields = yields;
    session->next_progress_ms = monotonic_ms() + PROGRESS_AFTER_MS;
}

void session_init(Session *session, const Request *request, const Host *host) {
    *session = (Session){.request = request,
                         .host = host,
                         .span = NONE,
                         .parameters.turn = request->launch,
                         .stat = request->stat,
                         .grid = {.ascii = request->ascii, .colour = request->colour},
                         .progress = {.show = show_progress, .context = session, .owner = pthread_self()}};
    session->narrowing = session_whole_run(session, 0);
}

void open_run_free(OpenRun *open) {
    query_cache_free(&open->cache);
    track_index_free(&open->tracks);
    spec_free(&open->spec);
    text_list_free(&open->changes);
    run_free(open->run);
    free(open);
}

void session_free(Session *session) {
    selection_free(&session->selection);
    for (size_t i = 0; i < session->runs.count; i++) open_run_free(session->runs.at[i]);

    vec_free(&session->runs);
    strings_free(&session->strings);
    grid_free(&session->grid);
    free(session->message);
}

void session_say(Session *session, const char *format, ...) {
    Text text = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);

    free(session->message);
    session->message = text_take(&text);
}

void session_add_run(Session *session, Run *run, const RunSpec *spec) {
    OpenRun *open = xcalloc(1, sizeof *open);

    open->spec = spec_copy(spec);
    open->run = run;
    open->feed = NONE;
    open->reading = session->readings;
    session->readings++;
    vec_push(&session->runs, open);
}

static void take_loaded(Session *session, Loaded *loaded, const RunSpec *spec, TextList *failures) {
    for (size_t i = 0; i < loaded->failures.count; i++) vec_push(failures, loaded->failures.at[i]);
    vec_free(&loaded->failures);

    if (loaded->empty_files.count) session_say(session, "%s is empty and was passed over.", loaded->empty_files.at[0]);
    text_list_free(&loaded->empty_files);

    if (loaded->run && !session->progress.cancelled) session_add_run(session, loaded->run, spec);
    else run_free(loaded->run);
}

size_t session_load(Session *session, const RunSpec *specs, size_t count, TextList *failures) {
    LoadOptions options = session->request->load;
    options.progress = &session->progress;
    options.what_if = (TextList){0};

    session->progress.bytes_done = 0;
    session->progress.bytes_total = 0;
    for (size_t i = 0; i < count; i++) session->progress.bytes_total += spec_bytes(&specs[i]);
    session_begin_work(session, false);

    size_t before = session->runs.count;
    Loaded *loaded = xmalloc(count, sizeof *loaded);
    load_runs(specs, count, &options, loaded);
    for (size_t i = 0; i < count; i++) take_loaded(session, &loaded[i], &specs[i], failures);
    free(loaded);

    size_t added = session->runs.count - before;
    if (!added && !failures->count)
        vec_push(failures, xstrdup(session->progress.cancelled ? "loading was interrupted" : "no trace was found"));
    if (failures->count) session_say(session, "%s", failures->at[0]);
    return added;
}

bool session_predict(Session *session, size_t run, const TextList *further, Error *error) {
    const OpenRun *base = session->runs.at[run];
    LoadOptions options = session->request->load;
    options.progress = &session->progress;
    options.what_if = (TextList){0};
    text_list_append(&options.what_if, &base->changes);
    text_list_append(&options.what_if, further);

    session->progress.bytes_done = 0;
    session->progress.bytes_total = spec_bytes(&base->spec);
    session_begin_work(session, false);

    Run *predicted = load_prediction(&base->spec, base->run, &options, error);
    if (!predicted) {
        text_list_free(&options.what_if);
        return false;
    }

    session_add_run(session, predicted, &base->spec);
    vec_last(&session->runs)->changes = options.what_if;
    vec_last(&session->runs)->reading = base->reading;
    return true;
}

size_t session_real_run(const Session *session, size_t run) {
    for (size_t i = 0; i < session->runs.count; i++) {
        const OpenRun *open = session->runs.at[i];
        if (open->reading == session->runs.at[run]->reading && !open->changes.count) return i;
    }
    return run;
}

void session_close_run(Session *session, size_t run) {
    assert(run != session->narrowing.run);

    open_run_free(session->runs.at[run]);
    session->runs.count--;
    for (size_t i = run; i < session->runs.count; i++) session->runs.at[i] = session->runs.at[i + 1];

    Narrowing *const numbered[] = {&session->narrowing, &session->sides[0].narrowing, &session->sides[1].narrowing};
    for (size_t i = 0; i < COUNT_OF(numbered); i++)
        if (numbered[i]->run > run) numbered[i]->run--;
}

bool session_check_keys(const Session *session, const Filter *filter, const char *group, Error *error) {
    KeyCheck check = {0};

    key_check_want(&check, filter, group);
    for (size_t i = 0; i < session->runs.count; i++) key_check_offer(&check, session->runs.at[i]->run);

    bool ok = key_check_verdict(&check, NULL, error);
    key_check_free(&check);
    return ok;
}

Narrowing session_side(const Session *session, int side) {
    const MarkedSide *own = &session->sides[side], *other = &session->sides[!side];
    if (own->marked) return own->narrowing;

    bool first_is_taken = other->marked ? other->narrowing.run == 0 : side == 1;
    return (Narrowing){.run = first_is_taken && session->runs.count > 1 ? 1 : 0, .filter = ""};
}

void session_mark_side(Session *session, int side, Narrowing narrowing) {
    session->sides[side] = (MarkedSide){.marked = true, .narrowing = narrowing};
    session->sides_are_reruns = false;
}

Query session_query(Session *session, const char *group) {
    return (Query){.run = session_run(session),
                   .selection = &session->selection,
                   .group = group,
                   .skip_first = session->request->skip_first,
                   .stat = session->stat,
                   .top = CALLS_ON_SCREEN,
                   .parameters = session->parameters,
                   .on_screen = true,
                   .hides_frames = session->hides_frames,
                   .ascii = session->grid.ascii,
                   .width = session->grid.width,
                   .cache = &session_open_run(session)->cache,
                   .progress = &session->progress};
}
