#include "report_names.h"
#include "tracetop/analysis/analyses.h"
#include "tracetop/formats/format.h"
#include "tracetop/query/views.h"

typedef VEC(const Analysis *) Analyses;

static void add_analysis(Analyses *list, const Analysis *analysis) {
    if (!analysis || !analysis->views) return;

    for (size_t i = 0; i < list->count; i++)
        if (list->at[i] == analysis) return;
    vec_push(list, analysis);
}

/* Each once. Release them with vec_free. */
static Analyses analyses_with_views(void) {
    Analyses list = {0};

    for (const Format *const *format = FORMATS; *format; format++) add_analysis(&list, (*format)->analysis);
    for (const Analysis *const *shared = SHARED_ANALYSES; *shared; shared++) add_analysis(&list, *shared);
    return list;
}

static bool is_common_report(const char *name) { return view_of_report(NULL, name) != NULL; }

static bool has_report(const Analysis *analysis, const char *name) {
    for (const View *view = analysis->views; view->id; view++)
        if (view->is_report && same_text(view->id, name)) return true;
    return false;
}

bool is_report_name(const char *name) {
    if (same_text(name, "diff") || is_common_report(name)) return true;

    Analyses analyses = analyses_with_views();
    bool known = false;
    for (size_t i = 0; i < analyses.count; i++)
        if (has_report(analyses.at[i], name)) known = true;

    vec_free(&analyses);
    return known;
}

static bool is_first_of_title(const Analyses *analyses, size_t place) {
    for (size_t i = 0; i < place; i++)
        if (same_text(analyses->at[i]->title, analyses->at[place]->title)) return false;
    return true;
}

/* Analyses that share a title share a line. */
static void describe_own_reports(const Analyses *analyses, const char *title, Text *text) {
    Text names = {0};

    for (size_t i = 0; i < analyses->count; i++) {
        if (!same_text(analyses->at[i]->title, title)) continue;

        for (const View *view = analyses->at[i]->views; view->id; view++)
            if (view->is_report && !is_common_report(view->id)) text_join(&names, " ", view->id);
    }

    if (names.count) text_printf(text, "  %s: %s\n", title, text_str(&names));
    vec_free(&names);
}

void describe_reports(Text *text) {
    Text common = {0};
    list_reports(NULL, &common);
    text_printf(text, "\nReports: %s\n", text_str(&common));
    vec_free(&common);

    Analyses analyses = analyses_with_views();
    for (size_t i = 0; i < analyses.count; i++)
        if (is_first_of_title(&analyses, i)) describe_own_reports(&analyses, analyses.at[i]->title, text);
    vec_free(&analyses);
}
