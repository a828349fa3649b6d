/* A typed table: the answer to every query. Cells are computed when asked for, so a table of all spans is cheap. */
#ifndef TRACETOP_QUERY_TABLE_H
#define TRACETOP_QUERY_TABLE_H

#include "tracetop/query/chart.h"
#include "tracetop/query/query.h"

typedef enum {
    TYPE_TEXT,
    TYPE_NAME,    /* text that may be shortened */
    TYPE_PATH,    /* names joined by PATH_SEPARATOR */
    TYPE_NUMERAL, /* text that is written as a number where it is one */
    TYPE_COUNT,
    TYPE_NUMBER,
    TYPE_BYTES,
    TYPE_EXACT, /* a double, written so that it reads back the same */
    TYPE_TIME,
    TYPE_DELTA, /* a time with a sign */
    TYPE_PERCENT,
    TYPE_RATIO,
    TYPE_FLAG,
} CellType;

/* An overlong encoding, which no decoded text holds. */
#define PATH_SEPARATOR "\xC0\x81"

static inline bool type_is_words(CellType type) { return type == TYPE_TEXT || type == TYPE_NAME || type == TYPE_PATH; }
static inline bool type_is_text(CellType type) { return type_is_words(type) || type == TYPE_NUMERAL; }
static inline bool type_is_time(CellType type) { return type == TYPE_TIME || type == TYPE_DELTA; }

typedef enum {
    SHOW_ALWAYS,
    SHOW_IF_ROOM,
    SHOW_IF_WIDE,
    SHOW_ON_REQUEST, /* in CSV and JSON, and through the column picker */
} Prominence;

typedef struct {
    const char *id, *title;
    CellType type;
    Prominence prominence;
    int field;      /* the table's own code for it */
    const Key *key; /* where it shows one */
} TableColumn;

static inline bool is_left_aligned(const TableColumn *column) { return type_is_words(column->type); }

/* Unknown when `text` is NULL and both numbers are NaN. A time is in ns.
 * `text` lasts until the next cell is asked for. */
typedef struct {
    long double number;
    double cycles;
    const char *text;
    bool approximate;
} Cell;

#define NULL_CELL ((Cell){.number = NAN, .cycles = NAN})
static inline Cell text_cell(const char *text) { return (Cell){.number = NAN, .cycles = NAN, .text = text}; }
static inline Cell number_cell(long double number) { return (Cell){.number = number, .cycles = NAN}; }
static inline Cell time_cell(Time time) { return (Cell){.number = time.ns, .cycles = time.cycles}; }
static inline Cell ticks_cell(const Run *run, long double ticks) { return time_cell(clock_time(run->clock, ticks)); }
static inline Cell duration_cell(const Run *run, Wide ticks) { return ticks_cell(run, (long double)ticks); }
static inline Time cell_time(Cell cell) { return (Time){cell.number, cell.cycles}; }
static inline long double cell_size(Cell cell) { return time_size(cell_time(cell)); }

enum { HISTOGRAM_BINS = 32 };

/* Durations in bins of equal ratio from `low` to `high`. */
typedef struct {
    Time low, high;
    uint32_t bins[HISTOGRAM_BINS];
} Histogram;

/* What a pane needs to know of a row besides its cells. */
typedef struct {
    Link link;
    bool dim;
    bool has_histogram;
    Histogram histogram;
    const char *identity; /* the same from one filter to the next; NULL for the first cell's text */
} RowInfo;

typedef struct {
    Cell (*cell)(Table *table, uint32_t item, const TableColumn *column);
    void (*describe)(Table *table, uint32_t item, RowInfo *info); /* may be NULL */
    uint32_t (*find)(Table *table, uint32_t span);                /* the item of a span, or NONE; may be NULL */
    void (*free)(void *data);
} TableOps;

typedef struct {
    TableColumn column;
    Cell cell;
    bool adds_up; /* over several runs */
} Total;

enum { MAX_STACK = 6 };

/* The columns that place a row on one sheet of a map, colour it and call it out. */
typedef struct {
    const char *x, *y, *sheet, *value, *flag;
    const char *callout; /* words in place of the flag's title */
} MapColumns;

/* The columns that name a row and draw it as a bar on a ruler: its median start and end, and its latest end. */
typedef struct {
    const char *group, *name, *start, *end, *latest;
} RangeColumns;

