#include "rows.h"
#include "tracetop/analysis/rates.h"

typedef struct {
    StrId *values;
    StrId yes;
} Marking;

static void mark_piece(void *context, const PathPiece *piece) {
    const Marking *marking = context;
    if (piece->span != NONE) marking->values[piece->span] = marking->yes;
}

static bool prepare_critical(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress;
    const char *obstacle = path_obstacle(run);
    if (obstacle) return fail(error, "%s has no critical path: %s", run->name, obstacle);

    key->owned = xcalloc(run->drawn_count, sizeof *key->owned);
    key->element = key->owned;
    StrId no = run_intern(run, "false");
    for (uint32_t span = 0; span < run->span_count; span++) key->owned[span] = no;

    const Graph *graph = graph_of(run);
    Marking marking = {key->owned, run_intern(run, "true")};
    for (uint32_t rival = 0; rival < graph->finals.count; rival++)
        walk_path(graph, whole_window(graph, rival), mark_piece, &marking);
    return true;
}

/* A collective's operators say less than its message, or else its kernel, does. */
static StrId fix_of(Run *run, uint32_t span) {
    if (!span_is_work(run, span)) return span_slot(run, span, SITE_NAME);
    if (run->flags[span] & SPAN_LEFTOVER) return run_intern(run, "(launched before the recording)");

    Label message = message_label(run, span, NAN);
    if (*message.text) return run_intern(run, message.text);

    uint32_t owner = span_role(run, span) == ROLE_COMM ? NONE : span_caller(run, span);
    bool has_operator = owner != NONE && span_role(run, owner) == ROLE_OPERATOR;
    return span_slot(run, has_operator ? owner : span, SITE_NAME);
}

static bool prepare_fix(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress, (void)error;
    key->owned = xcalloc(run->drawn_count, sizeof *key->owned);
    key->element = key->owned;

    for (uint32_t span = 0; span < run->span_count; span++) key->owned[span] = fix_of(run, span);
    return true;
}

static bool can_have_path(const Run *run) { return !path_obstacle(run); }

static void visit_telling_path(Run *run, PieceVisitor visit, void *context) {
    if (can_have_path(run) && has_several_causes(run)) path_visit(run, visit, context);
}

static bool always(const Run *run) {
    (void)run;
    return true;
}

static const Key KEYS[] = {
    {.name = "critical", .kind = KEY_COLUMN, .is_costly = true, .prepare = prepare_critical},
    {.name = FIX_KEY,
     .kind = KEY_COLUMN,
     .is_hidden = true,
     .is_costly = true,
     .qualifier = "target",
     .prepare = prepare_fix},
    {0},
};

static const View VIEWS[] = {
    {.id = "path",
     .title = "Critical path",
     .pane = PANE_SLOWEST,
     .takes = TAKES_GROUP,
     .is_report = true,
     .comes_last = true,
     .obstacle = path_obstacle,
     .build = path_table},
    {0},
};

const Analysis PATH_ANALYSIS = {
    .title = "With a critical path",
    .applies = always,
    .keys = KEYS,
    .views = VIEWS,
    .verdict = path_verdict,
    .path = visit_telling_path,
};
