#include "tracetop/query/key_check.h"
#include "tracetop/query/grouping.h"
#include "tracetop/query/match.h"

static StrId want(KeyCheck *check, Slice name) {
    StrId id = intern(&check->wanted, name);

    vec_extend(&check->found, strings_limit(&check->wanted), 0);
    vec_extend(&check->words, strings_limit(&check->wanted), 0);
    return id;
}

static void want_term(KeyCheck *check, const Term *term) {
    StrId id = want(check, slice_of(term_key_name(term)));
    TextList *words = &check->words.at[id];
    if (words->count) return;

    text_list_append(words, &term->words);
}

void key_check_want(KeyCheck *check, const Filter *filter, const char *group) {
    for (size_t i = 0; filter && i < filter->terms.count; i++) want_term(check, &filter->terms.at[i]);

    Slice rest = slice_of(group_keys(group)), piece;
    while (slice_split(&rest, ',', &piece))
        if (slice_trim(piece).length) want(check, slice_trim(piece));
}

static bool has_key(const Run *run, const char *name) {
    const Key *key = run_find_key(run, name);
    return key && (!starts_with(name, "args.") || key->prepare || key_distinct(run, key)->count);
}

static bool has_name_with(const Run *run, const TextList *words) {
    Bits sites = sites_named_with(run, words);
    bool found = bits_count(&sites) > 0;

    bits_free(&sites);
    return found;
}

void key_check_offer(KeyCheck *check, const Run *run) {
    for (size_t i = 0; i < run->keys.count; i++)
        if (!run->keys.at[i]->is_hidden) intern_text(&check->offered, run->keys.at[i]->name);
    if (!run->family->is_digest) intern_text(&check->offered, "under");
    if (run_has_arguments(run)) intern_text(&check->offered, "args.PATH");

    for (StrId id = 1; id < strings_limit(&check->wanted); id++)
        if (has_key(run, strings_text(&check->wanted, id)) || has_name_with(run, &check->words.at[id]))
            check->found.at[id] = true;
}

static bool refuse_key(const KeyCheck *check, const char *name, Error *error) {
    Text keys = {0};
    for (StrId id = 1; id < strings_limit(&check->offered); id++)
        text_join(&keys, " ", strings_text(&check->offered, id));

    error_set(error, ERROR_FAILED, "there is no key '%s'; the keys are: %s", name, text_str(&keys));
    vec_free(&keys);
    return false;
}

bool key_check_verdict(const KeyCheck *check, Warnings *warnings, Error *error) {
    if (!check->offered.texts.count) return true;
    bool has_arguments = strings_find(&check->offered, SLICE("args.PATH")) != NO_STR;

    for (StrId id = 1; id < strings_limit(&check->wanted); id++) {
        const char *name = strings_text(&check->wanted, id);
        if (check->found.at[id]) continue;

        if (!has_arguments || !starts_with(name, "args.") || same_text(name, "args."))
            return refuse_key(check, name, error);
        if (warnings) warn(warnings, WARN_UNMATCHED, (Location){0}, "no span has %s", name);
    }
    return true;
}

void key_check_free(KeyCheck *check) {
    for (size_t i = 0; i < check->words.count; i++) text_list_free(&check->words.at[i]);

    strings_free(&check->wanted);
    strings_free(&check->offered);
    vec_free(&check->found);
    vec_free(&check->words);
}
