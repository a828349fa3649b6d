/* What a comparison judges, which figure decides, and whether B is whole enough to be judged. */
#include <assert.h>

#include "stages.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/analysis.h"

/* The entry that is like `wanted`, made if it is new. */
static Judged *judged_like(Diff *diff, Judged wanted) {
    for (size_t i = 0; i < diff->judged.count; i++) {
        Judged *known = &diff->judged.at[i];
        if (same_text(known->basis, wanted.basis) && same_text(known->ledger, wanted.ledger)) return known;
    }
    vec_push(&diff->judged, wanted);
    return &vec_last(&diff->judged);
}

static bool judge_figures(Diff *diff, Error *error) {
    Figures figures[2] = {{0}};
    bool ok = figures_of_sides(diff->asked, figures, error);

    for (int side = 0; side < 2; side++) {
        const Run *run = diff->query[side].run;
        for (size_t i = 0; ok && i < figures[side].count; i++) {
            const Figure *figure = &figures[side].at[i];
            bool is_whole_run = same_text(figure->basis, "wall") && !run_has_rivals(run);
            Judged like = {.basis = figure->basis,
                           .place = figure->place,
                           .ledger = is_whole_run ? NULL : diff_ledger_name(diff, side, figure->ledger),
                           .use = figure->use,
                           .is_quoted = figure->is_quoted,
                           .on_device = run_has_launches(run) && figure->ledger};
            judged_like(diff, like)->side[side] += diff_units(diff, side, figure->ticks);
        }
        vec_free(&figures[side]);
    }
    return ok;
}

static Judged *judged_of_row(Diff *diff, const DiffRow *row, const char *basis) {
    int side = diff_named_side(row);
    const Run *run = diff->query[side].run;
    Judged like = {
        .basis = basis, .ledger = diff_row_ledger(diff, row), .on_device = span_is_work(run, row->side[side].span)};

    if (run_has_launches(run) && run->ledgers.count > 1) like.place = like.on_device ? "on the device" : "on the host";
    return judged_like(diff, like);
}

/* Aggregated regions have no place in time, and so cover nothing. */
static void judge_totals(Diff *diff) {
    for (size_t i = 0; i < diff->rows.count; i++) {
        Judged *judged = judged_of_row(diff, &diff->rows.at[i], "total");
        for (int side = 0; side < 2; side++) judged->side[side] += diff->rows.at[i].side[side].total;
    }
}

/* The mean of the rows' figures, weighted on both sides by A's calls. */
static void judge_statistic(Diff *diff) {
    VEC(double) weights = {0};

    for (size_t i = 0; i < diff->rows.count; i++) {
        const DiffSide *a = &diff->rows.at[i].side[0], *b = &diff->rows.at[i].side[1];
        Judged *judged = judged_of_row(diff, &diff->rows.at[i], stat_word(diff->stat));
        judged->side[0] += diff_figure(diff, a) * a->calls;
        judged->side[1] += a->present ? diff_figure(diff, b) * a->calls : b->total;

        size_t place = (size_t)(judged - diff->judged.at);
        vec_extend(&weights, place + 1, 0);
        assert(weights.at);
        weights.at[place] += a->calls;
    }

    for (size_t i = 0; i < weights.count; i++)
        for (int side = 0; weights.at[i] > 0 && side < 2; side++) diff->judged.at[i].side[side] /= weights.at[i];
    vec_free(&weights);
}

/* A figure that one side lacks loses to any that both have. */
static double worsening(const Judged *judged) {
    if (judged->use == FIGURE_SHOWN) return -3;
    if (judged->side[0] > 0 && judged->side[1] > 0) return judged->side[1] / judged->side[0];
    return judged->side[0] > 0 || judged->side[1] > 0 ? -1 : -2;
}

bool diff_judge(Diff *diff, Error *error) {
    if (diff->stat != STAT_TOTAL) judge_statistic(diff);
    else if (run_is_aggregated(diff->query[0].run) || run_is_aggregated(diff->query[1].run)) judge_totals(diff);
    else if (!judge_figures(diff, error)) return false;
    if (!diff->judged.count) vec_push(&diff->judged, (Judged){.basis = stat_word(diff->stat)});

    Judged *judged = diff->judged.at;
    for (size_t i = 1; i < diff->judged.count; i++) {
        if (worsening(&judged[i]) <= worsening(&judged[0])) continue;
        Judged worse = judged[i];
        judged[i] = judged[0];
        judged[0] = worse;
    }
    return true;
}

/* A span of `after` that never ends, though none of its name stays open in `before`; or NONE. */
static uint32_t newly_unfinished(const Run *before, const Run *after) {
    if (!warning_count(&after->warnings, WARN_UNFINISHED) && !warning_count(&after->warnings, WARN_NEGATIVE_DURATION))
        return NONE;

    Bits excused = bits_new(strings_limit(&after->strings), false);
    for (uint32_t span = 0; span < before->span_count; span++)
        if (before->flags[span] & SPAN_UNFINISHED)
            bits_add(&excused,
                     strings_find(&after->strings, slice_of(run_text(before, span_slot(before, span, SITE_NAME)))));

    uint32_t span = 0;
    while (span < after->span_count &&
           (!(after->flags[span] & SPAN_UNFINISHED) || bits_has(&excused, span_slot(after, span, SITE_NAME))))
        span++;
    bits_free(&excused);
    return span < after->span_count ? span : NONE;
}

static char *say_unfinished(const Run *run, uint32_t span, bool ascii) {
    enum { NAME_COLUMNS = 32 };
    Text text = {0};

    text_add(&text, "ends inside an unfinished ");
    text_fit_name(&text, span_name(run, span), NAME_COLUMNS, ascii);
    return text_take(&text);
}

/* `before` may be NULL. */
static char *loss_by_analysis(const Run *before, const Run *after) {
    for (size_t i = 0; i < after->analyses.count; i++) {
        const Analysis *analysis = after->analyses.at[i];
        if (!analysis->loss || (before && !run_has_analysis(before, analysis))) continue;

        const char *loss = analysis->loss(before, after);
        if (loss) return xstrdup(loss);
    }
    return NULL;
}

static char *find_loss(const Run *before, const Run *after, bool ascii) {
    if (run_is_cut(after)) return xstrdup("was cut off");
    if (after->empty_parts > before->empty_parts)
        return xformat("has %u empty file%s", after->empty_parts, plural(after->empty_parts));
    if (after->parts.count < before->parts.count &&
        warning_count(&after->warnings, WARN_UNREADABLE) > warning_count(&before->warnings, WARN_UNREADABLE))
        return xstrdup("has a file that is no trace in place of one");
    if (run_ranks(after) && run_ranks(after) < run_ranks(before))
        return xformat("has %u rank%s where A has %u", run_ranks(after), plural(run_ranks(after)), run_ranks(before));

    uint32_t open = newly_unfinished(before, after);
    return open == NONE ? loss_by_analysis(before, after) : say_unfinished(after, open, ascii);
}

void diff_find_loss(Diff *diff) {
    diff->loss = find_loss(diff->query[0].run, diff->query[1].run, diff->query[0].ascii);
}

/* A span that the filter leaves out may stay unfinished: the limit is not about it. */
char *diff_own_loss(const Query *query) {
    const Run *run = query->run;
    if (run->empty_parts) return xformat("has %u empty file%s", run->empty_parts, plural(run->empty_parts));

    FOR_BITS (span, &query->selection->spans)
        if (run->flags[span] & SPAN_UNFINISHED) return say_unfinished(run, span, query->ascii);
    return loss_by_analysis(NULL, run);
}
