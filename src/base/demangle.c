#include "tracetop/base/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

/* The library's own limit guards its stack, but real kernels' names pass that. */
enum { LONGEST_MANGLED = 8192 };

typedef struct {
    Demangled *name;
    jmp_buf is_full; /* a short name can expand without end; the library holds no memory while it calls back */
} Sink;

static void take_piece(const char *piece, size_t length, void *context) {
    Sink *sink = context;
    Demangled *name = sink->name;
    size_t room = sizeof name->text - 1 - name->length, taken = length < room ? length : room;

    memcpy(name->text + name->length, piece, taken);
    name->length += taken;
    name->text[name->length] = '\0';
    if (taken < length) longjmp(sink->is_full, 1);
}

static bool demangle_into(const char *name, Demangled *into) {
    Sink sink = {.name = into};
    into->length = 0;
    if (setjmp(sink.is_full)) return true;

    return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, take_piece, &sink);
}

const char *demangled(const char *name, Demangled *scratch) {
    if (!name || strncmp(name, "_Z", 2) != 0 || strlen(name) > LONGEST_MANGLED) return name;
    return demangle_into(name, scratch) ? scratch->text : name;
}
