#include "complete.h"
#include "tracetop/base/utf8.h"

#include <strings.h>

enum { LISTED = 24, LISTED_WIDTH = 30 };

typedef struct {
    Run *run;
    Progress *progress;
    const char *typed;

    size_t count;
    const char *first;
    size_t common; /* the length that all candidates share */
    Text *list;
} Completion;

static void offer(Completion *completion, const char *candidate) {
    if (strncasecmp(candidate, completion->typed, strlen(completion->typed)) != 0) return;

    if (!completion->count) {
        completion->first = candidate;
        completion->common = strlen(candidate);
    }
    completion->count++;

    size_t shared = 0;
    while (shared < completion->common && candidate[shared] == completion->first[shared]) shared++;
    completion->common = shared;

    if (completion->count > LISTED) return;
    if (completion->list->count) text_add(completion->list, "  ");
    text_fit_name(completion->list, candidate, LISTED_WIDTH, false);
}

static void offer_keys(Completion *completion) {
    const Run *run = completion->run;

    for (size_t i = 0; i < run->keys.count; i++)
        if (!run->keys.at[i]->is_hidden) offer(completion, run->keys.at[i]->name);

    offer(completion, "under");
    if (run_has_arguments(run)) offer(completion, "args.");
}

static void offer_values(Completion *completion, const char *name) {
    Run *run = completion->run;
    const Key *key = NULL;
    Error ignored;

    if (same_text(name, "under")) name = "name";
    if (!run_key(run, name, completion->progress, &key, &ignored) || !key) return;

    const IndexList *values = key_distinct(run, key);
    for (size_t i = 0; i < values->count; i++) offer(completion, run_text(run, values->at[i]));
    if (!values->count && key->hint) text_add(completion->list, key->hint);
}

/* Where the last of a term's values starts. */
static const char *last_value(const char *values) {
    const char *comma = strrchr(values, ',');
    return comma && !strpbrk(values, "\"[") ? comma + 1 : values;
}

static void add_common_part(const Completion *completion, bool is_key, Text *text) {
    char *common = xstrndup(completion->first, completion->common);
    bool is_whole = completion->count == 1;

    if (*common) filter_write_value(text, common);
    if (*common && !is_whole && vec_last(text) == '"') text->count--; /* left open, to go on typing */

    if (is_key && is_whole && !ends_with(common, ".")) {
        const Key *key = run_find_key(completion->run, common);
        text_char(text, key && !key_is_text(key) ? '>' : '=');
    }
    free(common);
}

void complete_filter(Run *run, Progress *progress, Text *text, Text *candidates) {
    const char *all = text_str(text), *term = filter_last_term(all);
    term += strspn(term, "!");

    const char *equals = strchr(term, '='), *word = equals ? last_value(equals + 1) : term;
    char *name = xstrndup(term, strcspn(term, "!=")), *typed = xstrdup(*word == '"' ? word + 1 : word);
    Completion completion = {.run = run, .progress = progress, .typed = typed, .list = candidates};

    if (!equals) offer_keys(&completion);
    bool is_key = completion.count > 0;
    if (!is_key) offer_values(&completion, equals ? name : "name");

    if (completion.count && completion.common >= strlen(typed)) {
        text->count = (size_t)(word - all);
        add_common_part(&completion, is_key, text);
        if (completion.count == 1) candidates->count = 0;
    }
    if (completion.count > LISTED) text_printf(candidates, "  and %zu more", completion.count - LISTED);

    free(name);
    free(typed);
}
