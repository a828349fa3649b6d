/* The processes of a distributed job, side by side. */
#include "measures.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

/* A difference between ranks counts from this share of the wall time. */
enum { REAL_SHARE_PERCENT = 2 };

enum { TIES_NAMED = 16 };

/* One file's first start and last end. */
typedef struct {
    const Track *track;
    Ticks from, to;
} Recording;

typedef VEC(Recording) Recordings;

static int earlier_recording(const void *left, const void *right) {
    return COMPARE(((const Recording *)left)->from, ((const Recording *)right)->from);
}

/* In the order of the files. A NULL selection takes every span. */
static Recordings list_recordings(const Run *run, const Selection *selection) {
    Recordings list = {0};

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        for (uint32_t span = track->first; span < MIN(track->end, run->span_count); span++) {
            if (selection && !bits_has(&selection->spans, span)) continue;
            if (!list.count || vec_last(&list).track->origin != track->origin)
                vec_push(&list, (Recording){track, INT64_MAX, INT64_MIN});

            Recording *recording = &vec_last(&list);
            recording->from = MIN(recording->from, selection ? selected_start(selection, span) : run->start[span]);
            recording->to = MAX(recording->to, selection ? selected_end(selection, span) : span_end(run, span));
        }
    }
    return list;
}

Ticks recorded_time(const Run *run) {
    if (run_origins(run) < 2) return run->wall;

    Recordings list = list_recordings(run, NULL);
    Cover recorded = NO_COVER;
    if (list.count) qsort(list.at, list.count, sizeof *list.at, earlier_recording);
    for (size_t i = 0; i < list.count; i++) cover_add(&recorded, list.at[i].from, list.at[i].to);

    vec_free(&list);
    return recorded.length;
}

static void add_recordings(const Selection *selection, Ranks *ranks) {
    Recordings list = list_recordings(selection->run, selection);

    for (size_t i = 0; i < list.count; i++) {
        const Recording *recording = &list.at[i];
        uint32_t number = map_number(&ranks->index, rank_identity(recording->track));
        if (number >= ranks->list.count) vec_push(&ranks->list, (Rank){.track = recording->track, .first = INT64_MAX});

        Rank *rank = &ranks->list.at[number];
        rank->first = MIN(rank->first, recording->from);
        rank->recordings++;
        rank->wall += recording->to - recording->from;
    }
    vec_free(&list);
}

Ticks longest_selected_part(const Selection *selection, const uint32_t *parts, size_t count) {
    Ticks longest = 0;
    size_t selected = 0;

    for (size_t i = 0; i < count; i++) {
        if (!bits_has(&selection->spans, parts[i])) continue;
        longest = MAX(longest, selection->run->duration[parts[i]]);
        selected++;
    }
    return selected < 2 ? -1 : longest;
}

static void add_lateness(const Selection *selection, Ranks *ranks, Collective collective) {
    const Run *run = selection->run;
    const uint32_t *parts = ranks->matches.parts.at;
    Ticks longest = longest_selected_part(selection, parts + collective.first, collective.end - collective.first);
    if (longest < 0) return;

    ranks->collectives++;
    for (uint32_t i = collective.first; i < collective.end; i++) {
        if (!bits_has(&selection->spans, parts[i])) continue;

        Rank *rank = &ranks->list.at[ranks_place(ranks, run, parts[i])];
        rank->late += longest - run->duration[parts[i]];
        rank->matched++;
    }
}

Ranks ranks_measure(const Selection *selection) {
    Ranks ranks = {0};
    add_recordings(selection, &ranks);
    if (!ranks.list.count) return ranks;

    Gpus gpus = gpus_measure(selection, false);
    for (size_t i = 0; i < gpus.count; i++) {
        Rank *rank = &ranks.list.at[map_get(&ranks.index, rank_identity(gpus.at[i].track))];
        rank->busy += gpus.at[i].busy;
        rank->compute += gpus.at[i].compute;
        rank->comm += gpus.at[i].comm;
        rank->exposed += gpus.at[i].exposed;
    }
    gpus_free(&gpus);

    ranks.matches = collectives_match(selection->run);
    for (size_t i = 0; i < ranks.matches.list.count; i++) add_lateness(selection, &ranks, ranks.matches.list.at[i]);
    return ranks;
}

void ranks_free(Ranks *ranks) {
    vec_free(&ranks->list);
    map_free(&ranks->index);
    collectives_free(&ranks->matches);
}

typedef struct {
    const Rank *least, *most;
} Extremes;

typedef Wide (*RankFigure)(const Rank *rank);

static Wide lateness(const Rank *rank) { return rank->late; }
static Wide wall_time(const Rank *rank) { return rank->wall; }

