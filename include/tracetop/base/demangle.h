/* C++ names as their authors wrote them. This includes no other of our headers, since libiberty has an xmalloc too. */
#ifndef TRACETOP_BASE_DEMANGLE_H
#define TRACETOP_BASE_DEMANGLE_H

#include <stddef.h>

typedef struct {
    char text[4096];
    size_t length;
} Demangled;

/* A mangled name demangled into `scratch`, as far as it fits; any other name, or NULL, as it is. */
const char *demangled(const char *name, Demangled *scratch);

#endif
