/* Times the explorer with no terminal: latency FILE ['KEYS']...
 *
 * Prints a line for the first frame, then one for each list of blank-separated key names. It holds the worst of three
 * figures over those keys, in milliseconds: from key to finished frame, the main thread's processor time in that, and
 * the longest that the explorer went without looking for the next key. */
#include "tracetop/cli/options.h"
#include "tracetop/io/scan.h"
#include "tracetop/ui/app.h"

#include <locale.h>
#include <stdio.h>
#include <time.h>

enum { WIDTH = 200, HEIGHT = 50 };

typedef struct {
    double wall, processor, deaf;
} Times;

static Times began, worst;

static double now_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static uint32_t look_for_key(void) {
    double now = now_ms(CLOCK_MONOTONIC);
    worst.deaf = fmax(worst.deaf, now - began.deaf);
    began.deaf = now;
    return 0;
}

static bool is_called_off(void) { return look_for_key() != 0; }

static void begin_frame(void) {
    began.deaf = began.wall = now_ms(CLOCK_MONOTONIC);
    began.processor = now_ms(CLOCK_THREAD_CPUTIME_ID);
}

static void finish_frame(App *app) {
    app_draw(app);
    look_for_key();
    worst.wall = fmax(worst.wall, now_ms(CLOCK_MONOTONIC) - began.wall);
    worst.processor = fmax(worst.processor, now_ms(CLOCK_THREAD_CPUTIME_ID) - began.processor);
}

static void print_worst(void) {
    printf("%.2f %.2f %.2f\n", worst.wall, worst.processor, worst.deaf);
    worst = (Times){0};
}

static bool press_each(App *app, char *keys, Error *error) {
    for (const char *name = strtok(keys, " "); name; name = strtok(NULL, " ")) {
        if (!key_named(name)) return fail(error, "there is no key '%s'", name);
        begin_frame();
        app_press(app, (Press){.key = key_named(name)});
        finish_frame(app);
    }
    print_worst();
    return true;
}

static bool time_keys(const Request *request, char **lists, Error *error) {
    static const Host host = {.waiting_key = look_for_key, .called_off = is_called_off};
    TextList failures = {0};
    begin_frame();
    App *app = app_new(request, &host);
    app_resize(app, WIDTH, HEIGHT);
    bool ok = app_start(app, &failures) || fail(error, "%s", failures.at[0]);
    if (ok) {
        finish_frame(app);
        print_worst();
    }
    for (; ok && *lists; lists++) ok = press_each(app, *lists, error);
    app_free(app);
    text_list_free(&failures);
    return ok;
}

int main(int argc, char **argv) {
    Options options = {0};
    Error error;
    if (!setlocale(LC_CTYPE, "C.UTF-8")) setlocale(LC_CTYPE, "en_US.UTF-8");
    scan_uses_vectors = true;
    bool ok = (argc > 1 || fail(&error, "usage: latency FILE ['KEYS']...")) &&
              options_parse(&options, 2, argv, &error) && options_list_runs(&options, &error);
    options.request.colour = true;
    ok = ok && time_keys(&options.request, argv + 2, &error);
    if (!ok) fprintf(stderr, "latency: %s\n", error.message);
    options_free(&options);
    return !ok;
}
