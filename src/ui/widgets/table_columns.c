/* Which columns are shown, and how they fit the width: those that add nothing go first, then optional ones,
 * and only then do names become short. */
#include "table_parts.h"
#include "tracetop/base/demangle.h"
#include "tracetop/base/utf8.h"

enum { SAMPLED_ROWS = 100, NAME_LIMIT = 120, TEXT_LIMIT = 48 };
enum { WIDTH_FOR_BARS = 56, LEAST_BAR = 6, GOOD_BAR = 12, BAR_LIMIT = 50 };

/* How narrow columns of names, and of other text, may become. */
typedef struct {
    int name, text;
} TextWidths;

static const TextWidths GOOD = {34, 26};
static const TextWidths FAIR = {26, 20};
static const TextWidths TIGHT = {24, 16};
static const TextWidths LEAST = {18, 10};
static const TextWidths STUMPS = {4, 4};

static ColumnToggle toggle_of(const TableView *view, const TableColumn *column) {
    StrId id = strings_find(&view->toggled_ids, slice_of(column->id));
    return id ? view->toggles.at[id - 1] : TOGGLE_UNSET;
}

bool table_view_shows(const TableView *view, const TableColumn *column) {
    ColumnToggle toggle = toggle_of(view, column);
    if (toggle == TOGGLE_UNSET) return column->prominence != SHOW_ON_REQUEST;
    return toggle == TOGGLE_SHOWN;
}

void table_view_toggle(TableView *view, const TableColumn *column) {
    ColumnToggle toggle = table_view_shows(view, column) ? TOGGLE_HIDDEN : TOGGLE_SHOWN;
    StrId id = intern_text(&view->toggled_ids, column->id);

    vec_extend(&view->toggles, (size_t)id, 0);
    view->toggles.at[id - 1] = toggle;
    view->widths.count = 0;
}

/* Whether one would mislead without the other. */
static bool go_together(const Table *table, const TableColumn *first, const TableColumn *second) {
    if (first->key && same_text(first->key->qualifier, second->id)) return true;

    const char *const *pairs = table->look.pairs;
    return pairs[0] && starts_with(first->id, pairs[0]) && starts_with(second->id, pairs[1]);
}

static Prominence prominence_of(const TableView *view, const TableColumn *column) {
    const Table *table = view->table;

    if (!table_view_shows(view, column)) return SHOW_ON_REQUEST;
    if (column > table->columns.at && go_together(table, column - 1, column)) return prominence_of(view, column - 1);
    if (toggle_of(view, column) == TOGGLE_SHOWN || same_text(column->id, table->sorted_by)) return SHOW_ALWAYS;
    return column->prominence;
}

static bool is_more_prominent(Prominence first, Prominence second) { return first < second; }

const char *table_cell_text(Table *table, uint32_t item, const TableColumn *column, Text *text) {
    Cell cell = table_cell(table, item, column);
    Demangled scratch;
    cell.text = demangled(cell.text, &scratch);
    bool says_something = cell.text || fabsl(cell_size(cell)) > 0;

    text->count = 0;
    if (says_something || !table->look.zero_is_blank) cell_format(cell, column->type, text);
    return text_str(text);
}

static int indent_of(const TableView *view, uint32_t item, const TableColumn *column) {
    if (!is_indented(view->table, column)) return 0;
    return LEVEL_INDENT * (int)MIN(view->depth[item], NAME_LIMIT) + FOLD_MARK_WIDTH;
}

/* A name that is too long for any column needs only what is left of it once simplified. */
static int needed_width(const char *shown, int limit, bool ascii) {
    int width = display_width(shown, ascii);
    if (width <= limit) return width;

    Text plain = {0};
    text_plain_name(&plain, shown);
    width = display_width(text_str(&plain), ascii);
    vec_free(&plain);
    return width;
}

/* What the heading needs, and the rows from the top one up to `end`. */
static int measure_column(const TableView *view, const TableColumn *column, size_t end, bool ascii) {
    int limit = column->type == TYPE_NAME ? NAME_LIMIT : TEXT_LIMIT;
    int width = display_width(column->title, ascii);
    Text text = {0};

    for (size_t row = view->top; row < end; row++) {
        uint32_t item = view->shown.at[row];
        const char *shown = table_cell_text(view->table, item, column, &text);
        int needed = indent_of(view, item, column) + needed_width(shown, limit, ascii);
        width = MAX(width, MIN(needed, limit));
    }

    vec_free(&text);
    return width;
}

/* The figures that a row is read by. */
static bool is_staple(const Table *table, const TableColumn *column) {
    if (same_text(column->id, "avg_ns")) return true;

    for (const TableColumn *other = table->columns.at; other < column; other++)
        if (other->type == TYPE_PERCENT && other->prominence <= column->prominence) return false;
    return column->type == TYPE_PERCENT;
}

