#include "guess.h"
#include "tracetop/query/match.h"

#include <strings.h>

#define OPERATORS "=~<>,"

/* From worst to best. */
typedef enum { FIT_NONE, FIT_INSIDE, FIT_START, FIT_WHOLE } Fit;

typedef struct {
    Run *runs[2];
    size_t run_count;
    Progress *progress;
    Filter typed;
} Guesser;

typedef struct {
    Fit fit;
    const char *key;
} Guess;

static Fit fit_of(const char *value, const char *word) {
    const char *found = find_word(value, word);

    if (!found) return FIT_NONE;
    if (found > value) return FIT_INSIDE;
    return value[strlen(word)] ? FIT_START : FIT_WHOLE;
}

static void try_key(const Run *run, const Key *key, const char *word, Guess *best) {
    const IndexList *values = key_distinct(run, key);

    for (size_t i = 0; i < values->count; i++) {
        Fit fit = fit_of(run_text(run, values->at[i]), word);
        if (fit > best->fit) *best = (Guess){fit, key->name};
    }
}

static bool is_worth_trying(const Key *key) {
    if (!key_is_text(key) || key->is_costly || key->is_hidden || key->is_numeric) return false;
    return !starts_with(key->name, "args.");
}

/* The keys of sites and tracks are cheap. Those with a value for each span are walked once, and then remembered. */
static void try_keys(const Guesser *guesser, const char *word, bool by_span, Guess *best) {
    for (size_t r = 0; r < guesser->run_count; r++) {
        Run *run = guesser->runs[r];

        for (size_t k = 0; k < run->keys.count; k++) {
            const Key *key = run->keys.at[k];
            Error ignored;

            if (!is_worth_trying(key) || (key->kind == KEY_COLUMN) != by_span) continue;
            if (run_key(run, key->name, guesser->progress, &key, &ignored) && key) try_key(run, key, word, best);
        }
    }
}

/* Whether the word was read as a search for a name, and no name holds it. */
static bool finds_no_name(const Guesser *guesser, const char *word) {
    Term search = {0};
    for (size_t i = 0; i < guesser->typed.terms.count; i++) {
        const Term *term = &guesser->typed.terms.at[i];
        if (term->test == TEST_CONTAINS && same_text(term->whole, word)) search = *term;
    }
    if (!search.key) return false;

    search.negated = false;
    bool found = false;
    for (size_t r = 0; !found && r < guesser->run_count; r++) {
        Bits sites = {0};
        Error ignored;

        term_match_sites(guesser->runs[r], &search, run_find_key(guesser->runs[r], "name"), &sites, &ignored);
        found = bits_count(&sites) > 0;
        bits_free(&sites);
    }
    return !found;
}

/* The values of a key that hold a word. */
typedef struct {
    const char *first;
    bool are_several;
    Strings spellings; /* of the word in them */
    Text pattern;      /* which finds each of those, since case counts in a regular expression */
} Holders;

static void add_holder(Holders *holders, const char *value, Slice spelling) {
    if (!holders->first) holders->first = value;
    if (!same_text(holders->first, value)) holders->are_several = true;

    size_t known = strings_limit(&holders->spellings);
    intern(&holders->spellings, spelling);
    if (strings_limit(&holders->spellings) == known) return;

    if (holders->pattern.count) text_char(&holders->pattern, '|');
    for (size_t i = 0; i < spelling.length; i++) {
        if (spelling.at[i] == '.') text_char(&holders->pattern, '\\');
        text_char(&holders->pattern, spelling.at[i]);
    }
}

static void add_holders(Holders *holders, const Run *run, const Key *key, const char *word) {
    const IndexList *values = key_distinct(run, key);

    for (size_t i = 0; i < values->count; i++) {
        const char *value = run_text(run, values->at[i]), *found = find_word(value, word);
        if (found) add_holder(holders, value, (Slice){found, strlen(word)});
    }
}

static void write_guess(const Guesser *guesser, const char *name, const char *word, Text *filter) {
    Holders holders = {0};

    for (size_t r = 0; r < guesser->run_count; r++) {
        const Key *key = NULL;
        Error ignored;

        if (run_key(guesser->runs[r], name, guesser->progress, &key, &ignored) && key && key_is_text(key))
            add_holders(&holders, guesser->runs[r], key, word);
    }

    if (holders.first && !holders.are_several) {
        text_printf(filter, "%s=", name);
        filter_write_value(filter, holders.first);
    } else {
        text_printf(filter, "%s~%s", name, text_str(&holders.pattern));
    }

    strings_free(&holders.spellings);
    vec_free(&holders.pattern);
}

/* It has a letter, and nothing but a dot that a regular expression would read otherwise. */
static bool is_plain_word(const char *word) {
    bool has_letter = false;

    for (const char *at = word; *at; at++) {
        if (is_letter(*at) || (unsigned char)*at > '~') has_letter = true;
        else if (!is_digit(*at) && !strchr("_.-:/", *at)) return false;
    }
    return has_letter;
}

/* False if the word stays as it is. */
static bool replace_word(const Guesser *guesser, Slice typed, Text *filter) {
    char *word = xstrndup(typed.at, typed.length);
    Guess guess = {0};

    if (is_plain_word(word) && finds_no_name(guesser, word)) {
        try_keys(guesser, word, false, &guess);
        if (guess.fit == FIT_NONE) try_keys(guesser, word, true, &guess);
    }

    if (guess.fit != FIT_NONE) write_guess(guesser, guess.key, word, filter);
    free(word);
    return guess.fit != FIT_NONE;
}

/* The length of the word at `text`, with whatever it has in quotes. */
static size_t word_length(const char *text) {
    const char *at = text;

    while (*at && !strchr(" ()", *at)) {
        const char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : at;
        at = closing ? closing + 1 : at + strlen(at);
    }
    return (size_t)(at - text);
}

static bool replace_words(const Guesser *guesser, const char *typed, Text *filter) {
    bool replaced = false, is_value = false;

    while (*typed) {
        size_t gap = strspn(typed, " ()!");
        text_append(filter, (Slice){typed, gap});

        Slice word = {typed + gap, word_length(typed + gap)};
        typed = word.at + word.length;
        if (!word.length) break;

        bool is_key = strspn(typed + strspn(typed, " !"), OPERATORS) > 0;
        if (!is_key && !is_value && replace_word(guesser, word, filter)) replaced = true;
        else text_append(filter, word);
        is_value = strchr(OPERATORS, typed[-1]) != NULL;
    }
    return replaced;
}

bool guess_keys(Session *session, bool both_sides, const char *typed, Text *filter) {
    Guesser guesser = {.runs = {session_run(session)}, .run_count = both_sides ? 2 : 1, .progress = &session->progress};
    for (int side = 0; both_sides && side < 2; side++)
        guesser.runs[side] = session->runs.at[session_side(session, side).run]->run;

    Error ignored;
    bool replaced = false;
    if (filter_add(&guesser.typed, typed, true, &ignored)) replaced = replace_words(&guesser, typed, filter);
    else text_add(filter, typed);

    filter_free(&guesser.typed);
    return replaced;
}
