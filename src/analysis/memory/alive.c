/* The report "alive": who holds a device's memory at its peak. */
#include "pools.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

enum { RANK, DEVICE, OUTER_OP, OP, MODULE, BYTES, SHARE, BLOCKS, START, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [RANK] = {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL},
    [DEVICE] = {.id = "device", .title = "Device", .type = TYPE_NUMERAL},
    [OUTER_OP] = {.id = "outer_op", .title = "Operator", .type = TYPE_NAME},
    [OP] = {.id = "op", .title = "Innermost", .type = TYPE_TEXT, .prominence = SHOW_IF_WIDE},
    [MODULE] = {.id = "module", .title = "Module", .type = TYPE_NAME},
    [BYTES] = {.id = "bytes", .title = "Held", .type = TYPE_BYTES},
    [SHARE] = {.id = "pct_peak", .title = "Of peak", .type = TYPE_PERCENT, .prominence = SHOW_IF_ROOM},
    [BLOCKS] = {.id = "blocks", .title = "Blocks", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM},
    [START] = {.id = "first_start_ns", .title = "Since", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
};

/* The blocks of one operator in one module, or what no recorded allocation accounts for. */
typedef struct {
    const char *name; /* of the outermost operator, or in brackets what stands for one */
    Owner owner;
    Wide bytes;
    uint32_t blocks;
    const Allocation *first; /* NULL for the latter */
} Holder;

typedef VEC(Holder) Holders;

/* Leaves in `alive` the places of the events whose blocks are held at the peak. Returns the bytes that were freed of
 * blocks which no event had allocated. */
static Wide replay(const Run *run, const Pool *pool, Bits *alive) {
    Map latest = {0}; /* by address: the place of its last allocation */
    Wide strangers = 0;

    for (uint32_t place = 0; place < pool->peak.events; place++) {
        const Allocation *event = pool_event(run, pool, place);
        int64_t bytes = bytes_or_zero(event);
        if (event->address == NO_ADDRESS || !bytes) continue;

        /* An address that is given out again was freed, though that may have gone unrecorded. */
        uint32_t earlier = map_get(&latest, event->address);
        if (earlier != NONE) bits_remove(alive, earlier);
        else if (bytes < 0) strangers -= bytes;
        if (bytes < 0) continue;

        map_put(&latest, event->address, place);
        bits_add(alive, place);
    }

    map_free(&latest);
    return strangers;
}

static Wide add_holders(const Owners *owners, const Pool *pool, const Bits *alive, Holders *holders) {
    const Run *run = owners->run;
    Map operators = {0}, numbers = {0};
    Wide sum = 0;

    FOR_BITS (place, alive) {
        const Allocation *event = pool_event(run, pool, place);
        Owner owner = owner_of(owners, pool->events.at[place]);

        uint32_t both = map_number(&operators, pair_key(owner.outer_op, owner.op));
        uint32_t number = map_number(&numbers, pair_key(both, owner.module));
        if (number >= holders->count) {
            const char *name = owner.outer_op ? run_text(run, owner.outer_op) : "(no operator)";
            vec_push(holders, (Holder){.name = name, .owner = owner, .first = event});
        }

        holders->at[number].bytes += event->bytes;
        holders->at[number].blocks++;
        sum += event->bytes;
    }

    map_free(&operators);
    map_free(&numbers);
    return sum;
}

static Holders holders_at_peak(const Owners *owners, const Pool *pool) {
    Holders holders = {0};
    Bits alive = bits_new((uint32_t)pool->peak.events, false);
    Wide freed = replay(owners->run, pool, &alive);
    Wide recorded = add_holders(owners, pool, &alive, &holders);
    bits_free(&alive);

    /* Growth knows of older blocks only that some were freed. */
    Wide older = pool->has_levels ? MAX(pool->initial - freed, 0) : -freed;
    const char *name = pool->has_levels ? "(before the recording)" : "(older blocks freed)";
    if (older) vec_push(&holders, (Holder){.name = name, .bytes = older});

    Wide rest = pool->peak.bytes - recorded - older;
    if (rest) vec_push(&holders, (Holder){.name = rest > 0 ? "(allocated unseen)" : "(freed unseen)", .bytes = rest});
    return holders;
}

static void add_row(Table *table, const Pool *pool, const Holder *holder) {
    const Run *run = table->run;
    const Allocation *first = holder->first;
    long double bytes = (long double)holder->bytes, peak = (long double)pool->peak.bytes;

    const Cell cells[COLUMN_COUNT] = {
        [RANK] = pool_rank_cell(run, pool),
        [DEVICE] = pool_device_cell(run, pool),
        [OUTER_OP] = text_cell(holder->name),
        [OP] = holder->owner.op ? word_cell(run, holder->owner.op) : text_cell(holder->name),
        [MODULE] = word_cell(run, holder->owner.module),
        [BYTES] = number_cell(bytes),
        [SHARE] = peak > 0 ? number_cell(percent_of(bytes, peak)) : NULL_CELL,
        [BLOCKS] = first ? number_cell(holder->blocks) : NULL_CELL,
        [START] = first ? duration_cell(run, first->time) : NULL_CELL,
    };

    Link link = NO_LINK;
    if (first && first->span != NONE) link = (Link){.pane = PANE_TIMELINE, .span = first->span};
    sheet_add_row(table, cells, link);
}

static int larger_first(const void *context, uint32_t a, uint32_t b) {
    const Holder *holders = context;
    return COMPARE(holders[b].bytes, holders[a].bytes);
}

/* A model's layers each hold a little, so the rows hide what one operator holds in all of them. */
static void note_chief_operator(Table *table, const Pool *pool, const Holders *holders) {
    const double worth_saying = 10; /* percent */
    Wide *bytes = xcalloc(strings_limit(&table->run->strings), sizeof *bytes);
    StrId chief = NO_STR;

    for (size_t i = 0; i < holders->count; i++) {
        StrId op = holders->at[i].owner.outer_op;
        if (op) bytes[op] += holders->at[i].bytes;
        if (bytes[op] > bytes[chief]) chief = op;
    }

    size_t rows = 0;
    for (size_t i = 0; chief && i < holders->count; i++) rows += holders->at[i].owner.outer_op == chief;

    double share = percent_of((long double)bytes[chief], (long double)pool->peak.bytes);
    if (rows > 1 && share >= worth_saying)
        table_note(table, "Of the operators, %s holds most on %s: %s in %zu rows, %.0f%% of the peak.",
                   run_text(table->run, chief), pool_name(table->run, pool).text,
                   label_bytes((long double)bytes[chief]).text, rows, share);
    free(bytes);
}

static void add_rows(Table *table, const Owners *owners, const Pool *pool) {
    Holders holders = holders_at_peak(owners, pool);
    uint32_t *order = identity_order(holders.count);
    sort_indexes(order, holders.count, larger_first, holders.at);

    if (!table->item_count) note_chief_operator(table, pool, &holders);
    for (size_t i = 0; i < holders.count; i++) add_row(table, pool, &holders.at[order[i]]);

    free(order);
    vec_free(&holders);
}

/* The index of the pool that a link asked for; NONE for all. */
static uint32_t subject_of(const Query *query, const Pools *pools) {
    const char *subject = query->parameters.subject;

    for (uint32_t i = 0; subject && i < pools->all.count; i++)
        if (same_text(pool_subject(&pools->all.at[i]).text, subject)) return i;
    return NONE;
}

static void introduce(Table *table, const Pool *pool) {
    const Run *run = table->run;

    table_note(table, "Alive on %s at its peak %s of %s, at %s.", pool_name(run, pool).text,
               pool->has_levels ? "level" : "growth", label_bytes((long double)pool->peak.bytes).text,
               run_label(run, pool->peak.time).text);
    table->columns.at[RANK].prominence = SHOW_ON_REQUEST;
    table->columns.at[DEVICE].prominence = SHOW_ON_REQUEST;
}

static void add_pools(Table *table, const Owners *owners, const Pools *pools, uint32_t subject) {
    const Pool *unknown = NULL;
    bool has_growth = false;

    for (size_t i = 0; i < pools->all.count; i++) {
        const Pool *pool = &pools->all.at[i];
        if (!pool->peak.is_known || (subject != NONE && i != subject)) continue;
        if (i == subject) introduce(table, pool);

        if (pool->has_addresses) add_rows(table, owners, pool);
        else unknown = pool;
        has_growth |= pool->has_addresses && !pool->has_levels;
    }

    pools_explain(pools, table);
    if (pools->all.count) table->look.empty = "No block is known to be alive at the peak.";
    if (has_growth) table_note(table, "Where no levels were recorded, rows add up to the growth since the start.");
    if (!unknown) return;

    table->look.empty = "No addresses were recorded, so blocks cannot be followed: profile with a later PyTorch.";
    if (table->item_count)
        table_note(table, "Devices without addresses are left out, such as %s.", pool_name(table->run, unknown).text);
}

Table *alive_table(const Query *query, Error *error) {
    Owners owners;
    if (!owners_find(&owners, query, error)) {
        owners_free(&owners);
        return NULL;
    }

    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    if (run_origins(query->run) < 2) table->columns.at[RANK].prominence = SHOW_ON_REQUEST;
    table->look.bar = COLUMNS[BYTES].id;

    Pools pools = pools_measure(query->selection);
    add_pools(table, &owners, &pools, subject_of(query, &pools));

    pools_free(&pools);
    owners_free(&owners);
    return table;
}
