/* The columns of an ops report that are kept, and how their cells are read. */
#ifndef TRACETOP_FORMATS_TTOPS_FIELDS_H
#define TRACETOP_FORMATS_TTOPS_FIELDS_H

#include "tracetop/base/text.h"

/* What is said of each tensor, counted from its first field. */
enum { TENSOR_W, TENSOR_Z, TENSOR_Y, TENSOR_X, TENSOR_TYPE, TENSOR_MEMORY, TENSOR_FIELDS };

typedef enum {
    FIELD_CODE,
    FIELD_TYPE,
    FIELD_CALL,
    FIELD_CHIP,
    FIELD_ARCH,
    FIELD_FIDELITY,
    FIELD_CORES,
    FIELD_WORKERS,
    FIELD_HOST_START,
    FIELD_HOST_TIME,
    FIELD_FIRST_CYCLE,
    FIELD_LAST_CYCLE,
    FIELD_GAP,
    FIELD_FIRMWARE,
    FIELD_KERNEL,
    FIELD_CORE_MIN,
    FIELD_CORE_MAX,
    FIELD_BRISC,
    FIELD_NCRISC,
    FIELD_TRISC0,
    FIELD_TRISC1,
    FIELD_TRISC2,
    FIELD_ERISC,
    FIELD_TRACE,
    FIELD_REPLAY,
    FIELD_IN0,
    FIELD_IN1 = FIELD_IN0 + TENSOR_FIELDS,
    FIELD_OUT0 = FIELD_IN1 + TENSOR_FIELDS,
    FIELD_ATTRIBUTES = FIELD_OUT0 + TENSOR_FIELDS,
    FIELDS
} Field;

extern const char *const FIELD_TITLES[FIELDS];

/* Whether `text` has the field's title: as the profiler writes it, or as a whole cell in any case. */
bool has_field_title(Slice text, Field field);

/* FIELDS for a column that is not kept. Case does not matter. */
Field field_titled(Slice title);

typedef struct {
    double value;    /* NaN if the cell is blank or no number */
    bool is_rounded; /* a spreadsheet wrote it as 1.23E+13 */
} Reading;

/* Of a dimension such as 32[8], the padded size. `cell` may be NULL. */
Reading ttops_read_number(const char *cell);

#endif
