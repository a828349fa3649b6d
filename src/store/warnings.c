#include "tracetop/store/warnings.h"
#include "tracetop/base/units.h"

#include <inttypes.h>

/* Causes that differ with each occurrence would otherwise fill the memory. */
enum { CAUSE_LIMIT = 16 };
#define FURTHER_CAUSES "there are further causes of this kind"

const char *warning_word(WarningKind kind) {
    static const char *const words[WARNING_KINDS] = {
        [WARN_TRUNCATED] = "truncated",
        [WARN_SYNTAX] = "syntax",
        [WARN_CHECKSUM] = "checksum",
        [WARN_CORRUPT] = "corrupt",
        [WARN_EXTRA_TEXT] = "extra_text",
        [WARN_LIMIT] = "limit",
        [WARN_CONTROL_BYTES] = "control_bytes",
        [WARN_BACKSLASH] = "backslash",
        [WARN_QUOTE] = "quote",
        [WARN_BARE_WORD] = "bare_word",
        [WARN_ENCODING] = "encoding",
        [WARN_BAD_TIME] = "bad_time",
        [WARN_BAD_VALUE] = "bad_value",
        [WARN_BAD_PHASE] = "bad_phase",
        [WARN_NEGATIVE_DURATION] = "negative_duration",
        [WARN_UNMATCHED_END] = "unmatched_end",
        [WARN_UNFINISHED] = "unfinished",
        [WARN_UNPAIRED] = "unpaired",
        [WARN_BAD_RECORD] = "bad_record",
        [WARN_OVERLAP] = "overlap",
        [WARN_IGNORED] = "ignored",
        [WARN_EMPTY] = "empty",
        [WARN_SCHEMA] = "schema",
        [WARN_HIERARCHY] = "hierarchy",
        [WARN_DUPLICATE] = "duplicate",
        [WARN_NO_CLOCK] = "no_clock",
        [WARN_OUTLIER] = "outlier",
        [WARN_UNMATCHED] = "unmatched",
        [WARN_CALL_COUNT] = "call_count",
        [WARN_MIXED] = "mixed",
        [WARN_UNREADABLE] = "unreadable",
        [WARN_UNTERMINATED] = "unterminated",
        [WARN_PREDICTED] = "predicted",
    };
    return words[kind];
}

static Warning *find(const Warnings *warnings, WarningKind kind) {
    for (size_t i = 0; i < warnings->list.count; i++)
        if (warnings->list.at[i].kind == kind) return &warnings->list.at[i];
    return NULL;
}

static bool is_kept_fault(const Warnings *warnings, WarningKind kind) {
    return (warnings->fault_kinds & KIND_BIT(kind)) != 0;
}

/* Past the limit, the last cause stands for every new one. */
static Cause *find_cause(const Warning *warning, const char *pattern) {
    for (size_t i = 0; i < warning->causes.count; i++)
        if (strcmp(warning->causes.at[i].pattern, pattern) == 0) return &warning->causes.at[i];

    return warning->causes.count > CAUSE_LIMIT ? &vec_last(&warning->causes) : NULL;
}

bool warning_needs_words(const Warnings *warnings, WarningKind kind, const char *pattern) {
    const Warning *warning = find(warnings, kind);
    return is_kept_fault(warnings, kind) || !warning || !find_cause(warning, pattern);
}

static Warning *add_kind(Warnings *warnings, WarningKind kind) {
    vec_push(&warnings->list, (Warning){.kind = kind});
    return &vec_last(&warnings->list);
}

/* `message` is needed only for a new cause. */
static void count_cause(Warning *warning, const char *pattern, const char *message, uint64_t count) {
    warning->count += count;

    Cause *known = find_cause(warning, pattern);
    if (known) {
        known->count += count;
        return;
    }

    if (warning->causes.count >= CAUSE_LIMIT) {
        pattern = FURTHER_CAUSES;
        message = FURTHER_CAUSES;
    }
    vec_push(&warning->causes, (Cause){xstrdup(pattern), xstrdup(message), count});
}

