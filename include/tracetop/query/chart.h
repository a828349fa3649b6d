/* A picture that goes with a table: some series over two axes. The explorer draws it; reports leave it out. */
#ifndef TRACETOP_QUERY_CHART_H
#define TRACETOP_QUERY_CHART_H

#include "tracetop/base/alloc.h"

typedef enum { AXIS_NS, AXIS_BYTES, AXIS_QUANTITY } AxisUnit;

/* It reaches over the points that are drawn; a linear y axis also reaches to zero. */
typedef struct {
    const char *title;
    AxisUnit unit;
    bool is_logarithmic; /* points that are not above zero are left out */
} ChartAxis;

typedef enum {
    SERIES_POINTS,
    SERIES_LINE, /* straight on the chart, from each point to the next */
    SERIES_AREA, /* each point's height holds until the next; a column shows the greatest */
} SeriesForm;

/* What a series means, which decides its colour. */
typedef enum { TONE_FIRST, TONE_SECOND, TONE_BACKGROUND } Tone;

typedef struct {
    double x, y;
    uint32_t item; /* the row with which it is selected, or NONE */
} ChartPoint;

typedef struct {
    const char *name; /* for the legend, or NULL; it must live as long as the table */
    SeriesForm form;
    Tone tone;
    uint32_t item;          /* drawn only while this row is selected; NONE for always */
    VEC(ChartPoint) points; /* of a line or an area: by x */
} ChartSeries;

/* Later series are drawn over earlier ones. A zeroed Chart is none. */
typedef struct {
    ChartAxis x, y;
    VEC(ChartSeries) series;
} Chart;

#endif
