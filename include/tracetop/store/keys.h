/* The keys that filter and group a run's spans. A key maps each span to an element (its site, its track, its launch)
 * and each element to a text, so that a test runs once per element and not once per span. */
#ifndef TRACETOP_STORE_KEYS_H
#define TRACETOP_STORE_KEYS_H

#include "tracetop/store/run.h"

typedef enum {
    KEY_SITE,   /* `slot` of the span's site */
    KEY_TRACK,  /* `slot` of its track */
    KEY_COLUMN, /* values[element[span]], or without `values` element[span] itself */
    KEY_METRIC, /* numbers[span] */
    KEY_DURATION,
    KEY_SELF,
    KEY_START,
} KeyKind;

/* The name with whatever changes from run to run taken out. */
#define STABLE_NAME_KEY "stable name"

/* What key_distinct remembers. It is no part of the key's value, so it may change while the key is const. */
typedef struct {
    bool is_filled;
    IndexList distinct;
} KeyCache;

struct Key {
    const char *name, *alias;
    const char *title; /* a column heading, where the name is not one */
    KeyKind kind;
    int slot;
    const uint32_t *element; /* NONE for a span that has no element */
    const StrId *values;
    const double *numbers;
    uint32_t *owned; /* freed with the key */
    KeyCache *cache; /* made by run_add_key */

    bool is_numeric;               /* its values are written as numbers */
    bool is_list;                  /* values such as [8, 4096], compared without regard to blanks */
    bool is_costly;                /* prepared only when the user names it: not for Details, nor to be saved */
    bool is_hidden;                /* not offered to the user */
    const char *stable;            /* the key that stands for it between runs */
    const char *stands_for;        /* of such a key: the one whose name its column bears, or NULL */
    const char *qualifier;         /* the key without which its values are ambiguous */
    const char *rate, *rate_title; /* a metric's column of amount per second */
    const char *hint;              /* how to record it, for a trace that has no values */

    /* Fills in a key that is costly, on first use. */
    bool (*prepare)(Run *run, Key *key, Progress *progress, Error *error);
};

/* Copies `key` and returns the run's own. Its strings must outlive the run. */
Key *run_add_key(Run *run, const Key *key);

/* Adds a key whose value for a span is that of `values` at the index in `column`. Takes over `values`. */
void run_add_column_key(Run *run, Key key, const char *column, StrId *values);
void run_add_common_keys(Run *run);

/* A key by name or alias, which may not be prepared yet; NULL if the run has none. */
Key *run_find_key(const Run *run, const char *name);

/* Sets *key to the prepared key, or to NULL if the run has none; args.PATH is read from the file on first use. */
bool run_key(Run *run, const char *name, Progress *progress, const Key **key, Error *error);

/* Has a key filled in afresh by `prepare` when it is next used. */
void run_unprepare_key(Key *key, bool (*prepare)(Run *run, Key *key, Progress *progress, Error *error));

/* The values that a prepared text key of the run takes. They are found on first use and last as long as the run. */
const IndexList *key_distinct(const Run *run, const Key *key);

/* Appends the names that the user may type. */
void run_list_keys(const Run *run, Text *text);

static inline bool key_is_text(const Key *key) {
    return key->kind == KEY_SITE || key->kind == KEY_TRACK || key->kind == KEY_COLUMN;
}

/* For a text key. */
static inline StrId key_value(const Run *run, const Key *key, uint32_t span) {
    if (key->kind == KEY_SITE) return span_slot(run, span, key->slot);
    if (key->kind == KEY_TRACK) return span_track(run, span)->slot[key->slot];

    uint32_t element = key->element[span];
    if (!key->values) return element;
    return element == NONE ? NO_STR : key->values[element];
}

/* For any other key: ticks or the metric; NaN when the span lacks it. */
long double key_number(const Run *run, const Key *key, uint32_t span);

/* Any key's value as text, interning a number's. */
StrId key_text(Run *run, const Key *key, uint32_t span);

#endif