static Extremes extremes_of(const Ranks *ranks, RankFigure figure) {
    Extremes found = {ranks->list.at, ranks->list.at};

    for (const Rank *rank = ranks->list.at; rank < ranks->list.at + ranks->list.count; rank++) {
        if (figure(rank) < figure(found.least)) found.least = rank;
        if (figure(rank) > figure(found.most)) found.most = rank;
    }
    return found;
}

static bool is_real_share(Wide difference, Wide wall) { return difference * 100 > wall * REAL_SHARE_PERCENT; }

/* Lateness counts one delay again at every collective that it holds up, so it is real only if another rank also spends
 * that much longer in collectives with nothing to compute. */
static bool holds_up(const Rank *rank, const Rank *punctual, Wide wall) {
    return is_real_share(rank->late - punctual->late, wall) && is_real_share(punctual->exposed - rank->exposed, wall);
}

/* Marks those that are as late as the latest. */
static bool find_latecomers(const Run *run, Ranks *ranks, Text *words) {
    Extremes late = extremes_of(ranks, lateness);
    Wide wall = extremes_of(ranks, wall_time).least->wall;
    if (!holds_up(late.most, late.least, wall)) return false;

    Text others = {0};
    size_t tied = 0;
    for (Rank *rank = ranks->list.at; rank < ranks->list.at + ranks->list.count; rank++) {
        bool is_tied = (late.most->late - rank->late) * 100 <= late.most->late * REAL_SHARE_PERCENT;
        rank->straggles = is_tied && holds_up(rank, late.least, wall);
        rank->is_late = 2 * (rank->late - late.least->late) >= late.most->late - late.least->late &&
                        holds_up(rank, late.least, wall);
        if (!rank->straggles || rank == late.most) continue;

        tied++;
        if (tied <= TIES_NAMED) text_join(&others, ", ", rank_name(run, rank));
    }
    if (tied > TIES_NAMED) text_printf(&others, " and %zu more", tied - TIES_NAMED);

    text_printf(words, "Rank %s is %s straggler: it comes %s late in all to %s collective%s, against %s for rank %s",
                rank_name(run, late.most), others.count ? "a" : "the", run_label(run, late.most->late).text,
                label_count(late.most->matched).text, plural(late.most->matched), run_label(run, late.least->late).text,
                rank_name(run, late.least));
    if (others.count) text_printf(words, ". Just as late: rank %s", text_str(&others));

    vec_free(&others);
    return true;
}

static bool were_recorded_alike(const Ranks *ranks) {
    for (size_t i = 1; i < ranks->list.count; i++)
        if (ranks->list.at[i].recordings != ranks->list.at[0].recordings) return false;
    return true;
}

static bool ran_together(const Ranks *ranks) {
    Wide latest_start = ranks->list.at[0].first, earliest_end = latest_start + ranks->list.at[0].wall;

    for (size_t i = 1; i < ranks->list.count; i++) {
        latest_start = MAX(latest_start, ranks->list.at[i].first);
        earliest_end = MIN(earliest_end, ranks->list.at[i].first + ranks->list.at[i].wall);
    }
    return latest_start <= earliest_end;
}

/* Marks and returns the rank that runs longest, or says why that is no straggler. Where collectives keep the ranks
 * in step, a longer recording alone proves nothing; nor does it where nothing says that they are of one job. */
static const Rank *find_longest_running(const Run *run, Ranks *ranks, Text *words) {
    Extremes wall = extremes_of(ranks, wall_time);
    bool runs_longer = is_real_share(wall.most->wall - wall.least->wall, wall.least->wall);
    bool works_longer = is_real_share(wall.most->compute - wall.least->compute, wall.least->wall);

    if (runs_longer && run_is_cut(run)) {
        text_add(words, "No straggler can be told: a file is cut off, so the ranks cover different times");
        return NULL;
    }

    if (were_recorded_alike(ranks) && runs_longer && !ranks->collectives && !run->world_size) {
        text_printf(words, "No straggler can be told: rank %s runs longest, %s, but the ranks share no collective",
                    rank_name(run, wall.most), run_label(run, wall.most->wall).text);
        return NULL;
    }

    if (were_recorded_alike(ranks) && runs_longer && (!ranks->collectives || works_longer)) {
        text_printf(words, "Rank %s is the straggler: it runs longest, %s", rank_name(run, wall.most),
                    run_label(run, wall.most->wall).text);
        ranks->list.at[wall.most - ranks->list.at].straggles = true;
        return wall.most;
    }

    if (ranks->collectives || (were_recorded_alike(ranks) && ran_together(ranks)))
        text_add(words, "The ranks are in step");
    else text_add(words, "No straggler can be told: the files cover different times and share no collective");
    return NULL;
}

