/* Which of the files on the command line make one run. */
#include "tracetop/cli/options.h"
#include "tracetop/io/archives.h"

#include <sys/stat.h>

enum { COMPARED_RUNS = 2 };

static bool narrows_a_side(const Request *request) {
    bool has_filter = request->side_filters[0].count || request->side_filters[1].count;
    bool has_range = request->side_ranges[0] || request->side_ranges[1];
    return has_filter || has_range;
}

/* With --diff and two paths, each is joined by itself, unless the sides are parts of one run. */
static bool joins_all_files(const Options *options) {
    const Request *request = &options->request;
    bool one_path_a_side = request->compare && options->files.count == COMPARED_RUNS && !narrows_a_side(request);

    return (options->merge || options->combine) && !one_path_a_side;
}

static void add_joined_run(Options *options, char *const *paths, size_t count) {
    RunSpec spec = {.combine = options->combine, .joins = true};

    for (size_t i = 0; i < count; i++) spec_add_path(&spec, paths[i], NULL);
    vec_push(&options->request.runs, spec);
}

static bool add_each_file(Request *request, const char *path, Error *error) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool is_folder = exists && S_ISDIR(status.st_mode);
    bool may_become_one = request->follow && !exists && !same_text(path, "-");
    if (is_folder || may_become_one) vec_push(&request->folders, xstrdup(path));

    if ((is_folder && request->follow) || specs_add_each(&request->runs, path)) return true;
    return fail(error, "%s: the %s has no files", path, is_folder ? "folder" : "archive");
}

static bool add_runs(Options *options, Error *error) {
    Request *request = &options->request;
    const TextList *files = &options->files;

    if (files->count && joins_all_files(options)) {
        add_joined_run(options, files->at, files->count);
        return true;
    }

    for (size_t i = 0; i < files->count; i++) {
        if (request->compare) add_joined_run(options, &files->at[i], 1);
        else if (!add_each_file(request, files->at[i], error)) return false;
    }
    return true;
}

static bool has_two_sides(const Request *request) {
    if (request->runs.count == 1) return narrows_a_side(request) || request->load.what_if.count;
    return request->runs.count == COMPARED_RUNS;
}

/* What else lies in a folder is not counted among the runs that reports are given for. */
static bool may_be_device_log(const RunSpec *spec) {
    if (spec->files.count != 1 || !spec->files.at[0].found_in_folder) return true;

    return is_named_as(spec->files.at[0].path, ".csv");
}

/* One report serves every run. Of several, the k-th belongs to the k-th run. */
static bool hand_out_reports(Options *options, Error *error) {
    Request *request = &options->request;
    const TextList *reports = &options->ops_reports;
    if (reports->count == 1) {
        request->load.ops_csv = reports->at[0];
        return true;
    }

    size_t given = 0;
    for (size_t i = 0; i < request->runs.count && given < reports->count; i++) {
        RunSpec *spec = &request->runs.at[i];
        if (!request->compare && !may_be_device_log(spec)) continue;

        spec->ops_csv = xstrdup(reports->at[given]);
        given++;
    }

    if (given == reports->count) return true;
    return fail(error, "--ops-csv is given %zu times for %zu run%s; give it once, or once for each run", reports->count,
                given, plural(given));
}

bool options_list_runs(Options *options, Error *error) {
    const Request *request = &options->request;
    if (!add_runs(options, error)) return false;

    if (request->compare && !has_two_sides(request))
        return fail(error, "--diff takes two FILEs, or one with --filter-a and --filter-b, or with --what-if");
    if (options->save && request->runs.count != 1)
        return fail(error, "--save writes one run; join the files with --merge or --combine");
    return hand_out_reports(options, error);
}
