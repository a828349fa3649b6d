#include "tracetop/base/alloc.h"

static void (*failure_handler)(void) = abort;

void alloc_on_failure(void (*handler)(void)) { failure_handler = handler; }

void *allocated(void *pointer) {
    if (!pointer) {
        failure_handler();
        abort();
    }
    return pointer;
}

void *xrealloc(void *old, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) return allocated(NULL);
    return allocated(realloc(old, MAX(bytes, 1)));
}

void *xmalloc(size_t count, size_t size) { return xrealloc(NULL, count, size); }

void *xcalloc(size_t count, size_t size) { return allocated(calloc(MAX(count, 1), size)); }

char *xstrdup(const char *text) { return xstrndup(text, strlen(text)); }

char *xstrndup(const char *text, size_t length) {
    char *copy = xmalloc(length + 1, 1);
    if (length) memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

void *xmemdup(const void *data, size_t count, size_t size) {
    void *copy = xmalloc(count, size);
    return count ? memcpy(copy, data, count * size) : copy;
}

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    *capacity = MAX(needed, *capacity + *capacity / 2 + 4);
    return xrealloc(items, *capacity, size);
}
