#include "tracetop/ui/terminal.h"
#include "tracetop/io/outfile.h"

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

/* How far a key sequence that curses does not know has been read. */
typedef enum { ESCAPE_NONE, ESCAPE_BEGUN, ESCAPE_PARAMETERS, ESCAPE_LAST_LETTER } Escape;

static struct {
    SCREEN *screen;
    FILE *keyboard;
    int fd;
    int wake[2]; /* a signal writes here to end the wait */
    bool mouse, colour, hung_up;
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
    [INK_PLAIN] = {-1, -1},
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

/* The red, green and blue of a colour from 16 to 255: a cube of six levels, then greys. */
static int direct_colour(int index) {
    enum { FIRST_OF_CUBE = 16, FIRST_GREY = 232, LEVELS = 6 };
    static const int levels[LEVELS] = {0, 95, 135, 175, 215, 255};
    if (index >= FIRST_GREY) return (8 + 10 * (index - FIRST_GREY)) * 0x010101;

    int cube = index - FIRST_OF_CUBE;
    return levels[cube / LEVELS / LEVELS] << 16 | levels[cube / LEVELS % LEVELS] << 8 | levels[cube % LEVELS];
}

static int colour_number(int rich, int basic) {
    if (tigetnum("colors") >= 1 << 24) return direct_colour(rich);
    return COLORS >= 256 ? rich : basic;
}

static void choose_colours(void) {
    enum { RICH_BLACK = 16 };
    start_color();
    use_default_colors();

    for (int ink = 1; ink < INKS; ink++) {
        int colour = colour_number(PALETTE[ink].rich, PALETTE[ink].basic);
        init_extended_pair(ink, colour, -1);
        init_extended_pair(INKS + ink, colour_number(RICH_BLACK, COLOR_BLACK), colour);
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
    if (write(terminal.wake[1], "!", 1) < 0) errno = saved; /* a full pipe wakes the wait anyway */
}

static void catch_signal(int number, void (*handler)(int)) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

static void prepare_farewell(void) {
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    Text text = {0};
    if (terminal.mouse) text_add(&text, "\033[?1006l\033[?1000l");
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
    return name && *name && setupterm(name, STDOUT_FILENO, &status) == OK && del_curterm(cur_term) == OK;
}

static bool start_curses(Error *error) {
    const char *name = getenv("TERM");
    terminal.screen = terminfo_knows(name) ? newterm(NULL, stdout, terminal.keyboard) : NULL;
    if (terminal.screen && tigetstr("cup")) return true;
    terminal_close();
    return fail(error,
                "the terminal type '%s' is unknown or cannot move the cursor; set TERM, as in TERM=xterm, or ask for a "
                "--report",
                name ? name : "");
}

bool terminal_open(bool mouse, bool *colour, Error *error) {
    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "r");
    if (!terminal.keyboard || pipe(terminal.wake) != 0)
        return fail(error, "cannot read keys from /dev/tty: %s; ask for a --report instead", strerror(errno));
    terminal.fd = fileno(terminal.keyboard);
    for (int end = 0; end < 2; end++) fcntl(terminal.wake[end], F_SETFL, O_NONBLOCK);
    tcgetattr(terminal.fd, &terminal.modes);
    catch_signal(SIGWINCH, on_signal);
    catch_signal(SIGCONT, on_signal);
    catch_signal(SIGTSTP, on_signal);
    if (!start_curses(error)) return false;
    terminal.mouse = mouse && tigetstr("kmous");
    prepare_farewell();
    in_use = 1;
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    typeahead(-1);
    curs_set(0);
    if (!getenv("ESCDELAY")) set_escdelay(ESCAPE_DELAY_MS);
    terminal.colour = *colour = *colour && has_colors() && tigetnum("pairs") >= 2 * INKS;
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

static void follow_size(void) {
    struct winsize size;
    resized = 0;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, TRUE);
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

static void present(const Grid *grid) {
    if (suspending) suspend();
    for (int y = 0; y < MIN(grid->height, LINES); y++) {
        for (int x = 0; x < MIN(grid->width, COLS); x++) {
            const GridCell *cell = grid_cell(grid, x, y);
            unsigned look = cell->style.look;
            bool on_ink = look & LOOK_FILL && terminal.colour && cell->style.ink;
            attr_t attributes = (look & LOOK_BOLD && !on_ink ? A_BOLD : 0) | (look & LOOK_DIM ? A_DIM : 0) |
                                (look & LOOK_REVERSE ? A_REVERSE : 0);
            cchar_t character;
            if (!cell->character) continue;
            setcchar(&character, (wchar_t[]){(wchar_t)cell->character, (wchar_t)cell->mark, 0}, attributes,
                     (short)(!terminal.colour ? 0 : cell->style.ink + (on_ink ? INKS : 0)), NULL);
            mvwadd_wch(stdscr, y, x, &character);
        }
    }
    wrefresh(stdscr);
}

static Press translate_mouse(void) {
    MEVENT event;
    if (getmouse(&event) != OK) return (Press){0};
    uint32_t key = event.bstate & BUTTON4_PRESSED   ? PRESS_WHEEL_UP
                   : event.bstate & BUTTON5_PRESSED ? PRESS_WHEEL_DOWN
                   : event.bstate & BUTTON1_PRESSED ? PRESS_CLICK
                                                    : 0;
    return (Press){key, event.x, event.y};
}

static Press translate(int kind, wint_t code) {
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
    if (kind != KEY_CODE_YES)
        return (Press){.key = code == '\r' ? PRESS_ENTER : code == '\b' ? PRESS_BACKSPACE : (uint32_t)code};
    for (size_t i = 0; i < COUNT_OF(specials); i++)
        if (specials[i].code == code) return (Press){.key = specials[i].key};
    return code == KEY_MOUSE ? translate_mouse() : (Press){0};
}

/* True if the keyboard is ready. `wake` may be -1, and `limit` NULL for none. macOS cannot poll /dev/tty. */
static bool wait_for_input(int wake, struct timeval *limit) {
    fd_set ready;
    FD_ZERO(&ready);
    FD_SET(terminal.fd, &ready);
    if (wake >= 0) FD_SET(wake, &ready);

    return select(MAX(terminal.fd, wake) + 1, &ready, NULL, NULL, limit) > 0 && FD_ISSET(terminal.fd, &ready);
}

/* The bytes of a sequence that curses does not know arrive together, and are no keys: not even its Escape. */
static void take_press(Press press) {
    uint32_t key = press.key;
    Escape escape = terminal.escape;
    terminal.escape = ESCAPE_NONE;

    if (escape == ESCAPE_BEGUN && (key == '[' || key == 'O')) {
        terminal.queued--;
        terminal.escape = ESCAPE_PARAMETERS;
    } else if (escape == ESCAPE_PARAMETERS && key >= ' ' && key < PRESS_BACKSPACE) {
        if (key == '[') terminal.escape = ESCAPE_LAST_LETTER;                  /* the Linux console's function keys */
        else if (key < '@' && key != '$') terminal.escape = ESCAPE_PARAMETERS; /* rxvt ends some with '$' */
    } else if (key && escape != ESCAPE_LAST_LETTER) {
        terminal.queue[terminal.queued++] = press;
        if (key == PRESS_ESCAPE) terminal.escape = ESCAPE_BEGUN;
    }
}

/* The hang-up signal may be ignored or never sent, so input that stays ready and yields nothing is one too. */
static void read_keys(void) {
    enum { EMPTY_READS = 4096 };

    for (int empty = 0; terminal.queued < QUEUE_LENGTH && !terminal.hung_up;) {
        wint_t code = 0;
        int kind = wget_wch(stdscr, &code);
        struct timeval patience = {.tv_usec = terminal.escape >= ESCAPE_PARAMETERS ? ESCAPE_DELAY_MS * 1000 : 0};

        if (kind != ERR) take_press(translate(kind, code));
        else if (wait_for_input(-1, &patience)) terminal.hung_up = ++empty == EMPTY_READS;
        else break;
    }
    terminal.escape = ESCAPE_NONE;
}

static uint32_t waiting_key(void) {
    if (!terminal.queued) read_keys();
    return terminal.hung_up ? 'q' : terminal.queued ? terminal.queue[0].key : 0;
}

static void drop_key(void) {
    if (terminal.queued) memmove(terminal.queue, terminal.queue + 1, --terminal.queued * sizeof *terminal.queue);
}

/* Escape and the keys before it are used up. A quitting key stays, and alone. */
static bool called_off(void) {
    read_keys();

    for (size_t i = 0; i < terminal.queued; i++) {
        uint32_t key = terminal.queue[i].key;
        if (action_of_key(key) == DO_FILTER || action_of_key(key) == DO_OPEN || action_of_key(key) == DO_EXPORT)
            break; /* text follows */
        if (key != PRESS_ESCAPE && action_of_key(key) != DO_QUIT) continue;

        for (size_t used = i + (key == PRESS_ESCAPE); used; used--) drop_key();
        return true;
    }
    return terminal.hung_up;
}

WaitResult terminal_wait(Press *press) {
    for (;;) {
        char signals[64];
        while (read(terminal.wake[0], signals, sizeof signals) > 0) {}
        if (suspending) suspend();
        if (resized) {
            follow_size();
            return WAIT_REDRAW;
        }
        if (waiting_key()) {
            *press = terminal.queue[0];
            drop_key();
            return terminal.hung_up ? WAIT_CLOSED : WAIT_PRESS;
        }
        wait_for_input(terminal.wake[0], NULL);
    }
}

static void copy(const char *text) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    Text sequence = {0};
    text_add(&sequence, "\033]52;c;");
    for (size_t i = 0, length = strlen(text); i < length; i += 3) {
        uint32_t group = 0;
        for (size_t k = 0; k < 3; k++) group = group << 8 | (i + k < length ? (unsigned char)text[i + k] : 0U);
        for (size_t k = 0; k < 4; k++)
            text_char(&sequence, (char)(i + k <= length ? digits[group >> (18 - 6 * k) & 63] : '='));
    }
    text_char(&sequence, '\a');
    write_all(STDOUT_FILENO, text_slice(&sequence));
    vec_free(&sequence);
}

static void repaint(void) { clearok(curscr, TRUE); }

const Host TERMINAL_HOST = {
    .present = present, .waiting_key = waiting_key, .called_off = called_off, .copy = copy, .repaint = repaint};
