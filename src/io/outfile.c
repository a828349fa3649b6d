#include "tracetop/io/outfile.h"
#include "tracetop/base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { DRAIN_BYTES = 64 * 1024, LINK_LIMIT = 40, PERMISSION_BITS = 0777, NEW_FILE_MODE = 0666 };

struct Output {
    char *name;
    char *target;    /* where the links from `name` lead */
    char *temporary; /* NULL when written directly */
    int fd;
    bool owns_fd;
    gzFile gzip;
    int failure; /* the first errno */
    Text text;
};

static _Atomic(const char *) pending_temporary;

static void wait_until_writable(int fd) {
    struct pollfd waiting = {.fd = fd, .events = POLLOUT};
    poll(&waiting, 1, -1);
}

bool write_all(int fd, Slice bytes) {
    while (bytes.length) {
        ssize_t written = write(fd, bytes.at, bytes.length);

        if (written >= 0) bytes = slice_from(bytes, (size_t)written);
        else if (errno == EAGAIN) wait_until_writable(fd);
        else if (errno != EINTR) return false;
    }
    return true;
}

int spool_open(Error *error) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";

    char *path = xformat("%s/tracetop.XXXXXX", folder);
    int fd = mkstemp(path);
    if (fd >= 0) unlink(path);
    else error_set(error, ERROR_FAILED, "cannot create %s: %s; set TMPDIR to a writable folder", path, strerror(errno));

    free(path);
    return fd;
}

Output *output_to_fd(int fd, const char *name) {
    Output *output = xcalloc(1, sizeof *output);

    output->name = xstrdup(name);
    output->fd = fd;
    return output;
}

static bool stat_input(const char *path, struct stat *status) {
    if (same_text(path, "-")) return fstat(STDIN_FILENO, status) == 0;
    return stat(path, status) == 0;
}

static bool is_input(const struct stat *file, const TextList *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        struct stat input;
        if (!stat_input(inputs->at[i], &input)) continue;
        if (input.st_dev == file->st_dev && input.st_ino == file->st_ino) return true;
    }
    return false;
}

/* The descriptor that a path such as /dev/fd/1 stands for, or -1. */
static int descriptor_named(const char *path) {
    bool in_proc = starts_with(path, "/proc/") && strstr(path, "/fd/");
    if (!in_proc && !starts_with(path, "/dev/fd/")) return -1;

    uint64_t fd = 0;
    if (!parse_u64(slice_of(base_name(path)), &fd)) return -1;
    return fd <= INT_MAX ? (int)fd : -1;
}

/* With its final slash. */
static int folder_length(const char *path) { return (int)(base_name(path) - path); }

/* Where a chain of links ends, though nothing may be there yet; NULL if it loops. The caller frees it. */
static char *follow_links(const char *start) {
    char *path = xstrdup(start);

    for (int links = 0; links < LINK_LIMIT; links++) {
        if (descriptor_named(path) >= 0) return path;

        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0) return path;

        int kept = target[0] == '/' ? 0 : folder_length(path);
        char *next = xformat("%.*s%.*s", kept, path, (int)length, target);
        free(path);
        path = next;
    }

    free(path);
    errno = ELOOP;
    return NULL;
}

static mode_t mode_for(const struct stat *replaced) {
    if (replaced) return replaced->st_mode & PERMISSION_BITS;

    mode_t mask = umask(0); /* it can be read only by setting it */
    umask(mask);
    return NEW_FILE_MODE & ~mask;
}

static void open_temporary(Output *output, const struct stat *replaced) {
    output->temporary = xformat("%.*s.tracetop.XXXXXX", folder_length(output->target), output->target);
    output->fd = mkstemp(output->temporary);
    if (output->fd < 0) return;

    pending_temporary = output->temporary;
    fchmod(output->fd, mode_for(replaced));
}

/* Only a regular file is replaced. A descriptor keeps its place and its mode, so that >> still appends. */
static void open_target(Output *output, const struct stat *existing) {
    int fd = descriptor_named(output->target);

    if (fd >= 0) output->fd = dup(fd);
    else if (existing && !S_ISREG(existing->st_mode)) output->fd = open(output->target, O_WRONLY | O_CLOEXEC);
    else if (!existing || access(output->target, W_OK) == 0) open_temporary(output, existing);
}

Output *output_open(const char *path, const TextList *inputs, Error *error) {
    if (strcmp(path, "-") == 0) return output_to_fd(STDOUT_FILENO, "standard output");

    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    if (exists && is_input(&existing, inputs)) {
        error_set(error, ERROR_FAILED, "%s: is an input and will not be overwritten; choose another name", path);
        return NULL;
    }

    Output *output = output_to_fd(-1, path);
    output->target = follow_links(path);
    if (output->target) open_target(output, exists ? &existing : NULL);
    if (output->fd < 0) {
        error_set(error, ERROR_FAILED, "%s: cannot write: %s", path, strerror(errno));
        output_discard(output);
        return NULL;
    }

    output->owns_fd = true;
    if (ends_with(path, ".gz")) output->gzip = allocated(gzdopen(dup(output->fd), "wb"));
    return output;
}

Text *output_text(Output *output) { return &output->text; }

static void note_failure(Output *output) {
    if (output->failure) return;
    output->failure = errno ? errno : EIO; /* zlib can fail without setting errno */
}

static bool write_bytes(Output *output, Slice bytes) {
    if (output->gzip) return gzfwrite(bytes.at, 1, bytes.length, output->gzip) > 0;
    return write_all(output->fd, bytes);
}

static void flush(Output *output) {
    Slice bytes = text_slice(&output->text);

    if (bytes.length && !output->failure) {
        if (!write_bytes(output, bytes)) note_failure(output);
    }
    output->text.count = 0;
}

bool output_drain(Output *output) {
    if (output->text.count >= DRAIN_BYTES) flush(output);
    return !output->failure;
}

void output_remove_pending(void) {
    const char *path = atomic_exchange(&pending_temporary, NULL);
    if (path) unlink(path);
}

void output_discard(Output *output) {
    if (output->gzip) gzclose(output->gzip);
    if (output->owns_fd) close(output->fd);
    if (output->temporary) output_remove_pending();

    vec_free(&output->text);
    free(output->name);
    free(output->target);
    free(output->temporary);
    free(output);
}

static bool replace_target(const Output *output) {
    if (fsync(output->fd) != 0) return false;
    return rename(output->temporary, output->target) == 0;
}

bool output_commit(Output *output, Error *error) {
    flush(output);

    if (output->gzip) {
        if (gzclose(output->gzip) != Z_OK) note_failure(output);
        output->gzip = NULL;
    }
    if (output->temporary && !output->failure) {
        if (!replace_target(output)) note_failure(output);
    }

    bool ok = !output->failure;
    if (!ok) error_set(error, ERROR_FAILED, "%s: cannot write: %s", output->name, strerror(output->failure));

    output_discard(output);
    return ok;
}
