#include "batch.h"
#include "tracetop/cli/commands.h"
#include "tracetop/io/inflater.h"
#include "tracetop/io/scan.h"
#include "tracetop/ui/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void on_fatal_signal(int number) {
    terminal_rescue();
    output_remove_pending();
    raise(number); /* the handler has been reset */
}

static void on_out_of_memory(void) {
    Slice message = SLICE("tracetop: out of memory; a trace needs about 64 bytes a span, "
                          "so raise the limit or open fewer files\n");

    terminal_rescue();
    output_remove_pending();
    write_all(STDERR_FILENO, message);
    _exit(STATUS_TROUBLE);
}

static bool has_default_action(int signal_number) {
    struct sigaction action;
    return sigaction(signal_number, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
}

static void catch_fatal_signals(void) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    const struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = (int)(SA_RESETHAND | SA_NODEFER)};

    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (has_default_action(fatal[i])) sigaction(fatal[i], &action, NULL);
}

static void prepare_process(void) {
    catch_fatal_signals();
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and says why */
    alloc_on_failure(on_out_of_memory);

    bool simd_is_off = same_text(getenv("TRACETOP_SIMD"), "off");
    scan_uses_vectors = !simd_is_off;

    setlocale(LC_CTYPE, ""); /* and no other category, so that numbers read and print alike everywhere */
}

static Status give_up(const Error *error) {
    complain("%s", error->message);
    return STATUS_TROUBLE;
}

static Status print_about(const Options *options) {
    Output *output = output_to_fd(STDOUT_FILENO, "standard output");
    Text *text = output_text(output);

    if (options->help) options_help(text);
    else text_printf(text, "tracetop " PACKAGE_VERSION " (inflating with %s)\n", inflater_name());

    Error error;
    if (!output_commit(output, &error)) return give_up(&error);
    return STATUS_DONE;
}

static Status print_usage(void) {
    fputs("Usage: tracetop [OPTION]... FILE...\n"
          "Open a trace to see where the time went; tracetop --help lists the options.\n",
          stderr);
    return STATUS_TROUBLE;
}

static Status run_explorer(const Options *options) {
    TextList failures = {0};
    bool repaired = false;
    Status status = (Status)explore(&options->request, &failures, &repaired);

    for (size_t i = 0; i < failures.count; i++) complain("%s", failures.at[i]);
    text_list_free(&failures);

    if (status == STATUS_DONE && options->strict && repaired) return STATUS_CHECK_FAILED;
    return status;
}

static bool uses_colour(const Options *options, bool on_terminal) {
    if (!same_text(options->colour_choice, "auto")) return same_text(options->colour_choice, "always");

    const char *no_colour = getenv("NO_COLOR");
    if (no_colour && *no_colour) return false;
    return on_terminal && !same_text(getenv("TERM"), "dumb");
}

static bool locale_is_utf8(void) { return same_text(nl_langinfo(CODESET), "UTF-8"); }

static bool asks_for_batch(const Options *options) {
    bool prints = options->report || options->format_given || options->request.load.validate;
    return prints || options->save || options_gate(options);
}

static Status run(Options *options) {
    if (options->help || options->version) return print_about(options);

    if (!options->files.count) {
        if (isatty(STDIN_FILENO)) return print_usage();
        vec_push(&options->files, xstrdup("-"));
    }

    Error error;
    if (!options_list_runs(options, &error)) return give_up(&error);

    if (options->digest) return digest_command(options);

    bool on_terminal = isatty(STDOUT_FILENO);
    options->request.colour = uses_colour(options, on_terminal);
    if (!locale_is_utf8()) options->request.ascii = true;

    if (on_terminal && !asks_for_batch(options)) return run_explorer(options);
    return options->request.follow ? follow_command(options) : run_command(options);
}

int main(int argc, char **argv) {
    prepare_process();

    Options options;
    Error error;
    bool parsed = options_parse(&options, argc, argv, &error);
    Status status = parsed ? run(&options) : give_up(&error);

    options_free(&options);
    return (int)status;
}
