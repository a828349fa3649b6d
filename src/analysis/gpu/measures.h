/* The measurements that the GPU tables and findings share. Times are in the run's ticks. */
#ifndef TRACETOP_ANALYSIS_GPU_MEASURES_H
#define TRACETOP_ANALYSIS_GPU_MEASURES_H

#include "tracetop/analysis/digest.h"
#include "tracetop/query/figures.h"
#include "tracetop/query/findings.h"

/* What a table of device work says when it has no rows. */
static inline const char *why_no_work(const Run *run) {
    return run_has_work(run) ? "No device work is in view: none of the run's is selected."
                             : "No device work is in view. " RECORDING_DEVICES;
}

/* How long a collective took on the rank that waited longest. -1 unless two of its parts are selected. */
Ticks longest_selected_part(const Selection *selection, const uint32_t *parts, size_t count);

static inline Cell track_cell(const Run *run, const Track *track, int slot) {
    return text_cell(run_text(run, track->slot[slot]));
}

/* On a sorted run, before nesting: shortens and counts work whose duration its own stream proves impossible. */
void gpu_clip_impossible_work(Run *run);

/* Flags the calls that block until the device, or autograd's thread, is done. */
void mark_waiting_calls(Run *run);

/* On a nested and measured run: fills run->launches and run->loans, from the correlation ids and from the flows that
 * lead from the host to work without one. */
void gpu_link(Run *run);

Table *gpu_table(const Query *query, Error *error);
Table *gaps_table(const Query *query, Error *error);
Table *ranks_table(const Query *query, Error *error);
Table *collectives_table(const Query *query, Error *error);

Table *rank_steps_table(const Query *query, Error *error);
bool has_ranks_and_steps(const Run *run);

void gpu_findings(const Query *query, Findings *findings);
void gpu_panels(const Query *query, Findings *findings);

/* Wall time and the devices' busy time, of the whole run or of a step. */
bool gpu_figures(const Query *query, Figures *figures);
const char *gpu_loss(const Run *before, const Run *after);

/* Gives the outermost spans of helper threads their callers, and takes the time lent to them out of self times. */
void adopt_helper_threads(Run *run);

typedef struct {
    const Track *track;
    Ticks first;
    uint32_t recordings;
    Wide wall, busy, compute, comm, exposed;
    Wide late; /* over its matched collectives: the longest rank's duration less its own */
    uint32_t matched;
    bool straggles;
    bool is_late; /* by at least half as much as the straggler */
    bool is_on_slow_host;
} Rank;

static inline const char *rank_name(const Run *run, const Rank *rank) {
    return run_text(run, rank->track->slot[TRACK_RANK]);
}

typedef struct {
    VEC(Rank) list;
    Map index;            /* from rank_identity */
    uint32_t collectives; /* those that were found on several ranks */
    Collectives matches;  /* of the whole run */
} Ranks;

Ranks ranks_measure(const Selection *selection);
void ranks_free(Ranks *ranks);

/* Notes whether one of several ranks holds the others up, and why. Returns the worst, or NULL. */
const Rank *note_straggler(Table *table, const Query *query, Ranks *ranks);

/* Notes where a rank comes late to the selected collectives, and what it did until then that another did not. */
void note_cause_of_lateness(Table *table, const Query *query, const Ranks *ranks, const Rank *late);

/* These three are for digests. */
void note_totals_of_latecomer(Table *table, const Query *query, const Rank *late, const Rank *punctual);
void note_slow_hosts(Table *table, Ranks *ranks, const Rank *straggler); /* marks their ranks */
void note_missing_ranks(Table *table);

/* The place in Ranks.list of a selected span's rank. */
static inline uint32_t ranks_place(const Ranks *ranks, const Run *run, uint32_t span) {
    return map_get(&ranks->index, rank_identity(span_track(run, span)));
}

/* The time in which any of the run's files was recording. */
Ticks recorded_time(const Run *run);

#endif
