/* The parts of diff_compute, in order, and what they share. */
#ifndef TRACETOP_QUERY_DIFF_STAGES_H
#define TRACETOP_QUERY_DIFF_STAGES_H

#include "tracetop/query/diff.h"

void diff_match_regions(Diff *diff);
void diff_find_noise(Diff *diff);
void diff_find_targets(Diff *diff);
void diff_list_counters(Diff *diff);
bool diff_judge(Diff *diff, Error *error);
void diff_find_loss(Diff *diff);
void diff_write_headline(Diff *diff);

/* NULL where the sides share one ledger whatever its name: two single models, or the chief ledgers of two families. */
const char *diff_ledger_name(const Diff *diff, int side, uint32_t ledger);

/* Why a run fails whatever its time, with no other to tell what it should hold; NULL if it is whole. */
char *diff_own_loss(const Query *query);

/* What stands for a span's stable name and number among `keys`; NONE if they stand for themselves. */
uint32_t diff_region_of(const Diff *diff, int side, const KeyList *keys, uint32_t span);

/* A row's value of the family's renumbered key; NULL if the side lacks the row, or that is no single region. */
const char *diff_region_number(const Diff *diff, const DiffRow *row, int side);
bool diff_was_renumbered(const Diff *diff, const DiffRow *row);

/* NULL unless both sides have targets. */
const Key *diff_target_key(const Diff *diff);
bool diff_changed_target(const DiffRow *row);

/* Per call, or NaN. Neither is for a tree. */
double diff_counter_mean(const Diff *diff, const DiffRow *row, int side, const DiffCounter *counter);
bool diff_changed_counter(const Diff *diff, const DiffRow *row, const DiffCounter *counter);

static inline const char *diff_counter_title(const DiffCounter *counter) {
    return counter->key->title ? counter->key->title : counter->key->name;
}

/* Appends whole sentences to a headline. `blamed` is the row that it names first, or NULL. */
void diff_add_remarks(const Diff *diff, const DiffRow *blamed, Text *text);

/* NULL if no row was renumbered. */
char *diff_renumbering_note(const Diff *diff);

#endif
