/* Why a rank comes late: what it did, on the way to the collectives at which it falls behind, more than the rank that
 * waits longest for it. */
#include "measures.h"

/* Shares of the lateness, in percent, from which something is its cause, and all of it. */
enum { CAUSE_PERCENT = 50, WHOLE_PERCENT = 80 };

enum { LATE, PUNCTUAL, SIDES };

/* A collective on the two ranks. */
typedef struct {
    uint32_t part[SIDES];
    Ticks lateness;
} Meeting;

typedef VEC(Meeting) Meetings;

/* From when the two ranks were last together until one of them arrives. */
typedef struct {
    Ticks from, to;
    Ticks before; /* the length of all earlier ones */
} Way;

typedef VEC(Way) Ways;

/* The time that spans of one name take on those ways. */
typedef struct {
    uint32_t span;
    Wide time[SIDES];
    const Track *track; /* on which it is counted up to `until`, so that recursion counts once */
    Ticks until;
} Activity;

typedef struct {
    VEC(Activity) list;
    Map places;
} Activities;

typedef struct {
    const Query *query;
    const Run *run;
    const Rank *rank[SIDES];
    Ways ways[SIDES];

    Wide lateness;          /* at the ends of the ways */
    Ticks worst;            /* at one of them */
    uint32_t steps, firsts; /* `firsts` are the ways that lead to a step's first collective */
    const char *collective; /* the name of all that they lead to, or NULL */

    Activities host, operators;
    Wide compute[SIDES], comm[SIDES], copies[SIDES];
    uint64_t kernels[SIDES];
} Inquiry;

/* The selected part that a rank has in a collective, or NONE. */
static uint32_t part_of(const Selection *selection, const Ranks *ranks, Collective collective, const Rank *rank) {
    for (uint32_t i = collective.first; i < collective.end; i++) {
        uint32_t part = ranks->matches.parts.at[i];
        bool is_own = rank_identity(span_track(selection->run, part)) == rank_identity(rank->track);
        if (is_own && bits_has(&selection->spans, part)) return part;
    }
    return NONE;
}

/* NULL if none waits for it. */
static const Rank *longest_waiting(const Selection *selection, const Ranks *ranks, const Rank *late) {
    const Run *run = selection->run;
    Wide *waits = xcalloc(ranks->list.count, sizeof *waits);

    for (size_t c = 0; c < ranks->matches.list.count; c++) {
        Collective collective = ranks->matches.list.at[c];
        uint32_t own = part_of(selection, ranks, collective, late);

        for (uint32_t i = collective.first; own != NONE && i < collective.end; i++) {
            uint32_t part = ranks->matches.parts.at[i];
            if (bits_has(&selection->spans, part))
                waits[ranks_place(ranks, run, part)] += MAX(run->duration[part] - run->duration[own], 0);
        }
    }

    size_t most = 0;
    for (size_t i = 1; i < ranks->list.count; i++)
        if (waits[i] > waits[most]) most = i;

    const Rank *rank = waits[most] ? &ranks->list.at[most] : NULL;
    free(waits);
    return rank;
}

static Meetings list_meetings(const Inquiry *inquiry, const Ranks *ranks) {
    const Ticks *duration = inquiry->run->duration;
    Meetings meetings = {0};

    for (size_t i = 0; i < ranks->matches.list.count; i++) {
        uint32_t late = part_of(inquiry->query->selection, ranks, ranks->matches.list.at[i], inquiry->rank[LATE]);
        uint32_t other = part_of(inquiry->query->selection, ranks, ranks->matches.list.at[i], inquiry->rank[PUNCTUAL]);
        if (late != NONE && other != NONE)
            vec_push(&meetings, (Meeting){{late, other}, MAX(duration[other] - duration[late], 0)});
    }
    return meetings;
}

/* A quarter of the size of the delays that make up the lateness; the many small ones weigh little. */
static long double notable_lateness(const Meetings *meetings) {
    long double sum = 0, squares = 0;

    for (size_t i = 0; i < meetings->count; i++) {
        long double lateness = (long double)meetings->at[i].lateness;
        sum += lateness;
        squares += lateness * lateness;
    }
    return squares / sum / 4;
}

