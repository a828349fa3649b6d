/* What the arguments of operators and collectives say of their work, as the slots of analysis/gpu.h have it. */
#ifndef TRACETOP_FORMATS_KINETO_INPUTS_H
#define TRACETOP_FORMATS_KINETO_INPUTS_H

#include "tracetop/formats/chrome.h"

/* What has been read so far. A zeroed InputCache is empty. */
typedef struct {
    IndexList signature_of_name; /* by StrId; NONE until it is looked up */
    Strings raw_values;          /* as the file spells them */
    Map settings;                /* by signature and raw values */
    Text scratch;
} InputCache;

void input_cache_free(InputCache *cache);

/* Each fills SLOT_DTYPE and SLOT_SETTINGS. */
void describe_operator(ChromeReader *reader, InputCache *cache, const Event *event, Site *site);
void describe_collective(ChromeReader *reader, InputCache *cache, const Event *event, Site *site);

/* The SLOT_SETTINGS of an operator whose arguments another profiler left out; NO_STR if it has no formula. */
StrId settings_by_name(Run *run, StrId name);

#endif
