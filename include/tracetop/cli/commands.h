/* Everything that prints and exits: reports, comparisons, validation and saving. */
#ifndef TRACETOP_CLI_COMMANDS_H
#define TRACETOP_CLI_COMMANDS_H

#include "tracetop/cli/options.h"

Status run_command(const Options *options);

/* The same at each update, until the pipes end or a signal comes, and once more then. */
Status follow_command(const Options *options);

Status digest_command(const Options *options);

#endif
