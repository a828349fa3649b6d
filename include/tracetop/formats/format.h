/* How one family's files are recognised and read, and the table of all that are. */
#ifndef TRACETOP_FORMATS_FORMAT_H
#define TRACETOP_FORMATS_FORMAT_H

#include "tracetop/io/event.h"
#include "tracetop/io/stream.h"
#include "tracetop/query/analysis.h"
#include "tracetop/store/builder.h"

typedef struct Database Database;

typedef struct {
    bool validate;
    bool may_grow;         /* the files are read as far as they go, and may end anywhere */
    const char *hierarchy; /* TensileLite: a file, or NULL for the built-in tree */
    double mhz;            /* Tenstorrent: 0 to trust the header */
    const char *ops_csv, *labels;
    const char *communication; /* an expression for further communication kernels */
    const char *step;          /* an expression for the names of steps, or NULL */
    DevicePeaks peaks;
    TextList what_if; /* each FACTOR:FILTER; with any, the run is replaced by its prediction */
    Progress *progress;
} LoadOptions;

typedef struct {
    Family family;
    const Analysis *analysis; /* the one that its runs always have, or NULL */

    /* Recognition, by the first members and events of JSON or by the first bytes. Each may be NULL. */
    bool (*claims_member)(const JsonMember *member);
    bool (*claims_event)(const Event *event);
    bool (*claims_text)(Slice head);
    bool (*claims_database)(const Database *database);
    bool takes_other_json; /* events that no format claims */
    bool takes_other_text; /* text in which none is found: its first record may come late, and it refuses the rest */

    unsigned preamble_mib; /* how far it reads for its first record before giving up */
    bool appends_files;    /* a merge is read in turn into one builder, and not in parallel into one each */
    bool is_read_whole;    /* it is never taken to be growing */
    uint64_t fault_kinds;  /* the warnings that --validate lists; 0 for every repair */

    /* Reads the run's last part, and clears stream->patience at the first record. */
    bool (*read)(Builder *builder, Stream *stream, const LoadOptions *options, Error *error);

    /* In its place, for a format that claims databases. */
    bool (*read_database)(Builder *builder, const Database *database, const LoadOptions *options, Error *error);

    /* Once every part is in: sorts, nests and measures the run, and adds the format's keys. */
    bool (*finish)(Builder *builder, const LoadOptions *options, Error *error);

    /* For a run that has another trace beside it: that one's path, or NULL; and what takes it over once it is read.
     * Both may be NULL. */
    const char *(*companion_path)(const Run *run);
    void (*take_companion)(Run *run, Run *companion);
} Format;

enum { LOG_PREAMBLE_MIB = 256, JSON_PREAMBLE_MIB = 1024 };

/* Ends with NULL. The first to claim a file gets it. */
extern const Format *const FORMATS[];

/* Tells the format from the start of the stream, and moves the stream to where the trace begins. Warns of any text
 * that it passes over. NULL on failure. */
const Format *format_detect(Stream *stream, Warnings *warnings, Error *error);

#endif
