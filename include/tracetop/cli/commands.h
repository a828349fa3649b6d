/* Everything that prints and exits: reports, comparisons, validation and saving. */
#ifndef TRACETOP_CLI_COMMANDS_H
#define TRACETOP_CLI_COMMANDS_H

#include "tracetop/cli/options.h"

Status run_command(const Options *options);

#endif
