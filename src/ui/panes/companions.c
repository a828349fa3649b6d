#include "companions.h"
#include "../widgets/pictures.h"
#include "tracetop/ui/glyphs.h"

enum { FRAME = 2, SMALLEST_BOX = 5, NARROWEST_BOX = 46, MOST_ROWS = 1000 };

void companions_clear(Companions *companions) {
    for (size_t i = 0; i < companions->count; i++) table_view_free(&companions->at[i].widget);
    *companions = (Companions){0};
}

static int rows_of(const TableView *widget) { return (int)MIN(widget->shown.count, MOST_ROWS); }

static int height_of_main(const TableView *main, int width) {
    const Table *table = main->table;
    Grid nowhere = {0};
    int height = 1 + rows_of(main) + 1;

    for (size_t i = 0; i < table->notes.count; i++)
        height += grid_wrap(&nowhere, (Rect){.width = MAX(width - 2, 1)}, table->notes.at[i], PLAIN);

    /* Notes get no more than a third of the height that is left. */
    int for_notes = height - rows_of(main) - 2;
    if (table->look.breakdown[0]) height += MAX_STACK;
    return MAX(height, 3 * for_notes);
}

/* The row that leads to `turn`, which is 0 for the last; or NONE. */
static uint32_t row_of_turn(Table *table, uint32_t turn) {
    uint32_t found = NONE, latest = 0;

    for (uint32_t item = 0; item < table->item_count; item++) {
        uint32_t own = table_describe(table, item).link.turn;
        if (own <= latest || (turn && own != turn)) continue;

        found = item;
        latest = own;
    }
    return found;
}

static void add_companion(Companions *companions, Pane *pane, const char *id) {
    const Run *run = session_run(pane->session);
    const View *view = view_with_id(run, id);
    if (!view || (view->is_offered && !view->is_offered(run))) return;

    Query query = session_query(pane->session, NULL);
    Error ignored;
    Table *table = view_build(view, &query, &ignored);
    if (!table || !table->item_count) {
        table_free(table);
        return;
    }

    Companion *companion = &companions->at[companions->count];
    companions->count++;
    companion->view = view;
    table_view_set(&companion->widget, table, 0);
    if (!(pane_view(pane)->takes & TAKES_TURN)) return;

    uint32_t current = row_of_turn(table, pane->session->parameters.turn);
    companion->marks_turn = current != NONE;
    table_view_reveal(&companion->widget, current);
}

void companions_prepare(Companions *companions, Pane *pane, const TableView *main) {
    const View *view = pane_view(pane);
    Rect body = pane->session->body;
    bool has_room = view->form == FORM_MAP || height_of_main(main, body.width) + SMALLEST_BOX <= body.height;
    if (companions->are_built || !(has_room || view->needs_companion)) return;

    companions->are_built = true;
    for (size_t i = 0; i < MAX_COMPANIONS && view->companions[i]; i++)
        add_companion(companions, pane, view->companions[i]);
}

static int wanted_height(const Companion *companion) {
    if (companion->view->form == FORM_MAP) return FRAME + heat_map_height(companion->widget.table);
    return FRAME + 1 + rows_of(&companion->widget);
}

/* Each that fits gets a small box, and then a line in turn. */
static void share_height(Companions *companions, int room) {
    int wanted[MAX_COMPANIONS] = {0};
    size_t shown = 0;

    for (size_t i = 0; i < companions->count; i++) {
        Companion *companion = &companions->at[i];
        wanted[i] = wanted_height(companion);
        int least =
            companion->view->form == FORM_MAP ? MIN(wanted[i], MAX(room, SMALLEST_BOX)) : MIN(wanted[i], SMALLEST_BOX);
        if (least > room) break;

        companion->box.height = least;
        room -= least;
        shown++;
    }

    for (int before = 0; room > 0 && room != before;) {
        before = room;
        for (size_t i = 0; i < shown && room > 0; i++) {
            if (companions->at[i].box.height == wanted[i]) continue;
            companions->at[i].box.height++;
            room--;
        }
    }
}

static void draw_companion(Companion *companion, Grid *grid) {
    TableView *widget = &companion->widget;
    Rect inside = grid_box(grid, companion->box, companion->view->title);
    if (companion->view->form == FORM_MAP) {
        heat_map_draw(widget->table, grid, inside);
        return;
    }

    table_view_draw_rows(widget, grid, (Rect){inside.x - 1, inside.y, inside.width + 1, inside.height}, false);
    if (companion->marks_turn && widget->body.height > 0)
        grid_put(grid, inside.x, widget->body.y + (int)(widget->cursor - widget->top), glyph(grid, GLYPH_DIAMOND, '*'),
                 ACCENT);
    if (rows_of(widget) < inside.height) return;

    Label shown = label_format(" first %d ", inside.height - 1);
    if (widget->top) shown = label_format(" %zu above ", widget->top);
    grid_right(grid, inside.x, inside.y + inside.height, inside.width, shown.text, DIM);
}

static void draw_all(Companions *companions, Grid *grid, Rect rect) {
    for (size_t i = 0; i < companions->count; i++) companions->at[i].box = (Rect){0};
    if (rect.width >= NARROWEST_BOX) share_height(companions, rect.height);

    for (size_t i = 0; i < companions->count && companions->at[i].box.height; i++) {
        Companion *companion = &companions->at[i];
        companion->box = cut_top(&rect, companion->box.height);
        draw_companion(companion, grid);
    }
}

void companions_draw_beneath(Companions *companions, TableView *main, Grid *grid, Rect rect) {
    int height = height_of_main(main, rect.width);
    bool leads_with_map = companions->count && companions->at[0].view->form == FORM_MAP;
    if (leads_with_map) height = MIN(height, rect.height * 3 / 5);

    int for_ranges = main->table->look.range.start ? rows_of(main) + RANGES_MARGIN : 0;
    if (height + for_ranges > rect.height) for_ranges = 0;
    bool has_boxes = companions->count && height + for_ranges + SMALLEST_BOX <= rect.height;
    if (!has_boxes && !for_ranges) height = rect.height;

    table_view_draw(main, grid, cut_top(&rect, height));
    ranges_draw(main, grid, cut_top(&rect, for_ranges));
    draw_all(companions, grid, rect);
}

void companions_draw_beside_map(Companions *companions, TableView *subjects, Grid *grid, Rect rect) {
    int rows = rows_of(subjects);
    if (subjects->table->look.range.start && rows) ranges_draw(subjects, grid, cut_top(&rect, rows + RANGES_MARGIN));

    if (rect.height > rows + 1) {
        cut_top(&rect, 1);
        table_view_draw_rows(subjects, grid, cut_top(&rect, MAX(rows, 1) + 1), true);
    }
    draw_all(companions, grid, rect);
}

bool companions_click(Companions *companions, int x, int y) {
    for (size_t i = 0; i < companions->count; i++) {
        const Companion *companion = &companions->at[i];
        if (rect_holds(companion->box, x, y) && companion->view->pane != PANE_NONE)
            companions->clicked = companion->view;
    }
    return companions->clicked != NULL;
}
