#include "tracetop/query/activity.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/ops.h"
#include "tracetop/query/tree.h"

void query_cache_free(QueryCache *cache) {
    ops_free(cache->ops);
    ops_free(cache->ops_with_spreads);
    tree_free(cache->tree);
    findings_free(cache->findings);
    findings_free(cache->verdict);
    free(cache->activity);
    free(cache->longest_of_64);

    *cache = (QueryCache){0};
}
