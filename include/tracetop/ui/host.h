/* What the explorer needs of a terminal. Tests run it with none: every function may be NULL. */
#ifndef TRACETOP_UI_HOST_H
#define TRACETOP_UI_HOST_H

#include "tracetop/ui/grid.h"
#include "tracetop/ui/keys.h"

typedef struct {
    void (*present)(const Grid *grid);
    uint32_t (*waiting_key)(void); /* the next key, left unread; 0 if there is none */
    bool (*called_off)(void);      /* by a key, even one behind others */
    void (*copy)(const char *text);
    void (*repaint)(void);
} Host;

#endif
