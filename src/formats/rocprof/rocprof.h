/* What the files of AMD's profilers have in common. */
#ifndef TRACETOP_FORMATS_ROCPROF_ROCPROF_H
#define TRACETOP_FORMATS_ROCPROF_ROCPROF_H

#include "../database/recorder.h"

#define ROCPROF_FAMILY(its_title, its_records)                                                                         \
    {                                                                                                                  \
        .name = "rocprof", .title = (its_title), .records = (its_records), .identity = "target",                       \
        .span_keys = "target,stream,step,rank", .pickers = {"target", "rank", "op"}, .colour_key = "cat",              \
        .sequence_key = "step", .sequence_noun = "steps"                                                               \
    }

/* The site of a copy or a fill, by any of AMD's words for it; NONE if `kind` is not one. */
uint32_t transfer_site(Recorder *recorder, Slice kind);

/* Whether this kind of operation only orders a queue's work. */
bool is_barrier(Slice kind);

/* The category of a call by its name, or by the name of its API; NULL if that is of no known library. */
const char *call_category(Slice name);

/* Fails unless the table of metadata states a major version from `oldest` to `newest`, or states none. */
bool check_schema(Recorder *recorder, const DatabaseTable *metadata, unsigned oldest, unsigned newest, Error *error);

extern const RowDialect ROCPD_DIALECT, RPD_DIALECT;

#endif