const Rank *note_straggler(Table *table, const Query *query, Ranks *ranks) {
    const Run *run = table->run;
    size_t loaded = run_ranks(run);
    Text words = {0};
    bool is_late = find_latecomers(run, ranks, &words);
    const Rank *straggler = is_late ? extremes_of(ranks, lateness).most : find_longest_running(run, ranks, &words);

    if (ranks->list.count < loaded)
        table_note(table, "%s. Only %zu of the %zu ranks that are loaded are selected.", text_str(&words),
                   ranks->list.count, loaded);
    else if (run->world_size > loaded)
        table_note(table, "%s. Only %zu of %u ranks are loaded, and the slowest may be among the others.",
                   text_str(&words), loaded, run->world_size);
    else if (run->world_size) table_note(table, "%s. All %zu ranks are loaded.", text_str(&words), loaded);
    else table_note(table, "%s. %zu ranks are loaded; the files do not say of how many.", text_str(&words), loaded);
    vec_free(&words);

    table->look.notes_matter = straggler != NULL;
    if (is_late && run_digest(run)) {
        note_totals_of_latecomer(table, query, straggler, extremes_of(ranks, lateness).least);
        note_slow_hosts(table, ranks, straggler);
    } else if (is_late) {
        note_cause_of_lateness(table, query, ranks, straggler);
    }
    return straggler;
}

static void add_rank_totals(Table *table) {
    uint32_t loaded = run_ranks(table->run), world_size = table->run->world_size;

    table_add_total(table, "loaded", TYPE_COUNT, number_cell(loaded), false);
    table_add_total(table, "world_size", TYPE_COUNT, world_size ? number_cell(world_size) : NULL_CELL, false);
    table_add_total(table, "missing", TYPE_COUNT,
                    world_size ? number_cell(world_size - MIN(loaded, world_size)) : NULL_CELL, false);
}

enum { RANK, START, WALL, BUSY, COMPUTE, COMM, LATE, STRAGGLER, HOST, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [RANK] = {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL},
    [START] = {.id = "start_ns", .title = "Start", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [WALL] = {.id = "wall_ns", .title = "Wall", .type = TYPE_TIME},
    [BUSY] = {.id = "busy_ns", .title = "GPU busy", .type = TYPE_TIME},
    [COMPUTE] = {.id = "compute_ns", .title = "Compute", .type = TYPE_TIME},
    [COMM] = {.id = "comm_ns", .title = "Comm", .type = TYPE_TIME},
    [LATE] = {.id = "late_ns", .title = "Late", .type = TYPE_TIME},
    [STRAGGLER] = {.id = "straggler", .title = "Straggler", .type = TYPE_FLAG},
    [HOST] = {.id = "host", .title = "Host", .type = TYPE_TEXT},
};

static void add_rank_row(Table *table, const Rank *rank) {
    const Run *run = table->run;
    const Cell cells[COLUMN_COUNT] = {
        [RANK] = track_cell(run, rank->track, TRACK_RANK),
        [START] = duration_cell(run, rank->first),
        [WALL] = duration_cell(run, rank->wall),
        [BUSY] = duration_cell(run, rank->busy),
        [COMPUTE] = duration_cell(run, rank->compute),
        [COMM] = duration_cell(run, rank->comm),
        [LATE] = rank->matched ? duration_cell(run, rank->late) : NULL_CELL,
        [STRAGGLER] = number_cell(rank->straggles),
        [HOST] = track_cell(run, rank->track, SLOT_HOST),
    };
    if (run_digest(run)) {
        sheet_add_row(table, cells, (Link){.pane = PANE_OVERVIEW, .span = rank->track->first});
        return;
    }

    Text filter = {0};
    filter_write_term(&filter, "rank", cells[RANK].text);
    sheet_add_row(table, cells, (Link){.pane = PANE_TREE, .filter = text_str(&filter), .span = NONE});
    vec_free(&filter);
}

Table *ranks_table(const Query *query, Error *error) {
    (void)error;
    Table *table = sheet_new(query, COLUMNS, run_digest(query->run) ? COLUMN_COUNT : HOST);
    Ranks ranks = ranks_measure(query->selection);

    const Rank *straggler = NULL;
    if (ranks.list.count > 1) straggler = note_straggler(table, query, &ranks);
    else if (run_ranks(query->run) < 2) table_note(table, "To compare ranks, open their files with --merge.");

    if (straggler)
        table_add_total(table, "straggler", TYPE_NUMERAL, track_cell(query->run, straggler->track, TRACK_RANK), false);

    for (size_t i = 0; i < ranks.list.count; i++) add_rank_row(table, &ranks.list.at[i]);
    bool were_compared = ranks.collectives > 0;
    add_rank_totals(table);
    ranks_free(&ranks);

    table->look.bar = COLUMNS[query->on_screen && straggler && were_compared ? LATE : COMM].id;
    if (!run_digest(query->run)) return table;

    if (run_ranks(query->run) > 1) note_missing_ranks(table);
    if (query->on_screen && straggler) table_sort(table, table_column(table, COLUMNS[LATE].id), false);
    return table;
}
