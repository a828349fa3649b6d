#include "tracetop/ui/keys.h"

const Binding BINDINGS[] = {
    {"Panes", DO_PANE, {'1', '2', '3', '4', '5', '6', '7'}, "pane", "go to a pane"},
    {NULL, DO_NEXT_PANE, {PRESS_TAB}, "pane", "next pane"},
    {NULL, DO_PREVIOUS_PANE, {PRESS_BACK_TAB}, NULL, "previous pane"},
    {NULL, DO_VIEW, {'V'}, "view", "next view of this pane"},
    {NULL, DO_PREVIOUS_VIEW, {'U'}, NULL, "previous view"},
    {NULL, DO_PREVIOUS_RUN, {'['}, NULL, "previous run"},
    {NULL, DO_NEXT_RUN, {']'}, "run", "next run"},
    {NULL, DO_ENTER, {PRESS_ENTER}, "deeper", "one step deeper"},
    {NULL, DO_BACK, {PRESS_ESCAPE}, "back", "back the way you came"},
    {"Moving", DO_UP, {PRESS_UP, 'k'}, NULL, "up"},
    {NULL, DO_DOWN, {PRESS_DOWN, 'j'}, NULL, "down"},
    {NULL, DO_LEFT, {PRESS_LEFT, 'h'}, NULL, "left, or fold"},
    {NULL, DO_RIGHT, {PRESS_RIGHT, 'l'}, NULL, "right, or unfold"},
    {NULL, DO_PAGE_UP, {PRESS_PAGE_UP}, NULL, "a page up"},
    {NULL, DO_PAGE_DOWN, {PRESS_PAGE_DOWN}, NULL, "a page down"},
    {NULL, DO_HALF_UP, {CONTROL('U')}, NULL, "half a page up"},
    {NULL, DO_HALF_DOWN, {CONTROL('D')}, NULL, "half a page down"},
    {NULL, DO_TOP, {PRESS_HOME, 'g'}, NULL, "first row"},
    {NULL, DO_BOTTOM, {PRESS_END, 'G'}, NULL, "last row"},
    {NULL, DO_FOLD, {' '}, "fold", "fold or unfold"},
    {NULL, DO_EXPAND, {'E'}, "expand", "unfold all"},
    {NULL, DO_COLLAPSE, {'C'}, NULL, "fold all"},
    {"Narrowing", DO_FILTER, {'/'}, "filter", "filter as you type"},
    {NULL, DO_PICK_TARGET, {'t'}, "pick", "pick a target"},
    {NULL, DO_PICK_MODULE, {'m'}, "pick", "pick a module"},
    {NULL, DO_PICK_ELEMENT, {'e'}, "pick", "pick an element"},
    {NULL, DO_SCOPE, {'*'}, "focus", "this name and below"},
    {NULL, DO_UNSCOPE, {PRESS_BACKSPACE}, "widen", "clear innermost scope"},
    {NULL, DO_PREVIOUS_STEP, {'{'}, NULL, "previous launch or step"},
    {NULL, DO_NEXT_STEP, {'}'}, "launch", "next launch or step"},
    {NULL, DO_NEXT_MATCH, {'n'}, "match", "next match"},
    {NULL, DO_PREVIOUS_MATCH, {'N'}, NULL, "previous match"},
    {"Tables", DO_SORT_LEFT, {'<'}, NULL, "sort by previous column"},
    {NULL, DO_SORT_RIGHT, {'>'}, "sort", "sort by next column"},
    {NULL, DO_REVERSE, {'I'}, NULL, "reverse the order"},
    {NULL, DO_GROUP, {'b'}, "group", "group by keys"},
    {NULL, DO_COLUMNS, {'c'}, "columns", "choose columns"},
    {NULL, DO_STAT, {'S'}, "stat", "total, avg, p50 or min"},
    {NULL, DO_ZONE, {'z'}, "zone", "pick the cores' zone"},
    {NULL, DO_MEASURE, {'Z'}, "start/end", "its total, start or end"},
    {"Timeline", DO_ZOOM_IN, {'w', '+', '='}, NULL, "zoom in"},
    {NULL, DO_ZOOM_OUT, {'s', '-'}, "zoom", "zoom out"},
    {NULL, DO_PAN_LEFT, {'a'}, NULL, "pan left"},
    {NULL, DO_PAN_RIGHT, {'d'}, "pan", "pan right"},
    {NULL, DO_FIT, {'f'}, "fit", "fit the selection"},
    {NULL, DO_WHOLE, {'0'}, "all", "the whole trace"},
    {NULL, DO_PREVIOUS_SPAN, {','}, NULL, "previous span in the row"},
    {NULL, DO_NEXT_SPAN, {'.'}, "span", "next span in the row"},
    {NULL, DO_JUMP, {'J'}, "jump", "follow a launch or flow"},
    {NULL, DO_RANGE, {'v'}, "range", "start or end a range"},
    {NULL, DO_PIN, {'p'}, NULL, "pin the lane"},
    {NULL, DO_HIDE, {'H'}, NULL, "hide it (E shows all)"},
    {NULL, DO_FIND, {'F'}, "find", "find, hiding nothing"},
    {NULL, DO_SQUEEZE, {'u'}, "squeeze", "squeeze idle stretches"},
    {NULL, DO_FRAMES, {'P'}, "Python", "hide or show Python frames"},
    {"Compare", DO_MARK_A, {'A'}, "mark A", "mark this as side A"},
    {NULL, DO_MARK_B, {'B'}, "mark B", "mark this as side B"},
    {NULL, DO_SWAP, {'X'}, "swap", "swap the sides"},
    {NULL, DO_ALIGN, {'L'}, "align", "align on the selection"},
    {NULL, DO_WHAT_IF, {'W'}, "what if", "what if this were faster?"},
    {"Other", DO_DETAILS, {'i'}, "details", "details of the selection"},
    {NULL, DO_DETAILS_UP, {'('}, NULL, "scroll the details up"},
    {NULL, DO_DETAILS_DOWN, {')'}, NULL, "scroll the details down"},
    {NULL, DO_COPY, {'y'}, NULL, "copy the row"},
    {NULL, DO_COPY_COMMAND, {'Y'}, NULL, "copy the view's command"},
    {NULL, DO_EXPORT, {'x'}, "export", "export to a file"},
    {NULL, DO_REPAIRS, {'!'}, "repairs", "repairs and notes"},
    {NULL, DO_OPEN, {'o'}, "open", "open another file"},
    {NULL, DO_RELOAD, {'R'}, "reload", "reload, keeping a baseline"},
    {NULL, DO_FOLLOW, {'T'}, "follow", "follow changes, or stop"},
    {NULL, DO_HELP, {'?', PRESS_F1}, "help", "this help"},
    {NULL, DO_REPAINT, {CONTROL('L')}, NULL, "repaint"},
    {NULL, DO_QUIT, {'q', CONTROL('C')}, "quit", "quit"},
    {0},
};

