/* Which chip each report of a merge is of, and so its peaks. */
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

/* The rows of one report: a stretch of OpsReport.order. */
typedef struct {
    Run *run;
    size_t first, end;
} Origin;

static const Row *row_at(const Run *run, size_t place) {
    const OpsReport *report = run->detail;
    return &report->rows.at[report->order.at[place]];
}

static const char *first_cell(Origin origin, Field field) {
    for (size_t i = origin.first; i < origin.end; i++) {
        const Row *row = row_at(origin.run, i);
        if (row->cell[field]) return row_text(origin.run, row, (int)field);
    }
    return NULL;
}

/* NaN if no row has its firmware's time both in cycles and in ns. */
static double measured_mhz(Origin origin) {
    enum { NS_PER_US = 1000 };
    const Run *run = origin.run;
    double all_cycles = 0, all_ns = 0;

    for (size_t i = origin.first; i < origin.end; i++) {
        const Row *row = row_at(run, i);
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

static void warn_of_unknown_chip(Origin origin, const char *name, double mhz) {
    Run *run = origin.run;
    Text cause = {0};

    if (name) text_printf(&cause, "the peaks of '%.40s' are not known", name);
    else if (!isnan(mhz)) text_printf(&cause, "no chip that is known runs at %.0f MHz", mhz);
    else if (ttops_read_number(first_cell(origin, FIELD_FIRST_CYCLE)).is_rounded)
        text_add(&cause, "a spreadsheet has rounded the cycles that would tell the chip");
    else text_add(&cause, "there is no DEVICE ARCH, and no cycles to tell the chip by");

    text_add(&cause, ", so no op has a share of a peak, a bound or advice");
    if (!name) text_add(&cause, "; give --mhz 1000 for Wormhole or --mhz 1350 for Blackhole");
    warn(&run->warnings, WARN_NO_CLOCK, row_file(run, row_at(run, origin.first)), "%s", text_str(&cause));
    vec_free(&cause);
}

static double count_workers(Origin origin, const Architecture *chip) {
    double stated = ttops_read_number(first_cell(origin, FIELD_WORKERS)).value;
    if (stated > 0) return stated;
    if (!chip) return NAN;

    double workers = chip->workers;
    for (size_t i = origin.first; i < origin.end; i++) workers = fmax(workers, row_at(origin.run, i)->cores);
    return workers;
}

static Peaks find_peaks(Origin origin, double mhz) {
    const char *name = first_cell(origin, FIELD_ARCH);
    if (!name && mhz <= 0) mhz = measured_mhz(origin);

    Peaks peaks = {.architecture = name ? architecture_named(name) : architecture_clocked(mhz),
                   .is_told_by_clock = !name};

    peaks.workers = count_workers(origin, peaks.architecture);

    bool is_stated = origin.run->stated_peaks.flop > 0 || origin.run->stated_peaks.bytes > 0;
    if (!peaks.architecture && !is_stated && first_cell(origin, FIELD_KERNEL)) warn_of_unknown_chip(origin, name, mhz);
    return peaks;
}

void ttops_find_architecture(Run *run, double mhz) {
    OpsReport *report = run->detail;

    for (uint32_t first = 0, end = 0; first < report->order.count; first = end) {
        end = origin_end(report, first);
        uint32_t number = row_at(run, first)->origin;

        while (report->peaks.count < number) vec_push(&report->peaks, (Peaks){0});
        vec_push(&report->peaks, find_peaks((Origin){.run = run, .first = first, .end = end}, mhz));
    }
}

/* Those of all the origins on `chip`; without an architecture if there is none. */
static Peaks peaks_on(const OpsReport *report, const Architecture *chip) {
    Peaks found = {0};

    for (size_t i = 0; i < report->peaks.count; i++) {
        if (report->peaks.at[i].architecture != chip) continue;

        found.architecture = chip;
        if (report->peaks.at[i].is_told_by_clock) found.is_told_by_clock = true;
    }
    return found;
}

static void describe_known_peaks(const Run *run, Text *text) {
    size_t described = 0;

    for (size_t i = 0; i < COUNT_OF(ARCHITECTURES); i++) {
        const Architecture *chip = &ARCHITECTURES[i];
        Peaks peaks = peaks_on(run->detail, chip);
        if (!peaks.architecture) continue;

        text_add(text, described ? "; and " : "Peaks are ");
        text_printf(text, "%s's%s: %.0f GB/s, %.2f TFLOP/s a core at HiFi4", chip->title,
                    peaks.is_told_by_clock ? " (by its clock)" : "", chip->dram_gbps,
                    chip->core_tflops[FIDELITY_HIFI4]);
        described++;
    }

    if (described) text_char(text, '.');
    if (described > 1) text_add(text, " Each file is rated against its own.");
}

void describe_peaks(const Run *run, Text *text) {
    DevicePeaks stated = run->stated_peaks;
    if (!(stated.flop > 0 && stated.bytes > 0)) describe_known_peaks(run, text);
    if (!(stated.flop > 0 || stated.bytes > 0)) return;

    text_join(text, " ", text->count ? "Stated in their place:" : "Peaks are as stated:");
    if (stated.flop > 0) text_printf(text, " %s FLOP/s a chip at any fidelity;", label_quantity(stated.flop).text);
    if (stated.bytes > 0) text_printf(text, " %s/s;", label_bytes(stated.bytes).text);
    text_add(text, " an op that beats a stated peak has no share of it.");
}
