#include "tracetop/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(Error *error, ErrorKind kind, const char *format, ...) {
    /* Formatted aside, because the old message may be among the arguments. */
    Error fresh = {.kind = kind};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);

    *error = fresh;
}
