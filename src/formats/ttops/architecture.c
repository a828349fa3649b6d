/* Which chip the report is of, and so its peaks. */
#include "report.h"

#include <strings.h>

#define CLOCK_TOLERANCE 0.02

/* The peaks are tt-perf-report's. HiFi3, which it lacks, takes three passes where HiFi4 takes four. */
static const Architecture ARCHITECTURES[] = {
    {.name = "wormhole",
     .title = "Wormhole",
     .mhz = 1000,
     .core_tflops = {262.0 / 72, 148.0 / 72, 74.0 / 72 * 4 / 3, 74.0 / 72},
     .dram_gbps = 288,
     .workers = 64},
    {.name = "blackhole",
     .title = "Blackhole",
     .mhz = 1350,
     .core_tflops = {5.5296, 2.7648, 1.8432, 1.3824},
     .dram_gbps = 512,
     .workers = 130},
};

static const char *first_cell(const Run *run, Field field) {
    const OpsReport *report = run->detail;

    for (size_t i = 0; i < report->rows.count; i++)
        if (report->rows.at[i].cell[field]) return row_text(run, &report->rows.at[i], (int)field);
    return NULL;
}

/* NaN if no row has its firmware's time both in cycles and in ns. */
static double measured_mhz(const Run *run) {
    enum { NS_PER_US = 1000 };
    const OpsReport *report = run->detail;
    double all_cycles = 0, all_ns = 0;

    for (size_t i = 0; i < report->rows.count; i++) {
        const Row *row = &report->rows.at[i];
        double cycles = row_exact(run, row, FIELD_LAST_CYCLE) - row_exact(run, row, FIELD_FIRST_CYCLE);
        double ns = row_exact(run, row, FIELD_FIRMWARE);
        if (!(cycles > 0 && ns > 0)) continue;

        all_cycles += cycles;
        all_ns += ns;
    }
    return all_ns > 0 ? all_cycles / all_ns * NS_PER_US : NAN;
}

static const Architecture *architecture_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(ARCHITECTURES); i++)
        if (strncasecmp(name, ARCHITECTURES[i].name, strlen(ARCHITECTURES[i].name)) == 0) return &ARCHITECTURES[i];
    return NULL;
}

static const Architecture *architecture_clocked(double mhz) {
    for (size_t i = 0; i < COUNT_OF(ARCHITECTURES); i++)
        if (fabs(mhz / ARCHITECTURES[i].mhz - 1) < CLOCK_TOLERANCE) return &ARCHITECTURES[i];
    return NULL;
}

static void warn_of_unknown_chip(Run *run, const char *name, double mhz) {
    Text cause = {0};

    if (name) text_printf(&cause, "the peaks of '%.40s' are not known", name);
    else if (!isnan(mhz)) text_printf(&cause, "no chip that is known runs at %.0f MHz", mhz);
    else if (ttops_read_number(first_cell(run, FIELD_FIRST_CYCLE)).is_rounded)
        text_add(&cause, "a spreadsheet has rounded the cycles that would tell the chip");
    else text_add(&cause, "there is no DEVICE ARCH, and no cycles to tell the chip by");

    text_add(&cause, ", so no op has a share of a peak, a bound or advice");
    if (!name) text_add(&cause, "; give --mhz 1000 for Wormhole or --mhz 1350 for Blackhole");
    warn(&run->warnings, WARN_NO_CLOCK, run_whole(run), "%s", text_str(&cause));
    vec_free(&cause);
}

static double count_workers(const Run *run) {
    const OpsReport *report = run->detail;
    double stated = ttops_read_number(first_cell(run, FIELD_WORKERS)).value;
    if (stated > 0) return stated;

    double workers = report->architecture->workers;
    for (size_t i = 0; i < report->rows.count; i++) workers = fmax(workers, report->rows.at[i].cores);
    return workers;
}

void ttops_find_architecture(Run *run, double mhz) {
    OpsReport *report = run->detail;
    const char *name = first_cell(run, FIELD_ARCH);
    if (!name && mhz <= 0) mhz = measured_mhz(run);

    report->is_told_by_clock = !name;
    report->architecture = name ? architecture_named(name) : architecture_clocked(mhz);

    if (report->architecture) report->workers = count_workers(run);
    else if (first_cell(run, FIELD_KERNEL)) warn_of_unknown_chip(run, name, mhz);
}

void describe_peaks(const Run *run, Text *text) {
    const OpsReport *report = run->detail;
    const Architecture *chip = report->architecture;
    if (!chip) return;

    text_printf(text, "Peaks are %s's%s: %.0f GB/s, %.2f TFLOP/s a core at HiFi4.", chip->title,
                report->is_told_by_clock ? " (by its clock)" : "", chip->dram_gbps, chip->core_tflops[FIDELITY_HIFI4]);
}
