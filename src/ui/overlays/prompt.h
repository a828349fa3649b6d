/* One line of input, in place of the footer. */
#ifndef TRACETOP_UI_OVERLAYS_PROMPT_H
#define TRACETOP_UI_OVERLAYS_PROMPT_H

#include "tracetop/ui/grid.h"
#include "tracetop/ui/keys.h"

/* `text` is never empty, and lasts for the call. */
typedef void Accept(void *context, const char *text);

/* A zeroed Prompt is closed. */
typedef struct {
    const char *title; /* borrowed; NULL when closed */
    Text text;
    size_t caret;
    char *note; /* shown beside the text, or NULL */
    Accept *accept;
    void *context;
} Prompt;

static inline bool prompt_is_open(const Prompt *prompt) { return prompt->title != NULL; }
static inline void prompt_close(Prompt *prompt) { prompt->title = NULL; }

void prompt_open(Prompt *prompt, const char *title, const char *text, Accept *accept, void *context);
void prompt_free(Prompt *prompt);

void prompt_set_text(Prompt *prompt, const char *text);
void prompt_set_note(Prompt *prompt, char *note); /* takes it over */

/* True if the text may have changed. */
bool prompt_edit(Prompt *prompt, uint32_t key);

/* Edits, or closes it on Esc and Enter. */
void prompt_press(Prompt *prompt, uint32_t key);
void prompt_draw(Prompt *prompt, Grid *grid, Rect line);

#endif
