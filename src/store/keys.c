#include "tracetop/store/keys.h"
#include "tracetop/base/bits.h"
#include "tracetop/store/family.h"

Key *run_add_key(Run *run, const Key *key) {
    vec_push(&run->keys, xmemdup(key, 1, sizeof *key));
    return vec_last(&run->keys);
}

/* Python's frames name their objects by address. */
static bool strip_addresses(Run *run, Key *key, Progress *progress, Error *error) {
    enum { ADDRESS_DIGITS = 6 };
    (void)key, (void)progress, (void)error;
    Text stable = {0};
    for (size_t i = 0; i < run->sites.count; i++) {
        StrId *slot = run->sites.at[i].slot;
        if (slot[SITE_STABLE_NAME]) continue;
        stable.count = 0;
        for (const char *at = run_text(run, slot[SITE_NAME]); *at; at++) {
            size_t digits = starts_with(at, " at 0x") ? strspn(at + 6, "0123456789abcdefABCDEF") : 0;
            if (digits >= ADDRESS_DIGITS) at += 5 + digits;
            else text_char(&stable, *at);
        }
        slot[SITE_STABLE_NAME] = intern(&run->strings, text_slice(&stable));
    }
    vec_free(&stable);
    return true;
}

void run_add_common_keys(Run *run) {
    static const Key keys[] = {
        {.name = "name", .title = "Name", .kind = KEY_SITE, .slot = SITE_NAME, .stable = STABLE_NAME_KEY},
        {.name = STABLE_NAME_KEY,
         .kind = KEY_SITE,
         .slot = SITE_STABLE_NAME,
         .is_hidden = true,
         .prepare = strip_addresses},
        {.name = "cat", .kind = KEY_SITE, .slot = SITE_CAT},
        {.name = "pid", .kind = KEY_TRACK, .slot = TRACK_PID},
        {.name = "tid", .kind = KEY_TRACK, .slot = TRACK_TID},
        {.name = "track", .kind = KEY_TRACK, .slot = TRACK_TITLE},
        {.name = "dur", .kind = KEY_DURATION},
        {.name = "self", .kind = KEY_SELF},
        {.name = "start", .kind = KEY_START},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++) run_add_key(run, &keys[i]);
}

Key *run_find_key(const Run *run, const char *name) {
    for (size_t i = 0; i < run->keys.count; i++)
        if (same_text(run->keys.at[i]->name, name) || same_text(run->keys.at[i]->alias, name)) return run->keys.at[i];
    return NULL;
}

bool run_key(Run *run, const char *name, Progress *progress, const Key **key, Error *error) {
    Key *found = run_find_key(run, name);
    if (!found && starts_with(name, "args.") && name[5] && run_has_arguments(run)) {
        found = run_add_key(run, &(Key){.name = strings_keep(&run->strings, name),
                                        .kind = KEY_COLUMN,
                                        .is_hidden = true,
                                        .hint = "No span has this argument; Details (i) lists those of a span.",
                                        .prepare = run->family->records->prepare_argument});
    }
    if (found && found->prepare) {
        if (!found->prepare(run, found, progress, error)) return false;
        found->prepare = NULL;
    }
    *key = found;
    return true;
}

const IndexList *key_distinct(const Run *run, const Key *key) {
    Key *own = run_find_key(run, key->name);
    if (own->distinct_known) return &own->distinct;
    Bits seen = bits_new(strings_limit(&run->strings), false);
    if (key->kind == KEY_SITE) {
        for (size_t i = 0; i < run->sites.count; i++) {
            bits_add(&seen, run->sites.at[i].slot[key->slot]);
            if (key->slot == SITE_NAME) bits_add(&seen, run->sites.at[i].slot[SITE_RECORDED_NAME]);
        }
    } else if (key->kind == KEY_TRACK) {
        for (size_t i = 0; i < run->span_tracks.count; i++)
            bits_add(&seen, run->tracks.at[run->span_tracks.at[i]].slot[key->slot]);
    } else if (key->kind == KEY_COLUMN) {
        for (uint32_t span = 0; span < run->span_count; span++) bits_add(&seen, key_value(run, key, span));
    }
    FOR_BITS_IN (id, &seen, 1, seen.length) vec_push(&own->distinct, id);
    bits_free(&seen);
    own->distinct_known = true;
    return &own->distinct;
}

void run_list_keys(const Run *run, Text *text) {
    for (size_t i = 0; i < run->keys.count; i++)
        if (!run->keys.at[i]->is_hidden) text_join(text, " ", run->keys.at[i]->name);
    if (run_has_arguments(run)) text_add(text, " args.PATH");
}

long double key_number(const Run *run, const Key *key, uint32_t span) {
    if (key->kind == KEY_METRIC) return key->numbers[span];
    if (key->kind == KEY_SELF && !span_has_self(run, span)) return NAN;
    return (long double)(key->kind == KEY_DURATION ? run->duration
                         : key->kind == KEY_SELF   ? run->self
                                                   : run->start)[span];
}

StrId key_text(Run *run, const Key *key, uint32_t span) {
    if (key_is_text(key)) return key_value(run, key, span);
    long double number = key_number(run, key, span);
    if (isnan(number)) return NO_STR;
    Text text = {0};
    Time time = clock_time(run->clock, number);
    text_number(&text, key->kind == KEY_METRIC ? number : time_size(time));
    if (key->kind != KEY_METRIC) text_add(&text, isnan(time.ns) ? "cy" : "ns");
    StrId id = intern(&run->strings, text_slice(&text));
    vec_free(&text);
    return id;
}