/* How a table is best shown. It is no part of the answer. Columns are named by their ids, and NULL is none. */
typedef struct {
    const char *empty;  /* what to say when there are no rows */
    bool notes_matter;  /* they are findings and not fine print */
    bool zero_is_blank; /* on screen */

    const char *bar, *bar_part;       /* the column drawn as a bar, and one that is a part of it */
    long double longest_bar;          /* the largest size in `bar`, or 0 to have it found */
    const char *stack[MAX_STACK];     /* or columns drawn as one stacked bar */
    const char *breakdown[MAX_STACK]; /* for a table of few rows: the selected one's parts, listed as bars */

    const char *label;    /* of a tree: what names a node among its siblings */
    const char *matched;  /* a flag that is false for a row which only leads to a filter's matches */
    const char *of_wall;  /* a share of the wall time */
    const char *pairs[2]; /* how the ids of two columns start that mislead without each other */

    RangeColumns range;
    MapColumns map;
    uint32_t map_focus;      /* the item to start on, or NONE */
    const char *map_subject; /* what the map shows, as Parameters.subject names it */
} Presentation;

struct Table {
    const TableOps *ops;
    void *data;
    Run *run;
    const Selection *selection; /* borrowed: it must outlive the table */
    VEC(TableColumn) columns;
    uint32_t item_count;
    IndexList rows;         /* the items in order; a tree's with parents first */
    const uint32_t *parent; /* by item, for a tree; parents have lower numbers */
    uint32_t unbuilt;       /* of a tree: so many of its last items stand for children that are yet to be built */
    const char *sorted_by;  /* NULL in the table's own order */
    bool ascending;
    bool sorts_by_size; /* signed columns sort by their absolute value */
    bool has_cycles;    /* each time is also given in cycles */
    VEC(Total) totals;
    TextList notes;         /* sentences to show with it */
    const char *prediction; /* the changes under which its times were predicted; NULL if they were measured */
    Presentation look;
    Chart chart;

    Strings strings; /* for whatever must live as long as the table */
    Text scratch;
};

/* Takes over `data`. Rows start in the order of the items. */
ALLOCATES Table *table_new(const Query *query, const TableOps *ops, void *data, uint32_t item_count);
void table_free(Table *table);

/* Each copies its strings. A title of NULL is the id. */
void table_add_column(Table *table, TableColumn column);
void table_add_columns(Table *table, const TableColumn *columns, size_t count);
void table_add_key_column(Table *table, const Key *key, int field, Prominence prominence);
void table_add_total(Table *table, const char *id, CellType type, Cell cell, bool adds_up);
PRINTF_LIKE(2) void table_note(Table *table, const char *format, ...);

const TableColumn *table_column(const Table *table, const char *id);

/* A column as a user names it: by id, by id without "_ns", or by title. */
const TableColumn *table_column_named(const Table *table, const char *name);

/* The column that --sort names, with or without its sign. NULL on failure. */
const TableColumn *table_find_sort(const Table *table, const char *report, const char *sort, Error *error);

static inline Cell table_cell(Table *table, uint32_t item, const TableColumn *column) {
    return column ? table->ops->cell(table, item, column) : NULL_CELL;
}
RowInfo table_describe(Table *table, uint32_t item);

/* The cell of a span under a key. */
Cell key_cell(const Run *run, const Key *key, uint32_t span);

/* Stable, with unknown cells last. A tree's siblings are sorted. */
void table_sort(Table *table, const TableColumn *column, bool ascending);
/* The same for an order that the user chose, in which signs count. */
void table_sort_as_asked(Table *table, const TableColumn *column, bool ascending);

/* Puts a tree's heaviest siblings first, without the cost of making cells. `weights` is by item; it is spoilt. */
void table_sort_by_weight(Table *table, int64_t *weights, const char *column_id);

/* What a row of a tree is known by from one table to the next. `above` is its parent's, or 1 for a root. */
static inline uint64_t path_hash(uint64_t above, const char *label) {
    return above * GOLDEN_RATIO_64 + hash_bytes(slice_of(label));
}

/* The depth of each item of a tree, for the caller to free. */
ALLOCATES uint32_t *table_depths(const Table *table);

/* A cell as people read it. */
void cell_format(Cell cell, CellType type, Text *text);

#endif
