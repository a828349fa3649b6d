#include "tracetop/store/warnings.h"
#include "tracetop/base/units.h"

#include <inttypes.h>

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

bool warning_needs_location(const Warnings *warnings, WarningKind kind) {
    return is_kept_fault(warnings, kind) || !find(warnings, kind);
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
    return where.path || where.offset != NO_OFFSET ? as_fault(where, cause) : xformat("%s: %s", where.file, cause);
}

void warn_many(Warnings *warnings, WarningKind kind, uint64_t count, Location where, const char *format, ...) {
    if (!count) return;
    Warning *earlier = find(warnings, kind);
    if (earlier) earlier->count += count;
    if (earlier && !is_kept_fault(warnings, kind)) return;
    Text cause = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&cause, format, arguments);
    va_end(arguments);
    if (!earlier) vec_push(&warnings->list, (Warning){kind, count, as_message(where, text_str(&cause))});
    if (is_kept_fault(warnings, kind)) vec_push(&warnings->faults, as_fault(where, text_str(&cause)));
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
        Warning *earlier = fold ? find(into, warning->kind) : NULL;
        if (earlier) earlier->count += warning->count;
        else vec_push(&into->list, (Warning){warning->kind, warning->count, xstrdup(warning->message)});
    }
    for (size_t i = 0; i < from->faults.count; i++) vec_push(&into->faults, xstrdup(from->faults.at[i]));
}

void warning_describe(const Warning *warning, Text *text) {
    text_add(text, warning->message);
    if (warning->count > 1) text_printf(text, " (%s in all)", label_count(warning->count).text);
}

void warnings_free(Warnings *warnings) {
    for (size_t i = 0; i < warnings->list.count; i++) free(warnings->list.at[i].message);
    vec_free(&warnings->list);
    text_list_free(&warnings->faults);
}
