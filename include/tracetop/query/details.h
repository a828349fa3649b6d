/* Everything known of one span, as lines. */
#ifndef TRACETOP_QUERY_DETAILS_H
#define TRACETOP_QUERY_DETAILS_H

#include "tracetop/query/query.h"

#include <cjson/cJSON.h>

typedef struct {
    const char *label; /* NULL for running text */
    const char *value; /* NULL for a heading */
    int depth;
    bool highlighted;
} Detail;

struct Details {
    VEC(Detail) lines;
    Strings strings;
    const cJSON *arguments; /* the span's, while an analysis adds its lines; NULL if there are none */
};

/* A file that has changed gives a line that says so in place of the arguments. */
ALLOCATES Details *details_of_span(Run *run, uint32_t span, Progress *progress);
void details_free(Details *details);

void details_heading(Details *details, const char *heading);
PRINTF_LIKE(3) void details_field(Details *details, const char *label, const char *format, ...);

/* Lines [first, last] of a source file that a trace names, if it is a regular file. Reads a bounded amount. */
void details_source(Details *details, const char *path, uint64_t first, uint64_t last);

#endif
