/* The difference between two ranks' clocks. Neither their first collectives nor their counts need agree: the uneven
 * intervals between the ends are a pattern that both recorded, and the shift is the one that lays it on itself. */
#include "parts.h"
#include "tracetop/base/sort.h"

/* In ns, which are the ticks of every run with launches. */
enum {
    EXACT = 1000,       /* ends that differ by less are as good as equal */
    CLOSE = 20000,      /* the ends of one collective often differ by this much */
    PLAUSIBLE = 50000,  /* and seldom by more, unless it is long */
    UNRELATED = 400000, /* proposed shifts that differ by more do not support each other */
};

enum { SAMPLES = 32, PROPOSALS = 8, ENOUGH_PAIRS = 3 };

typedef VEC(Ticks) TickList;

/* How well the ends agree under one shift. */
typedef struct {
    Ticks shift;
    size_t pairs, certain;
    size_t expected; /* the pairs there would be if all were found while both ranks recorded */
    double score;    /* up to 1 for each pair but the best, which any shift can be made to have */
    Ticks median;    /* of what is left of the ends' differences */
    Ticks scatter;   /* their median distance from that */
    Ticks transfer;  /* the median of the shorter durations */
} Fit;

bool parts_end_together(const Part *earlier, const Part *later, Ticks apart) {
    enum { SHARE_OF_TRANSFER = 20 };
    if (earlier->is_certain) return true;
    if (apart > later->duration / 2) return false;

    /* Without a group's name, only the ends tell it from what other ranks do at the same time. */
    return earlier->group || apart <= MAX(PLAUSIBLE, MIN(earlier->duration, later->duration) / SHARE_OF_TRANSFER);
}

/* The place of the first part that is not before that end in that series. */
static size_t place_of(RankParts parts, uint32_t series, Ticks end) {
    size_t low = 0, high = parts.count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        const Part *part = &parts.at[middle];
        if (part->series < series || (part->series == series && part->end < end)) low = middle + 1;
        else high = middle;
    }
    return low;
}

static RankParts series_in(RankParts parts, uint32_t series) {
    size_t first = place_of(parts, series, INT64_MIN);
    return (RankParts){parts.at + first, place_of(parts, series, INT64_MAX) - first};
}

/* `series` is not empty. */
static const Part *nearest_in(RankParts series, Ticks end) {
    size_t place = place_of(series, series.at->series, end);
    if (place == series.count) return &series.at[place - 1];

    const Part *after = &series.at[place];
    return place && end - after[-1].end < after->end - end ? after - 1 : after;
}

/* How many parts end while the other rank records, among the series that both have. */
static size_t count_within(RankParts counted, RankParts recorded, Ticks shift) {
    Ticks from = INT64_MAX, to = INT64_MIN;
    for (size_t i = 0; i < recorded.count; i++) {
        from = MIN(from, recorded.at[i].end - recorded.at[i].duration);
        to = MAX(to, recorded.at[i].end);
    }

    size_t count = 0;
    bool is_shared = false;
    for (size_t i = 0; i < counted.count; i++) {
        const Part *part = &counted.at[i];
        if (!i || part->series != part[-1].series) is_shared = series_in(recorded, part->series).count > 0;
        if (is_shared && part->end + shift >= from && part->end + shift - part->duration <= to) count++;
    }
    return count;
}

static void summarize(Fit *fit, TickList *differences, TickList *transfers) {
    fit->pairs = differences->count;
    if (!fit->pairs) return;

    fit->median = upper_median(differences->at, fit->pairs);
    fit->transfer = upper_median(transfers->at, fit->pairs);

    double best = 0;
    for (size_t i = 0; i < fit->pairs; i++) {
        differences->at[i] = llabs(differences->at[i] - fit->median);

        double agreement = sqrt(EXACT / (EXACT + (double)differences->at[i]));
        fit->score += agreement;
        best = fmax(best, agreement);
    }
    fit->score -= best;
    fit->scatter = upper_median(differences->at, fit->pairs);
}

static Fit try_shift(RankParts own, RankParts other, Ticks shift) {
    size_t own_within = count_within(own, other, shift), other_within = count_within(other, own, -shift);
    Fit fit = {.shift = shift, .expected = MIN(own_within, other_within)};
    TickList differences = {0}, transfers = {0};
    RankParts series = {0};
    const Part *taken = NULL;

    for (size_t i = 0; i < own.count; i++) {
        const Part *part = &own.at[i];
        if (!i || part->series != part[-1].series) series = series_in(other, part->series);
        if (!series.count) continue;

        const Part *match = nearest_in(series, part->end + shift);
        Ticks apart = match->end - (part->end + shift);
        bool together = apart < 0 ? parts_end_together(match, part, -apart) : parts_end_together(part, match, apart);
        if (!together || match == taken) continue;

        taken = match;
        fit.certain += part->is_certain;
        vec_push(&differences, apart);
        vec_push(&transfers, MIN(part->duration, match->duration));
    }

    summarize(&fit, &differences, &transfers);
    vec_free(&differences);
    vec_free(&transfers);
    return fit;
}

