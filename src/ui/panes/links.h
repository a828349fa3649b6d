/* Where J leads from a span. */
#ifndef TRACETOP_UI_PANES_LINKS_H
#define TRACETOP_UI_PANES_LINKS_H

#include "tracetop/store/run.h"

/* The other ends of its launch, of the flows that leave it, and of those that reach it. Release with vec_free. */
IndexList links_of(const Run *run, uint32_t span);

#endif
