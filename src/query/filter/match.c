#include "tracetop/query/match.h"
#include "tracetop/base/parallel.h"

#include <strings.h>

typedef enum { SAME_EXACTLY, SAME_LIST, SAME_BUT_CASE, HOLDS_LIST, STARTS_ALIKE, HOLDS_TEXT } Likeness;

static bool compares(Test test, long double value, long double bound) {
    switch (test) {
    case TEST_LESS: return value < bound;
    case TEST_AT_MOST: return value <= bound;
    case TEST_MORE: return value > bound;
    case TEST_AT_LEAST: return value >= bound;
    default: return value == bound;
    }
}

/* Where `wanted` ends in `text` if it starts there, blanks aside; otherwise NULL. */
static const char *past_ignoring_blanks(const char *text, const char *wanted) {
    for (;; text++, wanted++) {
        text += strspn(text, " ");
        wanted += strspn(wanted, " ");
        if (!*wanted) return text;
        if (*text != *wanted) return NULL;
    }
}

/* Equal but for blanks and one pair of outer brackets. */
static bool same_list(const char *a, const char *b) {
    return same_text(past_ignoring_blanks(a, b), "") ||
           (a[0] == '[' && same_text(past_ignoring_blanks(a + 1, b), "]")) ||
           (b[0] == '[' && same_text(past_ignoring_blanks(b + 1, a), "]"));
}

static bool is_like(const char *text, const char *wanted, Likeness likeness) {
    switch (likeness) {
    case SAME_EXACTLY: return strcmp(text, wanted) == 0;
    case SAME_LIST: return same_list(text, wanted);
    case SAME_BUT_CASE: return strcasecmp(text, wanted) == 0;
    case STARTS_ALIKE: return strncasecmp(text, wanted, strlen(wanted)) == 0;
    case HOLDS_TEXT: return find_word(text, wanted) != NULL;
    case HOLDS_LIST: break;
    }

    if (*wanted != '[') return false;
    for (const char *list = strchr(text, '['); list; list = strchr(list + 1, '['))
        if (past_ignoring_blanks(list, wanted)) return true;
    return false;
}

static bool accept_like(const Run *run, const IndexList *values, const char *wanted, Likeness likeness,
                        Bits *accepted) {
    bool any = false;
    for (size_t i = 0; i < values->count; i++) {
        if (!is_like(run_text(run, values->at[i]), wanted, likeness)) continue;
        bits_add(accepted, values->at[i]);
        any = true;
    }
    return any;
}

static bool likeness_applies(Likeness likeness, const Key *key, bool being_typed) {
    if (likeness == STARTS_ALIKE) return being_typed;
    return key->is_list || (likeness != SAME_LIST && likeness != HOLDS_LIST);
}

/* Each value takes the strictest likeness that finds anything. */
static void accept_equal(const Run *run, const Term *term, const Key *key, Bits *accepted) {
    static const Likeness strictest_first[] = {SAME_EXACTLY, SAME_LIST, SAME_BUT_CASE, HOLDS_LIST, STARTS_ALIKE};
    const IndexList *values = key_distinct(run, key);
    if (key->is_list && accept_like(run, values, term->whole, SAME_LIST, accepted)) return;

    for (size_t i = 0; i < term->values.count; i++) {
        bool being_typed = term->unfinished && i + 1 == term->values.count;

        for (size_t k = 0; k < COUNT_OF(strictest_first); k++)
            if (likeness_applies(strictest_first[k], key, being_typed) &&
                accept_like(run, values, term->values.at[i], strictest_first[k], accepted))
                break;
    }
}

/* Whole numbers keep all their 64 bits. */
static bool parse_number(const char *text, long double *number) {
    double rough = 0;
    if (!parse_double(slice_of(text), &rough)) return false;
    *number = strpbrk(text, ".eE") ? rough : strtold(text, NULL);
    return true;
}

static bool accept_texts(const Run *run, const Term *term, const Key *key, Bits *accepted, Error *error) {
    const IndexList *values = key_distinct(run, key);
    *accepted = bits_new(strings_limit(&run->strings), false);

    if (term->test == TEST_EQUAL) {
        accept_equal(run, term, key, accepted);
        return true;
    }
    if (term->test == TEST_CONTAINS) {
        if (!accept_like(run, values, term->whole, HOLDS_TEXT, accepted) && term->unbracketed)
            accept_like(run, values, term->unbracketed, HOLDS_TEXT, accepted);
        return true;
    }

    long double bound = 0;
    if (term->test != TEST_REGEX && !parse_number(term->whole, &bound))
        return fail(error, "%s is not a time: compare it with a plain number", term->key);

    for (size_t i = 0; i < values->count; i++) {
        const char *text = run_text(run, values->at[i]);
        long double number = 0;
        bool passes = term->test == TEST_REGEX ? regexec(term->regex, text, 0, NULL, 0) == 0
                                               : parse_number(text, &number) && compares(term->test, number, bound);
        if (passes) bits_add(accepted, values->at[i]);
    }
    return true;
}

Bits sites_named_with(const Run *run, const TextList *words) {
    Bits sites = bits_new((uint32_t)run->sites.count, false);

    for (uint32_t site = 0; words->count && site < sites.length; site++) {
        const char *name = run_text(run, run->sites.at[site].slot[SITE_NAME]);
        size_t found = 0;
        while (name && found < words->count && find_word(name, words->at[found])) found++;
        if (found == words->count) bits_add(&sites, site);
    }
    return sites;
}

