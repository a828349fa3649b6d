#include "help.h"
#include "tracetop/store/keys.h"

enum { HELP_COLUMN = 38, KEYS_WIDTH = 11 };

/* Paragraphs, one below the other, of which `rect` shows the lines from `top` on. */
typedef struct {
    Grid *grid;
    Rect rect;
    int top;
    int line; /* the next to be written */
} Prose;

static void add_paragraph(Prose *prose, int indent, const char *text, Style look) {
    Rect rect = prose->rect;
    int y = MAX(prose->line - prose->top, 0), scrolled_away = MAX(prose->top - prose->line, 0);
    Rect rest = {rect.x + indent, rect.y + y, rect.width - indent, rect.height - y};

    prose->line += grid_wrap_from(prose->grid, rest, scrolled_away, text, look);
}

/* Headings and bindings, which run down one column after another. */
typedef struct {
    const Prose *prose;
    int columns, height;
    int entries; /* so far */
} KeyColumns;

static void add_entry(KeyColumns *list, const char *keys, Style look, const char *help) {
    const Prose *prose = list->prose;
    int x = prose->rect.x + list->entries / list->height * (prose->rect.width / list->columns);
    int y = list->entries % list->height - prose->top;

    list->entries++;
    if (y < 0 || y >= prose->rect.height) return;

    grid_text(prose->grid, x, prose->rect.y + y, KEYS_WIDTH, keys, look);
    grid_text(prose->grid, x + KEYS_WIDTH, prose->rect.y + y, HELP_COLUMN - KEYS_WIDTH - 1, help, PLAIN);
}

static void add_bindings(Prose *prose) {
    int entries = 0;
    for (const Binding *binding = BINDINGS; binding->action; binding++) entries += binding->section ? 2 : 1;

    KeyColumns list = {.prose = prose, .columns = MAX(prose->rect.width / HELP_COLUMN, 1)};
    list.height = MAX((entries + list.columns - 1) / list.columns, 1);

    for (const Binding *binding = BINDINGS; binding->action; binding++) {
        if (binding->section) add_entry(&list, binding->section, BOLD, "");
        add_entry(&list, binding_keys(binding).text, ACCENT, binding->help);
    }
    prose->line = list.height;
}

static int draw_help(const void *run, Grid *grid, Rect rect, int top) {
    static const char filters[] =
        "Filter: gemm  target=gpu  module!=io.c  name~^aten::.*mm$  dur>10us  under=forward  !wait  (a or b) and c";
    static const char mouse[] = "The mouse selects, sorts, scrolls and zooms; Shift-drag selects text. Copying uses "
                                "OSC 52, which tmux passes on only with set-clipboard on; x saves to a file instead.";
    Prose prose = {grid, rect, top, 0};

    add_bindings(&prose);
    prose.line++;

    Text keys = {0};
    text_add(&keys, "Its keys here:");
    run_list_keys(run, &keys);
    add_paragraph(&prose, 0, filters, PLAIN);
    add_paragraph(&prose, 0, text_str(&keys), PLAIN);
    vec_free(&keys);
    prose.line++;

    add_paragraph(&prose, 0, mouse, DIM);
    return prose.line;
}

PageContent help_page(const Run *run) { return (PageContent){"Keys", draw_help, run}; }

static void add_warning(Prose *prose, const Warning *warning) {
    Label heading = label_format("%.20s: %.20s", warning_word(warning->kind), label_count(warning->count).text);
    add_paragraph(prose, 0, heading.text, warning_is_repair(warning->kind) ? style(INK_ALERT, LOOK_BOLD) : BOLD);

    for (size_t i = 0; i < warning->causes.count; i++) {
        Text text = {0};
        cause_describe(&warning->causes.at[i], &text);
        add_paragraph(prose, 2, text_str(&text), PLAIN);
        vec_free(&text);
    }
}

static int draw_repairs(const void *context, Grid *grid, Rect rect, int top) {
    const Warnings *warnings = context;
    Prose prose = {grid, rect, top, 0};

    if (!warnings->list.count) add_paragraph(&prose, 0, "Nothing had to be repaired or skipped.", PLAIN);
    for (size_t i = 0; i < warnings->list.count; i++) add_warning(&prose, &warnings->list.at[i]);
    return prose.line;
}

PageContent repairs_page(const Run *run) { return (PageContent){"Repairs and notes", draw_repairs, &run->warnings}; }
