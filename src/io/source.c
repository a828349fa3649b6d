#include "tracetop/io/source.h"
#include "tracetop/io/inflater.h"
#include "tracetop/io/outfile.h"
#include "tracetop/io/utf16.h"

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
};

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

static ssize_t read_pipe(Source *source, char *buffer, size_t size) {
    struct pollfd waiting = {.fd = source->pipe_fd, .events = POLLIN};
    while (poll(&waiting, 1, PIPE_POLL_MS) <= 0)
        if (source->abandoned || !progress_report(source->progress, "Waiting for input", 0)) return 0;
    ssize_t got = read(source->pipe_fd, buffer, size);
    if (got > 0 && source->fd >= 0 && !write_all(source->fd, (Slice){buffer, (size_t)got})) {
        close(source->fd); /* the load can go on; only the arguments are lost */
        source->fd = -1;
    }
    return got;
}

static size_t read_raw(Source *source, char *buffer, size_t size, uint64_t offset) {
    ssize_t got = 0;
    do got = source->pipe_fd >= 0 ? read_pipe(source, buffer, size) : pread(source->fd, buffer, size, (off_t)offset);
    while (got < 0 && (errno == EINTR || errno == EAGAIN));
    if (got < 0) source->end = SOURCE_READ_ERROR;
    if (got > 0 && source->progress) source->progress->bytes_done += (uint64_t)got;
    return (size_t)MAX(got, 0);
}

