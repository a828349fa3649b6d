#include "tenstorrent/folder.h"
#include "tracetop/formats/load.h"

#include <dirent.h>
#include <sys/stat.h>

enum { FOLDER_DEPTH_LIMIT = 64 };

static int compare_paths(const void *a, const void *b) { return natural_compare(*(char *const *)a, *(char *const *)b); }

typedef struct {
    RunSpec *spec;
    char *root;      /* with its links resolved */
    Strings visited; /* folders, likewise */
} Walk;

bool is_named_like_a_trace(const char *path) {
    static const char *const endings[] = {".json", ".gz", ".csv", ".log", ".sqlite", ".db", ".rpd"};

    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(path, endings[i])) return true;
    return false;
}

/* A link may lead back to a folder that is listed anyway, or out to one that holds the whole walk. */
static bool enter_folder(Walk *walk, const char *folder) {
    char *real = realpath(folder, NULL);
    if (!real) return true;

    char *prefix = xformat("%s%s", real, ends_with(real, "/") ? "" : "/");
    bool enters = !strings_find(&walk->visited, slice_of(real)) && !(walk->root && starts_with(walk->root, prefix));
    intern_text(&walk->visited, real);

    free(prefix);
    free(real);
    return enters;
}

static char *copy_or_null(const char *text) { return text ? xstrdup(text) : NULL; }

static void add_found(Walk *walk, const char *path) {
    vec_push(&walk->spec->files, (InputFile){.path = xstrdup(path), .found_in_folder = true});
}

/* A log takes the report with it, so that the report never opens as a trace of its own. */
static void add_from_folder(Walk *walk, const ReportFolder *folder, const char *path) {
    FolderPart part = report_folder_part(folder, path);
    if (part == PART_COMPANION) return;

    add_found(walk, path);
    if (part != PART_LOG) return;

    InputFile *log = &vec_last(&walk->spec->files);
    log->ops_csv = xstrdup(folder->report);
    log->other_reports = folder->reports - 1;
}

/* What cannot be listed or followed is added as a file: opening it will say why. */
static void add_folder(Walk *walk, const char *folder, int depth) {
    if (!enter_folder(walk, folder)) return;

    DIR *listing = depth <= FOLDER_DEPTH_LIMIT ? opendir(folder) : NULL;
    if (!listing) {
        add_found(walk, folder);
        return;
    }

    TextList paths = {0};
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (entry->d_name[0] != '.')
            vec_push(&paths, xformat("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", entry->d_name));
    closedir(listing);
    if (paths.count) qsort((void *)paths.at, paths.count, sizeof *paths.at, compare_paths);

    ReportFolder reports = report_folder_of(&paths);
    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;
        bool exists = stat(paths.at[i], &status) == 0;

        if (exists && S_ISDIR(status.st_mode)) add_folder(walk, paths.at[i], depth + 1);
        else if (exists ? S_ISREG(status.st_mode) : is_named_like_a_trace(paths.at[i]))
            add_from_folder(walk, &reports, paths.at[i]);
    }
    text_list_free(&paths);
}

static void add_files_below(RunSpec *spec, const char *folder) {
    Walk walk = {.spec = spec, .root = realpath(folder, NULL)};
    add_folder(&walk, folder, 0);

    free(walk.root);
    strings_free(&walk.visited);
}

void spec_add_path(RunSpec *spec, const char *path) {
    struct stat status;
    if (!spec->name) spec->name = xstrdup(strcmp(path, "-") == 0 ? "(stdin)" : path);
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) add_files_below(spec, path);
    else vec_push(&spec->files, (InputFile){.path = xstrdup(path)});
}

RunSpec spec_copy(const RunSpec *spec) {
    RunSpec copy = {.name = xstrdup(spec->name), .combine = spec->combine, .ops_csv = copy_or_null(spec->ops_csv)};

    for (size_t i = 0; i < spec->files.count; i++) {
        InputFile file = spec->files.at[i];

        file.path = xstrdup(file.path);
        file.ops_csv = copy_or_null(file.ops_csv);
        vec_push(&copy.files, file);
    }
    return copy;
}

void spec_free(RunSpec *spec) {
    for (size_t i = 0; i < spec->files.count; i++) {
        free(spec->files.at[i].path);
        free(spec->files.at[i].ops_csv);
    }
    vec_free(&spec->files);
    free(spec->name);
    free(spec->ops_csv);
    *spec = (RunSpec){0};
}

const char *spec_ops_report(const RunSpec *spec, const InputFile *file, const LoadOptions *options) {
    if (spec->ops_csv) return spec->ops_csv;
    return options->ops_csv ? options->ops_csv : file->ops_csv;
}

bool specs_add_each(RunSpecs *specs, const char *path) {
    RunSpec all = {0};
    spec_add_path(&all, path);
    for (size_t i = 0; i < all.files.count; i++) {
        InputFile *file = &all.files.at[i];
        bool is_whole_path = !file->found_in_folder || (file->ops_csv && all.files.count == 1);
        RunSpec one = {.name = is_whole_path ? all.name : file->path, .files = {file, 1, 1}};

        vec_push(specs, spec_copy(&one));
    }
    bool any = all.files.count > 0;
    spec_free(&all);
    return any;
}

void specs_free(RunSpecs *specs) {
    for (size_t i = 0; i < specs->count; i++) spec_free(&specs->at[i]);
    vec_free(specs);
}

static void list_inputs(const RunSpec *spec, TextList *inputs) {
    for (size_t i = 0; i < spec->files.count; i++) {
        const InputFile *file = &spec->files.at[i];

        vec_push(inputs, xstrdup(file->path));
        if (file->ops_csv) vec_push(inputs, xstrdup(file->ops_csv));
    }
    if (spec->ops_csv) vec_push(inputs, xstrdup(spec->ops_csv));
}

void specs_list_inputs(const RunSpecs *specs, const LoadOptions *options, TextList *inputs) {
    for (size_t i = 0; i < specs->count; i++) list_inputs(&specs->at[i], inputs);
    if (options->hierarchy) vec_push(inputs, xstrdup(options->hierarchy));
    if (options->ops_csv) vec_push(inputs, xstrdup(options->ops_csv));
}

uint64_t spec_bytes(const RunSpec *spec) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < spec->files.count; i++) {
        struct stat status;
        if (strcmp(spec->files.at[i].path, "-") == 0) return 0;
        if (stat(spec->files.at[i].path, &status) == 0) bytes += (uint64_t)status.st_size;
    }
    return bytes;
}
