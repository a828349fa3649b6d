/* Tab in the filter: completes a key, or after '=' one of its values. */
#include "state.h"
#include "tracetop/base/utf8.h"

#include <strings.h>

enum { LISTED = 24 };

typedef struct {
    const char *typed, *first;
    size_t count, common; /* the length that all candidates share */
    Text *list;
} Completion;

static void offer(Completion *completion, const char *candidate) {
    if (strncasecmp(candidate, completion->typed, strlen(completion->typed)) != 0) return;
    if (!completion->count++) completion->common = strlen(completion->first = candidate);
    size_t shared = 0;
    while (shared < completion->common && candidate[shared] == completion->first[shared]) shared++;
    completion->common = shared;
    if (completion->count > LISTED) return;
    if (completion->list->count) text_add(completion->list, "  ");
    text_fit_name(completion->list, candidate, 30, false);
}

static void offer_keys(App *app, Completion *completion) {
    const Run *run = app_run(app);
    for (size_t i = 0; i < run->keys.count; i++)
        if (!run->keys.at[i]->is_hidden) offer(completion, run->keys.at[i]->name);
    offer(completion, "under");
    if (run_has_arguments(run)) offer(completion, "args.");
}

static void offer_values(App *app, const char *name, Completion *completion) {
    Run *run = app_run(app);
    const Key *key = NULL;
    Error ignored;
    if (!run_key(run, strcmp(name, "under") == 0 ? "name" : name, &app->progress, &key, &ignored) || !key) return;
    const IndexList *values = key_distinct(run, key);
    for (size_t i = 0; i < values->count; i++) offer(completion, run_text(run, values->at[i]));
    if (!values->count && key->hint) text_add(completion->list, key->hint);
}

void complete_filter(App *app, Text *text, Text *candidates) {
    const char *all = text_str(text), *term = filter_last_term(all);
    term += strspn(term, "!");
    const char *equals = strchr(term, '='), *from = equals ? equals + 1 : term;
    if (equals && !strpbrk(from, "\"[") && strrchr(from, ',')) from = strrchr(from, ',') + 1;
    char *name = xstrndup(term, strcspn(term, "!=")), *typed = xstrdup(from + (*from == '"'));
    Completion completion = {.typed = typed, .list = candidates};
    if (equals) offer_values(app, name, &completion);
    else offer_keys(app, &completion);
    bool is_key = !equals && completion.count;
    if (!equals && !completion.count) offer_values(app, "name", &completion);
    if (completion.count && completion.common >= strlen(typed)) {
        char *common = xstrndup(completion.first, completion.common);
        const Key *key = is_key && completion.count == 1 ? run_find_key(app_run(app), common) : NULL;
        text->count = (size_t)(from - all);
        if (*common) filter_write_value(text, common);
        if (completion.count > 1 && text->count && *common && vec_last(text) == '"')
            text->count--; /* left open, to go on typing */
        if (is_key && completion.count == 1 && !ends_with(common, "."))
            text_char(text, key && !key_is_text(key) ? '>' : '=');
        if (completion.count == 1) candidates->count = 0;
        free(common);
    }
    if (completion.count > LISTED) text_printf(candidates, "  and %zu more", completion.count - LISTED);
    free(name);
    free(typed);
}
