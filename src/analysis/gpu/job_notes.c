/* What digests say of a job beyond its straggler: why that is late, which hosts are slow, which ranks are missing. */
#include "measures.h"
#include "tracetop/base/sort.h"

enum { CAUSE_PERCENT = 50, WHOLE_PERCENT = 80, HOSTS_NAMED = 8, RANGES_NAMED = 24 };

typedef struct {
    uint32_t span;
    Role role;
    Wide excess, own_excess, time; /* of its outermost calls, of its self time, and the former on the late rank */
} Difference;

typedef VEC(Difference) Differences;

static void add_ops(const Run *run, const Track *track, bool is_late, Map *places, Differences *list) {
    for (uint32_t span = track->first; span < track->end; span++) {
        uint32_t row = digest_row(run, span, FOR_OP);
        const DigestOp *op = row == NONE ? NULL : &run_digest(run)->ops.at[row];
        if (!op || !(op->scope & (run->steps.count ? OF_STEPS : OF_WHOLE))) continue;

        uint32_t place = map_number(places, run->site[span]);
        if (place >= list->count) vec_push(list, (Difference){.span = span, .role = (Role)op->role});

        Difference *difference = &list->at[place];
        difference->excess += (Wide)(op->total - op->inner) * (is_late ? 1 : -1);
        difference->own_excess += (Wide)op->self * (is_late ? 1 : -1);
        if (is_late) difference->time += op->total - op->inner;
    }
}

static Differences compare_ops(const Run *run, const Rank *late, const Rank *punctual) {
    Differences list = {0};
    Map places = {0};

    for (const Track *track = run->tracks.at; track < run->tracks.at + run->tracks.count; track++) {
        bool is_late = rank_identity(track) == rank_identity(late->track);
        if (is_late || rank_identity(track) == rank_identity(punctual->track))
            add_ops(run, track, is_late, &places, &list);
    }
    map_free(&places);
    return list;
}

/* The user's innermost annotation that holds the greatest excess of self time, or else what has that. Calls into the
 * runtime mostly wait for the device. */
static const Difference *host_cause(const Differences *list) {
    const Difference *own = NULL, *named = NULL;

    for (const Difference *each = list->at; each && each < list->at + list->count; each++)
        if (!role_is_work(each->role) && each->role != ROLE_CALL && (!own || each->own_excess > own->own_excess))
            own = each;

    for (const Difference *each = list->at; own && each < list->at + list->count; each++)
        if (each->role == ROLE_ANNOTATION && reaches_percent(each->excess, WHOLE_PERCENT, own->own_excess) &&
            (!named || each->time < named->time))
            named = each;
    return named ? named : own;
}

static void say_cause(const Query *query, const Rank *late, const Rank *punctual, Text *words) {
    const Run *run = query->run;
    Wide waiting = punctual->exposed - late->exposed, compute = late->compute - punctual->compute;
    Wide copies = (late->busy - late->exposed) - (punctual->busy - punctual->exposed) - compute;
    Differences list = compare_ops(run, late, punctual);
    const Difference *host = host_cause(&list);

    if (reaches_percent(compute, CAUSE_PERCENT, waiting)) {
        text_printf(words, "its GPU computes for %s longer", run_label(run, compute).text);
        if (punctual->compute)
            text_printf(words, ", %.3g times as long", (double)late->compute / (double)punctual->compute);
    } else if (reaches_percent(copies, CAUSE_PERCENT, waiting)) {
        text_printf(words, "it spends %s longer in copies", run_label(run, copies).text);
    } else if (host && reaches_percent(host->excess, CAUSE_PERCENT, waiting)) {
        Findings names = {.on_screen = query->on_screen, .ascii = query->ascii};
        text_printf(words, "its host spends %s longer in %s", run_label(run, host->excess).text,
                    findings_name(&names, span_name(run, host->span)));
        strings_free(&names.strings);
    } else {
        text_add(words, "no total stands out; its trace may tell more");
    }
    vec_free(&list);
}

