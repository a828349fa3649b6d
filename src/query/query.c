#include "tracetop/query/query.h"
#include "tracetop/query/activity.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/ops.h"
#include "tracetop/query/tree.h"

const char *stat_word(Stat stat) {
    static const char *const words[] = {
        [STAT_TOTAL] = "total", [STAT_AVG] = "avg", [STAT_P50] = "p50", [STAT_MIN] = "min"};
    return words[stat];
}

void query_cache_free(QueryCache *cache) {
    for (size_t i = 0; i < COUNT_OF(cache->ops); i++) ops_free(cache->ops[i]);
    tree_free(cache->tree);
    findings_free(cache->findings);
    free(cache->activity);
    free(cache->longest_of_64);
    *cache = (QueryCache){0};
}

Query query_whole(const Query *query, Selection *whole) {
    Error impossible;
    selection_make(whole, query->run, &(Filter){0}, (TimeRange){0}, NULL, &impossible);
    Query wide = *query;
    wide.selection = whole;
    return wide;
}

uint32_t span_ledger(const Run *run, uint32_t span) {
    for (uint32_t i = 0; run->ledger && i < run->ledgers.count; i++)
        if (run->ledgers.at[i] == span_slot(run, span, run->ledger->slot)) return i;
    return 0;
}

Ticks ledger_wall(const Selection *selection, uint32_t ledger) {
    const Run *run = selection->run;
    if (ledger >= run->ledger_walls.count) return selected_wall(selection);
    Ticks wall = run->ledger_walls.at[ledger];
    return CLAMP(selection->to, 0, wall) - CLAMP(selection->from, 0, wall);
}
