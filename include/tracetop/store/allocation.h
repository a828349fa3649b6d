/* One request to a memory allocator. A format that adds one also adds a mark for the same record, which is what the
 * timeline draws and what saving copies. */
#ifndef TRACETOP_STORE_ALLOCATION_H
#define TRACETOP_STORE_ALLOCATION_H

#include "tracetop/base/strings.h"
#include "tracetop/base/units.h"

#define UNKNOWN_BYTES INT64_MIN
#define BYTES_LIMIT ((int64_t)1 << 60)
#define NO_ADDRESS 0

/* Each size is UNKNOWN_BYTES, or within BYTES_LIMIT of zero. */
typedef struct {
    Ticks time;
    uint64_t offset; /* of its record */
    uint64_t address;
    int64_t bytes;       /* negative for a release */
    int64_t level;       /* all that is allocated on the device afterwards */
    int64_t reserved;    /* all that the allocator then holds, in use or not */
    uint32_t track;      /* of the thread that asked */
    uint32_t span;       /* the innermost around it once the run is measured, or NONE */
    StrId device;        /* as TRACK_DEVICE names it; NO_STR for the host */
    uint8_t device_type; /* its format's code, which tells apart devices of one name */
    bool failed;         /* for want of memory, so it changed nothing */
} Allocation;

#endif
