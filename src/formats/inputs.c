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
    static const char *const endings[] = {".json", ".gz", ".csv", ".log"};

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

static void add_found(Walk *walk, const char *path) { vec_push(&walk->spec->files, (InputFile){xstrdup(path), true}); }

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

    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;
        bool exists = stat(paths.at[i], &status) == 0;

        if (exists && S_ISDIR(status.st_mode)) add_folder(walk, paths.at[i], depth + 1);
        else if (exists ? S_ISREG(status.st_mode) : is_named_like_a_trace(paths.at[i])) add_found(walk, paths.at[i]);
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
    else vec_push(&spec->files, (InputFile){xstrdup(path), false});
}

RunSpec spec_copy(const RunSpec *spec) {
    RunSpec copy = {.name = xstrdup(spec->name), .combine = spec->combine};
    for (size_t i = 0; i < spec->files.count; i++)
        vec_push(&copy.files, (InputFile){xstrdup(spec->files.at[i].path), spec->files.at[i].found_in_folder});
    return copy;
}

void spec_free(RunSpec *spec) {
    for (size_t i = 0; i < spec->files.count; i++) free(spec->files.at[i].path);
    vec_free(&spec->files);
    free(spec->name);
    spec->name = NULL;
}

bool specs_add_each(RunSpecs *specs, const char *path) {
    RunSpec all = {0};
    spec_add_path(&all, path);
    for (size_t i = 0; i < all.files.count; i++) {
        RunSpec one = {.name = all.files.at[i].found_in_folder ? all.files.at[i].path : all.name,
                       .files = {&all.files.at[i], 1, 1}};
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

void specs_list_inputs(const RunSpecs *specs, const LoadOptions *options, TextList *inputs) {
    for (size_t i = 0; i < specs->count; i++)
        for (size_t f = 0; f < specs->at[i].files.count; f++) vec_push(inputs, xstrdup(specs->at[i].files.at[f].path));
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
