/* A tar or zip stands for a folder: "runs.tar/a/b.json" is a path that source_open takes. An archive is unpacked when
 * it is first wanted, and again only if it has changed. One within another is never opened. */
#ifndef TRACETOP_IO_ARCHIVES_H
#define TRACETOP_IO_ARCHIVES_H

#include "tracetop/io/source.h"

/* Appends the paths of the files below `path`; false unless that is an archive or a folder in one. If some are
 * missing, `damaged` is set to a path for the caller to free, whose opening says why. */
bool archives_list(const char *path, Progress *progress, TextList *paths, char **damaged);

/* A pipe is known for an archive, and can be listed, only once source_open has refused it. */
bool is_piped_archive(const char *path);

/* Whether `path` has the ending, alone or before that of a compression. */
bool is_named_as(const char *path, const char *ending);

/* Of a regular file, or a member of an archive that has been listed; otherwise 0. */
uint64_t input_size(const char *path);

/* The file on disk that is read for `path`: the archive that holds it, or else itself. */
ALLOCATES char *input_file(const char *path);

#endif
