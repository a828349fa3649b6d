/* Runs the explorer with no terminal: replay WIDTHxHEIGHT 'KEYS' [OPTION]... FILE...
 *
 * KEYS are separated by blanks: key names as help shows them, text:WORD, click:X,Y, wheel:X,Y, size:WxH, shot (prints
 * the screen, as the end does), idle (does what a frame left for later), and random:SEED,COUNT for that many random
 * keys, clicks and resizes. */
#include "tracetop/cli/options.h"
#include "tracetop/io/scan.h"
#include "tracetop/ui/app.h"

#include <locale.h>
#include <stdio.h>

static void print_screen(App *app) {
    Text text = {0};
    grid_print(app_draw(app), &text);
    fputs(text_str(&text), stdout);
    vec_free(&text);
}

static void print_copied(const char *text) { printf("copied: %s\n", text); }

static Press read_pair(uint32_t key, const char *text) {
    char *rest = NULL;
    int x = (int)strtol(text, &rest, 10);
    return (Press){key, x, (int)strtol(rest + (*rest != '\0'), NULL, 10)};
}

static int random_below(uint64_t *state, size_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int)((*state >> 33) % MAX(limit, 1));
}

/* Export is left out, since it would write files under random names. */
static void press_randomly(App *app, uint64_t state, int count) {
    size_t bindings = 0;
    while (BINDINGS[bindings].action) bindings++;
    for (int i = 0; i < count; i++) {
        int kind = random_below(&state, 100);
        const Binding *binding = &BINDINGS[random_below(&state, bindings)];
        Press press = {binding->keys[binding->action == DO_PANE ? random_below(&state, 7) : 0],
                       random_below(&state, 130), random_below(&state, 45)};
        if (kind < 2) app_resize(app, press.x, press.y);
        else if (kind < 8) press.key = PRESS_CLICK + (uint32_t)random_below(&state, 3);
        else if (kind < 18) press.key = '1' + (uint32_t)random_below(&state, 7);
        else if (kind < 40) press.key = (uint32_t[]){PRESS_ENTER, PRESS_ESCAPE, PRESS_DOWN, 'V'}[kind % 4];
        if (press.key != 'x' && press.key != 'o' && (press.key != 'R' || kind % 8 == 0)) app_press(app, press);
        if (kind % 3) app_draw(app);
    }
}

static bool play(App *app, const char *word) {
    const char *value = strchr(word, ':') ? strchr(word, ':') + 1 : "";
    Press pair = read_pair(starts_with(word, "click:") ? PRESS_CLICK : PRESS_WHEEL_UP, value);
    if (starts_with(word, "text:"))
        for (; *value; value++) app_press(app, (Press){.key = (unsigned char)*value});
    else if (starts_with(word, "click:") || starts_with(word, "wheel:")) app_press(app, pair);
    else if (starts_with(word, "size:")) app_resize(app, pair.x, pair.y);
    else if (starts_with(word, "random:")) press_randomly(app, (uint64_t)pair.x, pair.y);
    else if (strcmp(word, "shot") == 0) print_screen(app);
    else if (strcmp(word, "idle") == 0) app_catch_up(app);
    else if (key_named(word)) app_press(app, (Press){.key = key_named(word)});
    else return false;
    app_draw(app);
    return true;
}

int main(int argc, char **argv) {
    Options options = {0};
    Error error = {0};
    TextList failures = {0};
    if (!setlocale(LC_CTYPE, "C.UTF-8")) setlocale(LC_CTYPE, "en_US.UTF-8");
    scan_uses_vectors = true;
    bool ok = argc > 3 && options_parse(&options, argc - 2, argv + 2, &error) && options_list_runs(&options, &error);
    if (ok) {
        options.request.colour = same_text(options.colour_choice, "always");
        App *app = app_new(&options.request, &(const Host){.copy = print_copied});
        Press size = read_pair(0, argv[1]);
        app_resize(app, size.x, size.y);
        if ((ok = app_start(app, &failures))) app_draw(app);
        for (const char *word = strtok(argv[2], " "); ok && word; word = strtok(NULL, " ")) ok = play(app, word);
        if (ok) print_screen(app);
        app_free(app);
    }
    if (!ok)
        fprintf(stderr, "replay: %s\n",
                failures.count     ? failures.at[0]
                : error.message[0] ? error.message
                                   : "bad key or usage");
    text_list_free(&failures);
    options_free(&options);
    return !ok;
}
