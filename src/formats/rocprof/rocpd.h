/* The rocpd database of rocprofv3. Each recording in it is a set of tables whose names end in one UUID. */
#ifndef TRACETOP_FORMATS_ROCPROF_ROCPD_H
#define TRACETOP_FORMATS_ROCPROF_ROCPD_H

#include "rocprof.h"

/* What rows of several tables keep in the table of events. */
typedef struct {
    int64_t id;
    StrId category; /* among the reader's words */
    uint32_t value; /* of a marker its message, likewise; else the stack id that a call shares with its work, or 0 */
} RocpdEvent;

/* A call's arguments, as words of the reader. */
typedef struct {
    StrId stream, event;
} Handles;

typedef enum { WAIT_NONE, WAIT_RECORD, WAIT_STREAM_FOR_EVENT, WAIT_FOR_EVENT, WAIT_FOR_STREAM } WaitKind;

typedef struct {
    uint32_t span, process;
    WaitKind kind;
    Handles handles;
} WaitCall;

typedef struct {
    int64_t device, stream;
    uint32_t process;
} StreamPlace;

/* What it takes to tell which stream waited for which. Each map's key begins with the process. */
typedef struct {
    VEC(Handles) handles; /* by the place of the event; it may be short */
    VEC(WaitCall) calls;
    VEC(StreamPlace) places; /* by track */
    Map witnesses;           /* how much of each track's work is in `launched` */
    Map launched;            /* from a stack id to the track of its work */
    Map streams;             /* from a handle to its track */
} Waits;

typedef struct {
    bool is_gpu;
    int64_t number;
    StrId model;
} Agent;

/* For one recording. */
typedef struct {
    Recorder *recorder;
    const char *suffix;
    Error *error;

    Lookup strings, kernel_names, mangled_names;
    Map sites; /* by what decides them in the table that is being read */
    Strings words;
    Map categories;         /* from a string's id to its word */
    VEC(RocpdEvent) events; /* by id */
    VEC(Agent) agents;
    Map agent_places, pids, tids; /* by the ids of their rows */
    Map sample_tracks;
    Waits waits;
} RocpdReader;

/* The table rocpd_STEM of the recording, or NULL. */
const DatabaseTable *rocpd_table(const Database *database, const char *stem, const char *suffix);

/* Calls `add` for each row. */
bool rocpd_read(RocpdReader *reader, const char *stem, const char *const *columns, int required,
                void (*add)(RocpdReader *reader, const Rows *rows));

/* Absent, with a warning, if the column's id has no string. */
Slice rocpd_string(RocpdReader *reader, const Rows *rows, int column);

/* The real ids of the process and the thread that a column refers to. */
int64_t rocpd_pid(const RocpdReader *reader, const Rows *rows, int column);
int64_t rocpd_tid(const RocpdReader *reader, const Rows *rows, int column);

bool rocpd_read_events(RocpdReader *reader);

/* NULL if the column names none. */
const RocpdEvent *rocpd_event(const RocpdReader *reader, const Rows *rows, int column);

/* Whether the category is that of ROCTX ranges and marks. */
bool is_marker_category(const char *category);

bool rocpd_read_devices(RocpdReader *reader);
bool rocpd_read_host(RocpdReader *reader);

/* In this order: the arguments, all work, all calls; then the records of the waits can be added. */
bool waits_read_handles(RocpdReader *reader);
void waits_note_work(Waits *waits, uint32_t track, StreamPlace place, uint32_t stack);
void waits_note_call(RocpdReader *reader, uint32_t span, const RocpdEvent *event);
void waits_add_records(RocpdReader *reader);
void waits_free(Waits *waits);

#endif
