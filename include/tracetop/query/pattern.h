/* Regular expressions as users type them: POSIX extended, with Perl's classes and plain groups. */
#ifndef TRACETOP_QUERY_PATTERN_H
#define TRACETOP_QUERY_PATTERN_H

#include "tracetop/base/error.h"

#include <regex.h>

/* For matching only. After success the caller releases `regex` with regfree. */
bool pattern_compile(regex_t *regex, const char *pattern, Error *error);

#endif
