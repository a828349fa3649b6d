#include "folder.h"
#include "tracetop/io/archives.h"

/* An empty file is left to be reported as such. */
static bool is_csv_called(const char *path, const char *prefix) {
    return starts_with(base_name(path), prefix) && is_named_as(path, ".csv") && input_size(path) > 0;
}

static bool is_log(const char *path) { return is_csv_called(path, "profile_log_device"); }
static bool is_report(const char *path) { return is_csv_called(path, "ops_perf_results"); }

static bool is_raw_material(const char *path) {
    return ends_with(path, ".tracy") || is_csv_called(path, "tracy_ops_") ||
           is_csv_called(path, "cpp_device_perf_report");
}

/* What is derived from a report has a longer name, and among equals the later has the later date. */
ReportFolder report_folder_of(const TextList *paths) {
    ReportFolder folder = {0};
    bool has_log = false;

    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->at[i];
        if (is_log(path)) has_log = true;
        if (!is_report(path)) continue;

        folder.reports++;
        if (!folder.report || strlen(path) <= strlen(folder.report)) folder.report = path;
    }
    return has_log ? folder : (ReportFolder){0};
}

FolderPart report_folder_part(const ReportFolder *folder, const char *path) {
    if (!folder->report) return PART_OTHER;
    if (is_log(path)) return PART_LOG;
    return is_report(path) || is_raw_material(path) ? PART_COMPANION : PART_OTHER;
}
