/* The SQLite export of NVIDIA Nsight Systems. */
#ifndef TRACETOP_FORMATS_NSYS_NSYS_H
#define TRACETOP_FORMATS_NSYS_NSYS_H

#include "../database/recorder.h"

#define CUPTI "CUPTI_ACTIVITY_KIND_"

/* For a stream or an event. */
#define NO_ID 4294967295

typedef struct {
    Recorder recorder;
    Lookup strings;
    Map sites;   /* by what decides them in the table that is being read */
    Map devices; /* by context_key: where the work of a context ran */
    Error *error;
} NsysReader;

/* A global id holds the thread in its lowest 24 bits, the process in the next 24, and above those the machine. */
enum { ID_BITS = 24 };
static inline int64_t thread_of(int64_t global) { return global & ((1 << ID_BITS) - 1); }
static inline int64_t process_of(int64_t global) { return thread_of((int64_t)((uint64_t)global >> ID_BITS)); }

static inline uint64_t context_key(int64_t process, int64_t context) {
    return pair_key((uint32_t)process, (uint32_t)context);
}

static inline const DatabaseTable *table_named(const NsysReader *reader, const char *name) {
    return database_table(reader->recorder.database, name);
}

/* Calls `add` for each row. */
bool read_table(NsysReader *reader, const char *name, const char *const *columns, int required,
                void (*add)(NsysReader *reader, const Rows *rows));

/* Absent, with a warning, if the column's id has no string. */
Slice string_in(NsysReader *reader, const Rows *rows, int column);

/* Gives a row of NVTX_EVENTS its "domain": the name, the number if that is missing, or null for the default one. */
void add_domain(const Database *database, const DatabaseTable *table, Lookup *strings, cJSON *row);

/* Names the GPU of each stream, where that is certain. */
bool read_models(NsysReader *reader);

bool read_host(NsysReader *reader);
bool read_devices(NsysReader *reader);
bool read_syncs(NsysReader *reader);

#endif