void note_totals_of_latecomer(Table *table, const Query *query, const Rank *late, const Rank *punctual) {
    const Run *run = query->run;
    Text words = {0};
    say_cause(query, late, punctual, &words);

    table_note(table, "Rank %s spends %s longer than rank %s in collectives with nothing to compute; on rank %s, %s.",
               rank_name(run, punctual), run_label(run, punctual->exposed - late->exposed).text, rank_name(run, late),
               rank_name(run, late), text_str(&words));
    vec_free(&words);
}

typedef struct {
    StrId name;
    uint32_t ranks, late;
} Host;

static bool is_slow(const Host *host) { return host->name && host->ranks > 1 && host->late == host->ranks; }

static void note_lone_latecomer(Table *table, const Rank *straggler, const Host *host) {
    const Run *run = table->run;
    if (!host->name) return;

    if (host->ranks == 1)
        table_note(table, "Rank %s ran on host %s.", rank_name(run, straggler), run_text(run, host->name));
    else
        table_note(table, "Rank %s ran on host %s, where %u of %u ranks %s late.", rank_name(run, straggler),
                   run_text(run, host->name), host->late, host->ranks, host->late == 1 ? "is" : "are");
}

void note_slow_hosts(Table *table, Ranks *ranks, const Rank *straggler) {
    Host *hosts = xcalloc(ranks->list.count, sizeof *hosts);
    Map places = {0};
    for (const Rank *rank = ranks->list.at; rank < ranks->list.at + ranks->list.count; rank++) {
        Host *host = &hosts[map_number(&places, rank->track->slot[SLOT_HOST])];
        host->name = rank->track->slot[SLOT_HOST];
        host->ranks++;
        host->late += rank->is_late;
    }

    for (Rank *rank = ranks->list.at; rank < ranks->list.at + ranks->list.count; rank++)
        rank->is_on_slow_host = is_slow(&hosts[map_get(&places, rank->track->slot[SLOT_HOST])]);

    Text names = {0};
    size_t slow = 0;
    for (const Host *host = hosts; host < hosts + places.count; host++) {
        if (!is_slow(host)) continue;

        slow++;
        if (slow <= HOSTS_NAMED)
            text_printf(&names, "%s%s (%u ranks)", slow > 1 ? ", " : "", run_text(table->run, host->name), host->ranks);
    }
    if (slow > HOSTS_NAMED) text_printf(&names, " and %zu more", slow - HOSTS_NAMED);

    if (slow) table_note(table, "Slow host%s, on which every rank is late: %s.", plural(slow), text_str(&names));
    if (!straggler->is_on_slow_host)
        note_lone_latecomer(table, straggler, &hosts[map_get(&places, straggler->track->slot[SLOT_HOST])]);

    vec_free(&names);
    map_free(&places);
    free(hosts);
}

static int ascending(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void add_range(Text *text, uint64_t first, uint64_t end) {
    text_printf(text, "%s%llu", text->count ? ", " : "", (unsigned long long)first);
    if (end - first > 1) text_printf(text, "-%llu", (unsigned long long)end - 1);
}

void note_missing_ranks(Table *table) {
    const Run *run = table->run;
    const Digest *digest = run_digest(run);
    VEC(uint64_t) present = {0};
    vec_push(&present, run->world_size);
    for (size_t i = 0; i < digest->parts.count; i++) {
        uint64_t rank = 0;
        if (parse_u64(slice_of(run_text(run, digest->parts.at[i].rank)), &rank) && rank < run->world_size)
            vec_push(&present, rank);
    }
    qsort(present.at, present.count, sizeof *present.at, ascending);

    Text all = {0};
    size_t ranges = 0, shown = 0;
    for (uint64_t i = 0, next = 0; present.count > 1 && i < present.count; next = present.at[i] + 1, i++) {
        if (present.at[i] <= next) continue;

        add_range(&all, next, present.at[i]);
        ranges++;
        if (ranges <= RANGES_NAMED) shown = all.count;
    }

    if (ranges)
        table_note(table, "Missing ranks: %.*s%s.", (int)shown, text_str(&all), shown < all.count ? " and more" : "");
    if (ranges) table_add_total(table, "missing_ranks", TYPE_TEXT, text_cell(text_str(&all)), false);
    vec_free(&all);
    vec_free(&present);
}
