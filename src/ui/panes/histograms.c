#include "histograms.h"
#include "tracetop/base/utf8.h"

enum { WIDEST_BIN = 5, TALLEST = 12 };

void histograms_free(Histograms *histograms) {
    free(histograms->title);
    free(histograms->captions[0]);
    free(histograms->captions[1]);
}

static void draw_bins(const Histogram *histogram, Grid *grid, Rect rect, int bin_width, Style look) {
    uint32_t most = 1;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) most = MAX(most, histogram->bins[bin]);

    for (int x = 0; x < MIN(bin_width * HISTOGRAM_BINS, rect.width); x++) {
        uint32_t calls = histogram->bins[x / bin_width];
        double height = (double)calls / most * rect.height;

        for (int y = 0; y < rect.height; y++)
            grid_put(grid, rect.x + x, rect.y + rect.height - 1 - y, level_glyph(height - y, grid->ascii), look);
    }
}

/* Both sides on one axis, each as tall as the page allows, so it never scrolls. */
static int draw(const void *context, Grid *grid, Rect rect, int top) {
    const Histograms *histograms = context;
    int bin_width = CLAMP(rect.width / HISTOGRAM_BINS, 1, WIDEST_BIN), width = bin_width * HISTOGRAM_BINS;
    int height = CLAMP(rect.height / 2 - 2, 1, TALLEST);
    (void)top;

    for (int side = 0; side < 2 && rect.height > 2; side++) {
        const Histogram *histogram = &histograms->sides[side];

        Rect caption = cut_top(&rect, 1);
        grid_text(grid, caption.x, caption.y, caption.width, histograms->captions[side], BOLD);
        draw_bins(histogram, grid, cut_top(&rect, height), bin_width, style(side ? INK_ALERT : INK_BAR, 0));

        Rect axis = cut_top(&rect, 1);
        if (!axis.height) break;
        grid_text(grid, axis.x, axis.y, width, label_time(histogram->low).text, DIM);
        grid_right(grid, axis.x, axis.y, MIN(width, rect.width), label_time(histogram->high).text, DIM);
    }
    return 0;
}

static char *caption(const Diff *diff, const DiffRow *row, int side) {
    const DiffSide *own = &row->side[side];
    if (!own->present) return xformat("%c has no such calls", "AB"[side]);

    uint64_t calls = (uint64_t)llround(own->calls * MAX(diff->query[side].selection->steps, 1));
    return xformat("%c  %s call%s  mean %s  median %s  stddev %s", "AB"[side], label_count(calls).text, plural(calls),
                   label_time(diff_time(diff, own->avg)).text, label_time(diff_time(diff, own->p50)).text,
                   label_time(diff_time(diff, own->deviation)).text);
}

PageContent histograms_page(Histograms *histograms, const Diff *diff, const DiffRow *row) {
    double low = NAN, high = NAN;
    for (int side = 0; side < 2; side++) {
        if (!row->side[side].present) continue;
        low = fmin(low, row->side[side].min);
        high = fmax(high, row->side[side].max);
    }

    histograms_free(histograms);
    for (int side = 0; side < 2; side++) {
        histograms->sides[side] = ops_histogram(&diff->query[side], diff->ops[side], row->side[side].span,
                                                diff_time(diff, low), diff_time(diff, high));
        histograms->captions[side] = caption(diff, row, side);
    }

    const char *name = diff_row_name(diff, row);
    histograms->title = xstrdup(name ? name : "-");
    return (PageContent){histograms->title, draw, histograms};
}
