#include "tracetop/io/source.h"
#include "tracetop/io/inflater.h"
#include "tracetop/io/outfile.h"
#include "tracetop/io/utf16.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 128 * 1024,
    VIEW_BYTES = 256 * 1024,
    FIRST_SNAPSHOT_SPACING = 4 << 20,
    MAX_SNAPSHOTS = 128,
    PIPE_POLL_MS = 50,
    HEAD_BYTES = 16,
};

#define GZIP_MAGIC "\x1f\x8b"

/* A place in the file from which reading can go on. */
typedef struct {
    uint64_t raw_offset, offset; /* in the file, and in its unzipped text */
    Inflater *inflater;
    bool between_members;
} Place;

struct Source {
    char *name;
    int fd;        /* the file or its spool; -1 while resting, or when a pipe could not be spooled */
    int pipe_fd;   /* -1 unless the first reading comes from a pipe */
    bool is_named; /* can be opened again by name */
    struct stat identity;
    Progress *progress;
    atomic_bool abandoned;

    bool gzip, first_reading, exhausted;
    SourceEnd end;
    Place place;
    char *raw;
    Slice unread; /* the part of `raw` not yet consumed, which starts at place.raw_offset */
    VEC(Place) snapshots;
    uint64_t snapshot_spacing;

    Text head; /* text read ahead to tell the encoding */
    size_t head_taken;
    Text window; /* the text before place.offset that source_view holds */
};

static void close_descriptor(int *fd) {
    if (*fd >= 0) close(*fd);
    *fd = -1;
}

/* False if the wait was called off. */
static bool wait_for_pipe(Source *source) {
    struct pollfd waiting = {.fd = source->pipe_fd, .events = POLLIN};

    while (poll(&waiting, 1, PIPE_POLL_MS) <= 0) {
        if (source->abandoned) return false;
        if (!progress_report(source->progress, "Waiting for input", 0)) return false;
    }
    return true;
}

static ssize_t read_pipe(Source *source, char *buffer, size_t size) {
    if (!wait_for_pipe(source)) return 0;

    ssize_t got = read(source->pipe_fd, buffer, size);
    if (got <= 0 || source->fd < 0) return got;

    /* Without the spool the load can go on; only the arguments are lost. */
    if (!write_all(source->fd, (Slice){buffer, (size_t)got})) close_descriptor(&source->fd);
    return got;
}

/* 0 at the end, and after an error. */
static size_t read_raw(Source *source, char *buffer, size_t size, uint64_t offset) {
    ssize_t got = 0;

    do {
        if (source->pipe_fd >= 0) got = read_pipe(source, buffer, size);
        else got = pread(source->fd, buffer, size, (off_t)offset);
    } while (got < 0 && (errno == EINTR || errno == EAGAIN));

    if (got < 0) {
        source->end = SOURCE_READ_ERROR;
        return 0;
    }
    if (source->progress) source->progress->bytes_done += (uint64_t)got;
    return (size_t)got;
}

/* Tries to have `least` unread bytes. */
static bool buffer_raw(Source *source, size_t least) {
    if (!source->raw) {
        source->raw = xmalloc(READ_BYTES, 1);
        source->unread.at = source->raw;
    }

    while (source->unread.length < least) {
        size_t held = source->unread.length;
        memmove(source->raw, source->unread.at, held);
        source->unread.at = source->raw;

        size_t got = read_raw(source, source->raw + held, READ_BYTES - held, source->place.raw_offset + held);
        if (!got) return false;
        source->unread.length += got;
    }
    return true;
}

static void consume(Source *source, size_t bytes) {
    source->unread = slice_from(source->unread, bytes);
    source->place.raw_offset += bytes;
}

static bool at_gzip_magic(Source *source) {
    if (!buffer_raw(source, strlen(GZIP_MAGIC))) return false;
    return slice_starts(source->unread, GZIP_MAGIC);
}

static void finish(Source *source, SourceEnd end) {
    source->exhausted = true;
    if (source->first_reading && source->end == SOURCE_COMPLETE) source->end = end;
}