static bool may_be_idle(const TableView *view, const TableColumn *column) {
    const Table *table = view->table;
    if (column == table->columns.at || !table_view_shows(view, column)) return false;

    bool has_next = column + 1 < table->columns.at + table->columns.count;
    if (go_together(table, column - 1, column) || (has_next && go_together(table, column, column + 1))) return false;

    bool is_wanted = toggle_of(view, column) == TOGGLE_SHOWN || same_text(column->id, table->look.bar);
    bool is_basic = column->type == TYPE_NAME || same_text(column->id, "calls") || is_staple(table, column);
    return !is_wanted && !is_basic;
}

static bool repeats_another(const TableView *view, const TableColumn *column) {
    for (const TableColumn *other = view->table->columns.at; other < column; other++) {
        bool outlasts_it = table_view_shows(view, other) && !is_more_prominent(column->prominence, other->prominence);
        if (outlasts_it && column_repeats(view->table, column, other)) return true;
    }
    return false;
}

/* Counts that are equal are one thing counted twice, while equal times say something, as that all is self time. */
static ColumnWorth worth_of(const TableView *view, const TableColumn *column) {
    Table *table = view->table;
    if (!may_be_idle(view, column)) return WORTH_SHOWING;

    bool repeats = repeats_another(view, column);
    if (repeats && column->type == TYPE_COUNT) return WORTH_NOTHING;

    if (column_is_constant(table, column))
        return cell_is_known(table_cell(table, table->rows.at[0], column)) ? WORTH_SPARE_ROOM : WORTH_NOTHING;
    return repeats ? WORTH_SPARE_ROOM : WORTH_SHOWING;
}

static void judge_columns(TableView *view) {
    view->worth.count = 0;
    for (size_t i = 0; i < view->table->columns.count; i++)
        vec_push(&view->worth, worth_of(view, &view->table->columns.at[i]));
}

/* Widths only grow while one table is shown, so that scrolling does not make the columns jump. */
static void measure_columns(TableView *view, const Grid *grid, int height) {
    const Table *table = view->table;
    int rows = view->widths.count ? height : MAX(height, SAMPLED_ROWS);
    size_t end = MIN(view->shown.count, view->top + (size_t)rows);

    if (!view->widths.count) judge_columns(view);
    vec_extend(&view->widths, table->columns.count, 0);
    for (size_t i = 0; i < table->columns.count; i++) {
        const TableColumn *column = &table->columns.at[i];
        if (!table_view_shows(view, column)) continue;

        int needed = measure_column(view, column, end, grid->ascii);
        view->widths.at[i] = MAX(view->widths.at[i], needed);
    }
}

/* The first column stays however far the others are scrolled. */
static void list_columns(TableView *view) {
    const Table *table = view->table;
    size_t skip = view->scrolled > 0 ? view->scrolled - 1 : 0;

    view->placed.count = 0;
    view->more_columns = false;
    for (size_t i = 0; i < table->columns.count; i++) {
        const TableColumn *column = &table->columns.at[i];
        if (!table_view_shows(view, column)) continue;

        if (view->placed.count && skip) skip--;
        else vec_push(&view->placed, (PlacedColumn){.column = column, .width = view->widths.at[i]});
    }
}

static int used_width(const TableView *view) {
    int used = 1;
    for (size_t i = 0; i < view->placed.count; i++) used += view->placed.at[i].width + COLUMN_GAP;
    return used;
}

static int spare_width(const PlacedColumn *placed, TextWidths least) {
    if (!is_left_aligned(placed->column)) return 0;
    return placed->width - (placed->column->type == TYPE_NAME ? least.name : least.text);
}

/* NULL if no column is wider than `least`. */
static PlacedColumn *most_to_spare(TableView *view, TextWidths least) {
    PlacedColumn *widest = NULL;
    int most = 0;

    for (size_t i = 0; i < view->placed.count; i++) {
        int spare = spare_width(&view->placed.at[i], least);
        if (spare > most) {
            widest = &view->placed.at[i];
            most = spare;
        }
    }
    return widest;
}

/* Narrows the text columns towards `least`, the widest first, until `room` holds them. */
static void shrink_texts(TableView *view, int room, TextWidths least) {
    for (int excess = used_width(view) - room; excess > 0; excess--) {
        PlacedColumn *widest = most_to_spare(view, least);
        if (!widest) return;
        widest->width--;
    }
}

static void remove_column(TableView *view, size_t at) {
    PlacedColumn *placed = &view->placed.at[at];

    view->placed.count--;
    memmove(placed, placed + 1, (view->placed.count - at) * sizeof *placed);
    view->more_columns = true;
}

static void drop_columns_worth(TableView *view, ColumnWorth worth) {
    const Table *table = view->table;

    for (size_t at = view->placed.count - 1; at > 0; at--) {
        const TableColumn *column = view->placed.at[at].column;
        if (view->worth.at[column - table->columns.at] == worth && !same_text(column->id, table->sorted_by))
            remove_column(view, at);
    }
}

