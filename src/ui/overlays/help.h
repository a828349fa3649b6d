/* The pages that explain: the keys, and what was repaired. */
#ifndef TRACETOP_UI_OVERLAYS_HELP_H
#define TRACETOP_UI_OVERLAYS_HELP_H

#include "page.h"
#include "tracetop/store/run.h"

/* Each borrows the run. */
PageContent help_page(const Run *run);
PageContent repairs_page(const Run *run);

#endif
