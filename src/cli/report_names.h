/* The reports that any trace might have, which the command line must know before it reads one. */
#ifndef TRACETOP_CLI_REPORT_NAMES_H
#define TRACETOP_CLI_REPORT_NAMES_H

#include "tracetop/base/text.h"

bool is_report_name(const char *name);

/* Appends the part of --help that lists them. */
void describe_reports(Text *text);

#endif
