/* What is said of a device log as a whole. */
#include "tables.h"
#include "tracetop/base/sort.h"

static void say_launches(const Query *query, Findings *findings) {
    const DeviceLog *log = query->run->detail;
    Times kernels = {0};
    const Launch *slowest = NULL;

    for (size_t i = 0; i < log->launches.count; i++) {
        const Launch *launch = &log->launches.at[i];
        if (!launch_has_kernel(launch)) continue;

        Ticks kernel = envelope_length(launch->kernel);
        vec_push(&kernels, kernel);
        if (!slowest || kernel > envelope_length(slowest->kernel)) slowest = launch;
    }
    if (!slowest) return;

    Label most = query_duration(query, envelope_length(slowest->kernel));
    if (kernels.count == 1) {
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, NULL), "The kernel takes %s on %u core%s.", most.text,
                     slowest->cores, plural(slowest->cores));
    } else {
        Label median = query_duration(query, upper_median(kernels.at, kernels.count));
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, "launches"),
                     "%s launches; the median kernel takes %s, the slowest (launch %u) %s.",
                     label_count(log->launches.count).text, median.text, slowest->number, most.text);
    }
    vec_free(&kernels);
}

static Cell cell_at(Table *table, uint32_t item, const char *column) {
    return table_cell(table, item, table_column(table, column));
}

static Label time_at(Table *table, uint32_t item, const char *column) {
    return label_time(cell_time(cell_at(table, item, column)));
}

/* The zone of that kind with the largest value in `column`, or NONE. */
static uint32_t leading_zone(Table *zones, ZoneKind kind, const char *column) {
    uint32_t leader = NONE;

    for (uint32_t item = 0; item < zones->item_count; item++) {
        long double size = cell_size(cell_at(zones, item, column));
        if (zone_kind_of(cell_at(zones, item, "name").text) != kind || isnan(size)) continue;
        if (leader == NONE || size > cell_size(cell_at(zones, leader, column))) leader = item;
    }
    return leader;
}

static void describe_last_kernel(Table *zones, Text *text) {
    uint32_t last = leading_zone(zones, ZONE_KERNEL, "end_max_ns");
    if (last == NONE) return;

    Time end = cell_time(cell_at(zones, last, "end_max_ns"));
    Time median = cell_time(cell_at(zones, last, "end_med_ns"));
    text_printf(text, "%s finishes last, at %s", cell_at(zones, last, "risc").text, label_time(end).text);
    if (time_size(median) != time_size(end)) text_printf(text, " (%s on the median core)", label_time(median).text);
}

static void describe_heaviest_zone(Table *zones, Text *text) {
    uint32_t heaviest = leading_zone(zones, ZONE_USER, "total_ns");
    if (heaviest == NONE) return;

    if (text->count) text_add(text, "; ");
    text_printf(text, "the heaviest zone, summed over cores, is %s on %s", cell_at(zones, heaviest, "name").text,
                cell_at(zones, heaviest, "risc").text);
}

static void say_bottleneck(const Query *query, Findings *findings) {
    Error error;
    Table *zones = zones_table(query, &error);
    Text text = {0};

    describe_last_kernel(zones, &text);
    describe_heaviest_zone(zones, &text);
    if (text.count)
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, "zones"), "In the last launch %s.", text_str(&text));

    vec_free(&text);
    table_free(zones);
}

static void say_straggler(const Query *query, Findings *findings) {
    const DeviceLog *log = query->run->detail;
    Error error;
    Table *cores = cores_table(query, &error);

    if (cores->look.map_focus != NONE) {
        const char *when = vec_last(&log->launches).number > 1 ? " That is in the last launch." : "";
        findings_say(findings, LINE_ALERT, link_to(PANE_DEVICE, "cores"), "%s%s", vec_last(&cores->notes), when);
    }
    table_free(cores);
}

static void say_labels(const Query *query, Findings *findings) {
    Error error;
    Table *labels = labels_table(query, &error);

    for (uint32_t item = 0; item < labels->item_count; item++) {
        Label median = time_at(labels, item, "median_ns");
        Label least = time_at(labels, item, "min_ns");

        findings_say(findings, LINE_FINDING, table_describe(labels, item).link, "%s: median %s, min %s.",
                     cell_at(labels, item, "label").text, median.text, least.text);
    }
    table_free(labels);
}

static void say_findings(const Query *query, Findings *findings) {
    say_launches(query, findings);
    say_straggler(query, findings);
    say_bottleneck(query, findings);
    say_labels(query, findings);
}

static size_t chip_count(const DeviceLog *log) {
    size_t count = 0;

    for (size_t i = 0; i < log->launches.count; i++)
        if (log->launches.at[i].is_last) count++;
    return count;
}

static const char *loss(const Run *before, const Run *after) {
    const DeviceLog *old_log = before ? before->detail : NULL;
    const DeviceLog *new_log = after->detail;

    if (new_log->ends_inside_launch && !(old_log && old_log->ends_inside_launch)) return "ends inside a launch";
    return old_log && chip_count(new_log) < chip_count(old_log) ? "has fewer chips than A" : NULL;
}

static const View VIEWS[] = {
    {.id = "cores",
     .title = "Cores",
     .pane = PANE_DEVICE,
     .form = FORM_MAP,
     .takes = TAKES_TURN | TAKES_SUBJECT,
     .is_report = true,
     .subjects = "zones",
     .build = cores_table},
    {.id = "zones",
     .title = "Zones",
     .pane = PANE_DEVICE,
     .takes = TAKES_TURN,
     .is_report = true,
     .build = zones_table},
    {.id = "sequence",
     .title = "Sequence",
     .pane = PANE_DEVICE,
     .takes = TAKES_TURN,
     .is_report = true,
     .build = sequence_table},
    {.id = "launches", .title = "Launches", .pane = PANE_DEVICE, .is_report = true, .build = launches_table},
    {.id = "labels", .title = "Labels", .pane = PANE_DEVICE, .is_report = true, .build = labels_table},
    {.id = "slowest launches",
     .title = "Launches",
     .pane = PANE_SLOWEST,
     .takes = TAKES_GROUP,
     .variant_of = "launches",
     .build = slowest_launches_table},
    {0},
};

const Analysis TENSTORRENT_ANALYSIS = {
    .title = "Tenstorrent",
    .views = VIEWS,
    .compare_view = &(const CompareView){.title = "Cores", .map = "cores"},
    .findings = say_findings,
    .figures = launch_figures,
    .loss = loss,
};
