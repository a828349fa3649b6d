#include "tracetop/query/key_check.h"
#include "tracetop/query/grouping.h"
#include "tracetop/query/match.h"
#include "tracetop/store/family.h"

void key_check_want(KeyCheck *check, const Filter *filter, const char *group) {
    for (size_t i = 0; filter && i < filter->terms.count; i++)
        intern_text(&check->wanted, term_key_name(&filter->terms.at[i]));
    for (Slice rest = slice_of(group_keys(group)), piece; slice_split(&rest, ',', &piece);)
        if (slice_trim(piece).length) intern(&check->wanted, slice_trim(piece));
    vec_extend(&check->found, strings_limit(&check->wanted), 0);
}

void key_check_offer(KeyCheck *check, const Run *run) {
    for (size_t i = 0; i < run->keys.count; i++)
        if (!run->keys.at[i]->is_hidden) intern_text(&check->offered, run->keys.at[i]->name);
    intern_text(&check->offered, "under");
    if (run_has_arguments(run)) intern_text(&check->offered, "args.PATH");
    for (StrId id = 1; id < strings_limit(&check->wanted); id++) {
        const char *name = strings_text(&check->wanted, id);
        const Key *key = run_find_key(run, name);
        check->found.at[id] |= key && (!starts_with(name, "args.") || key->prepare || key_distinct(run, key)->count);
    }
}

bool key_check_verdict(const KeyCheck *check, Warnings *warnings, Error *error) {
    for (StrId id = 1; id < strings_limit(&check->wanted) && check->offered.texts.count; id++) {
        const char *name = strings_text(&check->wanted, id);
        if (check->found.at[id]) continue;
        if (starts_with(name, "args.") && name[strlen("args.")] && strings_find(&check->offered, SLICE("args.PATH"))) {
            if (warnings) warn(warnings, WARN_UNMATCHED, (Location){0}, "no span has %s", name);
            continue;
        }
        Text keys = {0};
        for (StrId offered = 1; offered < strings_limit(&check->offered); offered++)
            text_join(&keys, " ", strings_text(&check->offered, offered));
        error_set(error, ERROR_FAILED, "there is no key '%s'; the keys are: %s", name, text_str(&keys));
        vec_free(&keys);
        return false;
    }
    return true;
}

void key_check_free(KeyCheck *check) {
    strings_free(&check->wanted);
    strings_free(&check->offered);
    vec_free(&check->found);
}
