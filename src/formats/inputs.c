#include "tenstorrent/folder.h"
#include "tracetop/formats/load.h"
#include "tracetop/io/archives.h"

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
        if (is_named_as(path, endings[i]) || ends_with(path, endings[i])) return true;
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

/* As in a folder, and with the copies of attributes that macOS adds to a zip. */
static bool is_hidden(const char *name) {
    Slice rest = slice_of(name), part;

    while (slice_split(&rest, '/', &part))
        if (slice_is(part, "__MACOSX") || (slice_starts(part, ".") && !slice_is(part, ".."))) return true;
    return false;
}

static char *member_key(const char *path) {
    char *key = xstrdup(path);

    for (char *slash = strchr(key, '/'); slash; slash = strchr(slash, '/')) *slash = '\1';
    return key;
}

/* In the order of a walk, which has "a/z" before "a.json". */
static int compare_members(const void *a, const void *b) {
    char *first = member_key(*(char *const *)a), *second = member_key(*(char *const *)b);
    int order = natural_compare(first, second);

    free(first);
    free(second);
    return order;
}

static StrId folder_id(Strings *folders, const char *path) {
    return intern(folders, slice_between(path, base_name(path)));
}

static void add_members(RunSpec *spec, const TextList *paths) {
    Strings folders = {0};
    TextList *contents = xcalloc(paths->count + 1, sizeof *contents); /* by folder id; they borrow their paths */
    for (size_t i = 0; i < paths->count; i++) {
        TextList *siblings = &contents[folder_id(&folders, paths->at[i])];
        vec_push(siblings, paths->at[i]);
    }

    ReportFolder *reports = xcalloc(strings_limit(&folders), sizeof *reports);
    for (StrId id = 1; id < strings_limit(&folders); id++) {
        reports[id] = report_folder_of(&contents[id]);
        vec_free(&contents[id]);
    }

    Walk walk = {.spec = spec};
    for (size_t i = 0; i < paths->count; i++)
        add_from_folder(&walk, &reports[folder_id(&folders, paths->at[i])], paths->at[i]);

    free(reports);
    free(contents);
    strings_free(&folders);
}

/* False if `path` is no archive, nor a folder in one. */
static bool add_archive(RunSpec *spec, const char *path, Progress *progress) {
    TextList names = {0}, shown = {0};
    char *damaged = NULL;
    if (!archives_list(path, progress, &names, &damaged)) return false;

    size_t asked = strlen(same_text(path, "-") ? STDIN_NAME : path);
    for (size_t i = 0; i < names.count; i++)
        if (!is_hidden(names.at[i] + MIN(asked, strlen(names.at[i])))) vec_push(&shown, names.at[i]);
    if (shown.count) qsort((void *)shown.at, shown.count, sizeof *shown.at, compare_members);

    add_members(spec, &shown);
    if (damaged) vec_push(&spec->files, ((InputFile){.path = damaged, .found_in_folder = true}));

    vec_free(&shown);
    text_list_free(&names);
    return true;
}

void spec_add_path(RunSpec *spec, const char *path, Progress *progress) {
    struct stat status;
    if (!spec->name) spec->name = xstrdup(strcmp(path, "-") == 0 ? STDIN_NAME : path);
    vec_push(&spec->paths, xstrdup(path));

    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) add_files_below(spec, path);
    else if (!add_archive(spec, path, progress)) vec_push(&spec->files, (InputFile){.path = xstrdup(path)});
}

void spec_list_again(RunSpec *spec) {
    RunSpec listed = {.combine = spec->combine, .joins = true, .ops_csv = spec->ops_csv};
    for (size_t i = 0; i < spec->paths.count; i++) spec_add_path(&listed, spec->paths.at[i], NULL);

    spec->ops_csv = NULL;
    spec_free(spec);
    *spec = listed;
}

RunSpec spec_copy(const RunSpec *spec) {
    RunSpec copy = {.name = xstrdup(spec->name),
                    .combine = spec->combine,
                    .joins = spec->joins,
                    .ops_csv = copy_or_null(spec->ops_csv)};

    text_list_append(&copy.paths, &spec->paths);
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
    text_list_free(&spec->paths);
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
    spec_add_path(&all, path, NULL);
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

        vec_push(inputs, input_file(file->path));
        if (file->ops_csv) vec_push(inputs, input_file(file->ops_csv));
    }
    if (spec->ops_csv) vec_push(inputs, input_file(spec->ops_csv));
}

void specs_list_inputs(const RunSpecs *specs, const LoadOptions *options, TextList *inputs) {
    for (size_t i = 0; i < specs->count; i++) list_inputs(&specs->at[i], inputs);
    if (options->hierarchy) vec_push(inputs, input_file(options->hierarchy));
    if (options->ops_csv) vec_push(inputs, input_file(options->ops_csv));
}

uint64_t spec_bytes(const RunSpec *spec) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < spec->files.count; i++) {
        if (strcmp(spec->files.at[i].path, "-") == 0) return 0;
        bytes += input_size(spec->files.at[i].path);
    }
    return bytes;
}