/* `together` is the meeting from which the way leads, or NULL. */
static void add_way(Inquiry *inquiry, const Meeting *meeting, const Meeting *together, const uint32_t *step_of) {
    const Run *run = inquiry->run;

    for (int side = 0; side < SIDES; side++) {
        Ways *ways = &inquiry->ways[side];
        uint32_t part = meeting->part[side];
        Way way = {.from = inquiry->rank[side]->first};

        bool follows = together && span_track(run, together->part[side])->origin == span_track(run, part)->origin;
        if (follows) way.from = span_end(run, together->part[side]);
        else if (step_of[part] != NONE) way.from = run->start[run->steps.at[step_of[part]]];

        if (ways->count) {
            const Way *last = &vec_last(ways);
            way.from = MAX(way.from, last->to);
            way.before = last->before + (last->to - last->from);
        }
        way.to = MAX(way.from, run->start[part]);
        vec_push(ways, way);
    }

    const char *name = collective_name(run, meeting->part[LATE]);
    if (!inquiry->lateness) inquiry->collective = name;
    if (!same_text(inquiry->collective, name)) inquiry->collective = NULL;
    inquiry->lateness += meeting->lateness;
    inquiry->worst = MAX(inquiry->worst, meeting->lateness);
}

/* By step: its first collective, matched or not. The caller frees it. */
static uint32_t *find_openers(const Run *run, const uint32_t *step_of) {
    uint32_t *openers = xmalloc(run->steps.count, sizeof *openers);
    for (size_t i = 0; i < run->steps.count; i++) openers[i] = NONE;

    for (uint32_t span = run->launches.first_work; span < run->span_count; span++) {
        if (span_role(run, span) != ROLE_COMM || step_of[span] == NONE) continue;

        uint32_t *opener = &openers[step_of[span]];
        if (*opener == NONE || run->start[span] < run->start[*opener]) *opener = span;
    }
    return openers;
}

/* Only a step's first notable delay is looked into: at later collectives the rank is still catching up. */
static void find_ways(Inquiry *inquiry, const Meetings *meetings) {
    uint32_t *step_of = steps_assign(inquiry->run), step = NONE;
    uint32_t *openers = find_openers(inquiry->run, step_of);
    long double notable = notable_lateness(meetings);
    size_t first = 0; /* of the step */
    bool is_behind = false;

    for (size_t i = 0; i < meetings->count; i++) {
        const Meeting *meeting = &meetings->at[i];
        uint32_t own_step = step_of[meeting->part[LATE]];
        if (own_step == NONE || own_step != step) {
            step = own_step;
            first = i;
            is_behind = false;
            inquiry->steps += step != NONE;
        }
        if (is_behind || (long double)meeting->lateness < notable) continue;

        is_behind = true;
        inquiry->firsts += step != NONE && openers[step] == meeting->part[LATE];
        add_way(inquiry, meeting, first ? &meetings->at[first - 1] : NULL, step_of);
    }

    free(openers);
    free(step_of);
}

static Ticks way_until(const Ways *ways, Ticks time) {
    size_t low = 0, high = ways->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ways->at[middle].from <= time) low = middle + 1;
        else high = middle;
    }
    if (!low) return 0;

    const Way *way = &ways->at[low - 1];
    return way->before + (MIN(time, way->to) - way->from);
}

static Ticks time_on_ways(const Inquiry *inquiry, int side, uint32_t span) {
    const Ways *ways = &inquiry->ways[side];
    return way_until(ways, span_end(inquiry->run, span)) - way_until(ways, inquiry->run->start[span]);
}

static Activity *activity_of(Activities *activities, const Run *run, uint32_t span) {
    uint32_t place = map_number(&activities->places, span_slot(run, span, SITE_NAME));
    if (place >= activities->list.count) vec_push(&activities->list, (Activity){.span = span});
    return &activities->list.at[place];
}

/* Adds to `threads` the tracks that launch its work. */
static void measure_stream(Inquiry *inquiry, int side, const Track *stream, Bits *threads) {
    const Run *run = inquiry->run;

    for (uint32_t span = stream->first; span < stream->end; span++) {
        if (work_launch(run, span) != NONE) bits_add(threads, run_track_of(run, work_launch(run, span)));

        Ticks time = time_on_ways(inquiry, side, span);
        Role role = span_role(run, span);
        if (role == ROLE_COMM) inquiry->comm[side] += time;
        if (role == ROLE_COPY) inquiry->copies[side] += time;
        if (role != ROLE_COMPUTE || !time) continue;

        inquiry->compute[side] += time;
        inquiry->kernels[side]++;

        uint32_t owner = span_caller(run, span);
        if (owner != NONE && span_role(run, owner) == ROLE_OPERATOR)
            activity_of(&inquiry->operators, run, owner)->time[side] += time;
    }
}

