/* What is said of a device log as a whole. */
#include "tables.h"
#include "tracetop/base/sort.h"

/* How many of the heaviest ops are searched for stragglers. */
enum { OPS_SEARCHED = 3 };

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
    const char *title = launch_title(query->run, slowest, findings);
    bool is_plain = !slowest->op && !has_several_chips(log);

    if (kernels.count == 1) {
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, NULL), "The kernel%s%s takes %s on %u core%s.",
                     is_plain ? "" : " of ", is_plain ? "" : title, most.text, slowest->cores, plural(slowest->cores));
    } else {
        Label median = query_duration(query, upper_median(kernels.at, kernels.count));
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, "launches"),
                     is_plain ? "%s launches; the median kernel takes %s, the slowest (%s) %s."
                              : "%s launches; the median kernel takes %s, and the slowest, %s, takes %s.",
                     label_count(log->launches.count).text, median.text, title, most.text);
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

/* What a finding is about: the last launch, or the launches that a filter chooses. */
typedef struct {
    Query query;
    const char *title;
    const char *filter; /* NULL for the last launch */
} Focus;

typedef void (*Say)(const Focus *focus, Findings *findings);

static Link link_to_focus(const Focus *focus, const char *view) {
    return (Link){.pane = PANE_DEVICE, .view = view, .filter = focus->filter, .span = NONE};
}

static void say_bottleneck(const Focus *focus, Findings *findings) {
    Error error;
    Table *zones = zones_table(&focus->query, &error);
    Text text = {0};

    describe_last_kernel(zones, &text);
    describe_heaviest_zone(zones, &text);
    if (text.count)
        findings_say(findings, LINE_FINDING, link_to_focus(focus, "zones"), "In %s %s.", focus->title, text_str(&text));

    vec_free(&text);
    table_free(zones);
}

static void say_straggler(const Focus *focus, Findings *findings) {
    const DeviceLog *log = focus->query.run->detail;
    Error error;
    Table *cores = cores_table(&focus->query, &error);

    if (cores->look.map_focus != NONE) {
        Text text = {0};
        text_add(&text, vec_last(&cores->notes));
        if (focus->filter || vec_last(&log->launches).number > 1) text_printf(&text, " That is in %s.", focus->title);

        findings_say(findings, LINE_ALERT, link_to_focus(focus, "cores"), "%s", text_str(&text));
        vec_free(&text);
    }
    table_free(cores);
}

/* The focus borrows `selection`, which the caller frees. */
static Focus focus_on(const Query *whole, const Launch *launch, Selection *selection, Findings *findings) {
    Label terms = launch_filter(launch, has_several_chips(whole->run->detail));
    Filter filter = {0};
    Error impossible;

    *selection = (Selection){0};
    bool ok = filter_add(&filter, terms.text, false, &impossible) &&
              selection_make(selection, whole->run, &filter, (TimeRange){0}, NULL, &impossible);
    assert(ok);
    (void)ok;
    filter_free(&filter);

    Focus focus = {.query = *whole, .title = launch_title(whole->run, launch, findings)};
    focus.filter = strings_keep(&findings->strings, terms.text);
    focus.query.selection = selection;
    focus.query.cache = NULL;
    return focus;
}

/* An op's last launch on each chip is past its warm-up. Of those the longest is the one to look at; NULL if there is
 * none with a kernel. */
static const Launch *telling_launch(const DeviceLog *log, StrId op) {
    const Launch *later = NULL, *longest = NULL;

    for (size_t i = log->launches.count; i > 0; i--) {
        const Launch *launch = &log->launches.at[i - 1];
        if (launch->op != op || !launch_has_kernel(launch)) continue;
        if (later && later->key.chip == launch->key.chip) continue;

        later = launch;
        if (!longest || launch_kernel(launch) >= launch_kernel(longest)) longest = launch;
    }
    return longest;
}

