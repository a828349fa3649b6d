/* What matters most in a device log: whether its busiest chip works or waits, and whether its kernel changed. */
#include "tables.h"

/* Kernels have changed if at least this many in a row all take so many times as long as all the rest. */
enum { LEAST_ALIKE = 3 };
#define CHANGE_RATIO 1.5

/* Successive launches of one chip. */
typedef struct {
    const Launch *first, *last;
    uint32_t kernels;
    Ticks least, most; /* of a kernel */
    Wide kernel, gaps;
    Ticks longest_gap;
    const Launch *after_longest_gap;
} Series;

static void add_gap(Series *series, const Launch *launch) {
    if (!series->kernels || series->last + 1 != launch || launch->starts_section) return;

    Ticks gap = MAX(launch->kernel.start - series->last->kernel.end, 0);
    series->gaps += gap;
    if (gap <= series->longest_gap) return;

    series->longest_gap = gap;
    series->after_longest_gap = launch;
}

static void add_launch(Series *series, const Launch *launch) {
    if (!launch_has_kernel(launch)) return;

    Ticks kernel = launch_kernel(launch);
    if (!series->kernels) *series = (Series){.first = launch, .least = kernel};
    add_gap(series, launch);

    series->last = launch;
    series->kernels++;
    series->kernel += kernel;
    series->least = MIN(series->least, kernel);
    series->most = MAX(series->most, kernel);
}

static Series busiest_chip(const DeviceLog *log) {
    Series busiest = {0}, chip = {0};

    for (size_t i = 0; i < log->launches.count; i++) {
        add_launch(&chip, &log->launches.at[i]);
        if (!log->launches.at[i].is_last) continue;

        if (chip.kernel > busiest.kernel) busiest = chip;
        chip = (Series){0};
    }
    return busiest;
}

static void say_work_and_waiting(const Query *query, const Series *chip, Findings *findings) {
    Label kernel = query_duration(query, chip->kernel), gaps = query_duration(query, chip->gaps);
    Text text = {0};

    if (has_several_chips(query->run->detail)) text_printf(&text, "Chip %u, the busiest,", chip->first->key.chip);
    else text_add(&text, "The device");

    if (chip->gaps > chip->kernel)
        text_printf(&text, " mostly waits: gaps between launches take %s, and kernels only %s.", gaps.text,
                    kernel.text);
    else text_printf(&text, " mostly works: kernels take %s, and gaps between launches %s.", kernel.text, gaps.text);

    double percent = percent_of(chip->longest_gap, (long double)(chip->kernel + chip->gaps));
    if (percent > 50 && chip->longest_gap < chip->gaps)
        text_printf(&text, " One gap of %s, before launch %u, is %s of all that time.",
                    query_duration(query, chip->longest_gap).text, chip->after_longest_gap->number,
                    label_percent(percent).text);

    findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, "launches"), "%s", text_str(&text));
    vec_free(&text);
}

static bool is_far_below(const Series *low, const Series *high) {
    return (double)low->most * CHANGE_RATIO < (double)high->least;
}

/* A median would hide that the launches are of two kinds, one after the other. */
static void say_change(const Query *query, const Series *chip, Findings *findings) {
    double middle = sqrt((double)chip->least * (double)chip->most);
    bool starts_long = (double)launch_kernel(chip->first) > middle;
    Series early = {0}, late = {0};

    for (const Launch *launch = chip->first; launch <= chip->last; launch++) {
        bool is_like_first = ((double)launch_kernel(launch) > middle) == starts_long;
        add_launch(is_like_first && !late.kernels ? &early : &late, launch);
    }
    if (MIN(early.kernels, late.kernels) < LEAST_ALIKE) return;
    if (!is_far_below(&early, &late) && !is_far_below(&late, &early)) return;

    findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, "launches"),
                 "The kernel averages %s in launches %u-%u, but %s in launches %u-%u.",
                 query_label(query, (long double)early.kernel / early.kernels).text, early.first->number,
                 early.last->number, query_label(query, (long double)late.kernel / late.kernels).text,
                 late.first->number, late.last->number);
}

void say_log_verdict(const Query *query, Findings *findings) {
    const DeviceLog *log = query->run->detail;
    if (has_op_names(log)) return; /* it leads with its ops */

    Series chip = busiest_chip(log);
    if (!chip.gaps) return;

    say_work_and_waiting(query, &chip, findings);
    say_change(query, &chip, findings);
}