static Ticks best_shift(const Fit *fit) { return fit->shift + fit->median; }
static double mean_agreement(const Fit *fit) { return fit->pairs > 1 ? fit->score / (double)(fit->pairs - 1) : 0; }
static bool finds_nearly_all(const Fit *fit) { return fit->pairs && fit->pairs * 10 >= fit->expected * 9; }

/* At least half are found, and they end as closely as one collective does. */
static bool is_tight(const Fit *fit) {
    enum { SHARE_OF_TRANSFER = 50 };
    return fit->pairs && fit->pairs * 2 >= fit->expected &&
           fit->scatter <= MAX(PLAUSIBLE, fit->transfer / SHARE_OF_TRANSFER);
}

/* 0 where the ends would differ as much on one clock. */
static Ticks real_shift(const Fit *fit) {
    Ticks shift = best_shift(fit);
    Ticks noise = MAX(2 * MIN(fit->scatter, PART_LIMIT), MIN(PLAUSIBLE, fit->transfer / 4));
    if (fit->pairs < ENOUGH_PAIRS) noise = MAX(noise, fit->transfer / 2);
    return llabs(shift) > noise ? shift : 0;
}

/* In order: each shift that would make one of some samples end with a part of its series. */
static TickList list_shifts(RankParts own, RankParts other) {
    IndexList shared = {0};
    for (uint32_t i = 0; i < own.count; i++)
        if (series_in(other, own.at[i].series).count) vec_push(&shared, i);

    TickList shifts = {0};
    size_t samples = MIN(shared.count, SAMPLES);
    for (size_t i = 0; i < samples; i++) {
        const Part *part = &own.at[shared.at[i * shared.count / samples]];
        RankParts series = series_in(other, part->series);
        for (size_t k = 0; k < series.count; k++) vec_push(&shifts, series.at[k].end - part->end);
    }
    vec_free(&shared);

    uint32_t *order = identity_order(shifts.count);
    if (shifts.count) sort_by_key(shifts.at, order, shifts.count, NULL, NULL);
    free(order);
    return shifts;
}

/* By shift: how many others lie near it, and how near. The caller frees it. */
static double *count_support(const TickList *shifts) {
    double *support = xcalloc(shifts->count, sizeof *support);

    for (size_t i = 0; i < shifts->count; i++) {
        for (size_t k = i + 1; k < MIN(shifts->count, i + SAMPLES) && shifts->at[k] - shifts->at[i] < UNRELATED; k++) {
            double nearness = EXACT / (EXACT + (double)(shifts->at[k] - shifts->at[i]));
            support[i] += nearness;
            support[k] += nearness;
        }
    }
    return support;
}

/* Tries the shifts that most samples agree on. Returns how many. */
static size_t try_proposals(RankParts own, RankParts other, Fit fits[PROPOSALS]) {
    TickList shifts = list_shifts(own, other);
    double *support = count_support(&shifts);
    size_t count = 0;

    for (; count < PROPOSALS && shifts.count; count++) {
        size_t best = 0;
        for (size_t i = 1; i < shifts.count; i++)
            if (support[i] > support[best]) best = i;
        if (support[best] <= 0) break;

        fits[count] = try_shift(own, other, shifts.at[best]);
        for (size_t i = 0; i < shifts.count; i++)
            if (llabs(shifts.at[i] - shifts.at[best]) <= CLOSE) support[i] = 0;
    }

    free(support);
    vec_free(&shifts);
    return count;
}

/* A loop that runs like clockwork fits itself at every turn. Then only a fit that leaves nothing over is believed. */
static bool find_clear_best(RankParts own, RankParts other, Fit *best) {
    const double clear_lead = 1.5;
    Fit fits[PROPOSALS];
    size_t count = try_proposals(own, other, fits);

    *best = (Fit){0};
    for (size_t i = 0; i < count; i++)
        if (is_tight(&fits[i]) && fits[i].score > best->score) *best = fits[i];

    if (best->pairs == own.count && best->pairs == other.count) return true;
    if (best->pairs < ENOUGH_PAIRS) return false;

    for (size_t i = 0; i < count; i++) {
        bool is_rival = llabs(fits[i].shift - best->shift) > best->transfer && is_tight(&fits[i]);
        if (is_rival && fits[i].score * clear_lead > best->score) return false;
    }
    return true;
}

bool clock_fit(RankParts own, RankParts other, Ticks *shift) {
    const double beyond_chance = 0.25;
    Fit plain = try_shift(own, other, 0), best;
    *shift = real_shift(&plain);

    if (plain.certain * 2 > plain.pairs) return true;
    if (finds_nearly_all(&plain) && !*shift && mean_agreement(&plain) > beyond_chance) return true;

    bool plain_fits = is_tight(&plain) || finds_nearly_all(&plain);
    if (!find_clear_best(own, other, &best)) return plain_fits && (!*shift || is_tight(&plain));
    if (plain_fits && !*shift && 2 * mean_agreement(&plain) >= mean_agreement(&best)) return true;

    *shift = real_shift(&best);
    return true;
}
