/* Something to read, over the pane. */
#ifndef TRACETOP_UI_OVERLAYS_PAGE_H
#define TRACETOP_UI_OVERLAYS_PAGE_H

#include "tracetop/ui/grid.h"
#include "tracetop/ui/keys.h"

typedef struct {
    const char *title; /* borrowed, as is the context, for as long as the page is open */
    int (*draw)(const void *context, Grid *grid, Rect rect, int top); /* from line `top`; returns the lines in all */
    const void *context;
} PageContent;

/* A zeroed Page is closed. */
typedef struct {
    PageContent content;
    int top, length; /* in lines */
} Page;

static inline bool page_is_open(const Page *page) { return page->content.title != NULL; }
static inline void page_open(Page *page, PageContent content) { *page = (Page){.content = content}; }

/* Any key that does not scroll closes it. */
void page_press(Page *page, Press press, int height);
void page_draw(Page *page, Grid *grid, Rect body);

#endif
