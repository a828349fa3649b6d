/* Launches whose cores take unlike times, where no one core is to blame. */
#include "tables.h"
#include "tracetop/base/sort.h"

/* A launch is uneven when its mean core is this far short of the slowest. */
#define UNEVEN_SHORTFALL 0.15L

/* An op is worth a finding when that shortfall is this much of its kernel time on a chip, and of the chip's. */
#define SHARE_OF_OP 0.1L
#define SHARE_OF_CHIP 0.01L
enum { MOST_FINDINGS = 3 };

/* The kernel times of one launch's cores. */
typedef struct {
    uint32_t cores;
    Wide sum;
    Ticks least, most, second_most;
} Spread;

/* The launches of one op on one chip. */
typedef struct {
    uint32_t launches, uneven;
    long double kernel, shortfall;
    uint32_t worst; /* an uneven launch */
} Balance;

typedef VEC(Balance) Balances;

typedef struct {
    const Run *run;
    Spread *spreads; /* by launch */
} Spreads;

/* An Ethernet core has another job than the workers. */
static void add_core(void *context, const CoreKernel *kernel) {
    const Spreads *all = context;
    if (strstr(run_text(all->run, kernel->track->slot[TRACK_LABEL]), "ERISC")) return;

    Spread *spread = &all->spreads[kernel->launch];
    if (!spread->cores || kernel->length < spread->least) spread->least = kernel->length;
    spread->second_most = MAX(spread->second_most, MIN(spread->most, kernel->length));
    spread->most = MAX(spread->most, kernel->length);
    spread->sum += kernel->length;
    spread->cores++;
}

static long double mean_of(const Spread *spread) { return (long double)spread->sum / spread->cores; }
static long double shortfall_of(const Spread *spread) { return spread->most - mean_of(spread); }

/* Where there are cores enough, it is judged without its slowest: that one alone would be a straggler. */
static bool is_uneven(const Spread *spread) {
    if (!spread->cores) return false;
    if (spread->cores < ENOUGH_CORES) return shortfall_of(spread) > UNEVEN_SHORTFALL * spread->most;

    long double mean_of_rest = (long double)(spread->sum - spread->most) / (spread->cores - 1);
    return spread->second_most - mean_of_rest > UNEVEN_SHORTFALL * spread->second_most;
}

static void add_launch(Balance *balance, const Launch *launch, const Spread *spreads, uint32_t index) {
    balance->launches++;
    balance->kernel += launch_kernel(launch);
    if (!is_uneven(&spreads[index])) return;

    long double shortfall = shortfall_of(&spreads[index]);
    if (!balance->uneven || shortfall > shortfall_of(&spreads[balance->worst])) balance->worst = index;
    balance->uneven++;
    balance->shortfall += shortfall;
}

/* Weighs the launches of one chip, which start at `from`. Returns where they end. */
static uint32_t weigh_chip(const DeviceLog *log, const Spread *spreads, uint32_t from, Balances *notable) {
    Balances ops = {0};
    Map index = {0};
    long double chip_kernel = 0;
    uint32_t to = from;

    for (; to < log->launches.count && log->launches.at[to].key.chip == log->launches.at[from].key.chip; to++) {
        const Launch *launch = &log->launches.at[to];
        uint32_t number = map_number(&index, launch->op);

        if (number == ops.count) vec_push(&ops, (Balance){0});
        add_launch(&ops.at[number], launch, spreads, to);
        chip_kernel += launch_kernel(launch);
    }

    for (size_t i = 0; i < ops.count; i++) {
        const Balance *op = &ops.at[i];
        if (op->shortfall > SHARE_OF_OP * op->kernel && op->shortfall > SHARE_OF_CHIP * chip_kernel)
            vec_push(notable, *op);
    }

    map_free(&index);
    vec_free(&ops);
    return to;
}

static void say_balance(const Query *query, const Balance *balance, const Spread *spread, Findings *findings) {
    const DeviceLog *log = query->run->detail;
    const Launch *launch = &log->launches.at[balance->worst];
    Text text = {0};

    text_printf(&text, "The cores are unevenly loaded in %s: its %u cores take from %s to %s, %s on average.",
                launch_title(query->run, launch, findings), spread->cores, query_duration(query, spread->least).text,
                query_duration(query, spread->most).text, query_label(query, mean_of(spread)).text);

    Label saving = query_label(query, balance->shortfall);
    Label share = label_percent(percent_of(balance->shortfall, balance->kernel));
    if (balance->launches == 1) {
        text_printf(&text, " An even spread might save up to %s", saving.text);
    } else {
        text_printf(&text, " They are uneven in %u of %s %u launches; an even spread might save up to %s in all",
                    balance->uneven, launch->op ? "the op's" : "the", balance->launches, saving.text);
    }
    text_printf(&text, " (%s of %s kernel time), less if the slow cores are waiting.", share.text,
                balance->launches == 1 ? "its" : "their");

    Label filter = launch_filter(launch, has_several_chips(log));
    findings_say(findings, LINE_ALERT, link_to_launch(launch, filter.text), "%s", text_str(&text));
    vec_free(&text);
}

static int costlier_first(const void *context, uint32_t left, uint32_t right) {
    const Balance *balances = context;
    return COMPARE(balances[right].shortfall, balances[left].shortfall);
}

/* Each op is told of once, on the chip where it costs most. */
static void say_costliest(const Query *query, const Balances *notable, const Spread *spreads, Findings *findings) {
    const DeviceLog *log = query->run->detail;
    uint32_t *order = identity_order(notable->count);
    Map told = {0};

    sort_indexes(order, notable->count, costlier_first, notable->at);
    for (size_t i = 0; i < notable->count && told.count < MOST_FINDINGS; i++) {
        const Balance *balance = &notable->at[order[i]];
        StrId op = log->launches.at[balance->worst].op;
        if (map_get(&told, op) != NONE) continue;

        map_put(&told, op, 0);
        say_balance(query, balance, &spreads[balance->worst], findings);
    }

    map_free(&told);
    free(order);
}

/* By launch. The caller frees them. */
static Spread *measure_spreads(const Run *run) {
    const DeviceLog *log = run->detail;
    Spreads all = {.run = run, .spreads = xcalloc(log->launches.count, sizeof(Spread))};

    each_core_kernel(run, add_core, &all);
    return all.spreads;
}

static Balances weigh_chips(const DeviceLog *log, const Spread *spreads) {
    Balances notable = {0};

    for (uint32_t from = 0; from < log->launches.count;) from = weigh_chip(log, spreads, from, &notable);
    return notable;
}

void say_uneven_work(const Query *query, Findings *findings) {
    Spread *spreads = measure_spreads(query->run);
    Balances notable = weigh_chips(query->run->detail, spreads);

    say_costliest(query, &notable, spreads, findings);
    vec_free(&notable);
    free(spreads);
}

uint32_t most_uneven_launch(const Run *run) {
    Spread *spreads = measure_spreads(run);
    Balances notable = weigh_chips(run->detail, spreads);
    Balance costliest = {.worst = NONE};

    for (size_t i = 0; i < notable.count; i++)
        if (notable.at[i].shortfall > costliest.shortfall) costliest = notable.at[i];

    vec_free(&notable);
    free(spreads);
    return costliest.worst;
}
