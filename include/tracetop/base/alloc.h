/* Allocation that never returns NULL, and growable arrays built on it. */
#ifndef TRACETOP_BASE_ALLOC_H
#define TRACETOP_BASE_ALLOC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

/* An index that refers to nothing. */
#define NONE UINT32_MAX

/* `handler` runs when memory is exhausted, on whichever thread noticed, and must not return. */
void alloc_on_failure(void (*handler)(void));

/* Runs that handler, for a library that says it has no memory. */
_Noreturn void alloc_failed(void);

/* The caller frees each result. A count may be 0; a product that overflows counts as exhaustion. */
ALLOCATES void *xmalloc(size_t count, size_t size);
ALLOCATES void *xcalloc(size_t count, size_t size);
ALLOCATES void *xrealloc(void *old, size_t count, size_t size);
ALLOCATES char *xstrdup(const char *text);
ALLOCATES char *xstrndup(const char *text, size_t length);
ALLOCATES void *xmemdup(const void *data, size_t count, size_t size);

/* Passes on what a library allocated, treating NULL as exhaustion. */
ALLOCATES void *allocated(void *pointer);

/* A zeroed VEC is empty. Pointers into one die when it grows. */
#define VEC(Type)                                                                                                      \
    struct {                                                                                                           \
        Type *at;                                                                                                      \
        size_t count, capacity;                                                                                        \
    }

/* For vec_reserve alone. */
ALLOCATES void *vec_grow(void *items, size_t *capacity, size_t needed, size_t size);

/* These are expressions. They evaluate `vec` and any length more than once, and a pushed item once. */
#define vec_reserve(vec, needed)                                                                                       \
    ((vec)->capacity < (needed)                                                                                        \
         ? (void)((vec)->at = vec_grow((vec)->at, &(vec)->capacity, (needed), sizeof *(vec)->at))                      \
         : (void)0)
#define vec_push(vec, ...)                                                                                             \
    (vec_reserve(vec, (vec)->count + 1), (vec)->at[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

/* Lengthens the array to at least `length` items, setting every new byte to `byte`. */
#define vec_extend(vec, length, byte)                                                                                  \
    ((vec)->count < (length) ? (vec_reserve(vec, length),                                                              \
                                memset((vec)->at + (vec)->count, byte, ((length) - (vec)->count) * sizeof *(vec)->at), \
                                (void)((vec)->count = (length)))                                                       \
                             : (void)0)

/* Gives a VEC that was copied by assignment items of its own. */
#define vec_unshare(vec)                                                                                               \
    ((vec)->at = xmemdup((const void *)(vec)->at, (vec)->count, sizeof *(vec)->at),                                    \
     (void)((vec)->capacity = (vec)->count))

#define vec_last(vec) ((vec)->at[(vec)->count - 1])
#define vec_free(vec) (free((vec)->at), (vec)->at = NULL, (void)((vec)->count = (vec)->capacity = 0))

typedef VEC(uint32_t) IndexList;

#endif
