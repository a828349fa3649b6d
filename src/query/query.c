#include "tracetop/query/query.h"

const char *stat_word(Stat stat) {
    static const char *const words[] = {
        [STAT_TOTAL] = "total", [STAT_AVG] = "avg", [STAT_P50] = "p50", [STAT_MIN] = "min"};
    return words[stat];
}

Query query_whole(const Query *query, Selection *whole) {
    Error impossible;
    selection_make(whole, query->run, &(Filter){0}, (TimeRange){0}, NULL, &impossible);

    Query wide = *query;
    wide.selection = whole;
    return wide;
}

uint32_t span_ledger(const Run *run, uint32_t span) {
    if (!run->ledger) return 0;

    for (uint32_t i = 0; i < run->ledgers.count; i++)
        if (run->ledgers.at[i] == span_slot(run, span, run->ledger->slot)) return i;
    return 0;
}

Ticks ledger_wall(const Selection *selection, uint32_t ledger) {
    const Run *run = selection->run;
    if (ledger >= run->ledger_walls.count) return selected_wall(selection);

    Ticks wall = run->ledger_walls.at[ledger];
    return CLAMP(selection->to, 0, wall) - CLAMP(selection->from, 0, wall);
}