static const struct {
    uint32_t key;
    const char *name;
} NAMES[] = {
    {PRESS_TAB, "Tab"},
    {PRESS_ENTER, "Enter"},
    {PRESS_ESCAPE, "Esc"},
    {PRESS_BACKSPACE, "Backspace"},
    {' ', "Space"},
    {PRESS_UP, "Up"},
    {PRESS_DOWN, "Down"},
    {PRESS_LEFT, "Left"},
    {PRESS_RIGHT, "Right"},
    {PRESS_PAGE_UP, "PgUp"},
    {PRESS_PAGE_DOWN, "PgDn"},
    {PRESS_HOME, "Home"},
    {PRESS_END, "End"},
    {PRESS_BACK_TAB, "Shift-Tab"},
    {PRESS_DELETE, "Del"},
    {PRESS_F1, "F1"},
};

static const char CONTROL_PREFIX[] = "Ctrl-";

static bool binds(const Binding *binding, uint32_t key) {
    for (size_t i = 0; i < COUNT_OF(binding->keys); i++)
        if (binding->keys[i] == key) return true;
    return false;
}

Action action_of_key(uint32_t key) {
    if (!key) return DO_NOTHING;

    for (const Binding *binding = BINDINGS; binding->action != DO_NOTHING; binding++)
        if (binds(binding, key)) return binding->action;
    return DO_NOTHING;
}

Action action_in_list(uint32_t key) {
    if (key == PRESS_WHEEL_UP) return DO_UP;
    if (key == PRESS_WHEEL_DOWN) return DO_DOWN;
    return action_of_key(key);
}

const Binding *binding_of(Action action) {
    const Binding *binding = BINDINGS;
    while (binding->action != DO_NOTHING && binding->action != action) binding++;
    return binding;
}

Label key_label(uint32_t key) {
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (NAMES[i].key == key) return label_format("%s", NAMES[i].name);

    if (key < ' ') return label_format("%s%c", CONTROL_PREFIX, (char)(key + '@'));
    return label_format("%c", (char)key);
}

uint32_t key_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (strcmp(NAMES[i].name, name) == 0) return NAMES[i].key;

    if (starts_with(name, CONTROL_PREFIX)) return CONTROL((uint32_t)name[strlen(CONTROL_PREFIX)]);
    return strlen(name) == 1 ? (unsigned char)name[0] : 0;
}

Label binding_keys(const Binding *binding) {
    if (binding->action == DO_PANE) return label_format("1-7");

    Label all = key_label(binding->keys[0]);
    for (size_t i = 1; i < COUNT_OF(binding->keys) && binding->keys[i]; i++)
        all = label_format("%.30s %.12s", all.text, key_label(binding->keys[i]).text);
    return all;
}

bool action_moves(Action action, int page, size_t count, size_t *cursor) {
    int64_t lines = MAX(page, 2);
    int64_t step = 0;

    switch (action) {
    case DO_UP: step = -1; break;
    case DO_DOWN: step = 1; break;
    case DO_PAGE_UP: step = 1 - lines; break;
    case DO_PAGE_DOWN: step = lines - 1; break;
    case DO_HALF_UP: step = -lines / 2; break;
    case DO_HALF_DOWN: step = lines / 2; break;
    case DO_TOP: step = -(int64_t)count; break;
    case DO_BOTTOM: step = (int64_t)count; break;
    default: return false;
    }

    *cursor = (size_t)CLAMP((int64_t)*cursor + step, 0, (int64_t)count - 1);
    return true;
}

size_t scrolled_to(size_t top, size_t cursor, size_t count, int height) {
    size_t rows = (size_t)MAX(height, 1);

    /* A step off the page scrolls by a line, but a jump is centred. */
    bool jumped = cursor + 1 < top || cursor > top + rows;
    if (jumped) top = cursor - MIN(cursor, rows / 2);

    size_t earliest = cursor + 1 - MIN(cursor + 1, rows);
    size_t last_page = count - MIN(count, rows);
    top = CLAMP(top, earliest, cursor);
    return MIN(top, last_page);
}