/* Keys that follow the figures, such as a stream or a step, only describe a row, while its name identifies it. */
static void drop_descriptions(TableView *view, int room) {
    const TableColumn *figure = table_column(view->table, view->table->look.bar);

    for (size_t at = view->placed.count - 1; figure && at > 0 && used_width(view) > room; at--) {
        const TableColumn *column = view->placed.at[at].column;
        bool describes = column > figure && column->key && column->key->kind != KEY_METRIC;
        if (describes && may_be_idle(view, column) && prominence_of(view, column) != SHOW_ALWAYS)
            remove_column(view, at);
    }
}

typedef enum { STAPLES_STAY, STAPLES_GO } Staples;

/* Narrows a column of text instead, if that is enough and leaves it readable. */
static bool spare_by_narrowing(PlacedColumn *placed, int excess) {
    if (spare_width(placed, GOOD) < excess) return false;

    placed->width -= excess;
    return true;
}

/* Drops columns no more prominent than `limit`, from the right, until `room` holds the rest. The first always stays. */
static void drop_columns(TableView *view, int room, Prominence limit, Staples staples) {
    bool orphaned = false;

    for (size_t end = view->placed.count; end > 1; end--) {
        size_t at = end - 1;
        const TableColumn *column = view->placed.at[at].column;

        if (!orphaned) {
            if (used_width(view) <= room) return;
            if (is_more_prominent(prominence_of(view, column), limit)) continue;
            if (staples == STAPLES_STAY && is_staple(view->table, column)) continue;
            if (spare_by_narrowing(&view->placed.at[at], used_width(view) - room)) return;
        }
        orphaned = go_together(view->table, view->placed.at[at - 1].column, column);
        remove_column(view, at);
    }
}

/* Gives things up, the least missed first, until the columns fit beside a bar or at last without it. */
static void fit_columns(TableView *view, int width, int bar) {
    int beside_bar = width - bar;
    int beside_short_bar = width - MIN(bar, LEAST_BAR);
    int without_bar = width + COLUMN_GAP; /* the last column needs no gap */
    int for_indents = view->table->parent ? width / 12 : 0;
    bool may_drop = !view->scrolled && view->placed.count;

    if (may_drop) drop_columns_worth(view, WORTH_NOTHING);
    if (may_drop && used_width(view) > beside_bar) drop_columns_worth(view, WORTH_SPARE_ROOM);

    TextWidths ample = {MAX(GOOD.name + for_indents, width / 2), MAX(GOOD.text, width / 3)};
    shrink_texts(view, beside_bar, ample);
    if (may_drop) drop_columns(view, beside_bar, SHOW_IF_WIDE, STAPLES_STAY);
    if (may_drop) drop_descriptions(view, beside_bar);

    TextWidths good = {GOOD.name + for_indents, GOOD.text};
    shrink_texts(view, beside_bar, good);
    if (may_drop) drop_columns(view, beside_short_bar, SHOW_IF_ROOM, STAPLES_STAY);

    TextWidths fair = {FAIR.name + for_indents, FAIR.text};
    shrink_texts(view, beside_short_bar, fair);
    if (may_drop) drop_columns(view, beside_short_bar, SHOW_IF_ROOM, STAPLES_GO);

    shrink_texts(view, beside_short_bar, TIGHT);
    shrink_texts(view, without_bar, LEAST);
    drop_columns(view, without_bar, SHOW_ALWAYS, STAPLES_GO);
    shrink_texts(view, without_bar, STUMPS);
}

/* Sets the columns side by side from `x`, giving `spare` back to those that were narrowed. Returns where they end. */
static int spread_columns(TableView *view, int x, int spare) {
    for (size_t i = 0; i < view->placed.count; i++) {
        PlacedColumn *placed = &view->placed.at[i];
        int wanted = view->widths.at[placed->column - view->table->columns.at];
        int regained = CLAMP(wanted - placed->width, 0, spare);

        placed->x = x;
        placed->width += regained;
        spare -= regained;
        x += placed->width + COLUMN_GAP;
    }
    return x;
}

int table_view_place_columns(TableView *view, const Grid *grid, Rect rect, bool has_bar) {
    int bar = 0;
    if (has_bar && !view->scrolled && rect.width >= WIDTH_FOR_BARS) bar = MAX(GOOD_BAR, rect.width / 8);

    measure_columns(view, grid, rect.height);
    list_columns(view);
    fit_columns(view, rect.width, bar);

    int spare = rect.width - used_width(view) - bar;
    int end = spread_columns(view, rect.x + 1, spare);
    return bar ? MIN(rect.x + rect.width - end, BAR_LIMIT) : 0;
}
