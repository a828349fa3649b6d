#include "tracetop/ui/app.h"
#include "tracetop/ui/terminal.h"

static void follow_terminal_size(App *app) {
    int width = 0, height = 0;
    terminal_size(&width, &height);
    app_resize(app, width, height);
}

static void interact(App *app) {
    WaitResult result = WAIT_REDRAW;

    while (result != WAIT_CLOSED && !app_has_quit(app)) {
        if (result == WAIT_REDRAW) follow_terminal_size(app);
        if (!TERMINAL_HOST.waiting_key()) TERMINAL_HOST.present(app_draw(app)); /* held keys are drained first */
        if (!TERMINAL_HOST.waiting_key() && app_catch_up(app)) TERMINAL_HOST.present(app_draw(app));

        Press press;
        do result = terminal_wait(app_news_fd(app), &press);
        while (result == WAIT_NEWS && !app_take_news(app));
        if (result == WAIT_PRESS) app_press(app, press);
    }
}

int explore(const Request *request, TextList *failures, bool *repaired) {
    Request granted = *request;
    Error error;

    if (!terminal_open(request->mouse, &granted.colour, &error)) {
        vec_push(failures, xstrdup(error.message));
        return 2;
    }

    App *app = app_new(&granted, &TERMINAL_HOST);
    follow_terminal_size(app);
    if (app_start(app, failures)) interact(app);
    terminal_close();

    app_add_failures(app, failures);
    *repaired = app_has_repairs(app);
    app_free(app);
    return failures->count ? 2 : 0;
}
