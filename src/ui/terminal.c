#include "tracetop/ui/terminal.h"
#include "tracetop/io/outfile.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <termios.h>
#include <unistd.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <term.h>

enum { ESCAPE_DELAY_MS = 25, QUEUE_LENGTH = 256 };
enum { DEFAULT_COLOUR = -1, RICH_COLOURS = 256, DIRECT_COLOURS = 1 << 24 };

/* Each ink has a colour pair for writing in it, and this much later one for writing on it. */
enum { FILL_PAIRS = INKS, PAIRS_NEEDED = FILL_PAIRS + INKS };

enum { PIPE_READ, PIPE_WRITE, PIPE_ENDS };

/* How far a key sequence that curses does not know has been read. */
typedef enum { ESCAPE_NONE, ESCAPE_BEGUN, ESCAPE_PARAMETERS, ESCAPE_LAST_LETTER } Escape;

static struct {
    SCREEN *screen;
    FILE *keyboard;
    int fd;
    int wake[PIPE_ENDS]; /* a signal writes here to end the wait */
    bool mouse, colour, hung_up;

    /* What terminal_rescue restores and writes. */
    struct termios modes;
    char farewell[512];

    Press queue[QUEUE_LENGTH];
    size_t queued;
    Escape escape;
} terminal;

static volatile sig_atomic_t in_use, resized, suspending;

/* For 256 colours, mid-tones that read on dark and on light backgrounds; then for 8. */
static const struct {
    short rich, basic;
} PALETTE[INKS] = {
    [INK_PLAIN] = {DEFAULT_COLOUR, DEFAULT_COLOUR},
    [INK_ACCENT] = {32, COLOR_CYAN},
    [INK_BAR] = {32, COLOR_CYAN},
    [INK_BAR_REST] = {110, COLOR_BLUE},
    [INK_ALERT] = {166, COLOR_MAGENTA},
    [INK_WORSE] = {167, COLOR_RED},
    [INK_BETTER] = {35, COLOR_GREEN},
    [INK_GREY] = {245, COLOR_BLUE},
    [INK_HUE] = {74, COLOR_CYAN},
    {179, COLOR_YELLOW},
    {108, COLOR_GREEN},
    {175, COLOR_MAGENTA},
    {167, COLOR_RED},
    {141, COLOR_MAGENTA},
    {73, COLOR_CYAN},
    {215, COLOR_YELLOW},
    {149, COLOR_GREEN},
    {174, COLOR_RED},
    {111, COLOR_CYAN},
    {144, COLOR_GREEN},
    [INK_HEAT] = {33, COLOR_BLUE},
    {37, COLOR_CYAN},
    {106, COLOR_GREEN},
    {214, COLOR_YELLOW},
    {203, COLOR_RED},
};

static int rgb(int red, int green, int blue) { return red << 16 | green << 8 | blue; }

/* The red, green and blue of a colour from 16 to 255: a cube of six levels, then greys. */
static int direct_colour(int index) {
    enum { FIRST_OF_CUBE = 16, LEVELS = 6, FIRST_GREY = 232, DARKEST_GREY = 8, GREY_STEP = 10 };
    static const int levels[LEVELS] = {0, 95, 135, 175, 215, 255};

    if (index >= FIRST_GREY) {
        int grey = DARKEST_GREY + GREY_STEP * (index - FIRST_GREY);
        return rgb(grey, grey, grey);
    }

    int cube = index - FIRST_OF_CUBE;
    return rgb(levels[cube / LEVELS / LEVELS], levels[cube / LEVELS % LEVELS], levels[cube % LEVELS]);
}

static int colour_number(int rich, int basic) {
    if (tigetnum("colors") >= DIRECT_COLOURS) return direct_colour(rich);
    return COLORS >= RICH_COLOURS ? rich : basic;
}

static void choose_colours(void) {
    enum { RICH_BLACK = 16 };
    start_color();
    use_default_colors();

    int black = colour_number(RICH_BLACK, COLOR_BLACK);
    for (int ink = INK_PLAIN + 1; ink < INKS; ink++) {
        int colour = colour_number(PALETTE[ink].rich, PALETTE[ink].basic);
        init_extended_pair(ink, colour, DEFAULT_COLOUR);
        init_extended_pair(FILL_PAIRS + ink, black, colour);
    }
}

