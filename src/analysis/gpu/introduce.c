/* The first lines of Details for device work. */
#include "tracetop/io/json_tree.h"
#include "work.h"

static void add_key(Run *run, const char *name, const char *label, uint32_t work, Details *details) {
    const Key *key = NULL;
    Error ignored;
    if (!run_key(run, name, NULL, &key, &ignored) || !key) return;

    const char *value = run_text(run, key_value(run, key, work));
    if (value) details_field(details, label, "%s", value);
}

static bool is_source_frame(const Run *run, uint32_t span) {
    return span_role(run, span) == ROLE_FRAME && strstr(span_name(run, span), "): ");
}

static bool is_framework_frame(const Run *run, uint32_t span) {
    const char *name = span_name(run, span);
    return starts_with(name, "torch/") || strstr(name, "/torch/") || starts_with(name, "triton/");
}

/* The forward call that a backward one mirrors, or NONE. */
static uint32_t flow_source(const Run *run, uint32_t span) {
    EdgeList edges = edges_to(&run->edges, span);

    for (size_t i = 0; span_role(run, span) == ROLE_OPERATOR && i < edges.count; i++)
        if (edge_at(edges, i).kind == EDGE_FLOW && edge_at(edges, i).from < run->span_count)
            return edge_at(edges, i).from;
    return NONE;
}

/* The innermost frame outside the framework, or failing that inside it. */
static void add_python_line(const Run *run, uint32_t work, Details *details) {
    uint32_t found = NONE;
    bool is_forward = false;

    for (uint32_t span = span_above(run, work); span != NONE; span = span_above(run, span)) {
        uint32_t forward = is_forward ? NONE : flow_source(run, span);
        if (forward != NONE) {
            span = forward;
            is_forward = true;
        }
        if (!is_source_frame(run, span)) continue;

        bool is_own = !is_framework_frame(run, span);
        if (is_own || found == NONE) found = span;
        if (is_own) break;
    }

    if (found != NONE)
        details_field(details, "python", "%s%s", span_name(run, found), is_forward ? " (its forward pass)" : "");
}

static void add_launch_delay(const Run *run, uint32_t work, Details *details) {
    uint32_t call = work_launch(run, work);
    if (call == NONE) return;

    Wide delay = (Wide)run->start[work] - run->start[call];
    if (delay < 0) details_field(details, "launch delay", "unknown: it is recorded before its launch");
    else
        details_field(details, "launch delay", "%s from the start of %s", run_label(run, delay).text,
                      span_name(run, call));
}

static void add_sizes(Text *text, const cJSON *sizes) {
    for (const cJSON *size = sizes->child; size; size = size->next) {
        if (size != sizes->child) text_char(text, 'x');
        json_tree_write(text, size);
    }
}

static void add_grid(Details *details) {
    const cJSON *grid = json_tree_get(details->arguments, "grid");
    const cJSON *block = json_tree_get(details->arguments, "block");
    if (!cJSON_IsArray(grid) || !cJSON_IsArray(block)) return;

    Text text = {0};
    add_sizes(&text, grid);
    text_add(&text, " blocks of ");
    add_sizes(&text, block);
    details_field(details, "grid", "%s threads", text_str(&text));
    vec_free(&text);
}

/* The profiler writes 0 where it could not work it out. */
static void add_occupancy(Details *details) {
    const cJSON *recorded = json_tree_get(details->arguments, "est. achieved occupancy %");
    if (!recorded) return;

    Text text = {0};
    double percent = 0;
    json_tree_write(&text, recorded);
    if (parse_double(text_slice(&text), &percent) && percent > 0)
        details_field(details, "occupancy", "%s%%, as the profiler estimates it", text_str(&text));
    else details_field(details, "occupancy", "not estimated");
    vec_free(&text);
}

void introduce_work(Run *run, uint32_t span, Details *details) {
    if (!span_is_work(run, span)) return;

    add_key(run, "op", "operator", span, details);
    add_key(run, "op_shapes", "shapes", span, details);
    add_key(run, "module", "module", span, details);
    add_python_line(run, span, details);
    add_launch_delay(run, span, details);
    add_grid(details);
    add_occupancy(details);
}
