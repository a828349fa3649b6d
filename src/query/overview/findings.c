#include "tracetop/query/findings.h"
#include "tracetop/base/demangle.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/sheet.h"

enum { NAME_COLUMNS = 48 };

void findings_say(Findings *findings, LineKind kind, Link link, const char *format, ...) {
    Text text = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);

    Finding line = {.kind = kind};
    line.text = strings_keep(&findings->strings, text_str(&text));
    line.link = link_keep(link, &findings->strings);
    vec_push(&findings->lines, line);
    vec_free(&text);
}

void findings_heading(Findings *findings, const char *text) {
    findings_say(findings, LINE_HEADING, NO_LINK, "%s", text);
}

void findings_bar(Findings *findings, const char *text, Label value, long double part, long double whole, Link link) {
    double percent = percent_of(part, whole);
    findings_say(findings, LINE_BAR, link, "%s", text);

    Finding *line = &vec_last(&findings->lines);
    line->value = value;
    line->fraction = percent / 100;
    line->share = label_percent(percent);
}

Finding *findings_show(Findings *findings, LineKind kind, Link link, const char *text) {
    findings_say(findings, kind, link, "%s", text);

    Finding *line = &vec_last(&findings->lines);
    line->audience = FOR_SCREEN;
    return line;
}

void findings_limit_text(Findings *findings, size_t row, size_t in_text) {
    if (row >= in_text) vec_last(&findings->lines).audience = FOR_SCREEN;
}

const char *findings_name(Findings *findings, const char *name) {
    Demangled scratch;
    if (findings->on_screen) name = demangled(name, &scratch);

    Text text = {0};
    text_fit_name(&text, name ? name : "-", NAME_COLUMNS, findings->ascii);

    const char *kept = strings_keep(&findings->strings, text_str(&text));
    vec_free(&text);
    return kept;
}

void findings_free(Findings *findings) {
    if (!findings) return;

    vec_free(&findings->lines);
    strings_free(&findings->strings);
    free(findings->activity);
    free(findings);
}