void terminal_rescue(void) {
    if (!in_use) return;
    in_use = 0;

    write_all(STDOUT_FILENO, slice_of(terminal.farewell));
    tcsetattr(terminal.fd, TCSANOW, &terminal.modes);
}

static void on_signal(int number) {
    int saved = errno;

    if (number == SIGTSTP) suspending = 1;
    else resized = 1;

    ssize_t written = write(terminal.wake[PIPE_WRITE], "!", 1);
    if (written < 0) errno = saved; /* a full pipe wakes the wait anyway */
}

static void catch_signal(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(number, &action, NULL);
}

static void prepare_farewell(void) {
    static const char mouse_off[] = "\033[?1006l\033[?1000l";
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    Text text = {0};

    if (terminal.mouse) text_add(&text, mouse_off);
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        const char *sequence = tigetstr(capabilities[i]);
        if (sequence) text_append(&text, (Slice){sequence, strcspn(sequence, "$")}); /* less any padding */
    }

    snprintf(terminal.farewell, sizeof terminal.farewell, "%s", text_str(&text));
    vec_free(&text);
}

/* Asked first because newterm leaks when it fails. */
static bool terminfo_knows(const char *name) {
    int status = 0;
    if (!*name || setupterm(name, STDOUT_FILENO, &status) != OK) return false;
    return del_curterm(cur_term) == OK;
}

static bool start_curses(Error *error) {
    const char *name = getenv("TERM");
    if (!name) name = "";

    if (terminfo_knows(name)) terminal.screen = newterm(NULL, stdout, terminal.keyboard);
    if (terminal.screen && tigetstr("cup")) return true;

    terminal_close();
    return fail(error,
                "the terminal type '%s' is unknown or cannot move the cursor; set TERM, as in TERM=xterm, or ask for a "
                "--report",
                name);
}

static bool open_keyboard(Error *error) {
    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "r");
    if (!terminal.keyboard || pipe(terminal.wake) != 0)
        return fail(error, "cannot read keys from /dev/tty: %s; ask for a --report instead", strerror(errno));

    fcntl(terminal.wake[PIPE_READ], F_SETFL, O_NONBLOCK);
    fcntl(terminal.wake[PIPE_WRITE], F_SETFL, O_NONBLOCK);

    terminal.fd = fileno(terminal.keyboard);
    tcgetattr(terminal.fd, &terminal.modes);
    return true;
}

static void set_modes(void) {
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    typeahead(-1);
    curs_set(0);
    if (!getenv("ESCDELAY")) set_escdelay(ESCAPE_DELAY_MS);
}

bool terminal_open(bool mouse, bool *colour, Error *error) {
    assert(!terminal.screen);
    if (!open_keyboard(error)) return false;

    catch_signal(SIGWINCH, on_signal);
    catch_signal(SIGCONT, on_signal);
    catch_signal(SIGTSTP, on_signal);
    if (!start_curses(error)) return false;

    terminal.mouse = mouse && tigetstr("kmous");
    prepare_farewell();
    in_use = 1;
    set_modes();

    terminal.colour = *colour && has_colors() && tigetnum("pairs") >= PAIRS_NEEDED;
    *colour = terminal.colour;
    if (terminal.colour) choose_colours();

    if (terminal.mouse) {
        mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
        mouseinterval(0);
    }
    return true;
}

void terminal_close(void) {
    if (!terminal.screen) return;

    endwin();
    delscreen(terminal.screen);
    terminal.screen = NULL;
    in_use = 0;
    catch_signal(SIGTSTP, SIG_DFL);
}

static void repaint(void) { clearok(curscr, TRUE); }

static void follow_size(void) {
    resized = 0;

    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    repaint();
}

static void suspend(void) {
    suspending = 0;
    endwin();
    in_use = 0;

    catch_signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    catch_signal(SIGTSTP, on_signal);

    in_use = 1;
    wrefresh(stdscr);
    resized = 1;
}

void terminal_size(int *width, int *height) {
    *width = COLS;
    *height = LINES;
}

static bool is_on_ink(Style look) { return terminal.colour && look.look & LOOK_FILL && look.ink != INK_PLAIN; }

static attr_t attributes_of(Style look) {
    attr_t attributes = A_NORMAL;

    if (look.look & LOOK_BOLD && !is_on_ink(look)) attributes |= A_BOLD;
    if (look.look & LOOK_DIM) attributes |= A_DIM;
    if (look.look & LOOK_REVERSE) attributes |= A_REVERSE;
    return attributes;
}

