/* Shortens the names of a list so that different ones still read differently. */
#include "tracetop/base/bits.h"
#include "tracetop/base/strings.h"
#include "tracetop/base/utf8.h"

/* The percentage of a shortened name that each round keeps before it shows where the name differs. */
static const int KEPT_IN_ROUND[] = {36, 66, 66, 50};

enum { LEAST_WINDOW = 4 };

/* In columns. */
typedef struct {
    int at;   /* the first character that is not common to all */
    int word; /* where its word starts */
} Fork;

static Fork fork_of(const char *first, const char *second, bool ascii) {
    Fork fork = {0};

    while (*first && *second) {
        uint32_t character = utf8_next(&first);
        if (character != utf8_next(&second)) break;

        fork.at += character_width(displayable(character, ascii));
        bool in_word = character > INT8_MAX || is_letter((char)character) || is_digit((char)character);
        if (!in_word && character != '_') fork.word = fork.at;
    }
    return fork;
}

/* Where the first of some spellings departs from another. Its `at` is -1 if all are the same. */
static Fork earliest_fork(const Text *spellings, size_t count, bool ascii) {
    Fork earliest = {.at = -1};

    for (size_t i = 1; i < count; i++) {
        if (same_text(spellings[0].at, spellings[i].at)) continue;

        Fork fork = fork_of(spellings[0].at, spellings[i].at, ascii);
        if (earliest.at < 0 || fork.at < earliest.at) earliest = fork;
    }
    return earliest;
}

/* Keeps the start of what is shown, and goes on with `spelling` from just before the fork. */
static void show_fork(ListedName *name, const char *spelling, Fork fork, int percent_kept, bool ascii) {
    int head = name->width * percent_kept / 100;
    int window = name->width - head - 1;
    if (window < LEAST_WINDOW) return;

    int full = display_width(spelling, ascii);
    int from = MAX(fork.word, fork.at - window / 2);
    bool ends_inside = full - from <= window;

    Text shown = {0};
    text_add_columns(&shown, text_str(&name->shown), 0, head, ascii);
    if (!ends_with(text_str(&shown), ellipsis(ascii))) text_add(&shown, ellipsis(ascii));
    if (ends_inside) text_add_columns(&shown, spelling, MAX(full - window, MIN(head, from)), full, ascii);
    else text_add_columns(&shown, spelling, from, from + window - 1, ascii);
    if (!ends_inside) text_add(&shown, ellipsis(ascii));

    vec_free(&name->shown);
    name->shown = shown;
}

/* Their plain spellings are tried first, since namespaces and parameters seldom say much. */
static void part_twins(ListedName *names, const IndexList *twins, int percent_kept, bool ascii) {
    Text *spellings = xcalloc(twins->count, sizeof *spellings);
    Fork fork = {.at = -1};

    for (int in_full = 0; in_full < 2 && fork.at < 0; in_full++) {
        for (size_t i = 0; i < twins->count; i++) {
            const char *raw = names[twins->at[i]].raw;

            spellings[i].count = 0;
            if (in_full) text_add(&spellings[i], raw);
            else text_plain_name(&spellings[i], raw);
            text_char(&spellings[i], '\0');
        }
        fork = earliest_fork(spellings, twins->count, ascii);
    }

    for (size_t i = 0; i < twins->count; i++) {
        show_fork(&names[twins->at[i]], spellings[i].at, fork, percent_kept, ascii);
        vec_free(&spellings[i]);
    }
    free(spellings);
}

/* The names from `first` on that read as it does. False if they are all the same name anyway. */
static bool find_twins(ListedName *names, size_t count, size_t first, IndexList *twins) {
    bool differ = false;

    twins->count = 0;
    for (size_t i = first; i < count; i++) {
        if (!same_text(text_str(&names[first].shown), text_str(&names[i].shown))) continue;

        vec_push(twins, (uint32_t)i);
        differ |= !same_text(names[first].raw, names[i].raw);
    }
    return differ;
}

/* The last resort. Equal names get equal numbers. */
static void number_twins(ListedName *names, const IndexList *twins, Strings *numbered, bool ascii) {
    for (size_t i = 0; i < twins->count; i++) {
        ListedName *name = &names[twins->at[i]];
        char *number = xformat("#%u", (unsigned)intern_format(numbered, "=%s", name->raw));

        Text shown = {0};
        text_add_columns(&shown, text_str(&name->shown), 0, name->width - (int)strlen(number), ascii);
        text_add(&shown, number);

        vec_free(&name->shown);
        name->shown = shown;
        free(number);
    }
}

void fit_names_apart(ListedName *names, size_t count, bool ascii) {
    IndexList twins = {0};
    for (size_t i = 0; i < count; i++) text_fit_name(&names[i].shown, names[i].raw, names[i].width, ascii);

    for (size_t round = 0; round < COUNT_OF(KEPT_IN_ROUND); round++) {
        Bits parted = bits_new((uint32_t)count, false);

        for (size_t first = 0; first < count; first++) {
            if (bits_has(&parted, (uint32_t)first) || !find_twins(names, count, first, &twins)) continue;

            part_twins(names, &twins, KEPT_IN_ROUND[round], ascii);
            for (size_t i = 0; i < twins.count; i++) bits_add(&parted, twins.at[i]);
        }
        bits_free(&parted);
    }

    Strings numbered = {0};
    for (size_t first = 0; first < count; first++)
        if (find_twins(names, count, first, &twins)) number_twins(names, &twins, &numbered, ascii);
    strings_free(&numbered);
    vec_free(&twins);
}
