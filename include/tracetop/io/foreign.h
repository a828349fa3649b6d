/* Files that are not for tracetop, named so that the user knows what to do instead. */
#ifndef TRACETOP_IO_FOREIGN_H
#define TRACETOP_IO_FOREIGN_H

#include "tracetop/base/text.h"

/* If `head` starts a known other format, appends its name and the way to convert `path`. `compression` is what has been
 * undone already, or NULL. */
bool describe_foreign(Slice head, const char *path, const char *compression, Text *advice);

#endif
