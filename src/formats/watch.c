#include "watch.h"
#include "tracetop/formats/follow.h"
#include "tracetop/io/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 64 * 1024, PIPE_READS_PER_LOOK = 64, NS_PER_SECOND = 1000000000 };

static bool is_pipe(const char *path) {
    struct stat status;
    if (same_text(path, "-")) return true;

    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

bool spec_is_piped(const RunSpec *spec) {
    for (size_t i = 0; i < spec->files.count; i++)
        if (is_pipe(spec->files.at[i].path)) return true;
    return false;
}

bool is_temporary(const InputFile *file) {
    return file->found_in_folder && (ends_with(file->path, ".tmp") || ends_with(file->path, ".part"));
}

static bool open_pipe(Watch *watch, Error *error) {
    const RunSpec *spec = &watch->spec;
    if (spec->files.count > 1) return fail(error, "--follow cannot merge a pipe with other files; write it to a file");

    /* Without O_NONBLOCK, a FIFO that has no writer yet would block. */
    const char *path = spec->files.at[0].path;
    watch->pipe = same_text(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (watch->pipe < 0) return fail(error, "%s: %s", spec->name, strerror(errno));

    watch->spool = spool_open(error);
    return watch->spool >= 0;
}

bool watch_init(Watch *watch, const RunSpec *spec, Error *error) {
    *watch = (Watch){.spec = spec_copy(spec), .pipe = -1, .spool = -1};
    return !spec_is_piped(spec) || open_pipe(watch, error);
}

void watch_free(Watch *watch) {
    if (watch->pipe >= 0) close(watch->pipe);
    if (watch->spool >= 0) close(watch->spool);

    spec_free(&watch->spec);
    strings_free(&watch->paths);
    vec_free(&watch->files);
}

/* False if nothing came. */
static bool spool_some(Watch *watch) {
    char bytes[PIPE_BYTES];
    if (watch->has_ended || poll(&(struct pollfd){.fd = watch->pipe, .events = POLLIN}, 1, 0) <= 0) return false;

    ssize_t got = read(watch->pipe, bytes, sizeof bytes);
    if (got < 0 && (errno == EINTR || errno == EAGAIN)) return false;

    if (got > 0 && write_all(watch->spool, (Slice){bytes, (size_t)got})) {
        watch->spooled += (uint64_t)got;
        watch->came = time(NULL);
    } else {
        watch->has_ended = true;
        watch->failure = got ? errno : 0;
    }
    return true;
}

static WatchNews look_at_pipe(Watch *watch) {
    int reads = 0;

    while (reads < PIPE_READS_PER_LOOK && spool_some(watch)) reads++;
    return reads ? WATCH_CHANGED : WATCH_QUIET;
}

static void list_again(RunSpec *spec) {
    size_t kept = 0;
    spec_list_again(spec);

    for (size_t i = 0; i < spec->files.count; i++) {
        InputFile file = spec->files.at[i];
        if (is_temporary(&file)) {
            free(file.path);
            free(file.ops_csv);
        } else {
            spec->files.at[kept] = file;
            kept++;
        }
    }
    spec->files.count = kept;
}

static void watch_new_files(Watch *watch) {
    TextList inputs = {0};
    if (watch->spec.joins) list_again(&watch->spec);
    specs_list_inputs(&(RunSpecs){&watch->spec, 1, 1}, &(LoadOptions){0}, &inputs);

    for (size_t i = 0; i < inputs.count; i++) intern_text(&watch->paths, inputs.at[i]);
    vec_extend(&watch->files, watch->paths.texts.count, 0);
    text_list_free(&inputs);
}

/* An append sets the time just before the size, so a new time alone counts only when it is seen twice. */
static FileChange look_at_file(WatchedFile *file, const char *path) {
    FileState now;
    FileChange change = file_look(path, &file->state, &now);
    bool was_gone = file->is_gone, was_suspect = file->is_suspect;
    file->is_gone = change == FILE_GONE;
    file->is_suspect = false;

    if (file->is_gone) return was_gone ? FILE_SAME : FILE_GONE;
    if (was_gone) {
        bool is_as_it_was = change == FILE_SAME || change == FILE_TOUCHED;
        change = is_as_it_was ? FILE_GREW : FILE_REWRITTEN;
    }

    if (change == FILE_TOUCHED) {
        bool was_written = now.modified_ns != file->state.modified_ns || now.inode != file->state.inode;
        file->is_suspect = was_written && !was_suspect;
        if (file->is_suspect) return FILE_SAME;
        change = was_written ? FILE_REWRITTEN : FILE_SAME;
    }

    file->state = now;
    return change;
}

/* The files of a merge are rewritten one after another, and that makes one new run. */
static bool begins_new_run(Watch *watch, WatchedFile *rewritten) {
    bool is_first = !rewritten->is_outdated;

    for (size_t i = 0; is_first && i < watch->files.count; i++) watch->files.at[i].is_outdated = true;
    rewritten->is_outdated = false;
    return is_first;
}

static WatchNews look_at_files(Watch *watch) {
    bool is_first_look = !watch->files.count;
    bool were_all_gone = watch->came && watch_finds_nothing(watch);
    if (is_first_look || watch->spec.joins) watch_new_files(watch);

    bool has_changed = false, is_new_run = false;
    for (size_t i = 0; i < watch->files.count; i++) {
        WatchedFile *file = &watch->files.at[i];
        FileChange change = look_at_file(file, watch->paths.texts.at[i].at);
        if (change == FILE_SAME) continue;

        has_changed = true;
        if (change == FILE_GONE) continue;

        if (change == FILE_REWRITTEN && begins_new_run(watch, file)) is_new_run = true;
        if (were_all_gone) is_new_run = true;
        time_t came = is_first_look ? (time_t)(file->state.modified_ns / NS_PER_SECOND) : time(NULL);
        watch->came = is_first_look ? MAX(watch->came, came) : came;
    }

    if (is_new_run) return WATCH_REWRITTEN;
    return has_changed ? WATCH_CHANGED : WATCH_QUIET;
}

WatchNews watch_look(Watch *watch) { return watch_is_of_pipe(watch) ? look_at_pipe(watch) : look_at_files(watch); }

bool watch_is_of_database(const Watch *watch) {
    if (watch_is_of_pipe(watch) || watch->spec.files.count != 1) return false;

    Source *source = source_open(watch->spec.files.at[0].path, NULL, &(Error){0});
    bool is_one = source && is_database(source_head(source));
    source_free(source);
    return is_one;
}

bool watch_finds_nothing(const Watch *watch) {
    for (size_t i = 0; i < watch->files.count; i++)
        if (watch->files.at[i].state.exists && !watch->files.at[i].is_gone) return false;
    return !watch_is_of_pipe(watch);
}

FileState watch_state(const Watch *watch, const char *path) {
    if (watch_is_of_pipe(watch)) return (FileState){.exists = true, .size = watch->spooled};
    if (watch->spec.files.count != 1 || !same_text(watch->spec.files.at[0].path, path)) return (FileState){0};

    StrId id = strings_find(&watch->paths, slice_of(path));
    const WatchedFile *file = id ? &watch->files.at[id - 1] : NULL;
    return file && !file->is_gone ? file->state : (FileState){0};
}
