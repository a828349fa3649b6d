/* How the tables and findings speak of a pool. */
#include "pools.h"

Label pool_name(const Run *run, const Pool *pool) {
    Label name = label_format("CPU");
    if (pool->device) name = label_format("GPU %.12s", run_text(run, pool->device));

    StrId rank = pool->thread->slot[TRACK_RANK];
    if (run_origins(run) < 2 || !rank) return name;
    return label_format("%.16s of rank %.20s", name.text, run_text(run, rank));
}

Label pool_subject(const Pool *pool) { return label_format("pool %u", pool->number); }

Cell pool_rank_cell(const Run *run, const Pool *pool) { return word_cell(run, pool->thread->slot[TRACK_RANK]); }

Cell pool_device_cell(const Run *run, const Pool *pool) {
    return text_cell(pool->device ? run_text(run, pool->device) : "cpu");
}

void pools_explain(const Pools *pools, Table *table) {
    if (table->run->allocations.count) table->look.empty = "No memory was allocated or freed in what is chosen.";
    else
        table->look.empty =
            "No memory events: PyTorch's own profiler has them with profile_memory=True. A filtered --save drops them.";

    if (pools->filter_is_inside)
        table_note(table, "A peak is of all the device's memory, at an event inside the matching spans.");
    if (pools->filter_is_devices)
        table_note(table, "The filter matches only device work, so it chooses devices and is otherwise ignored.");
}

const char *owner_name(const Run *run, Owner owner) {
    const char *name = run_text(run, owner.outer_op);
    const char *colon = strstr(name, ": ");

    return colon && colon[2] ? colon + 2 : name;
}

void describe_failure(const Owners *owners, const Pool *pool, Text *text) {
    const Run *run = owners->run;
    const Allocation *first = &run->allocations.at[pool->failures.at[0]];
    Owner owner = owner_of(owners, pool->failures.at[0]);

    text_printf(text, "%s ran out of memory", pool_name(run, pool).text);
    if (pool->failures.count > 1) text_printf(text, " %s times, first", label_count(pool->failures.count).text);
    text_printf(text, " at %s", run_label(run, first->time).text);

    if (owner.outer_op) text_printf(text, " in %s", owner_name(run, owner));
    if (first->bytes > 0) text_printf(text, ", asking for %s", label_bytes(first->bytes).text);
    if (first->level != UNKNOWN_BYTES) text_printf(text, " with %s allocated", label_bytes(first->level).text);
    text_char(text, '.');
}