static void begin_member(Source *source) {
    while (buffer_raw(source, 1) && source->unread.at[0] == '\0') consume(source, 1); /* tape padding */

    if (at_gzip_magic(source)) {
        inflater_reset(source->place.inflater);
        source->place.between_members = false;
    } else {
        finish(source, source->unread.length ? SOURCE_TRAILING : SOURCE_COMPLETE);
    }
}

static size_t read_gzip(Source *source, char *buffer, size_t size) {
    if (source->place.between_members) begin_member(source);
    if (source->exhausted) return 0;

    bool has_input = buffer_raw(source, 1);
    Slice input = source->unread;
    size_t written = 0;
    InflateStatus status = inflater_run(source->place.inflater, &input, buffer, size, &written);
    consume(source, source->unread.length - input.length);

    switch (status) {
    case INFLATE_MORE:
        if (!has_input && !written) finish(source, SOURCE_CUT);
        break;
    case INFLATE_MEMBER_END: source->place.between_members = true; break;
    case INFLATE_BAD_CHECKSUM: finish(source, SOURCE_BAD_CHECKSUM); break;
    case INFLATE_CORRUPT: finish(source, SOURCE_CORRUPT); break;
    }
    return written;
}

static size_t read_plain(Source *source, char *buffer, size_t size) {
    size_t held = MIN(size, source->unread.length);
    if (held) {
        memcpy(buffer, source->unread.at, held);
        consume(source, held);
        return held;
    }

    size_t got = read_raw(source, buffer, size, source->place.raw_offset);
    source->place.raw_offset += got;
    if (!got) finish(source, SOURCE_COMPLETE);
    return got;
}

static size_t read_text(Source *source, char *buffer, size_t size) {
    size_t filled = 0;

    while (filled < size && !source->exhausted) {
        if (source->gzip) filled += read_gzip(source, buffer + filled, size - filled);
        else filled += read_plain(source, buffer + filled, size - filled);
    }

    source->place.offset += filled;
    return filled;
}

/* Drops every other one. */
static void thin_snapshots(Source *source) {
    Place *snapshots = source->snapshots.at;

    source->snapshots.count /= 2;
    source->snapshot_spacing *= 2;

    for (size_t i = 0; i < source->snapshots.count; i++) {
        inflater_free(snapshots[2 * i].inflater);
        snapshots[i] = snapshots[2 * i + 1];
    }
}

/* Keeps the inflater's state every so often, and less often as the file grows, so that their memory is capped. */
static void take_snapshot(Source *source) {
    if (!source->gzip || source->exhausted) return;

    uint64_t last = source->snapshots.count ? vec_last(&source->snapshots).offset : 0;
    if (source->place.offset - last < source->snapshot_spacing) return;
    if (source->snapshots.count == MAX_SNAPSHOTS) thin_snapshots(source);

    Place snapshot = source->place;
    snapshot.inflater = inflater_copy(source->place.inflater);
    vec_push(&source->snapshots, snapshot);
}

size_t source_read(Source *source, char *buffer, size_t size) {
    assert(source->first_reading);

    size_t held = MIN(size, source->head.count - source->head_taken);
    if (held) memcpy(buffer, source->head.at + source->head_taken, held);
    source->head_taken += held;

    take_snapshot(source);
    return held + read_text(source, buffer + held, size - held);
}

/* Takes over both descriptors. */
static Source *source_new(const char *name, int fd, int pipe_fd, Progress *progress) {
    Source *source = xcalloc(1, sizeof *source);

    source->name = xstrdup(name);
    source->fd = fd;
    source->pipe_fd = pipe_fd;
    source->progress = progress;
    source->first_reading = true;
    source->snapshot_spacing = FIRST_SNAPSHOT_SPACING;

    source->gzip = at_gzip_magic(source);
    if (source->gzip) source->place.inflater = inflater_new();

    vec_reserve(&source->head, HEAD_BYTES + 1);
    source->head.count = read_text(source, source->head.at, HEAD_BYTES);
    return source;
}