static char *as_fault(Location where, const char *cause) {
    if (where.path) return xformat("%s: %s: %s", where.file, where.path, cause);
    if (where.line) return xformat("%s: line %" PRIu64 ": %s", where.file, where.line, cause);
    if (where.offset != NO_OFFSET) return xformat("%s: byte %" PRIu64 ": %s", where.file, where.offset, cause);
    return xformat("%s: <root>: %s", where.file, cause);
}

static char *as_message(Location where, const char *cause) {
    if (!where.file) return xstrdup(cause);
    if (where.line) return xformat("%s:%" PRIu64 ": %s", where.file, where.line, cause);
    if (where.path || where.offset != NO_OFFSET) return as_fault(where, cause);
    return xformat("%s: %s", where.file, cause);
}

void warn_of_cause(Warnings *warnings, WarningKind kind, uint64_t count, Location where, const char *pattern,
                   const char *cause) {
    if (!count) return;

    Warning *warning = find(warnings, kind);
    if (!warning) warning = add_kind(warnings, kind);

    char *message = find_cause(warning, pattern) ? NULL : as_message(where, cause);
    count_cause(warning, pattern, message ? message : "", count);
    free(message);

    if (is_kept_fault(warnings, kind)) vec_push(&warnings->faults, as_fault(where, cause));
}

void warn_many(Warnings *warnings, WarningKind kind, uint64_t count, Location where, const char *format, ...) {
    bool is_bare = strcmp(format, "%s") == 0;
    if (!is_bare && !warning_needs_words(warnings, kind, format)) {
        warn_of_cause(warnings, kind, count, where, format, "");
        return;
    }

    Text cause = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&cause, format, arguments);
    va_end(arguments);

    const char *words = text_str(&cause);
    const char *pattern = is_bare ? words : format;
    warn_of_cause(warnings, kind, count, where, pattern, words);
    vec_free(&cause);
}

uint64_t warning_count(const Warnings *warnings, WarningKind kind) {
    const Warning *warning = find(warnings, kind);
    return warning ? warning->count : 0;
}

uint64_t repair_count(const Warnings *warnings) {
    uint64_t count = 0;
    for (size_t i = 0; i < warnings->list.count; i++)
        if (warning_is_repair(warnings->list.at[i].kind)) count += warnings->list.at[i].count;
    return count;
}

void warnings_add(Warnings *into, const Warnings *from, bool fold) {
    for (size_t i = 0; i < from->list.count; i++) {
        const Warning *warning = &from->list.at[i];
        Warning *copy = fold ? find(into, warning->kind) : NULL;
        if (!copy) copy = add_kind(into, warning->kind);

        for (size_t c = 0; c < warning->causes.count; c++) {
            const Cause *cause = &warning->causes.at[c];
            count_cause(copy, cause->pattern, cause->message, cause->count);
        }
    }

    text_list_append(&into->faults, &from->faults);
}

void cause_describe(const Cause *cause, Text *text) {
    text_add(text, cause->message);
    if (cause->count > 1) text_printf(text, " (%s in all)", label_count(cause->count).text);
}

void warning_describe(const Warning *warning, Text *text) {
    if (warning->causes.count == 1) {
        text_add(text, warning->causes.at[0].message);
        return;
    }

    for (size_t i = 0; i < warning->causes.count; i++) {
        if (i) text_add(text, ". Also ");
        cause_describe(&warning->causes.at[i], text);
    }
}

void warnings_free(Warnings *warnings) {
    for (size_t i = 0; i < warnings->list.count; i++) {
        Warning *warning = &warnings->list.at[i];
        for (size_t c = 0; c < warning->causes.count; c++) {
            free(warning->causes.at[c].pattern);
            free(warning->causes.at[c].message);
        }
        vec_free(&warning->causes);
    }

    vec_free(&warnings->list);
    text_list_free(&warnings->faults);
}
