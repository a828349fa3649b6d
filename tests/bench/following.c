/* Times the explorer, with no terminal, while its file grows: following FILE
 *
 * FILE must be a list of Chrome events that is left open; events are appended to it. For each pane a line gives, in
 * milliseconds: from an append after a quiet spell to the frame that has it; the longest of those times while events
 * keep coming; the longest that a key took meanwhile; and the longest that taking an update could have kept one
 * waiting.
 */
#include "tracetop/cli/options.h"
#include "tracetop/io/scan.h"
#include "tracetop/ui/app.h"

#include <locale.h>
#include <poll.h>
#include <stdio.h>

enum { WIDTH = 200, HEIGHT = 50, KEY_EVERY_MS = 30, QUIET_MS = 4000, BUSY_UPDATES = 3 };

typedef struct {
    App *app;
    FILE *file;
    uint64_t spans;
    int64_t key_ms, update_ms;
} Bench;

/* As the header gives them; 0 before there is a run. */
static uint64_t spans_shown(App *app) {
    Text screen = {0};
    grid_print(app_draw(app), &screen);

    const char *text = text_str(&screen), *end = strstr(text, " spans");
    uint64_t spans = 0, unit = 1;
    for (; end && end > text && end[-1] != ' '; end--) {
        if (!is_digit(end[-1])) continue;

        spans += unit * (uint64_t)(end[-1] - '0');
        unit *= 10;
    }
    vec_free(&screen);
    return spans;
}

/* Takes an update if one comes, and otherwise presses a key. True if it took one. */
static bool take_turn(Bench *bench) {
    static bool goes_down;
    bool has_news = poll(&(struct pollfd){.fd = app_news_fd(bench->app), .events = POLLIN}, 1, KEY_EVERY_MS) > 0;
    int64_t began = monotonic_ms();

    goes_down = !goes_down;
    if (has_news) app_take_news(bench->app);
    else app_press(bench->app, (Press){.key = goes_down ? PRESS_DOWN : PRESS_UP});
    app_draw(bench->app);

    int64_t *worst = has_news ? &bench->update_ms : &bench->key_ms;
    *worst = MAX(*worst, monotonic_ms() - began);
    return has_news;
}

static void wait_until_quiet(Bench *bench) {
    for (int64_t since = monotonic_ms(); monotonic_ms() - since < QUIET_MS;)
        if (take_turn(bench)) since = monotonic_ms();
    bench->spans = spans_shown(bench->app);
}

static int64_t time_one_append(Bench *bench) {
    bench->spans++;
    fprintf(bench->file, "{\"name\":\"late\",\"ph\":\"X\",\"ts\":%llu,\"dur\":1,\"pid\":1,\"tid\":1},\n",
            100000000ULL + 10 * bench->spans);
    fflush(bench->file);

    int64_t began = monotonic_ms();
    while (!take_turn(bench) || spans_shown(bench->app) < bench->spans) {}
    return monotonic_ms() - began;
}

static void time_pane(Bench *bench, uint32_t key) {
    app_press(bench->app, (Press){.key = key});
    app_draw(bench->app);
    wait_until_quiet(bench);
    bench->key_ms = 0;
    bench->update_ms = 0;

    int64_t after_quiet = time_one_append(bench), while_busy = 0;
    for (int i = 0; i < BUSY_UPDATES; i++) {
        int64_t taken = time_one_append(bench);
        while_busy = MAX(while_busy, taken);
    }
    printf("%lld %lld %lld %lld\n", (long long)after_quiet, (long long)while_busy, (long long)bench->key_ms,
           (long long)bench->update_ms);
}

int main(int argc, char **argv) {
    Options options = {0};
    Error error;
    TextList failures = {0};
    if (!setlocale(LC_CTYPE, "C.UTF-8")) setlocale(LC_CTYPE, "en_US.UTF-8");
    scan_uses_vectors = true;
    if (argc != 2 || !options_parse(&options, argc, argv, &error) || !options_list_runs(&options, &error)) return 2;

    options.request.follow = true;
    options.request.colour = true;
    static const Host host;
    Bench bench = {.app = app_new(&options.request, &host), .file = fopen(argv[1], "a")};
    app_resize(bench.app, WIDTH, HEIGHT);

    bool ok = bench.file && app_start(bench.app, &failures);
    if (ok) wait_until_quiet(&bench);
    for (const char *key = "12346"; ok && *key; key++) time_pane(&bench, (uint32_t)*key);

    if (bench.file) fclose(bench.file);
    app_free(bench.app);
    text_list_free(&failures);
    options_free(&options);
    return !ok;
}
