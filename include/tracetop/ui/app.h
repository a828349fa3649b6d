/* The explorer without a terminal: keys go in, a Grid comes out. */
#ifndef TRACETOP_UI_APP_H
#define TRACETOP_UI_APP_H

#include "tracetop/ui/explorer.h"
#include "tracetop/ui/host.h"

typedef struct App App;

/* Borrows both. */
ALLOCATES App *app_new(const Request *request, const Host *host);
void app_free(App *app);

/* Loads the request's runs and applies its filter. Adds a message for each failure; false if there is nothing to show.
 */
bool app_start(App *app, TextList *failures);

/* Takes over a run that is already loaded. Call app_start afterwards. */
void app_add_run(App *app, Run *run, const RunSpec *spec);

void app_resize(App *app, int width, int height);
void app_press(App *app, Press press);

/* Valid until the next call on the app. */
const Grid *app_draw(App *app);

/* Does work that the last frame left for later, until a key comes. True if there is a new frame to draw. */
bool app_catch_up(App *app);

/* Can be read when app_take_news may have some; -1 while none is wanted. */
int app_news_fd(const App *app);

/* Takes in what following has found. True if there is a new frame to draw. */
bool app_take_news(App *app);

/* Adds a message for each followed input that cannot be read. */
void app_add_failures(const App *app, TextList *failures);

bool app_has_quit(const App *app);
bool app_has_repairs(const App *app);

#endif