static void measure_thread(Inquiry *inquiry, int side, const Track *thread, const Bits *steps) {
    const Run *run = inquiry->run;

    for (uint32_t span = thread->first; span < thread->end; span++) {
        Ticks time = time_on_ways(inquiry, side, span);
        if (!time || span_role(run, span) == ROLE_STEP || bits_has(steps, span)) continue;

        Activity *activity = activity_of(&inquiry->host, run, span);
        if (activity->track == thread && run->start[span] < activity->until) continue;

        activity->time[side] += time;
        activity->track = thread;
        activity->until = span_end(run, span);
    }
}

/* A thread that launches nothing and holds no step only looks on. */
static void measure_side(Inquiry *inquiry, int side) {
    const Run *run = inquiry->run;
    uint64_t identity = rank_identity(inquiry->rank[side]->track);
    Bits threads = bits_new((uint32_t)run->tracks.count, false), steps = bits_new(run->span_count, false);

    for (size_t i = 0; i < run->steps.count; i++) {
        bits_add(&steps, run->steps.at[i]);
        bits_add(&threads, run_track_of(run, run->steps.at[i]));
    }
    for (const Track *track = run->tracks.at; track < run->tracks.at + run->tracks.count; track++)
        if (track->kind == TRACK_STREAM && rank_identity(track) == identity)
            measure_stream(inquiry, side, track, &threads);

    FOR_BITS_IN (i, &threads, 0, (uint32_t)run->tracks.count) {
        const Track *track = &run->tracks.at[i];
        if (track->kind == TRACK_THREAD && rank_identity(track) == identity)
            measure_thread(inquiry, side, track, &steps);
    }

    bits_free(&threads);
    bits_free(&steps);
}

static Wide excess(const Wide time[SIDES]) { return time[LATE] - time[PUNCTUAL]; }
static Wide greatest_excess(const Activities *activities) {
    Wide most = 0;
    for (size_t i = 0; i < activities->list.count; i++) most = MAX(most, excess(activities->list.at[i].time));
    return most;
}

/* How much a name tells whoever must fix it. */
typedef enum { TELLS_LITTLE, TELLS_FUNCTION, TELLS_CALL, TELLS_OPERATOR, TELLS_ANNOTATION, TELLS_LOADER } Telling;

static Telling telling_of(const Run *run, uint32_t span) {
    const char *name = span_name(run, span);
    Role role = span_role(run, span);

    if (!name) return TELLS_LITTLE;
    if (starts_with(name, "enumerate(DataLoader)") || strstr(name, "utils/data/dataloader.py")) return TELLS_LOADER;
    if (role == ROLE_ANNOTATION) return TELLS_ANNOTATION;
    if (role == ROLE_OPERATOR) return TELLS_OPERATOR;
    if (run->flags[span] & SPAN_WAITS || name[0] == '<') return TELLS_LITTLE;
    return role == ROLE_CALL ? TELLS_CALL : TELLS_FUNCTION;
}

/* Of those that hold nearly the greatest excess, the most telling, and then the innermost. NULL if there is none. */
static const Activity *most_telling(const Run *run, const Activities *activities, Telling limit) {
    Wide most = greatest_excess(activities);
    const Activity *best = NULL;
    Telling best_telling = TELLS_LITTLE;

    for (size_t i = 0; most && i < activities->list.count; i++) {
        const Activity *activity = &activities->list.at[i];
        Telling telling = telling_of(run, activity->span);
        if (!reaches_percent(excess(activity->time), WHOLE_PERCENT, most) || telling > limit) continue;

        bool is_better =
            !best || telling > best_telling || (telling == best_telling && activity->time[LATE] <= best->time[LATE]);
        if (!is_better) continue;

        best = activity;
        best_telling = telling;
    }
    return best;
}

static void say_name(const Inquiry *inquiry, Text *words, const char *before, const char *name) {
    Findings names = {.on_screen = inquiry->query->on_screen, .ascii = inquiry->query->ascii};

    text_printf(words, "%s%s", before, findings_name(&names, name));
    strings_free(&names.strings);
}

static const char *rank_text(const Inquiry *inquiry, int side) {
    return run_text(inquiry->run, inquiry->rank[side]->track->slot[TRACK_RANK]);
}

static void say_where(const Inquiry *inquiry, Text *words) {
    size_t ways = inquiry->ways[LATE].count;
    bool is_at_first = inquiry->steps > 1 && inquiry->firsts == inquiry->steps && ways == inquiry->steps;
    text_printf(words, "Rank %s arrives %s late", rank_text(inquiry, LATE),
                run_label(inquiry->run, inquiry->lateness / (Wide)ways).text);
    if (!reaches_percent(inquiry->lateness, WHOLE_PERCENT, (Wide)ways * inquiry->worst)) text_add(words, " on average");

    if (is_at_first) {
        bool is_word =
            inquiry->collective && !strpbrk(inquiry->collective, "(<") && !strstr(inquiry->collective, "ccl");
        say_name(inquiry, words, " at each step's first ", is_word ? inquiry->collective : "collective");
    } else if (ways == 1) {
        text_printf(words, " at the collective that it joins at %s",
                    run_label(inquiry->run, inquiry->ways[LATE].at[0].to).text);
    } else {
        text_printf(words, " at the %s collectives where it falls behind", label_count(ways).text);
    }
}