/* Without a decoder the bytes go as they are. */
static bool write_rest(Source *source, Utf16 *decoder, int fd, Error *error) {
    char *block = xmalloc(READ_BYTES, 1);
    Text text = {0};
    bool ok = true;

    while (ok && progress_report_load(source->progress)) {
        Slice bytes = {block, source_read(source, block, READ_BYTES)};
        if (!bytes.length) break;

        text.count = 0;
        if (decoder) utf16_convert(decoder, bytes, &text);
        ok = write_all(fd, decoder ? text_slice(&text) : bytes);
    }
    if (!ok)
        error_set(error, ERROR_FAILED, "%s: cannot %s: %s; set TMPDIR to a folder with room", source->name,
                  decoder ? "convert from UTF-16" : "unpack it", strerror(errno));

    vec_free(&text);
    free(block);
    return progress_cancelled(source->progress) ? fail_cancelled(error) : ok;
}

static Source *copied_to_spool(Source *source, Utf16 *decoder, Error *error) {
    int spool = spool_open(error);
    if (spool < 0) return NULL;

    if (!write_rest(source, decoder, spool, error)) {
        close(spool);
        return NULL;
    }

    Source *converted = source_new(source->name, spool, -1, NULL);
    converted->end = source->end;
    return converted;
}

/* Offsets must refer to the text that readers see, so UTF-16 is converted once. Takes over `source`, and returns it or
 * its replacement. NULL on failure. */
static Source *decoded(Source *source, Error *error) {
    Utf16 decoder;
    if (!utf16_detect(text_slice(&source->head), &decoder)) return source;

    Source *converted = copied_to_spool(source, &decoder, error);
    source_free(source);
    return converted;
}

Slice source_head(Source *source) { return text_slice(&source->head); }

Source *source_for_random_access(Source *source, Error *error) {
    if (!source->gzip && source->pipe_fd < 0) return source;

    Source *copy = copied_to_spool(source, NULL, error);
    source_free(source);
    return copy;
}

uint64_t source_size(const Source *source) {
    struct stat status;
    return fstat(source->fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

size_t source_read_at(Source *source, uint64_t offset, char *buffer, size_t size) {
    return read_raw(source, buffer, size, offset);
}

Source *source_adopt(int fd, const char *name, Error *error) {
    assert(fd >= 0);

    Source *source = source_new(name, fd, -1, NULL);
    return decoded(source, error);
}

/* What cannot be read twice is copied to a spool, if one can be made. */
static Source *source_from_pipe(const char *name, int pipe_fd, Progress *progress) {
    Error ignored;
    int spool = spool_open(&ignored);

    return source_new(name, spool, pipe_fd, progress);
}

Source *source_open(const char *path, Progress *progress, Error *error) {
    bool is_stdin = same_text(path, "-");
    const char *name = is_stdin ? "(stdin)" : path;
    struct stat status;

    /* Without O_NONBLOCK, a FIFO that has no writer yet would block where no key can end the wait. */
    int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) != 0) {
        error_set(error, ERROR_FAILED, "%s: %s", name, strerror(errno));
        close_descriptor(&fd);
        return NULL;
    }

    bool is_named = S_ISREG(status.st_mode) && !is_stdin;
    Source *source = is_named ? source_new(name, fd, -1, progress) : source_from_pipe(name, fd, progress);
    source->is_named = is_named;
    source->identity = status;
    return decoded(source, error);
}

void source_rest(Source *source) {
    close_descriptor(&source->pipe_fd);
    if (source->is_named) close_descriptor(&source->fd);

    source->progress = NULL;
    source->first_reading = false;

    inflater_free(source->place.inflater);
    source->place = (Place){0};

    free(source->raw);
    source->raw = NULL;
    source->unread = (Slice){0};
    vec_free(&source->window);
}

void source_free(Source *source) {
    if (!source) return;

    source_rest(source);
    close_descriptor(&source->fd);

    for (size_t i = 0; i < source->snapshots.count; i++) inflater_free(source->snapshots.at[i].inflater);
    vec_free(&source->snapshots);
    vec_free(&source->head);
    free(source->name);
    free(source);
}

