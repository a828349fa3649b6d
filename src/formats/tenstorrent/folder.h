/* The folder that the profiler leaves: a device log, its ops report, and the files that the report was made from. */
#ifndef TRACETOP_FORMATS_TENSTORRENT_FOLDER_H
#define TRACETOP_FORMATS_TENSTORRENT_FOLDER_H

#include "tracetop/base/text.h"

typedef struct {
    const char *report; /* the one to join; NULL unless the folder has a log and a report */
    uint32_t reports;
} ReportFolder;

typedef enum {
    PART_LOG,
    PART_COMPANION, /* belongs to the log's run, and is no trace of its own */
    PART_OTHER,
} FolderPart;

/* `paths` are a folder's, in natural order. The result borrows from them. */
ReportFolder report_folder_of(const TextList *paths);

FolderPart report_folder_part(const ReportFolder *folder, const char *path);

#endif