static short pair_of(Style look) {
    if (!terminal.colour) return 0;
    return (short)(is_on_ink(look) ? FILL_PAIRS + look.ink : look.ink);
}

static void present_cell(const GridCell *cell, int x, int y) {
    if (!cell->character) return;

    wchar_t text[] = {(wchar_t)cell->character, (wchar_t)cell->mark, 0};
    cchar_t character;
    setcchar(&character, text, attributes_of(cell->style), pair_of(cell->style), NULL);
    mvwadd_wch(stdscr, y, x, &character);
}

static void present(const Grid *grid) {
    if (suspending) suspend();

    for (int y = 0; y < MIN(grid->height, LINES); y++)
        for (int x = 0; x < MIN(grid->width, COLS); x++) present_cell(grid_cell(grid, x, y), x, y);
    wrefresh(stdscr);
}

static uint32_t key_of_buttons(mmask_t state) {
    if (state & BUTTON4_PRESSED) return PRESS_WHEEL_UP;
    if (state & BUTTON5_PRESSED) return PRESS_WHEEL_DOWN;
    if (state & BUTTON1_PRESSED) return PRESS_CLICK;
    return 0;
}

static Press translate_mouse(void) {
    MEVENT event;
    if (getmouse(&event) != OK) return (Press){0};
    return (Press){key_of_buttons(event.bstate), event.x, event.y};
}

static uint32_t key_of_character(wint_t character) {
    if (character == '\r') return PRESS_ENTER;
    if (character == '\b') return PRESS_BACKSPACE;
    return (uint32_t)character;
}

static uint32_t key_of_code(wint_t code) {
    static const struct {
        wint_t code;
        uint32_t key;
    } specials[] = {
        {KEY_UP, PRESS_UP},
        {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP},
        {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},
        {KEY_END, PRESS_END},
        {KEY_BTAB, PRESS_BACK_TAB},
        {KEY_DC, PRESS_DELETE},
        {KEY_F(1), PRESS_F1},
        {KEY_ENTER, PRESS_ENTER},
        {KEY_BACKSPACE, PRESS_BACKSPACE},
    };

    for (size_t i = 0; i < COUNT_OF(specials); i++)
        if (specials[i].code == code) return specials[i].key;
    return 0;
}

/* The key is 0 for one that is of no use here. */
static Press translate(int kind, wint_t code) {
    if (kind != KEY_CODE_YES) return (Press){.key = key_of_character(code)};
    if (code == KEY_MOUSE) return translate_mouse();
    return (Press){.key = key_of_code(code)};
}

/* Waits for any of the descriptors, and is true if the first is ready. Each may be -1, and `limit` NULL for none. macOS
 * cannot poll /dev/tty. */
static bool wait_for_input(const int *fds, size_t count, struct timeval *limit) {
    fd_set ready;
    int highest = -1;
    FD_ZERO(&ready);

    for (size_t i = 0; i < count; i++) {
        if (fds[i] >= 0) FD_SET(fds[i], &ready);
        highest = MAX(highest, fds[i]);
    }
    return select(highest + 1, &ready, NULL, NULL, limit) > 0 && fds[0] >= 0 && FD_ISSET(fds[0], &ready);
}

static Escape after_parameter(uint32_t key) {
    if (key == '[') return ESCAPE_LAST_LETTER; /* the Linux console's function keys */
    if (key == '$') return ESCAPE_NONE;        /* rxvt ends some so */
    return key < '@' ? ESCAPE_PARAMETERS : ESCAPE_NONE;
}

static void queue_press(Press press) {
    assert(terminal.queued < QUEUE_LENGTH);
    terminal.queue[terminal.queued] = press;
    terminal.queued++;
}

static void drop_presses(size_t count) {
    assert(count <= terminal.queued);
    terminal.queued -= count;
    memmove(terminal.queue, terminal.queue + count, terminal.queued * sizeof *terminal.queue);
}

/* The bytes of a sequence that curses does not know arrive together, and are no keys: not even its Escape. */
static void take_press(Press press) {
    uint32_t key = press.key;
    Escape escape = terminal.escape;
    terminal.escape = ESCAPE_NONE;

    if (escape == ESCAPE_BEGUN && (key == '[' || key == 'O')) {
        terminal.queued--;
        terminal.escape = ESCAPE_PARAMETERS;
    } else if (escape == ESCAPE_PARAMETERS && key >= ' ' && key <= '~') {
        terminal.escape = after_parameter(key);
    } else if (key && escape != ESCAPE_LAST_LETTER) {
        queue_press(press);
        if (key == PRESS_ESCAPE) terminal.escape = ESCAPE_BEGUN;
    }
}

