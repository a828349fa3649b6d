#include "tracetop/query/activity.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/ops.h"
#include "tracetop/query/tree.h"

void query_cache_free(QueryCache *cache) {
    for (size_t i = 0; i < COUNT_OF(cache->ops); i++) ops_free(cache->ops[i]);
    tree_free(cache->tree);
    findings_free(cache->findings);
    free(cache->activity);
    free(cache->longest_of_64);
    *cache = (QueryCache){0};
}
