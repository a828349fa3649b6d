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
    terminal_rescue();
    output_remove_pending();
    write_all(
        STDERR_FILENO,
        SLICE(
            "tracetop: out of memory; a trace needs about 64 bytes a span, so raise the limit or open fewer files\n"));
    _exit(STATUS_TROUBLE);
}

static void prepare_process(void) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal[i],
                      &(struct sigaction){.sa_handler = on_fatal_signal, .sa_flags = (int)(SA_RESETHAND | SA_NODEFER)},
                      NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and says why */
    alloc_on_failure(on_out_of_memory);
    scan_choose(same_text(getenv("TRACETOP_SIMD"), "off") ? SCAN_PORTABLE : SCAN_AVX2);
    setlocale(LC_CTYPE, ""); /* and no other category, so that numbers read and print alike everywhere */
}

static Status print_about(const Options *options) {
    Output *output = output_to_fd(STDOUT_FILENO, "standard output");
    Error error;
    if (options->help) options_help(output_text(output));
    else text_printf(output_text(output), "tracetop " PACKAGE_VERSION " (inflating with %s)\n", inflater_name());
    if (output_commit(output, &error)) return STATUS_DONE;
    complain("%s", error.message);
    return STATUS_TROUBLE;
}

static Status run_explorer(const Options *options) {
    TextList failures = {0};
    bool repaired = false;
    Status status = (Status)explore(&options->request, &failures, &repaired);
    for (size_t i = 0; i < failures.count; i++) complain("%s", failures.at[i]);
    text_list_free(&failures);
    return status == STATUS_DONE && options->strict && repaired ? STATUS_CHECK_FAILED : status;
}

static Status run(Options *options) {
    Request *request = &options->request;
    Error error;
    if (options->help || options->version) return print_about(options);
    if (!options->files.count && isatty(STDIN_FILENO)) {
        fputs("Usage: tracetop [OPTION]... FILE...\nOpen a trace to see where the time went; tracetop --help lists the "
              "options.\n",
              stderr);
        return STATUS_TROUBLE;
    }
    if (!options->files.count) vec_push(&options->files, xstrdup("-"));
    if (!options_list_runs(options, &error)) {
        complain("%s", error.message);
        return STATUS_TROUBLE;
    }
    const char *no_colour = getenv("NO_COLOR");
    bool on_terminal = isatty(STDOUT_FILENO);
    request->ascii |= strcmp(nl_langinfo(CODESET), "UTF-8") != 0;
    request->colour = same_text(options->colour_choice, "auto")
                          ? on_terminal && !(no_colour && *no_colour) && !same_text(getenv("TERM"), "dumb")
                          : same_text(options->colour_choice, "always");
    bool prints =
        options->report || options->format_given || options->save || request->load.validate || options_gate(options);
    return on_terminal && !prints ? run_explorer(options) : run_command(options);
}

int main(int argc, char **argv) {
    prepare_process();
    Options options;
    Error error;
    Status status = STATUS_TROUBLE;
    if (options_parse(&options, argc, argv, &error)) status = run(&options);
    else complain("%s", error.message);
    options_free(&options);
    return (int)status;
}
