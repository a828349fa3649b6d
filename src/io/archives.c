#include "tracetop/io/archives.h"
#include "members.h"
#include "unpack.h"

#include <sys/stat.h>

/* Kept to the end, since a pipe comes only once and each member is opened by itself. */
static VEC(Archive *) unpacked;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_archive(Source *source) { return is_zip(source_head(source)) || is_tar(source_head(source)); }

static bool is_regular_file(const char *path) {
    struct stat status;
    return !same_text(path, "-") && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_named_as(const char *path, const char *ending) {
    static const char *const compressions[] = {".gz", ".zst", ".zstd", ".xz", ".bz2", ".lz4"};
    size_t length = strlen(path), wanted = strlen(ending);

    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (ends_with(path, compressions[i])) length -= strlen(compressions[i]);
    return length >= wanted && starts_with(path + length - wanted, ending);
}

char *input_file(const char *path) {
    if (starts_with(path, STDIN_NAME "/")) return xstrdup("-");

    struct stat status;
    char *file = xstrdup(path);
    while (stat(file, &status) != 0 && strrchr(file, '/')) *strrchr(file, '/') = '\0';
    if (stat(file, &status) == 0 && !S_ISDIR(status.st_mode) && !same_text(file, "-")) return file;

    free(file);
    return xstrdup(path);
}

/* Its place in `unpacked`, or NULL. */
static Archive **find_archive(const char *file) {
    const char *name = same_text(file, "-") ? STDIN_NAME : file;

    for (size_t i = 0; i < unpacked.count; i++)
        if (same_text(source_name(unpacked.at[i]->file), name)) return &unpacked.at[i];
    return NULL;
}

static Archive *keep_archive(Source *source, Progress *progress) {
    Archive **place = find_archive(source_name(source));
    Archive *archive = archive_unpack(source, progress);

    if (place) {
        archive_release(*place);
        *place = archive;
    } else {
        vec_push(&unpacked, archive);
    }
    return archive;
}

/* One that was interrupted deserves another try. */
static bool is_current(const Archive *archive) {
    if (!source_is_named(archive->file)) return true;
    return !source_changed(archive->file) && (archive->is_whole || archive->problem.kind != ERROR_CANCELLED);
}

/* NULL if the file is no archive. */
static Archive *archive_at(const char *file, Progress *progress) {
    Archive **place = find_archive(file);
    if (place && is_current(*place)) return *place;
    if (!is_regular_file(file)) return NULL;

    Source *source = source_peek_file(file, progress, &(Error){0});
    if (source && is_archive(source)) return keep_archive(source, progress);

    source_free(source);
    return NULL;
}

/* What follows the archive's own path. */
static const char *inner_path(const char *path, const char *file) {
    if (same_text(path, file)) return "";

    const char *inner = path + strlen(same_text(file, "-") ? STDIN_NAME : file);
    return inner + strspn(inner, "/");
}

static Member *find_member(const Archive *archive, const char *name) {
    StrId id = strings_find(&archive->names, slice_of(name));
    return id != NO_STR && id <= archive->members.count ? &archive->members.at[id - 1] : NULL;
}

static bool list_below(const Archive *archive, const char *folder, TextList *paths) {
    char *prefix = xformat("%s%s", folder, !*folder || ends_with(folder, "/") ? "" : "/");
    size_t before = paths->count;

    for (StrId id = 1; id <= archive->members.count; id++) {
        const char *name = strings_text(&archive->names, id);
        if (starts_with(name, prefix)) vec_push(paths, xformat("%s/%s", source_name(archive->file), name));
    }

    free(prefix);
    return !*folder || paths->count > before;
}

bool archives_list(const char *path, Progress *progress, TextList *paths, char **damaged) {
    char *file = input_file(path);
    const char *inner = inner_path(path, file);

    pthread_mutex_lock(&lock);
    const Archive *archive = archive_at(file, progress);
    bool is_folder = archive && !find_member(archive, inner) && list_below(archive, inner, paths);
    if (is_folder && !archive->is_whole) *damaged = xstrdup(file);
    pthread_mutex_unlock(&lock);

    free(file);
    return is_folder;
}

uint64_t input_size(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) return S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;

    char *file = input_file(path);
    pthread_mutex_lock(&lock);
    Archive **place = find_archive(file);
    const Member *member = place ? find_member(*place, inner_path(path, file)) : NULL;
    uint64_t size = member ? member->size : 0;
    pthread_mutex_unlock(&lock);

    free(file);
    return size;
}

/* The caller releases it. NULL unless `path` is within an archive, or is one that is known not to be whole. */
static Archive *hold_archive(const char *path, const char *file, Progress *progress) {
    Archive *archive = NULL;

    pthread_mutex_lock(&lock);
    if (same_text(path, file)) {
        Archive **place = find_archive(file);
        if (place && !(*place)->is_whole && !source_changed((*place)->file)) archive = *place;
    } else {
        archive = archive_at(file, progress);
    }
    if (archive) archive->users++;
    pthread_mutex_unlock(&lock);

    return archive;
}

static Source *open_within(Archive *archive, const char *path, const char *inner, Progress *progress, Error *error) {
    Member *member = find_member(archive, inner);
    if (member) return source_open_member(archive, member, path, progress, error);

    if (archive->is_whole) error_set(error, ERROR_FAILED, "%s: the archive has no such file", path);
    else *error = archive->problem;
    return NULL;
}

/* A pipe cannot be looked into beforehand, so it is kept for archives_list to find. */
static Source *open_outside(const char *path, Progress *progress, Error *error) {
    Source *source = source_open_file(path, progress, error);
    if (!source || source_is_named(source) || !is_archive(source)) return source;

    error_set(error, ERROR_FAILED, "%s: a piped archive must be the only input of its run; save it to a file",
              source_name(source));
    pthread_mutex_lock(&lock);
    keep_archive(source, progress);
    pthread_mutex_unlock(&lock);
    return NULL;
}

Source *source_open(const char *path, Progress *progress, Error *error) {
    char *file = input_file(path);
    Archive *archive = hold_archive(path, file, progress);

    Source *source = archive ? open_within(archive, path, inner_path(path, file), progress, error)
                             : open_outside(path, progress, error);
    archive_release(archive);
    free(file);
    return source;
}

bool is_piped_archive(const char *path) {
    pthread_mutex_lock(&lock);
    Archive **place = find_archive(path);
    bool found = place && !source_is_named((*place)->file);
    pthread_mutex_unlock(&lock);

    return found;
}
