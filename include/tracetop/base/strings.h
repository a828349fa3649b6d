/* String interning: equal bytes get equal small numbers. A zeroed Strings is empty. */
#ifndef TRACETOP_BASE_STRINGS_H
#define TRACETOP_BASE_STRINGS_H

#include "tracetop/base/text.h"

/* Ids count from 1 in order of first appearance. */
typedef uint32_t StrId;
#define NO_STR 0U

typedef struct {
    uint32_t hash;
    StrId id; /* NO_STR in a free slot */
} StringSlot;

typedef struct {
    VEC(Slice) texts; /* by id - 1 */
    StringSlot *slots;
    size_t slot_count; /* 0 or a power of two */
    TextList chunks;   /* hold the texts, and never move */
    char *free_at;     /* the unused end of the last chunk */
    size_t free_length;
} Strings;

/* Copies the text if it is new. An absent slice gives NO_STR. */
StrId intern(Strings *strings, Slice text);
static inline StrId intern_text(Strings *strings, const char *text) { return intern(strings, slice_of(text)); }
PRINTF_LIKE(2) StrId intern_format(Strings *strings, const char *format, ...);

/* NO_STR if the text was never interned. */
StrId strings_find(const Strings *strings, Slice text);

/* Terminated, and valid until strings_free. NULL for NO_STR. */
static inline const char *strings_text(const Strings *strings, StrId id) {
    if (id == NO_STR) return NULL;
    return strings->texts.at[id - 1].at;
}

/* A copy of `text` that lives as long as `strings`. */
static inline const char *strings_keep(Strings *strings, const char *text) {
    return strings_text(strings, intern_text(strings, text));
}

/* One more than the highest id: the length of an array indexed by id. */
static inline uint32_t strings_limit(const Strings *strings) { return (uint32_t)strings->texts.count + 1; }

/* Interns all of `other` in its order. Returns their new ids by their old ones, for the caller to free. */
ALLOCATES StrId *strings_absorb(Strings *strings, const Strings *other);

/* With the same ids. */
Strings strings_copy(const Strings *strings);

uint32_t hash_bytes(Slice bytes);
void strings_free(Strings *strings);

#endif
