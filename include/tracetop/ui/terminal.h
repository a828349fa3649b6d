/* The only user of curses. Whatever ends the program, the terminal is given back as it was. */
#ifndef TRACETOP_UI_TERMINAL_H
#define TRACETOP_UI_TERMINAL_H

#include "tracetop/base/error.h"
#include "tracetop/ui/host.h"

extern const Host TERMINAL_HOST;

/* Reads keys from /dev/tty when standard input is not a terminal. Clears *colour if the terminal has none. */
bool terminal_open(bool mouse, bool *colour, Error *error);
void terminal_close(void);

/* Restores the terminal without curses, if it is open. Safe in a signal handler. */
void terminal_rescue(void);

void terminal_size(int *width, int *height);

typedef enum { WAIT_PRESS, WAIT_REDRAW, WAIT_NEWS, WAIT_CLOSED } WaitResult;

/* Sleeps until something happens, or `news`, which may be -1, can be read. `press` means something only after
 * WAIT_PRESS. */
WaitResult terminal_wait(int news, Press *press);

#endif
