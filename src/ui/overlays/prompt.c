#include "prompt.h"
#include "tracetop/base/utf8.h"

enum { NOTE_LINES = 3 };

void prompt_set_note(Prompt *prompt, char *note) {
    free(prompt->note);
    prompt->note = note;
}

void prompt_set_text(Prompt *prompt, const char *text) {
    prompt->text.count = 0;
    text_add(&prompt->text, text);
    prompt->caret = prompt->text.count;
}

void prompt_open(Prompt *prompt, const char *title, const char *text, Accept *accept, void *context) {
    prompt->title = title;
    prompt->accept = accept;
    prompt->context = context;

    prompt_set_text(prompt, text);
    prompt_set_note(prompt, NULL);
}

void prompt_free(Prompt *prompt) {
    vec_free(&prompt->text);
    free(prompt->note);
}

static void erase(Prompt *prompt, size_t from, size_t to) {
    memmove(prompt->text.at + from, prompt->text.at + to, prompt->text.count - to);
    prompt->text.count -= to - from;
    prompt->caret = from;
}

static void insert(Prompt *prompt, uint32_t character) {
    char *tail = xstrdup(text_str(&prompt->text) + prompt->caret);

    prompt->text.count = prompt->caret;
    text_utf8(&prompt->text, character);
    prompt->caret = prompt->text.count;

    text_add(&prompt->text, tail);
    free(tail);
}

static size_t character_before(const char *text, size_t at) {
    if (at) at--;
    while (at && (text[at] & 0xC0) == 0x80) at--;
    return at;
}

static size_t character_after(const char *text, size_t at) {
    const char *next = text + at;
    if (*next) utf8_next(&next);
    return (size_t)(next - text);
}

static size_t word_before(const char *text, size_t at) {
    if (at) at--;
    while (at && text[at - 1] != ' ') at--;
    return at;
}

bool prompt_edit(Prompt *prompt, uint32_t key) {
    const char *text = text_str(&prompt->text);
    size_t caret = prompt->caret;

    switch (key) {
    case PRESS_LEFT: prompt->caret = character_before(text, caret); return false;
    case PRESS_RIGHT: prompt->caret = character_after(text, caret); return false;
    case PRESS_HOME:
    case CONTROL('A'): prompt->caret = 0; return false;
    case PRESS_END:
    case CONTROL('E'): prompt->caret = prompt->text.count; return false;
    case PRESS_BACKSPACE: erase(prompt, character_before(text, caret), caret); return true;
    case PRESS_DELETE: erase(prompt, caret, character_after(text, caret)); return true;
    case CONTROL('W'): erase(prompt, word_before(text, caret), caret); return true;
    case CONTROL('U'): erase(prompt, 0, caret); return true;
    default: break;
    }

    bool is_character = key >= ' ' && key < PRESS_UP;
    if (is_character) insert(prompt, key);
    return is_character;
}

void prompt_press(Prompt *prompt, uint32_t key) {
    if (key != PRESS_ESCAPE && key != PRESS_ENTER) {
        prompt_edit(prompt, key);
        return;
    }

    prompt_close(prompt);
    if (key == PRESS_ESCAPE || !prompt->text.count) return;

    char *text = xstrdup(text_str(&prompt->text)); /* accepting may open the prompt again */
    prompt->accept(prompt->context, text);
    free(text);
}

/* Scrolled so that the caret shows. Returns the column at which it ends. */
static int draw_text(Prompt *prompt, Grid *grid, Rect line) {
    const char *text = text_str(&prompt->text);
    char *head = xstrndup(text, prompt->caret);

    const char *shown = head;
    while (display_width(shown, grid->ascii) > line.width - 2 && *shown) utf8_next(&shown);

    int caret = line.x + grid_text(grid, line.x, line.y, line.width, shown, PLAIN);
    int end = caret + grid_text(grid, caret, line.y, line.x + line.width - caret, text + prompt->caret, PLAIN);
    if (caret < grid->width) grid_cell(grid, caret, line.y)->style = SELECTED;

    free(head);
    return end;
}

void prompt_draw(Prompt *prompt, Grid *grid, Rect line) {
    const char *note = prompt->note ? prompt->note : "";

    cut_left(&line, 1 + grid_name(grid, line.x + 1, line.y, line.width * 3 / 4, prompt->title, ACCENT));
    int end = draw_text(prompt, grid, line);

    if (display_width(note, grid->ascii) + end + 3 <= grid->width) {
        grid_right(grid, 0, line.y, grid->width - 1, note, DIM);
        return;
    }

    int lines = MIN(grid_wrap(grid, (Rect){1, 0, grid->width - 2, 0}, note, DIM), NOTE_LINES);
    grid_fill(grid, (Rect){0, line.y - lines, grid->width, lines}, ' ', PLAIN);
    grid_wrap(grid, (Rect){1, line.y - lines, grid->width - 2, lines}, note, style(INK_ACCENT, 0));
}
