/* The threads of recent events by the raw text of their pid and tid, which saves interning both for every event.
 * It changes no answer: without it, reader_thread is find_thread. */
#ifndef TRACETOP_FORMATS_CHROME_THREAD_CACHE_H
#define TRACETOP_FORMATS_CHROME_THREAD_CACHE_H

#include "tracetop/base/map.h"
#include "tracetop/io/event.h"

enum { THREAD_CACHE_BITS = 8 };

#define ID_UNPACKABLE ((uint64_t)0)
#define ID_ABSENT UINT64_MAX

typedef struct {
    uint64_t pid, tid;           /* from pack_id */
    JsonType pid_type, tid_type; /* 7.0 and "7.0" are spelt alike */
    uint32_t thread;
} CachedThread;

/* A zeroed ThreadCache is empty. */
typedef struct {
    CachedThread entries[1 << THREAD_CACHE_BITS];
} ThreadCache;

/* A short id's text as one word. Reading past its end is safe, since input is padded. */
static inline uint64_t pack_id(JsonValue id) {
    uint64_t word = 0;
    bool fits = id.text.length && id.text.length <= sizeof word && !id.escaped;
    if (!fits) return id.type == JSON_ABSENT ? ID_ABSENT : ID_UNPACKABLE;

    memcpy(&word, id.text.at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif

    size_t spare_bits = 8 * (sizeof word - id.text.length);
    return word << spare_bits;
}

/* The only entry that can hold these ids. It may hold others. */
static inline CachedThread *thread_cache_entry(ThreadCache *cache, uint64_t pid, uint64_t tid) {
    /* A product spreads bits upwards only, so the text is first moved to the low end. */
    uint64_t hash = (__builtin_bswap64(pid) * 31 + __builtin_bswap64(tid)) * GOLDEN_RATIO_64;
    return &cache->entries[hash >> (64 - THREAD_CACHE_BITS)];
}

#endif
