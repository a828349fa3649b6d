/* The selected part of a run as a Chrome trace. */
#ifndef TRACETOP_REPORT_SAVE_H
#define TRACETOP_REPORT_SAVE_H

#include "tracetop/io/outfile.h"
#include "tracetop/query/selection.h"

/* Spans that touch the range are saved whole, with the calls that launched the device work among them.
 * Events of a JSON trace keep every member and every digit. */
bool save_trace(Run *run, const Selection *selection, Output *output, Progress *progress, Error *error);

#endif
