/* Makes a GPU run of what a vendor's profiler recorded, whichever tables that is in. Times are in nanoseconds.
 * Each process with device work becomes a rank. */
#ifndef TRACETOP_FORMATS_DATABASE_RECORDER_H
#define TRACETOP_FORMATS_DATABASE_RECORDER_H

#include "database.h"
#include "tracetop/analysis/gpu.h"

/* How a format makes a row fit to show. `strings` is its table of those. */
typedef struct {
    const char *strings, *string_id, *string_text; /* that table, or the start of its name; and its columns */
    void (*amend)(const Database *database, const DatabaseTable *table, Lookup *strings, cJSON *row);
} RowDialect;

/* Spans as Chrome events in PyTorch's manner, with their rows as arguments. */
extern const Records DATABASE_RECORDS;

/* Such an event for a recorder's span whose record is no row. Takes over `arguments`, an object. */
ALLOCATES cJSON *event_with_arguments(Run *run, uint32_t span, cJSON *arguments);

/* For `amend`: a column's value as a whole number, or false. */
bool member_integer(const cJSON *row, const char *column, int64_t *value);

/* For `amend`: replaces the id in a column with its string. */
void resolve_string(cJSON *row, const char *column, Lookup *strings);

/* For `amend`. */
void add_sizes(cJSON *row, const char *name, const int64_t sizes[3]);

typedef struct {
    int64_t pid;
    bool has_work;
    StrId name; /* or NO_STR */
} Process;

typedef struct {
    Builder *builder;
    Run *run;
    const Database *database;
    Progress *progress;
    VEC(Process) processes;
    Map process_numbers, threads, devices, streams;
    Column *correlation;
    Text place;
} Recorder;

Recorder recorder_begin(Builder *builder, const Database *database, const RowDialect *dialect, Progress *progress);

/* Settles the ranks and frees the recorder. Call it also after a failure. */
void recorder_end(Recorder *recorder);

/* A Format's `finish`. */
bool recorder_finish(Builder *builder, const LoadOptions *options, Error *error);

/* As rows_next, but false also past a limit or when called off; *ok then becomes false. */
bool recorder_next(Recorder *recorder, Rows *rows, bool *ok, Error *error);

/* The string whose id is in the row's column. Absent, after a warning, if there is none. */
Slice recorder_string(Recorder *recorder, Lookup *strings, const Rows *rows, int column);

/* Each of these makes what is new, and returns its number. `kind` is that of a thread or an async track, and for a
 * stream that or a summary. */
uint32_t recorder_process(Recorder *recorder, int64_t pid);
uint32_t recorder_thread(Recorder *recorder, int64_t pid, int64_t tid, TrackKind kind);
uint32_t recorder_stream(Recorder *recorder, int64_t pid, int64_t device, int64_t stream, TrackKind kind);

/* Does nothing for a thread that has no track. */
void recorder_name_thread(Recorder *recorder, int64_t pid, int64_t tid, Slice name);

/* The site of a name. An absent one is called "(unnamed)". `category` is what PyTorch calls the like. */
uint32_t recorder_site(Recorder *recorder, Slice name, const char *category, Role role);

/* The same for a range that the program named, less what PyTorch appends to its operators' names. */
uint32_t recorder_range_site(Recorder *recorder, Slice text, const char *category, TrackKind kind);

/* Adds the row as a span from the times in its columns 0 and 1, and returns that; NONE with a warning if they are of no
 * use. With `may_be_open`, a null end makes it unfinished. */
uint32_t recorder_add(Recorder *recorder, const Rows *rows, uint32_t track, uint32_t site, bool may_be_open);

/* Adds the row as an instant at the time in its column 0. */
void recorder_mark(Recorder *recorder, const Rows *rows, uint32_t track, Slice name);

/* Ties a call, its work and its sync record together, within a process. Does nothing for NONE. */
void recorder_correlate(Recorder *recorder, uint32_t span, int64_t id);

/* Notes that a table's events are not read. */
void recorder_pass_over(Recorder *recorder, const DatabaseTable *table);

/* For recorder.c. */
void keep_dialect(Run *run, const RowDialect *dialect);

/* By the number before its first dot. */
bool is_known_version(Slice version, unsigned oldest, unsigned newest);

#endif
