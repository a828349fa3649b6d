/* A call tree as folded stacks: a line for each node that has time of its own, as flamegraph.pl reads them. */
#include "tracetop/base/utf8.h"
#include "tracetop/query/tree.h"
#include "tracetop/report/report.h"

/* A semicolon would end the frame, and a number after a blank would be read as a second count. */
static void write_frame(Text *out, const char *raw, bool ascii) {
    Text shown = {0};
    text_display(&shown, raw ? raw : "", ascii);

    Slice name = slice_trim(text_slice(&shown));
    if (!name.length) name = SLICE("(unnamed)");

    size_t number = name.length;
    while (number > 0 && (is_digit(name.at[number - 1]) || name.at[number - 1] == '.')) number--;

    for (size_t i = 0; i < name.length; i++) {
        if (name.at[i] == ';') text_char(out, ':');
        else if (name.at[i] == ' ' && i + 1 == number) text_char(out, '_');
        else text_char(out, name.at[i]);
    }
    vec_free(&shown);
}

static void write_roots(const Report *report, const Table *table, Text *out) {
    if (report->names_run) {
        write_frame(out, table->run->name, report->ascii);
        text_char(out, ';');
    }
    if (!table->prediction) return;

    char *mark = xformat("(predicted: what if %s)", table->prediction);
    write_frame(out, mark, report->ascii);
    text_char(out, ';');
    free(mark);
}

static void write_stack(const Report *report, const Table *table, uint32_t item, Text *out) {
    const Tree *tree = table->data;
    IndexList chain = {0};
    for (uint32_t at = item; at != NONE; at = table->parent[at]) vec_push(&chain, at);

    write_roots(report, table, out);
    for (size_t left = chain.count; left > 0; left--) {
        write_frame(out, run_text(table->run, tree->nodes.at[chain.at[left - 1]].label), report->ascii);
        if (left > 1) text_char(out, ';');
    }
    vec_free(&chain);
}

static bool has_host_time(const Tree *tree) {
    for (size_t i = 0; i < tree->nodes.count; i++)
        if (tree->nodes.at[i].total > 0) return true;
    return false;
}

bool folded_omits_device(const Report *report, const Table *table) {
    const Tree *tree = table->data;
    if (report->of_device || !has_host_time(tree)) return false;

    for (size_t i = 0; i < tree->nodes.count; i++)
        if (tree->nodes.at[i].device > 0) return true;
    return false;
}

/* By node, for the caller to free. Where no self time is recorded, it is what the children leave. */
static Wide *own_times(const Report *report, const Table *table) {
    const Tree *tree = table->data;
    bool of_device = report->of_device || !has_host_time(tree);
    bool is_recorded = !of_device && !run_is_aggregated(table->run);
    Wide *own = xcalloc(tree->nodes.count, sizeof *own);

    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        Wide whole = of_device ? node->device : node->total;

        if (!is_recorded) {
            own[i] = whole;
            if (node->parent != NONE) own[node->parent] -= whole;
        } else if (node->kind != NODE_REMAINDER || node->parent == NONE) {
            own[i] = node->self; /* a remainder is its parent's self time over again */
        }
    }
    return own;
}

bool folded_is_possible(const Run *run, Error *error) {
    if (!isnan(clock_time(run->clock, 1).ns)) return true;
    return fail(error, "%s: folded stacks are in ns, and the clock is unknown; give --mhz", run->name);
}

void report_write_folded(const Report *report, Table *table, Output *output) {
    Text *out = output_text(output);
    Wide *own = own_times(report, table);

    for (size_t row = 0; row < report_rows(report, table); row++) {
        if (!output_drain(output)) break;

        uint32_t item = table->rows.at[row];
        long double ns = roundl(duration_cell(table->run, own[item]).number);
        if (isnan(ns) || ns <= 0) continue;

        write_stack(report, table, item, out);
        text_printf(out, " %.0Lf\n", ns);
    }
    free(own);
}
