/* Each row's rate by its FLOP for a byte, under the roof of the row that is selected. */
#include "parts.h"

static double intensity_of(const Load *load) { return (double)(load->flop / load->bytes); }

static bool has_place(const Load *load) { return load->flop > 0 && load->bytes > 0; }

/* From `left` to `right`, or further to show its ridge, and on to whole decades. */
static void add_roof(Chart *chart, ChartSeries roof, DevicePeaks peaks, double left, double right) {
    double ridge = peaks.flop / peaks.bytes;
    if (!isfinite(ridge) || ridge <= 0) return;

    left = pow(10, floor(log10(MIN(left, ridge / 2))));
    right = pow(10, ceil(log10(MAX(right, ridge * 2))));
    vec_push(&roof.points, (ChartPoint){left, left * peaks.bytes, NONE});
    vec_push(&roof.points, (ChartPoint){ridge, peaks.flop, NONE});
    vec_push(&roof.points, (ChartPoint){right, peaks.flop, NONE});
    vec_push(&chart->series, roof);
}

static void add_roofs(Table *table, uint32_t item, const Load *load, double left, double right) {
    double bandwidth = (double)(load->bytes / load->memory);
    DevicePeaks high = {(double)(load->flop / load->least_compute), bandwidth};
    DevicePeaks low = {(double)(load->flop / load->most_compute), bandwidth};
    bool is_in_doubt = low.flop < high.flop;

    StrId name = intern_format(&table->strings, "%s %s FLOP/s, %s/s", is_in_doubt ? "if tf32" : "peak",
                               label_quantity(high.flop).text, label_bytes(bandwidth).text);
    ChartSeries roof = {
        .name = strings_text(&table->strings, name), .form = SERIES_LINE, .tone = TONE_SECOND, .item = item};
    add_roof(&table->chart, roof, high, left, right);
    if (!is_in_doubt) return;

    roof.name = "if fp32";
    roof.tone = TONE_BACKGROUND;
    add_roof(&table->chart, roof, low, left, right);
}

void add_roofline(Table *table, const Load *loads) {
    ChartSeries rows = {.form = SERIES_POINTS, .tone = TONE_FIRST, .item = NONE};
    double left = INFINITY, right = 0;

    for (uint32_t item = 0; item < table->item_count; item++) {
        const Load *load = &loads[item];
        if (!has_place(load)) continue;

        ChartPoint point = {intensity_of(load), (double)per_second(table->run, load->flop, load->device), item};
        vec_push(&rows.points, point);
        left = MIN(left, point.x);
        right = MAX(right, point.x);
    }
    if (!rows.points.count) return;

    table->chart.x = (ChartAxis){.title = "FLOP/byte", .unit = AXIS_QUANTITY, .is_logarithmic = true};
    table->chart.y = (ChartAxis){.title = "FLOP/s", .unit = AXIS_QUANTITY, .is_logarithmic = true};
    for (uint32_t item = 0; item < table->item_count; item++)
        if (has_place(&loads[item])) add_roofs(table, item, &loads[item], left, right);
    vec_push(&table->chart.series, rows);
}
