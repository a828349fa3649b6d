/* The reader's warnings, with their places in the file. */
#include "reader.h"

typedef struct {
    WarningKind kind;
    const char *cause;
} FaultWarning;

static const FaultWarning FAULT_WARNINGS[] = {
    [FAULT_SYNTAX] = {WARN_SYNTAX, "invalid JSON; skipped to the next event"},
    [FAULT_TRUNCATED] = {WARN_TRUNCATED, "the file is cut off; the events before this point are shown"},
    [FAULT_TOO_LONG] = {WARN_LIMIT, "an event is longer than the limit of 64 MiB and was skipped"},
    [FAULT_TOO_DEEP] = {WARN_LIMIT, "an event nests deeper than the limit of 1000 levels and was skipped"},
    [FAULT_TRAILING] = {WARN_EXTRA_TEXT, "text after the trace was passed over"},
    [FAULT_CONTROL] = {WARN_CONTROL_BYTES, "a string holds raw control bytes; they were accepted"},
    [FAULT_BACKSLASH] = {WARN_BACKSLASH, "a string holds unescaped backslashes; they were kept as they are"},
    [FAULT_QUOTE] = {WARN_QUOTE, "a string holds unescaped quotes; they were kept as they are"},
    [FAULT_WORD] = {WARN_BARE_WORD, "a value is missing or is a bare word such as inf; it was accepted"},
    [FAULT_COMMA] = {WARN_SYNTAX, "a stray comma inside an event was passed over"},
    [FAULT_FILLER] = {WARN_SYNTAX, "a comma between events is stray or missing"},
};

/* NULL if it is the first with this pattern. */
static HeldWarning *find_held(const ChromeReader *reader, WarningKind kind, const char *pattern) {
    for (size_t i = 0; i < reader->held_warnings.count; i++) {
        HeldWarning *held = &reader->held_warnings.at[i];
        if (held->kind == kind && held->pattern == pattern) return held;
    }
    return NULL;
}

static void hold_warning(ChromeReader *reader, const char *at, WarningKind kind, const char *pattern,
                         const char *cause) {
    HeldWarning *known = find_held(reader, kind, pattern);
    if (known) {
        known->count++;
        return;
    }

    HeldWarning first = {.kind = kind, .pattern = pattern, .cause = xstrdup(cause), .count = 1};
    first.offset = stream_offset(reader->stream, at);
    first.newlines = stream_newlines(reader->stream, at);
    vec_push(&reader->held_warnings, first);
}

static bool needs_words(const ChromeReader *reader, WarningKind kind, const char *pattern) {
    if (reader->is_segment) return !find_held(reader, kind, pattern);
    return warning_needs_words(&reader->run->warnings, kind, pattern);
}

/* `pattern` is a literal, and what such warnings have in common. */
static void warn_at(ChromeReader *reader, const char *at, WarningKind kind, const char *pattern, const char *cause) {
    if (reader->is_segment) {
        hold_warning(reader, at, kind, pattern, cause);
        return;
    }

    Location where = run_location(reader->run, stream_offset(reader->stream, at));
    if (needs_words(reader, kind, pattern)) where.line = stream_line(reader->stream, at);
    warn_of_cause(&reader->run->warnings, kind, 1, where, pattern, cause);
}

void reader_warn(ChromeReader *reader, const Event *event, WarningKind kind, const char *format, ...) {
    Text cause = {0};
    va_list arguments;

    va_start(arguments, format);
    if (needs_words(reader, kind, format)) text_vprintf(&cause, format, arguments);
    va_end(arguments);

    warn_at(reader, event->whole.text.at, kind, format, cause.count ? text_str(&cause) : "");
    vec_free(&cause);
}

void reader_on_fault(void *context, ScanFault fault, const char *at) {
    ChromeReader *reader = context;
    if (fault == FAULT_FILLER && !reader->dialect->strict_commas) return;

    const FaultWarning *warning = &FAULT_WARNINGS[fault];
    warn_at(reader, at, warning->kind, warning->cause, warning->cause);
}

void reader_release_warnings(ChromeReader *reader, const ChromeReader *segment, uint64_t newlines) {
    for (size_t i = 0; i < segment->held_warnings.count; i++) {
        const HeldWarning *held = &segment->held_warnings.at[i];
        Location where = run_location(reader->run, held->offset);

        if (newlines + held->newlines) where.line = newlines + held->newlines + 1;
        warn_of_cause(&reader->run->warnings, held->kind, held->count, where, held->pattern, held->cause);
    }
}
