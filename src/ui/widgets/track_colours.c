#include "track_colours.h"
#include "tracetop/base/utf8.h"
#include "tracetop/ui/glyphs.h"

static const unsigned CALM[] = {INK_BLUE, INK_YELLOW, INK_GREEN,  INK_PURPLE, INK_PINK,
                                INK_TEAL, INK_LIME,   INK_ORANGE, INK_SKY,    INK_KHAKI};

/* Those that no cause has. */
static const unsigned BESIDE_CAUSES[] = {INK_PINK, INK_TEAL, INK_LIME, INK_SKY, INK_KHAKI};

unsigned calm_ink(size_t number) { return CALM[number % COUNT_OF(CALM)]; }

unsigned cause_ink(PathCause cause) {
    static const unsigned inks[CAUSES] = {
        [CAUSE_HOST] = INK_PURPLE, [CAUSE_COMPUTE] = INK_BLUE, [CAUSE_COMM] = INK_YELLOW,
        [CAUSE_COPY] = INK_GREEN,  [CAUSE_LATENCY] = INK_GREY, [CAUSE_UNEXPLAINED] = INK_GREY,
    };
    return inks[cause];
}

Meaning value_meaning(const Run *run, const Key *key, StrId value) {
    const IndexList *values = key_distinct(run, key);
    bool is_unique = values->count <= COUNT_OF(CALM);
    if (!value) return (Meaning){INK_GREY, "none"};

    /* Only the first few are searched, since this is asked for every cell. */
    for (size_t i = 0; i < MIN(values->count, 4 * COUNT_OF(CALM)); i++)
        if (values->at[i] == value) return (Meaning){calm_ink(i), is_unique ? run_text(run, value) : NULL};
    return (Meaning){calm_ink(value), NULL};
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

const Key *meaning_key(const TrackView *view) {
    if (view->colour_key) return view->colour_key;
    return view->run->sums_over_cores ? view->index->sequence.key : NULL;
}

Meaning span_meaning(const TrackView *view, uint32_t span) {
    const Run *run = view->run;
    const Key *key = meaning_key(view);

    if (span >= run->span_count) return (Meaning){INK_KHAKI, view->index->has_roles && !key ? "summary" : NULL};
    if (key) return value_meaning(run, key, key_value(run, key, span));
    return view->index->has_roles ? role_meaning(run, span) : name_meaning(view, span);
}

bool takes_name_ink(const TrackView *view, uint32_t span) {
    if (view->colour_key || span >= view->run->span_count) return false;
    if (meaning_key(view)) return true;

    unsigned ink = span_meaning(view, span).ink;
    return view->index->has_roles ? ink == cause_ink(CAUSE_HOST) || ink == cause_ink(CAUSE_COMPUTE) : ink == INK_KHAKI;
}

unsigned name_ink(const TrackView *view, uint32_t span) {
    unsigned hue = hue_of(run_text(view->run, span_slot(view->run, span, SITE_NAME)));

    if (meaning_key(view)) return calm_ink(hue);
    if (view->index->has_roles) return BESIDE_CAUSES[hue % COUNT_OF(BESIDE_CAUSES)];
    return calm_ink(LEADING_NAMES + hue % (COUNT_OF(CALM) - LEADING_NAMES));
}

static uint32_t frames_hidden(const TrackView *view) {
    for (size_t track = 0; track < view->states.count; track++)
        if (view->states.at[track].shows_frames) return 0;
    return view->hides_frames ? view->index->frames : 0;
}

void legend_draw_note(const TrackView *view, Grid *grid, Rect *line) {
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

enum { SWATCH = 3, MOST_ENTRIES = COUNT_OF(CALM) + 1 };

/* Shares `width` among the legend's words, leaving out those that find no room. Returns how many are left. */
static size_t list_entries(const Legend *legend, int width, bool ascii, ListedName *words, unsigned *inks) {
    enum { LEAST_WORD = 14 };
    size_t listed = 0;

    int count = 0;
    for (unsigned ink = 0; ink < INKS; ink++)
        if (legend->words[ink]) count++;

    for (size_t i = 0; i < MOST_ENTRIES && count > 0; i++) {
        unsigned ink = i < COUNT_OF(CALM) ? CALM[i] : INK_GREY;
        const char *word = legend->words[ink];
        if (!word) continue;

        int room = MIN(MAX(width / count - SWATCH, LEAST_WORD), display_width(word, ascii));
        count--;
        if (width < SWATCH + room) continue;

        words[listed] = (ListedName){.raw = word, .width = room};
        inks[listed++] = ink;
        width -= SWATCH + room;
    }
    return listed;
}

void legend_draw(const TrackView *view, const Legend *legend, Grid *grid, Rect line) {
    const Key *key = meaning_key(view);
    if (key && grid->colour) add_remark(grid, &line, label_format("colour: %.20s", key->name).text);

    ListedName words[MOST_ENTRIES] = {0};
    unsigned inks[MOST_ENTRIES];
    size_t count = grid->colour ? list_entries(legend, line.width, grid->ascii, words, inks) : 0;
    fit_names_apart(words, count, grid->ascii);

    for (size_t i = 0; i < count; i++) {
        grid_put(grid, line.x + 1, line.y, glyph(grid, GLYPH_BLOCK, '#'), style(inks[i], 0));
        cut_left(&line, SWATCH);
        cut_left(&line, grid_text(grid, line.x, line.y, line.width, text_str(&words[i].shown), DIM));
        vec_free(&words[i].shown);
    }
    if (!run_is_aggregated(view->run)) add_remark(grid, &line, "height: busy share");
}