/* Tries to have `least` unread bytes. */
static bool buffer_raw(Source *source, size_t least) {
    if (!source->raw) source->unread.at = source->raw = xmalloc(READ_BYTES, 1);
    while (source->unread.length < least) {
        size_t held = source->unread.length;
        source->unread.at = memmove(source->raw, source->unread.at, held);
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

static bool at_gzip_magic(Source *source) { return buffer_raw(source, 2) && slice_starts(source->unread, "\x1f\x8b"); }

static void finish(Source *source, SourceEnd end) {
    source->exhausted = true;
    if (source->first_reading && source->end == SOURCE_COMPLETE) source->end = end;
}

static void begin_member(Source *source) {
    while (buffer_raw(source, 1) && source->unread.at[0] == '\0') consume(source, 1); /* tape padding */
    if (at_gzip_magic(source)) inflater_reset(source->place.inflater);
    else finish(source, source->unread.length ? SOURCE_TRAILING : SOURCE_COMPLETE);
    source->place.between_members = source->exhausted;
}

static size_t read_gzip(Source *source, char *buffer, size_t size) {
    if (source->place.between_members) begin_member(source);
    if (source->exhausted) return 0;
    bool has_input = buffer_raw(source, 1);
    Slice input = source->unread;
    size_t written = 0;
    InflateStatus status = inflater_run(source->place.inflater, &input, buffer, size, &written);
    consume(source, source->unread.length - input.length);
    if (status == INFLATE_MEMBER_END) source->place.between_members = true;
    else if (status != INFLATE_MORE) finish(source, status == INFLATE_CORRUPT ? SOURCE_CORRUPT : SOURCE_BAD_CHECKSUM);
    else if (!has_input && !written) finish(source, SOURCE_CUT);
    return written;
}

static size_t read_plain(Source *source, char *buffer, size_t size) {
    size_t got = MIN(size, source->unread.length);
    if (got) {
        memcpy(buffer, source->unread.at, got);
        consume(source, got);
        return got;
    }
    got = read_raw(source, buffer, size, source->place.raw_offset);
    source->place.raw_offset += got;
    if (!got) finish(source, SOURCE_COMPLETE);
    return got;
}

static size_t read_text(Source *source, char *buffer, size_t size) {
    size_t filled = 0;
    while (filled < size && !source->exhausted)
        filled += (source->gzip ? read_gzip : read_plain)(source, buffer + filled, size - filled);
    source->place.offset += filled;
    return filled;
}

/* Keeps the inflater's state every so often, and less often as the file grows, so that their memory is capped. */
static void take_snapshot(Source *source) {
    uint64_t last = source->snapshots.count ? vec_last(&source->snapshots).offset : 0;
    if (!source->gzip || source->exhausted || source->place.offset - last < source->snapshot_spacing) return;
    if (source->snapshots.count == MAX_SNAPSHOTS) {
        for (size_t i = 0; i < MAX_SNAPSHOTS / 2; i++) {
            inflater_free(source->snapshots.at[2 * i].inflater);
            source->snapshots.at[i] = source->snapshots.at[2 * i + 1];
        }
        source->snapshots.count /= 2;
        source->snapshot_spacing *= 2;
    }
    Place snapshot = source->place;
    snapshot.inflater = inflater_copy(snapshot.inflater);
    vec_push(&source->snapshots, snapshot);
}

size_t source_read(Source *source, char *buffer, size_t size) {
    size_t held = MIN(size, source->head.count - source->head_taken);
    if (held) memcpy(buffer, source->head.at + source->head_taken, held);
    source->head_taken += held;
    take_snapshot(source);
    return held + read_text(source, buffer + held, size - held);
}

static Source *source_new(const char *name, int fd, int pipe_fd, Progress *progress) {
    enum { HEAD_BYTES = 4 };
    Source *source = xcalloc(1, sizeof *source);
    *source = (Source){.name = xstrdup(name),
                       .fd = fd,
                       .pipe_fd = pipe_fd,
                       .progress = progress,
                       .first_reading = true,
                       .snapshot_spacing = FIRST_SNAPSHOT_SPACING};
    source->gzip = at_gzip_magic(source);
    if (source->gzip) source->place.inflater = inflater_new();
    vec_reserve(&source->head, HEAD_BYTES);
    source->head.count = read_text(source, source->head.at, HEAD_BYTES);
    return source;
}

/* Offsets must refer to the text that readers see, so UTF-16 is converted once, into a spool. */
static Source *converted_to_utf8(Source *source, Utf16 decoder, Error *error) {
    int spool = spool_open(error);
    char *block = xmalloc(READ_BYTES, 1);
    Text text = {0};
    bool ok = spool >= 0;
    for (size_t got = 0; ok && (got = source_read(source, block, READ_BYTES)) > 0; text.count = 0) {
        utf16_convert(&decoder, (Slice){block, got}, &text);
        ok = write_all(spool, text_slice(&text)) ||
             fail(error, "%s: cannot convert from UTF-16: %s; set TMPDIR to a folder with room", source->name,
                  strerror(errno));
    }
    Source *converted = ok ? source_new(source->name, spool, -1, NULL) : NULL;
    if (converted) converted->end = source->end;
    else if (spool >= 0) close(spool);
    vec_free(&text);
    free(block);
    source_free(source);
    return converted;
}

static Source *decoded(Source *source, Error *error) {
    Utf16 decoder;
    return utf16_detect(text_slice(&source->head), &decoder) ? converted_to_utf8(source, decoder, error) : source;
}

Source *source_adopt(int fd, const char *name, Error *error) { return decoded(source_new(name, fd, -1, NULL), error); }

Source *source_open(const char *path, Progress *progress, Error *error) {
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "(stdin)" : path;
    /* Without O_NONBLOCK, a FIFO that has no writer yet would block where no key can end the wait. */
    int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        error_set(error, ERROR_FAILED, "%s: %s", name, strerror(errno));
        if (fd >= 0) close(fd);
        return NULL;
    }
    Error no_spool;
    bool seekable = S_ISREG(status.st_mode) && !is_stdin;
    Source *source =
        seekable ? source_new(name, fd, -1, progress) : source_new(name, spool_open(&no_spool), fd, progress);
    source->is_named = seekable;
    source->identity = status;
    return decoded(source, error);
}

void source_rest(Source *source) {
    if (source->pipe_fd >= 0) close(source->pipe_fd);
    if (source->is_named && source->fd >= 0) close(source->fd);
    if (source->is_named) source->fd = -1;
    source->pipe_fd = -1;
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
    if (source->fd >= 0) close(source->fd);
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

bool source_changed(const Source *source) {
    struct stat now;
    const struct stat *then = &source->identity;
    return source->is_named &&
           (stat(source->name, &now) != 0 || now.st_ino != then->st_ino || now.st_size != then->st_size ||
            now.st_mtim.tv_sec != then->st_mtim.tv_sec || now.st_mtim.tv_nsec != then->st_mtim.tv_nsec ||
            now.st_ctim.tv_sec != then->st_ctim.tv_sec || now.st_ctim.tv_nsec != then->st_ctim.tv_nsec);
}

/* Moves to `offset`, by way of the nearest snapshot when that is closer than the present place. */
static void seek(Source *source, uint64_t offset) {
    Place start = {0};
    for (size_t i = 0; i < source->snapshots.count && source->snapshots.at[i].offset <= offset; i++)
        start = source->snapshots.at[i];
    Place *place = &source->place;
    if (!place->inflater || place->offset > offset || place->offset < start.offset) {
        inflater_free(place->inflater);
        *place = source->gzip ? start : (Place){.raw_offset = offset, .offset = offset};
        if (source->gzip) place->inflater = start.inflater ? inflater_copy(start.inflater) : inflater_new();
        source->unread.length = 0;
        source->exhausted = false;
    }
    while (place->offset < offset && !source->exhausted)
        read_text(source, source->window.at, MIN(offset - place->offset, VIEW_BYTES));
}

static bool fill_window(Source *source, uint64_t offset, size_t kept, size_t wanted, Error *error) {
    Text *window = &source->window;
    if (source->fd < 0 && !source->is_named)
        return fail(error, "%s: the piped input could not be kept; set TMPDIR to a folder with room", source->name);
    if (source->fd < 0 && !source_changed(source)) {
        source->fd = open(source->name, O_RDONLY | O_CLOEXEC);
        if (source->fd < 0) return fail(error, "%s: cannot be opened again: %s", source->name, strerror(errno));
    }

    size_t size = MAX(wanted, VIEW_BYTES);
    if (kept) memmove(window->at, window->at + window->count - kept, kept);
    vec_reserve(window, size + INPUT_PADDING);
    window->count = 0;
    if (source->fd >= 0) {
        if (!kept) seek(source, offset);
        window->count = kept + read_text(source, window->at + kept, size - kept);
    }
    memset(window->at + window->count, 0, INPUT_PADDING);
    if (source->fd >= 0 && !source_changed(source)) return true;
    source_rest(source);
    return fail(error, "%s has changed since it was loaded; load it again", source->name);
}

bool source_view(Source *source, uint64_t offset, size_t wanted, Slice *view, Error *error) {
    Text *window = &source->window;
    uint64_t end = source->place.offset;
    size_t kept = offset < end && end - offset <= window->count ? end - offset : 0;
    if (!kept || (kept < wanted && !source->exhausted)) {
        if (!fill_window(source, offset, kept, wanted, error)) return false;
        kept = window->count;
    }
    *view = (Slice){window->at + window->count - kept, kept};
    return true;
}
