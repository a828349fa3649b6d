#include "track_colours.h"
#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"
#include "tracetop/ui/glyphs.h"

static const unsigned CALM[] = {INK_BLUE, INK_YELLOW, INK_GREEN,  INK_PURPLE, INK_PINK,
                                INK_TEAL, INK_LIME,   INK_ORANGE, INK_SKY,    INK_KHAKI};

/* Those that neither a cause nor a summary has. */
static const unsigned BESIDE_CAUSES[] = {INK_PINK, INK_TEAL, INK_LIME, INK_SKY};

unsigned calm_ink(size_t number) { return CALM[number % COUNT_OF(CALM)]; }

unsigned cause_ink(PathCause cause) {
    static const unsigned inks[CAUSES] = {
        [CAUSE_HOST] = INK_PURPLE, [CAUSE_COMPUTE] = INK_BLUE, [CAUSE_COMM] = INK_YELLOW,
        [CAUSE_COPY] = INK_GREEN,  [CAUSE_LATENCY] = INK_GREY, [CAUSE_UNEXPLAINED] = INK_GREY,
    };
    return inks[cause];
}

uint32_t cause_glyph(const Grid *grid, PathCause cause) {
    static const struct {
        uint32_t unicode;
        char ascii;
    } glyphs[CAUSES] = {
        [CAUSE_COMPUTE] = {GLYPH_BLOCK, '#'},     [CAUSE_COMM] = {GLYPH_DARK_SHADE, '='},
        [CAUSE_COPY] = {GLYPH_MEDIUM_SHADE, '+'}, [CAUSE_HOST] = {GLYPH_LIGHT_SHADE, '-'},
        [CAUSE_LATENCY] = {GLYPH_DOT, '.'},       [CAUSE_UNEXPLAINED] = {'?', '?'},
    };
    return glyph(grid, glyphs[cause].unicode, glyphs[cause].ascii);
}

Meaning value_meaning(const Run *run, const Key *key, StrId value) {
    const IndexList *values = key_distinct(run, key);
    if (!value) return (Meaning){INK_GREY, "none"};

    /* Only the first few are searched, since this is asked for every cell. */
    for (size_t i = 0; i < MIN(values->count, 4 * COUNT_OF(CALM)); i++)
        if (values->at[i] == value) return (Meaning){calm_ink(i), run_text(run, value)};
    return (Meaning){calm_ink(value), run_text(run, value)};
}

static Meaning cause_meaning(PathCause cause) { return (Meaning){cause_ink(cause), CAUSE_WORDS[cause]}; }

static Meaning role_meaning(const Run *run, uint32_t span) {
    if (run->flags[span] & SPAN_WAITS) return (Meaning){INK_GREY, "waiting"};

    switch (span_role(run, span)) {
    case ROLE_COMPUTE: return cause_meaning(CAUSE_COMPUTE);
    case ROLE_COMM: return cause_meaning(CAUSE_COMM);
    case ROLE_COPY: return cause_meaning(CAUSE_COPY);
    default: return cause_meaning(CAUSE_HOST);
    }
}

static Meaning name_meaning(const TrackView *view, uint32_t span) {
    const TrackIndex *palette = view->palette ? view->palette : view->index;
    const char *name = run_text(view->run, span_slot(view->run, span, SITE_NAME));

    for (size_t rank = 0; rank < LEADING_NAMES && palette->leading[rank]; rank++)
        if (same_text(palette->leading[rank], name)) return (Meaning){calm_ink(rank), name};
    return (Meaning){INK_KHAKI, "other"};
}

Meaning span_meaning(const TrackView *view, uint32_t span) {
    const Run *run = view->run;
    const Key *key = view->colour_key;

    if (span >= run->span_count) return (Meaning){INK_KHAKI, view->index->has_roles || key ? "summary" : "other"};
    if (key) return value_meaning(run, key, key_value(run, key, span));
    return view->index->has_roles ? role_meaning(run, span) : name_meaning(view, span);
}

bool takes_name_ink(const TrackView *view, uint32_t span) {
    if (view->colour_key || span >= view->run->span_count) return false;

    unsigned ink = span_meaning(view, span).ink;
    return view->index->has_roles ? ink == cause_ink(CAUSE_HOST) || ink == cause_ink(CAUSE_COMPUTE) : ink == INK_KHAKI;
}

unsigned name_ink(const TrackView *view, uint32_t span) {
    unsigned hue = hue_of(run_text(view->run, span_slot(view->run, span, SITE_NAME)));

    if (view->index->has_roles) return BESIDE_CAUSES[hue % COUNT_OF(BESIDE_CAUSES)];
    return calm_ink(LEADING_NAMES + hue % (COUNT_OF(CALM) - LEADING_NAMES));
}

