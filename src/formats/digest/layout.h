/* The tables of a digest, as tracetop-formats(5) describes them. Each value is a whole number from 0, and a text is its
 * place among the names, from 1, or 0 for none. */
#ifndef TRACETOP_FORMATS_DIGEST_LAYOUT_H
#define TRACETOP_FORMATS_DIGEST_LAYOUT_H

#include "tracetop/analysis/digest.h"
#include "tracetop/formats/format.h"
#include "tracetop/io/outfile.h"

#define DIGEST_MEMBER "tracetop_digest"
enum { DIGEST_VERSION = 1 };

/* Of a time within a recording, and of how far apart two recordings begin: about 15 years. */
#define DIGEST_TIME_LIMIT (TICK_LIMIT / 8)

/* A file has several recordings if it is of several processes, or a saved merge. */
enum {
    RECORDING_RANK,
    RECORDING_START,
    RECORDING_LENGTH,
    RECORDING_SPANS,
    RECORDING_TRACKS,
    RECORDING_REPLAYS,
    RECORDING_CAUSES,
    RECORDING_FIELDS = RECORDING_CAUSES + CAUSES
};

enum {
    GPU_RECORDING,
    GPU_DEVICE,
    GPU_EVENTS,
    GPU_STREAMS,
    GPU_UNATTRIBUTED,
    GPU_SPAN,
    GPU_BUSY,
    GPU_COMPUTE,
    GPU_COMM,
    GPU_EXPOSED,
    GPU_SUM,
    GPU_QUEUED,
    GPU_LAUNCHING,
    GPU_IDLE,
    GPU_FIELDS = GPU_IDLE + IDLE_CAUSES
};

enum {
    STEP_RECORDING,
    STEP_NAME,
    STEP_RECORDED_NAME,
    STEP_IS_NUMBERED,
    STEP_PROCESS,
    STEP_IS_UNFINISHED,
    STEP_IS_BEHIND,
    STEP_EVENTS,
    STEP_START,
    STEP_DURATION,
    STEP_FROM,
    STEP_PERIOD,
    STEP_DEVICE,
    STEP_WORK_BUSY,
    STEP_WORK_SPAN,
    STEP_COMPUTE,
    STEP_COMM,
    STEP_EXPOSED,
    STEP_BUSY,
    STEP_CAUSES,
    STEP_FIELDS = STEP_CAUSES + CAUSES
};

enum { KIND_NAME, KIND_DTYPE, KIND_PEERS, KIND_SETTINGS, KIND_FIELDS };

enum {
    COLLECTIVE_RECORDING,
    COLLECTIVE_KIND,
    COLLECTIVE_STEP,
    COLLECTIVE_NUMBER,
    COLLECTIVE_IS_DOUBTFUL,
    COLLECTIVE_START,
    COLLECTIVE_DURATION,
    COLLECTIVE_FIELDS
};

/* Pairs follow: how many bins further, and the calls in that bin. */
enum {
    OP_RECORDING,
    OP_NAME,
    OP_ROLE,
    OP_SCOPE,
    OP_IS_APPROXIMATE,
    OP_CALLS,
    OP_TOTAL,
    OP_SELF,
    OP_INNER,
    OP_DEVICE,
    OP_SELF_DEVICE,
    OP_WAITING,
    OP_ASIDE,
    OP_LENT,
    OP_LEAST,
    OP_MOST,
    OP_DEVIATION,
    OP_FIELDS
};

/* An op's role is stored as its place here. */
static const Role STORED_ROLES[] = {ROLE_NONE, ROLE_FRAME,   ROLE_ANNOTATION, ROLE_STEP, ROLE_OPERATOR,
                                    ROLE_CALL, ROLE_COMPUTE, ROLE_COMM,       ROLE_COPY};

typedef enum {
    TABLE_RECORDINGS,
    TABLE_GPUS,
    TABLE_STEPS,
    TABLE_KINDS,
    TABLE_COLLECTIVES,
    TABLE_OPS,
    TABLES
} DigestTable;
static const char *const TABLE_NAMES[TABLES] = {"recordings", "gpus", "steps", "kinds", "collectives", "ops"};

/* What the trace does not say of itself. */
typedef struct {
    const char *path;
    FileState state;
    const char *host; /* unless the trace names one; may be NULL */
    char *options;    /* those that change a digest, or NULL */
} DigestSource;

/* Of a run that has launches and spans. */
bool digest_write(Run *run, const DigestSource *source, Text *text, Error *error);

/* The numbers of one table, row after row. */
typedef struct {
    VEC(int64_t) values;
    VEC(size_t) starts;
} Rows;

static inline const int64_t *rows_at(const Rows *rows, size_t row) { return rows->values.at + rows->starts.at[row]; }

static inline size_t row_length(const Rows *rows, size_t row) {
    return (row + 1 < rows->starts.count ? rows->starts.at[row + 1] : rows->values.count) - rows->starts.at[row];
}

/* One digest as it was read and checked. Its strings are the run's. */
typedef struct {
    const Family *family;
    DigestPart part; /* what its recordings share */
    int64_t start_ns;
    uint32_t world_size;
    IndexList names; /* StrIds, after NO_STR */
    Rows tables[TABLES];
    Warnings warnings;
} StoredDigest;

/* NULL if no digest is of that family. */
const Family *digest_family(Slice name);

/* Adds the skeleton of the run's last part. */
void skeleton_add(Builder *builder, const StoredDigest *stored);
bool skeleton_finish(Builder *builder, const LoadOptions *options, Error *error);

#endif