static void say_of_op(const Query *query, StrId op, Say say, Findings *findings) {
    const Launch *launch = telling_launch(query->run->detail, op);
    if (!launch) return;

    Selection selection;
    Focus focus = focus_on(query, launch, &selection, findings);
    say(&focus, findings);
    selection_free(&selection);
}

static void say_of_heaviest_ops(const Query *query, size_t most, Say say, Findings *findings) {
    LaunchGroups ops = launches_by_op(query);

    for (size_t i = 0; i < MIN(ops.count, most); i++) say_of_op(query, ops.at[i].slowest->op, say, findings);
    vec_free(&ops);
}

static void say_of_cores(const Query *query, Findings *findings) {
    const DeviceLog *log = query->run->detail;
    Focus last = {.query = *query, .title = "the last launch"};
    bool is_named = has_op_names(log);

    if (is_named) say_of_heaviest_ops(query, OPS_SEARCHED, say_straggler, findings);
    else say_straggler(&last, findings);

    say_uneven_work(query, findings);

    if (is_named || has_several_chips(log)) say_of_heaviest_ops(query, 1, say_bottleneck, findings);
    else say_bottleneck(&last, findings);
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
    say_of_cores(query, findings);
    say_labels(query, findings);
    say_counters(query, findings);

    if (query->on_screen && !has_op_names(query->run->detail))
        findings_say(findings, LINE_FINDING, NO_LINK, "To name the launches' ops, give their report with --ops-csv.");
}

static void panels(const Query *query, Findings *findings) {
    Listing launches = {.heading = "Slowest launches, by kernel time", .names = {"launch", "op"}, .value = "kernel_ns"};
    if (has_several_chips(query->run->detail)) launches.names[2] = "chip";

    findings_list_view(findings, query, "slowest launches", launches);
}

static bool last_launch_has_straggler(const Query *whole) {
    Error impossible;
    Table *cores = cores_table(whole, &impossible);
    bool has_one = cores->look.map_focus != NONE;

    table_free(cores);
    return has_one;
}

/* The uneven launch, and its kernel that ends last. Findings on stragglers need the map to choose its own zone. */
static void first_look(const Query *whole, Parameters *parameters) {
    const DeviceLog *log = whole->run->detail;
    uint32_t uneven = has_op_names(log) || has_several_chips(log) ? NONE : most_uneven_launch(whole->run);
    if (uneven == NONE || last_launch_has_straggler(whole)) return;

    Query of_launch = *whole;
    of_launch.parameters.turn = log->launches.at[uneven].number;
    Error impossible;
    Table *zones = zones_table(&of_launch, &impossible);
    uint32_t last = leading_zone(zones, ZONE_KERNEL, "end_max_ns");

    parameters->turn = of_launch.parameters.turn;
    if (last != NONE)
        parameters->subject = run_text(whole->run, run_intern(whole->run, table_describe(zones, last).link.subject));
    table_free(zones);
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
     .companions = {"launches"},
     .build = cores_table},
    {.id = "zones",
     .title = "Zones",
     .pane = PANE_DEVICE,
     .takes = TAKES_TURN,
     .is_report = true,
     .companions = {"launches"},
     .build = zones_table},
    {.id = "sequence",
     .title = "Sequence",
     .pane = PANE_DEVICE,
     .takes = TAKES_TURN,
     .is_report = true,
     .build = sequence_table},
    {.id = "launches",
     .title = "Launches",
     .pane = PANE_DEVICE,
     .takes = TAKES_GROUP,
     .is_report = true,
     .build = launches_table},
    {.id = "labels", .title = "Labels", .pane = PANE_DEVICE, .is_report = true, .build = labels_table},
    {.id = "counters",
     .title = "Counters",
     .pane = PANE_DEVICE,
     .takes = TAKES_TURN,
     .is_report = true,
     .build = counters_table},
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
    .verdict = say_log_verdict,
    .findings = say_findings,
    .panels = panels,
    .first_look = first_look,
    .details = counter_details,
    .figures = launch_figures,
    .loss = loss,
};
