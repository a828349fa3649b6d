#include "tracetop/store/keys.h"
#include "tracetop/base/bits.h"
#include "tracetop/store/family.h"

#include <assert.h>

#define ARGUMENT_PREFIX "args."
#define ADDRESS_PREFIX " at 0x"

enum { LEAST_ADDRESS_DIGITS = 6 };

Key *run_add_key(Run *run, const Key *key) {
    Key *own = xmemdup(key, 1, sizeof *key);

    own->cache = xcalloc(1, sizeof *own->cache);
    vec_push(&run->keys, own);
    return own;
}

void run_add_column_key(Run *run, Key key, const char *column, StrId *values) {
    key.kind = KEY_COLUMN;
    key.element = run_column_values(run, column);
    key.values = values;
    key.owned = values;
    run_add_key(run, &key);
}

/* The length of the " at 0x7f3a5c" that `text` starts with, or 0. */
static size_t address_length(const char *text) {
    if (!starts_with(text, ADDRESS_PREFIX)) return 0;

    size_t digits = strspn(text + strlen(ADDRESS_PREFIX), "0123456789abcdefABCDEF");
    return digits >= LEAST_ADDRESS_DIGITS ? strlen(ADDRESS_PREFIX) + digits : 0;
}

static void add_without_addresses(Text *text, const char *name) {
    while (*name) {
        size_t address = address_length(name);
        if (address) {
            name += address;
        } else {
            text_char(text, *name);
            name++;
        }
    }
}

/* Python's frames name their objects by address. */
static bool prepare_stable_names(Run *run, Key *key, Progress *progress, Error *error) {
    (void)key, (void)progress, (void)error;
    Text stable = {0};

    for (size_t i = 0; i < run->sites.count; i++) {
        StrId *slot = run->sites.at[i].slot;
        if (slot[SITE_STABLE_NAME]) continue;

        stable.count = 0;
        add_without_addresses(&stable, run_text(run, slot[SITE_NAME]));
        slot[SITE_STABLE_NAME] = intern(&run->strings, text_slice(&stable));
    }

    vec_free(&stable);
    return true;
}

static const Key COMMON_KEYS[] = {
    {.name = "name", .title = "Name", .kind = KEY_SITE, .slot = SITE_NAME, .stable = STABLE_NAME_KEY},
    {.name = STABLE_NAME_KEY,
     .kind = KEY_SITE,
     .slot = SITE_STABLE_NAME,
     .is_hidden = true,
     .prepare = prepare_stable_names},
    {.name = "cat", .kind = KEY_SITE, .slot = SITE_CAT},
    {.name = "pid", .kind = KEY_TRACK, .slot = TRACK_PID},
    {.name = "tid", .kind = KEY_TRACK, .slot = TRACK_TID},
    {.name = "track", .kind = KEY_TRACK, .slot = TRACK_TITLE},
    {.name = "dur", .kind = KEY_DURATION},
    {.name = "self", .kind = KEY_SELF},
    {.name = "start", .kind = KEY_START},
};

void run_add_common_keys(Run *run) {
    for (size_t i = 0; i < COUNT_OF(COMMON_KEYS); i++) run_add_key(run, &COMMON_KEYS[i]);
}

Key *run_find_key(const Run *run, const char *name) {
    for (size_t i = 0; i < run->keys.count; i++) {
        Key *key = run->keys.at[i];
        if (same_text(key->name, name) || same_text(key->alias, name)) return key;
    }
    return NULL;
}

static bool names_an_argument(const char *name) {
    return starts_with(name, ARGUMENT_PREFIX) && strlen(name) > strlen(ARGUMENT_PREFIX);
}

static Key *add_argument_key(Run *run, const char *name) {
    Key key = {
        .name = strings_keep(&run->strings, name),
        .kind = KEY_COLUMN,
        .is_hidden = true,
        .hint = "No span has this argument; Details (i) lists those of a span.",
        .prepare = run->family->records->prepare_argument,
    };
    return run_add_key(run, &key);
}

bool run_key(Run *run, const char *name, Progress *progress, const Key **key, Error *error) {
    Key *found = run_find_key(run, name);
    if (!found && names_an_argument(name) && run_has_arguments(run)) found = add_argument_key(run, name);

    if (found && found->prepare) {
        if (!found->prepare(run, found, progress, error)) return false;
        found->prepare = NULL;
    }

    *key = found;
    return true;
}

void run_unprepare_key(Key *key, bool (*prepare)(Run *run, Key *key, Progress *progress, Error *error)) {
    free(key->owned);
    key->owned = NULL;
    key->element = NULL;
    key->prepare = prepare;

    vec_free(&key->cache->distinct);
    key->cache->is_filled = false;
}

static void add_site_values(const Run *run, int slot, Bits *values) {
    for (size_t i = 0; i < run->sites.count; i++) {
        const Site *site = &run->sites.at[i];
        bits_add(values, site->slot[slot]);
        if (slot == SITE_NAME) bits_add(values, site->slot[SITE_RECORDED_NAME]);
    }
}

static void add_track_values(const Run *run, int slot, Bits *values) {
    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        bits_add(values, track->slot[slot]);
    }
}

static void add_column_values(const Run *run, const Key *key, Bits *values) {
    for (uint32_t span = 0; span < run->span_count; span++) bits_add(values, key_value(run, key, span));
}

static IndexList list_distinct(const Run *run, const Key *key) {
    Bits values = bits_new(strings_limit(&run->strings), false);

    switch (key->kind) {
    case KEY_SITE: add_site_values(run, key->slot, &values); break;
    case KEY_TRACK: add_track_values(run, key->slot, &values); break;
    case KEY_COLUMN: add_column_values(run, key, &values); break;
    default: break;
    }
    bits_remove(&values, NO_STR);

    IndexList distinct = {0};
    FOR_BITS (id, &values) vec_push(&distinct, id);
    bits_free(&values);
    return distinct;
}

const IndexList *key_distinct(const Run *run, const Key *key) {
    KeyCache *cache = key->cache;
    assert(cache);

    if (!cache->is_filled) {
        cache->distinct = list_distinct(run, key);
        cache->is_filled = true;
    }
    return &cache->distinct;
}

void run_list_keys(const Run *run, Text *text) {
    for (size_t i = 0; i < run->keys.count; i++) {
        const Key *key = run->keys.at[i];
        if (!key->is_hidden) text_join(text, " ", key->name);
    }

    if (run_has_arguments(run)) text_add(text, " " ARGUMENT_PREFIX "PATH");
}

long double key_number(const Run *run, const Key *key, uint32_t span) {
    switch (key->kind) {
    case KEY_METRIC: return key->numbers[span];
    case KEY_DURATION: return (long double)run->duration[span];
    case KEY_SELF: return span_has_self(run, span) ? (long double)run->self[span] : NAN;
    default: return (long double)run->start[span];
    }
}

static void add_time_with_unit(Text *text, Time time) {
    text_number(text, time_size(time));
    text_add(text, isnan(time.ns) ? "cy" : "ns");
}

StrId key_text(Run *run, const Key *key, uint32_t span) {
    if (key_is_text(key)) return key_value(run, key, span);

    long double number = key_number(run, key, span);
    if (isnan(number)) return NO_STR;

    Text text = {0};
    if (key->kind == KEY_METRIC) text_number(&text, number);
    else add_time_with_unit(&text, clock_time(run->clock, number));

    StrId id = intern(&run->strings, text_slice(&text));
    vec_free(&text);
    return id;
}