static bool accept_sites(const Run *run, const Term *term, const Key *key, Bits *sites, Error *error) {
    if (!key) {
        *sites = sites_named_with(run, &term->words);
        return true;
    }

    Bits texts = {0};
    bool ok = accept_texts(run, term, key, &texts, error);
    *sites = bits_new((uint32_t)run->sites.count, false);

    for (uint32_t i = 0; ok && i < sites->length; i++) {
        const StrId *slot = run->sites.at[i].slot;
        if (bits_has(&texts, slot[key->slot]) || (key->slot == SITE_NAME && bits_has(&texts, slot[SITE_RECORDED_NAME])))
            bits_add(sites, i);
    }
    bits_free(&texts);
    return ok;
}

bool term_match_sites(const Run *run, const Term *term, const Key *key, Bits *matches, Error *error) {
    bool ok = accept_sites(run, term, key, matches, error);
    if (term->negated) bits_invert(matches);
    return ok;
}

enum { WORDS_PER_JOB = 4096 };

typedef struct {
    const uint32_t *site;
    const uint8_t *passes;
    Bits spans;
} Expansion;

static void expand_words(void *context, size_t job) {
    const Expansion *expansion = context;
    size_t end = MIN((job + 1) * WORDS_PER_JOB, bits_words(&expansion->spans));
    for (size_t word = job * WORDS_PER_JOB; word < end; word++) {
        const uint32_t *site = expansion->site + word * 64;
        uint64_t bits = 0;
        for (size_t i = MIN(64, expansion->spans.length - word * 64); i--;)
            bits = bits * 2 + expansion->passes[site[i]];
        expansion->spans.words[word] = bits;
    }
}

Bits spans_of_sites(const Run *run, const Bits *sites) {
    uint32_t passing = bits_count(sites);
    if (passing == 0 || passing == sites->length) return bits_new(run->span_count, passing > 0);

    uint8_t *passes = xcalloc(sites->length, 1);
    FOR_BITS (site, sites) passes[site] = 1;

    Expansion expansion = {run->site, passes, bits_new(run->span_count, false)};
    parallel_for_items(run->span_count, bits_words(&expansion.spans) / WORDS_PER_JOB + 1, expand_words, &expansion);
    free(passes);
    return expansion.spans;
}

static Bits spans_under_sites(const Run *run, const Bits *sites) {
    Bits spans = bits_new(run->span_count, false);
    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t above = span_above(run, span);
        if (above != NONE && (bits_has(&spans, above) || bits_has(sites, run->site[above]))) bits_add(&spans, span);
    }
    return spans;
}

static bool parse_bound(const Run *run, const Key *key, const char *text, long double *bound, Error *error) {
    Time time;
    if (key->kind == KEY_METRIC)
        return parse_number(text, bound) ||
               fail(error, "%s is compared with a plain number, not '%s'", key->name, text);

    if (!parse_time(slice_of(text), &time))
        return fail(error, "%s is a time: write a number with ns, us, ms or s, as in %s>10us", key->name, key->name);

    *bound = clock_ticks(run->clock, time);
    if (!isnan(*bound)) return true;
    return fail(error, "%s: %s", run->name,
                run->clock.counts_cycles ? "the clock is unknown: compare in cycles, as in dur>500cy, or give --mhz"
                                         : "times are not in cycles: use ns, us, ms or s");
}

static bool accept_numbers(const Run *run, const Term *term, const Key *key, Bits *spans, Error *error) {
    if (term->test == TEST_REGEX && strcmp(term->whole, "^") != 0)
        return fail(error, "%s is a number: compare it with <, > or =", key->name);
    for (size_t i = 0; i < term->values.count; i++) {
        long double bound = 0;
        if (term->test != TEST_REGEX && !parse_bound(run, key, term->values.at[i], &bound, error)) return false;
        for (uint32_t span = 0; span < run->span_count; span++) {
            long double number = key_number(run, key, span);
            if (term->test == TEST_REGEX ? !isnan(number) : compares(term->test, number, bound)) bits_add(spans, span);
        }
    }
    return true;
}

static void accept_by_text(const Run *run, const Key *key, const Bits *texts, Bits *spans) {
    if (key->kind == KEY_COLUMN) {
        for (uint32_t span = 0; span < run->span_count; span++)
            if (bits_has(texts, key_value(run, key, span))) bits_add(spans, span);
    } else if (key->kind == KEY_TRACK) {
        for (size_t i = 0; i < run->span_tracks.count; i++) {
            const Track *track = &run->tracks.at[run->span_tracks.at[i]];
            if (track->kind != TRACK_SUMMARY && bits_has(texts, track->slot[key->slot]))
                bits_add_range(spans, track->first, track->end);
        }
    }
}

bool term_match_spans(const Run *run, const Term *term, const Key *key, Bits *matches, Error *error) {
    Bits accepted = {0};
    bool ok = true;
    if (!key || key->kind == KEY_SITE) {
        ok = accept_sites(run, term, key, &accepted, error);
        *matches = term_is_under(term) ? spans_under_sites(run, &accepted) : spans_of_sites(run, &accepted);
    } else {
        *matches = bits_new(run->span_count, false);
        ok = key_is_text(key) ? accept_texts(run, term, key, &accepted, error)
                              : accept_numbers(run, term, key, matches, error);
        if (ok) accept_by_text(run, key, &accepted, matches);
    }
    if (term->negated) bits_invert(matches);
    bits_free(&accepted);
    return ok;
}
