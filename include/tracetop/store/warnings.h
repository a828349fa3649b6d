/* Everything that was repaired, skipped or is worth knowing about an input, counted by kind. */
#ifndef TRACETOP_STORE_WARNINGS_H
#define TRACETOP_STORE_WARNINGS_H

#include "tracetop/base/text.h"

typedef enum {
    WARN_TRUNCATED,
    WARN_SYNTAX,
    WARN_CHECKSUM,
    WARN_CORRUPT,
    WARN_EXTRA_TEXT,
    WARN_LIMIT,
    WARN_CONTROL_BYTES,
    WARN_BACKSLASH,
    WARN_QUOTE,
    WARN_BARE_WORD,
    WARN_ENCODING,
    WARN_BAD_TIME,
    WARN_BAD_VALUE,
    WARN_BAD_PHASE,
    WARN_NEGATIVE_DURATION,
    WARN_UNMATCHED_END,
    WARN_UNFINISHED,
    WARN_UNPAIRED,
    WARN_BAD_RECORD,
    /* The kinds from here on describe the data; they are not repairs, and --strict lets them pass. */
    WARN_OVERLAP,
    WARN_IGNORED,
    WARN_EMPTY,
    WARN_SCHEMA,
    WARN_HIERARCHY,
    WARN_DUPLICATE,
    WARN_NO_CLOCK,
    WARN_OUTLIER,
    WARN_UNMATCHED,
    WARN_CALL_COUNT,
    WARN_MIXED,
    WARN_UNREADABLE,
    WARN_UNTERMINATED,
    WARN_PREDICTED,
    WARNING_KINDS
} WarningKind;

#define KIND_BIT(kind) ((uint64_t)1 << (kind))
#define FIRST_REMARK WARN_OVERLAP
#define REPAIR_KINDS (KIND_BIT(FIRST_REMARK) - 1)

/* The stable word that reports use. */
const char *warning_word(WarningKind kind);
static inline bool warning_is_repair(WarningKind kind) { return kind < FIRST_REMARK; }

/* Where in a file: a line from 1 or, when that is 0, a byte offset. `path` (a JSON path) replaces both. */
typedef struct {
    const char *file, *path;
    uint64_t line, offset;
} Location;

#define NO_OFFSET UINT64_MAX

typedef struct {
    char *pattern; /* what its occurrences have in common */
    char *message; /* of the first, with its file and place */
    uint64_t count;
} Cause;

typedef struct {
    WarningKind kind;
    uint64_t count; /* over all its causes */
    VEC(Cause) causes;
} Warning;

/* A zeroed Warnings is empty. */
typedef struct {
    VEC(Warning) list;
    uint64_t fault_kinds; /* a bit for each kind whose every occurrence is kept */
    TextList faults;      /* those, as "file: path: message" */
} Warnings;

/* Occurrences share a cause if they share `format`; where that is just "%s", if they share the text. */
PRINTF_LIKE(5)
void warn_many(Warnings *warnings, WarningKind kind, uint64_t count, Location where, const char *format, ...);
#define warn(warnings, kind, where, ...) warn_many(warnings, kind, 1, where, __VA_ARGS__)

/* The same with the cause already in words. `pattern` is what its occurrences have in common. */
void warn_of_cause(Warnings *warnings, WarningKind kind, uint64_t count, Location where, const char *pattern,
                   const char *cause);

/* Whether the next such warning will use its words and location, which can be costly to find. */
bool warning_needs_words(const Warnings *warnings, WarningKind kind, const char *pattern);

uint64_t warning_count(const Warnings *warnings, WarningKind kind);
uint64_t repair_count(const Warnings *warnings);

/* Copies `from` into `into`. With `fold`, warnings of one kind become one. */
void warnings_add(Warnings *into, const Warnings *from, bool fold);

/* The message, and how often it applies. */
void cause_describe(const Cause *cause, Text *text);

/* The message of a single cause, or else every cause described. */
void warning_describe(const Warning *warning, Text *text);
void warnings_free(Warnings *warnings);

#endif