unsigned legend_add(Legend *legend, Meaning meaning, int cells) {
    const char **word = &legend->inks[meaning.ink].word;

    if (!legend->inks[meaning.ink].cells) *word = meaning.word;
    else if (*word != meaning.word && !same_text(*word, meaning.word)) *word = NULL;

    legend->inks[meaning.ink].cells += cells;
    return meaning.ink;
}

static uint32_t frames_hidden(const TrackView *view) {
    for (size_t track = 0; track < view->states.count; track++)
        if (view->states.at[track].shows_frames) return 0;
    return view->hides_frames ? view->index->frames : 0;
}

/* Says what was found or is hidden, and cuts that from the right of `line`. */
static void draw_note(const TrackView *view, Grid *grid, Rect *line) {
    Text note = {0};
    uint32_t hidden = frames_hidden(view);

    if (view->sought) text_printf(&note, "%s found (n N Esc): %s", label_count(view->found_count).text, view->sought);
    else if (hidden) text_printf(&note, "%s %s hidden (P)", label_count(hidden).text, hidden == 1 ? "frame" : "frames");
    else if (view->hides_frames && view->index->frames) text_add(&note, "some frames hidden (P)");

    int width = MIN(display_width(text_str(&note), grid->ascii), line->width / 2);
    if (width) {
        line->width -= width + 2;
        grid_text(grid, line->x + line->width + 1, line->y, width, text_str(&note), view->sought ? ACCENT : DIM);
    }
    vec_free(&note);
}

static void add_remark(Grid *grid, Rect *line, const char *remark) {
    if (line->width < (int)strlen(remark) + 2) return;
    cut_left(line, 2 + grid_text(grid, line->x + 2, line->y, line->width - 2, remark, DIM));
}

enum { MOST_ENTRIES = INKS + CAUSES + 2 };

typedef struct {
    const char *word;
    int cells;
    uint32_t swatch; /* 0 for a remark about several colours */
    unsigned ink;
} LegendEntry;

static int larger_first(const void *left, const void *right) {
    const LegendEntry *a = left, *b = right;
    return a->cells != b->cells ? COMPARE(b->cells, a->cells) : strcmp(a->word, b->word);
}

/* Returns how many there are. */
static size_t list_entries(const Legend *legend, const Grid *grid, LegendEntry *entries) {
    size_t count = 0;
    int shared = 0;

    for (unsigned ink = 0; grid->colour && ink < INKS; ink++) {
        LegendEntry entry = {legend->inks[ink].word, legend->inks[ink].cells, glyph(grid, GLYPH_BLOCK, '#'), ink};
        if (entry.word) entries[count++] = entry;
        else shared += entry.cells;
    }
    for (PathCause cause = CAUSE_HOST; cause < CAUSES; cause++) {
        LegendEntry entry = {CAUSE_WORDS[cause], legend->patterns[cause], cause_glyph(grid, cause), cause_ink(cause)};
        if (entry.cells) entries[count++] = entry;
    }

    if (shared) entries[count++] = (LegendEntry){.word = "colours repeat", .cells = shared};
    if (legend->by_name && grid->colour)
        entries[count++] = (LegendEntry){.word = "other colours: by name", .cells = legend->by_name};

    qsort(entries, count, sizeof *entries, larger_first);
    return count;
}

/* False if it does not fit. */
static bool draw_entry(const LegendEntry *entry, const char *word, Grid *grid, Rect *line) {
    enum { GAP = 2, SWATCH = 2 };
    int indent = entry->swatch ? GAP + SWATCH : GAP;
    if (line->width < indent + display_width(word, grid->ascii)) return false;

    if (entry->swatch) grid_put(grid, line->x + GAP, line->y, entry->swatch, style(entry->ink, 0));
    cut_left(line, indent);
    cut_left(line, grid_text(grid, line->x, line->y, line->width, word, DIM));
    return true;
}

void legend_draw(const TrackView *view, const Legend *legend, Grid *grid, Rect line) {
    enum { LONGEST_WORD = 32 };
    draw_note(view, grid, &line);
    if (view->colour_key && grid->colour) add_remark(grid, &line, label_format("%.20s:", view->colour_key->name).text);

    LegendEntry entries[MOST_ENTRIES];
    ListedName words[MOST_ENTRIES] = {0};
    size_t count = list_entries(legend, grid, entries);
    for (size_t i = 0; i < count; i++) words[i] = (ListedName){.raw = entries[i].word, .width = LONGEST_WORD};
    fit_names_apart(words, count, grid->ascii);

    size_t drawn = 0;
    while (drawn < count && draw_entry(&entries[drawn], text_str(&words[drawn].shown), grid, &line)) drawn++;
    for (size_t i = 0; i < count; i++) vec_free(&words[i].shown);

    if (drawn < count) add_remark(grid, &line, label_format("+%zu", count - drawn).text);
    else if (!run_is_aggregated(view->run)) add_remark(grid, &line, "height: busy share");
}