const char *source_name(const Source *source) { return source->name; }
SourceEnd source_end(const Source *source) { return source->end; }
void source_abandon(Source *source) { source->abandoned = true; }

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static bool same_instant(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool source_changed(const Source *source) {
    const struct stat *then = &source->identity;
    struct stat now;

    if (!source->is_named) return false;
    if (stat(source->name, &now) != 0) return true;
    if (now.st_ino != then->st_ino || now.st_size != then->st_size) return true;
    return !same_instant(now.st_mtim, then->st_mtim) || !same_instant(now.st_ctim, then->st_ctim);
}

Source *source_again(const Source *source, Progress *progress, Error *error) {
    if (source_changed(source)) {
        error_set(error, ERROR_FAILED, "%s has changed since it was loaded; load it again", source->name);
        return NULL;
    }
    if (source->is_named) return source_open(source->name, progress, error);

    int spool = source->fd < 0 ? -1 : fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
    if (spool >= 0) return source_new(source->name, spool, -1, progress);

    error_set(error, ERROR_FAILED, "%s: the piped input could not be kept; set TMPDIR to a folder with room",
              source->name);
    return NULL;
}

/* The last one at or before `offset`, or else the start of the file, which has no inflater. */
static Place snapshot_before(const Source *source, uint64_t offset) {
    Place found = {0};

    for (size_t i = 0; i < source->snapshots.count; i++) {
        if (source->snapshots.at[i].offset > offset) break;
        found = source->snapshots.at[i];
    }
    return found;
}

/* Takes over the place's inflater. */
static void jump_to(Source *source, Place place) {
    inflater_free(source->place.inflater);
    source->place = place;
    source->unread.length = 0;
    source->exhausted = false;
}

/* Moves to `offset`, by way of the nearest snapshot when that is closer than the present place. Overwrites the window.
 */
static void seek(Source *source, uint64_t offset) {
    if (!source->gzip) {
        jump_to(source, (Place){.raw_offset = offset, .offset = offset});
        return;
    }

    const Place *place = &source->place;
    Place start = snapshot_before(source, offset);
    bool is_on_the_way = place->inflater && place->offset >= start.offset && place->offset <= offset;
    if (!is_on_the_way) {
        start.inflater = start.inflater ? inflater_copy(start.inflater) : inflater_new();
        jump_to(source, start);
    }

    while (place->offset < offset && !source->exhausted)
        read_text(source, source->window.at, MIN(offset - place->offset, VIEW_BYTES));
}

static bool check_unchanged(Source *source, Error *error) {
    if (!source_changed(source)) return true;

    source_rest(source);
    return fail(error, "%s has changed since it was loaded; load it again", source->name);
}

bool source_wake(Source *source, Error *error) {
    if (source->fd >= 0) return true;
    if (!source->is_named)
        return fail(error, "%s: the piped input could not be kept; set TMPDIR to a folder with room", source->name);
    if (!check_unchanged(source, error)) return false;

    source->fd = open(source->name, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0) return fail(error, "%s: cannot be opened again: %s", source->name, strerror(errno));
    return true;
}

/* The bytes from `offset` to the end of the window; 0 if it is outside. */
static size_t bytes_held_from(const Source *source, uint64_t offset) {
    uint64_t end = source->place.offset;

    if (offset >= end || end - offset > source->window.count) return 0;
    return end - offset;
}

/* Makes the window start at `offset`. */
static void fill_window(Source *source, uint64_t offset, size_t wanted) {
    Text *window = &source->window;
    size_t kept = bytes_held_from(source, offset);
    size_t size = MAX(wanted, VIEW_BYTES);

    vec_reserve(window, size + INPUT_PADDING);
    if (kept) memmove(window->at, window->at + window->count - kept, kept);
    else seek(source, offset);

    window->count = kept + read_text(source, window->at + kept, size - kept);
    memset(window->at + window->count, 0, INPUT_PADDING);
}

bool source_view(Source *source, uint64_t offset, size_t wanted, Slice *view, Error *error) {
    const Text *window = &source->window;
    size_t held = bytes_held_from(source, offset);

    if (held && (held >= wanted || source->exhausted)) {
        *view = (Slice){window->at + window->count - held, held};
        return true;
    }

    if (!source_wake(source, error)) return false;
    fill_window(source, offset, wanted);
    if (!check_unchanged(source, error)) return false;

    *view = (Slice){window->at, window->count};
    return true;
}
