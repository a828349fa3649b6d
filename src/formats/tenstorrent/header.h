/* The lines that open a section of a device log, in every layout that the profiler has had. */
#ifndef TRACETOP_FORMATS_TENSTORRENT_HEADER_H
#define TRACETOP_FORMATS_TENSTORRENT_HEADER_H

#include "tracetop/base/text.h"

typedef enum {
    FIELD_CHIP,
    FIELD_X,
    FIELD_Y,
    FIELD_RISC,
    FIELD_TIMER,
    FIELD_TIME,
    FIELD_DATA,
    FIELD_HOST_ID,
    FIELD_RUN_ID,
    FIELD_TRACE,
    FIELD_REPLAY,
    FIELD_ZONE,
    FIELD_TYPE,
    FIELD_LOGICAL_X, /* never read: it marks the streaming profiler's layout */
    FIELDS
} Field;

typedef struct {
    char delimiter;
    uint32_t column[FIELDS]; /* NONE for a field that it lacks */
    size_t needed, columns;  /* cells up to the last one used, and in all */
} DeviceHeader;

static inline bool header_has(const DeviceHeader *header, Field field) { return header->column[field] != NONE; }

/* `line` is padded. False, with `header` untouched, if it is no header. */
bool parse_device_header(Slice line, DeviceHeader *header);

/* The title of the first column that rows cannot be read without, or NULL if it has them all. */
const char *missing_device_column(const DeviceHeader *header);

/* False, with `mhz` untouched, if the line states no clock. One that cannot be right gives 0. */
bool parse_device_clock(Slice line, double *mhz);

#endif