/* Waits briefly for the rest of a sequence, and otherwise not at all. */
static bool more_input_comes(void) {
    bool in_sequence = terminal.escape == ESCAPE_PARAMETERS || terminal.escape == ESCAPE_LAST_LETTER;
    struct timeval patience = {.tv_usec = in_sequence ? ESCAPE_DELAY_MS * 1000 : 0};
    return wait_for_input(&terminal.fd, 1, &patience);
}

/* The hang-up signal may be ignored or never sent, so input that stays ready and yields nothing is one too. */
static void read_keys(void) {
    enum { EMPTY_READS = 4096 };
    int empty = 0;

    while (terminal.queued < QUEUE_LENGTH && !terminal.hung_up) {
        wint_t code = 0;
        int kind = wget_wch(stdscr, &code);
        if (kind != ERR) {
            take_press(translate(kind, code));
            continue;
        }

        if (!more_input_comes()) break;
        empty++;
        terminal.hung_up = empty == EMPTY_READS;
    }
    terminal.escape = ESCAPE_NONE;
}

static uint32_t waiting_key(void) {
    if (!terminal.queued) read_keys();

    if (terminal.hung_up) return 'q';
    return terminal.queued ? terminal.queue[0].key : 0;
}

static bool text_follows(Action action) {
    return action == DO_FILTER || action == DO_FIND || action == DO_WHAT_IF || action == DO_OPEN || action == DO_EXPORT;
}

/* Escape and the keys before it are used up. A quitting key stays, and comes first. */
static bool called_off(void) {
    read_keys();

    for (size_t i = 0; i < terminal.queued; i++) {
        uint32_t key = terminal.queue[i].key;
        Action action = action_of_key(key);
        if (text_follows(action)) break;

        if (key == PRESS_ESCAPE) {
            drop_presses(i + 1);
            return true;
        }
        if (action == DO_QUIT) {
            drop_presses(i);
            return true;
        }
    }
    return terminal.hung_up;
}

static void drain_wake_pipe(void) {
    char signals[64];
    while (read(terminal.wake[PIPE_READ], signals, sizeof signals) > 0) {}
}

WaitResult terminal_wait(int news, Press *press) {
    for (bool has_news = false;;) {
        drain_wake_pipe();
        if (suspending) suspend();

        if (resized) {
            follow_size();
            return WAIT_REDRAW;
        }
        if (waiting_key()) {
            *press = terminal.queue[0];
            if (terminal.queued) drop_presses(1);
            return terminal.hung_up ? WAIT_CLOSED : WAIT_PRESS;
        }
        if (has_news) return WAIT_NEWS;

        const int awaited[] = {news, terminal.fd, terminal.wake[PIPE_READ]};
        has_news = wait_for_input(awaited, COUNT_OF(awaited), NULL);
    }
}

static void add_base64(Text *text, const char *bytes, size_t length) {
    enum { GROUP_BYTES = 3, GROUP_DIGITS = 4, DIGIT_BITS = 6, DIGIT_MASK = 63 };
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    for (size_t at = 0; at < length; at += GROUP_BYTES) {
        size_t taken = MIN(length - at, GROUP_BYTES);
        unsigned char padded[GROUP_BYTES] = {0};
        memcpy(padded, bytes + at, taken);
        uint32_t group = (uint32_t)(padded[0] << 16 | padded[1] << 8 | padded[2]);

        for (size_t digit = 0; digit < GROUP_DIGITS; digit++) {
            size_t shift = DIGIT_BITS * (GROUP_DIGITS - 1 - digit);
            if (digit <= taken) text_char(text, digits[group >> shift & DIGIT_MASK]);
            else text_char(text, '=');
        }
    }
}

/* Through OSC 52, which reaches the user's own clipboard over ssh too. */
static void copy(const char *text) {
    Text sequence = {0};
    text_add(&sequence, "\033]52;c;");
    add_base64(&sequence, text, strlen(text));
    text_char(&sequence, '\a');

    write_all(STDOUT_FILENO, text_slice(&sequence));
    vec_free(&sequence);
}

const Host TERMINAL_HOST = {
    .present = present, .waiting_key = waiting_key, .called_off = called_off, .copy = copy, .repaint = repaint};
