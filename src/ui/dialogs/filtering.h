/* The prompt behind /, which narrows the view at every key. */
#ifndef TRACETOP_UI_DIALOGS_FILTERING_H
#define TRACETOP_UI_DIALOGS_FILTERING_H

#include "../workspace.h"

/* A zeroed one is closed. */
typedef struct {
    bool is_open; /* the workspace's prompt is its own */
    Narrowing before;
    VEC(const char *) history;
    size_t history_at;
} Filtering;

void filtering_open(Filtering *filtering, Workspace *workspace);
void filtering_press(Filtering *filtering, Workspace *workspace, uint32_t key);
void filtering_free(Filtering *filtering);

#endif
