#include "tracetop/base/alloc.h"

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OWN_MAPPING_BYTES = 1 << 20, HUGE_PAGE_WORTHY_BYTES = 4 << 20 };

/* Left alone, glibc moves arrays of up to 32 MiB into its heap, where growing copies them and freeing keeps them. */
__attribute__((constructor)) static void map_large_arrays(void) { mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES); }

/* Faulting in the span columns 4 KiB at a time costs a fifth of a load. The advice covers the whole mapping, since
 * one that is split cannot be grown in place. */
static void *with_huge_pages(void *array, size_t bytes) {
    if (bytes < HUGE_PAGE_WORTHY_BYTES) return array;

    size_t lead = (uintptr_t)array % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)array - lead, lead + malloc_usable_size(array), MADV_HUGEPAGE);
    return array;
}
#else
static void *with_huge_pages(void *array, size_t bytes) {
    (void)bytes;
    return array;
}
#endif

enum { LEAST_GROWTH = 4 };

static void (*failure_handler)(void) = abort;

void alloc_on_failure(void (*handler)(void)) { failure_handler = handler; }

void alloc_failed(void) {
    failure_handler();
    abort();
}

void *allocated(void *pointer) {
    if (!pointer) alloc_failed();
    return pointer;
}

void *xrealloc(void *old, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) alloc_failed();

    void *array = allocated(realloc(old, MAX(bytes, 1)));
    return with_huge_pages(array, bytes);
}

void *xmalloc(size_t count, size_t size) { return xrealloc(NULL, count, size); }

void *xcalloc(size_t count, size_t size) {
    void *array = allocated(calloc(MAX(count, 1), size));
    return with_huge_pages(array, count * size);
}

char *xstrdup(const char *text) { return xstrndup(text, strlen(text)); }

char *xstrndup(const char *text, size_t length) {
    char *copy = xmalloc(length + 1, 1);

    if (length) memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

void *xmemdup(const void *data, size_t count, size_t size) {
    void *copy = xmalloc(count, size);

    if (count) memcpy(copy, data, count * size);
    return copy;
}

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    size_t grown = *capacity + *capacity / 2 + LEAST_GROWTH;

    *capacity = MAX(needed, grown);
    return xrealloc(items, *capacity, size);
}