static void say_share(const Inquiry *inquiry, Text *words, Wide time) {
    if (reaches_percent(time, WHOLE_PERCENT, inquiry->lateness)) text_add(words, "; it spends that time");
    else
        text_printf(words, "; it spends %.0f%% of that time",
                    percent_of((long double)time, (long double)inquiry->lateness));
}

static void say_device_cause(const Inquiry *inquiry, Text *words) {
    const Activity *chief = most_telling(inquiry->run, &inquiry->operators, TELLS_LOADER);
    bool has_chief = chief && reaches_percent(excess(chief->time), WHOLE_PERCENT, excess(inquiry->compute));
    const Wide *time = has_chief ? chief->time : inquiry->compute;
    bool is_same_work = time[PUNCTUAL] && reaches_percent(inquiry->kernels[PUNCTUAL], 95, inquiry->kernels[LATE]);

    if (is_same_work) {
        text_add(words, "; until then its kernels");
        if (has_chief) say_name(inquiry, words, " for ", span_name(inquiry->run, chief->span));
        text_printf(words, " take %.3g times as long as rank %s's", (double)time[LATE] / (double)time[PUNCTUAL],
                    rank_text(inquiry, PUNCTUAL));
    } else {
        say_share(inquiry, words, excess(inquiry->compute));
        text_printf(words, " on more device work than rank %s has", rank_text(inquiry, PUNCTUAL));
        if (has_chief) say_name(inquiry, words, ", for ", span_name(inquiry->run, chief->span));
    }
}

static void say_host_cause(const Inquiry *inquiry, Text *words, const Activity *cause) {
    const Run *run = inquiry->run;
    Telling telling = telling_of(run, cause->span);
    say_share(inquiry, words, excess(cause->time));
    say_name(inquiry, words, " in ", telling == TELLS_LOADER ? "the DataLoader" : span_name(run, cause->span));

    const Activity *inner = telling == TELLS_ANNOTATION ? most_telling(run, &inquiry->host, TELLS_OPERATOR) : NULL;
    if (inner && telling_of(run, inner->span) >= TELLS_CALL)
        say_name(inquiry, words, ", mostly in ", span_name(run, inner->span));
}

/* The device comes first: while it is busy, the host's time is only waiting for it. */
static void say_cause(const Inquiry *inquiry, Text *words) {
    const Activity *host = most_telling(inquiry->run, &inquiry->host, TELLS_LOADER);

    if (reaches_percent(excess(inquiry->compute), CAUSE_PERCENT, inquiry->lateness)) {
        say_device_cause(inquiry, words);
    } else if (reaches_percent(excess(inquiry->copies), CAUSE_PERCENT, inquiry->lateness)) {
        say_share(inquiry, words, excess(inquiry->copies));
        text_add(words, " in copies");
    } else if (reaches_percent(excess(inquiry->comm), CAUSE_PERCENT, inquiry->lateness)) {
        say_share(inquiry, words, excess(inquiry->comm));
        text_add(words, " in other communication, perhaps held up itself");
    } else if (host && reaches_percent(excess(host->time), CAUSE_PERCENT, inquiry->lateness)) {
        say_host_cause(inquiry, words, host);
    } else {
        text_add(words, "; no cause stands out");
    }
}

void note_cause_of_lateness(Table *table, const Query *query, const Ranks *ranks, const Rank *late) {
    Inquiry inquiry = {
        .query = query, .run = query->run, .rank = {late, longest_waiting(query->selection, ranks, late)}};
    if (!inquiry.rank[PUNCTUAL]) return;

    Meetings meetings = list_meetings(&inquiry, ranks);
    find_ways(&inquiry, &meetings);
    vec_free(&meetings);
    for (int side = 0; side < SIDES; side++) measure_side(&inquiry, side);

    Text words = {0};
    say_where(&inquiry, &words);
    say_cause(&inquiry, &words);
    table_note(table, "%s.", text_str(&words));

    vec_free(&words);
    for (int side = 0; side < SIDES; side++) vec_free(&inquiry.ways[side]);
    vec_free(&inquiry.host.list);
    map_free(&inquiry.host.places);
    vec_free(&inquiry.operators.list);
    map_free(&inquiry.operators.places);
}
