#include "tracetop/io/source.h"
#include "members.h"
#include "tracetop/io/inflater.h"
#include "tracetop/io/outfile.h"
#include "tracetop/io/utf16.h"
#include "unpack.h"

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
    HEAD_BYTES = 264, /* enough to tell a tar */
    ENCODING_BYTES = 16,
    SMALL_SPOOL_BYTES = 1 << 20,
    MAX_KEPT_SPOOLS = 128,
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
    uint64_t bytes_piped;

    Archive *archive; /* if it is a member: then `fd` is the archive's spool, and is only borrowed */
    Member *member;

    Source *origin;     /* what it is an unpacked or converted copy of, or NULL */
    Unpacker *unpacker; /* while the first reading comes from `origin` */
    const char *compression;
    bool is_limited, keeps_spool;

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

/* Copies at rest that still hold a descriptor. */
static atomic_int kept_spools;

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
    if (got > 0) source->bytes_piped += (uint64_t)got;
    if (got <= 0 || source->fd < 0) return got;

    /* Without the spool the load can go on; only the arguments are lost. */
    if (!write_all(source->fd, (Slice){buffer, (size_t)got})) close_descriptor(&source->fd);
    return got;
}

static ssize_t read_unpacked(Source *source, char *buffer, size_t size) {
    size_t got = unpacker_read(source->unpacker, buffer, size);

    if (!got && source->end == SOURCE_COMPLETE) {
        SourceEnd packed_end = source->origin->end;
        source->end = packed_end == SOURCE_COMPLETE ? unpacker_end(source->unpacker) : packed_end;
    }
    if (source->fd >= 0 && !write_all(source->fd, (Slice){buffer, got})) close_descriptor(&source->fd);
    return (ssize_t)got;
}

static ssize_t read_member(const Source *source, char *buffer, size_t size, uint64_t offset) {
    const Member *member = source->member;
    if (offset >= member->size) return 0;

    return pread(source->fd, buffer, MIN(size, member->size - offset), (off_t)(member->offset + offset));
}

/* 0 at the end, and after an error. */
static size_t read_raw(Source *source, char *buffer, size_t size, uint64_t offset) {
    ssize_t got = 0;

    do {
        if (source->pipe_fd >= 0) got = read_pipe(source, buffer, size);
        else if (source->unpacker) got = read_unpacked(source, buffer, size);
        else if (source->member) got = read_member(source, buffer, size, offset);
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

/* The file, pipe or member that its bytes first came from. */
static const Source *root_of(const Source *source) {
    while (source->origin) source = source->origin;
    return source;
}

/* The members of an archive share its limit, and each counts once however often it is read. */
static bool passes_limit(const Source *source) {
    const Source *root = root_of(source);
    uint64_t unpacked = source->place.offset;
    if (!root->member) return unpacked > unpack_limit(root->place.raw_offset);

    uint64_t counted = root->member->unpacked;
    if (unpacked > counted && atomic_compare_exchange_strong(&root->member->unpacked, &counted, unpacked))
        root->archive->unpacked += unpacked - counted;
    return root->archive->unpacked > root->archive->limit;
}

size_t source_read(Source *source, char *buffer, size_t size) {
    assert(source->first_reading);

    if (source->is_limited && passes_limit(source)) {
        source->exhausted = true;
        source->end = SOURCE_TOO_LARGE;
    }

    size_t held = MIN(size, source->head.count - source->head_taken);
    if (held) memcpy(buffer, source->head.at + source->head_taken, held);
    source->head_taken += held;

    take_snapshot(source);
    return held + read_text(source, buffer + held, size - held);
}

/* Takes over `fd`. */
static Source *source_new(const char *name, int fd, Progress *progress) {
    Source *source = xcalloc(1, sizeof *source);

    source->name = xstrdup(name);
    source->fd = fd;
    source->pipe_fd = -1;
    source->progress = progress;
    source->first_reading = true;
    source->snapshot_spacing = FIRST_SNAPSHOT_SPACING;
    return source;
}

/* Only the root is looked at for gzip, so that nothing is unpacked twice over. */
static void read_head(Source *source) {
    source->gzip = !source->origin && at_gzip_magic(source);
    if (source->gzip) {
        source->place.inflater = inflater_new();
        source->compression = "gzip";
    }

    vec_reserve(&source->head, HEAD_BYTES + 1);
    source->head.count = read_text(source, source->head.at, HEAD_BYTES);
}

static size_t read_origin(void *origin, char *buffer, size_t size) { return source_read(origin, buffer, size); }

/* Takes over a new source, and returns it or one that unpacks it. Only gzip can be entered in the middle, so the
 * others are copied to a spool as they are read. */
static Source *started(Source *source) {
    read_head(source);
    Unpacker *unpacker = source->gzip ? NULL : unpacker_new(source_head(source), read_origin, source);
    source->is_limited = source->gzip && source->member;
    if (!unpacker) return source;

    Source *copy = source_new(source->name, spool_open(&(Error){0}), NULL);
    copy->origin = source;
    copy->unpacker = unpacker;
    copy->compression = unpacker_name(unpacker);
    copy->is_limited = true;
    read_head(copy);
    return copy;
}

/* Without a decoder the bytes go as they are. */
static bool write_rest(Source *source, Utf16 *decoder, int fd, Error *error) {
    char *block = xmalloc(READ_BYTES, 1);
    Text text = {0};
    Progress *progress = root_of(source)->progress;
    bool ok = true;

    source_read_once(source);
    while (ok && progress_report_load(progress)) {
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
    if (progress_cancelled(progress)) return fail_cancelled(error);
    return ok && source_check_limit(source, error);
}

/* Makes `source` a plain copy of what it was, which becomes its origin. */
static bool copy_to_spool(Source *source, Utf16 *decoder, Error *error) {
    int spool = spool_open(error);
    if (spool < 0) return false;

    if (!write_rest(source, decoder, spool, error)) {
        close(spool);
        return false;
    }
    source_rest(source);

    Source *origin = source_new(source->name, spool, NULL);
    Source blank = *origin;
    *origin = *source;
    *source = blank;

    source->origin = origin;
    source->end = origin->end;
    source->compression = origin->compression;
    read_head(source);
    return true;
}

/* Offsets must refer to the text that readers see, so UTF-16 is converted once. Frees `source` on failure, and returns
 * NULL. */
static Source *decoded(Source *source, Error *error) {
    Slice start = {source->head.at, MIN(source->head.count, ENCODING_BYTES)};
    Utf16 decoder;
    if (is_tar(source_head(source)) || !utf16_detect(start, &decoder)) return source;
    if (copy_to_spool(source, &decoder, error)) return source;

    source_free(source);
    return NULL;
}

Slice source_head(Source *source) { return text_slice(&source->head); }

bool source_allow_random_access(Source *source, Error *error) {
    bool is_plain = !source->gzip && !source->unpacker && source->pipe_fd < 0;
    return is_plain || copy_to_spool(source, NULL, error);
}

void source_read_once(Source *source) {
    source->is_limited = source->gzip || source->unpacker;

    for (; source; source = source->origin)
        if (source->pipe_fd >= 0 || source->unpacker) close_descriptor(&source->fd);
}

bool source_check_limit(const Source *source, Error *error) {
    if (source->end != SOURCE_TOO_LARGE) return true;

    const Archive *archive = root_of(source)->archive;
    refuse_unpacking(archive ? archive->file->name : source->name, error);
    return false;
}

uint64_t source_size(const Source *source) {
    if (source->member) return source->member->size;

    struct stat status;
    return fstat(source->fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

uint64_t source_packed_size(const Source *source) {
    const Source *root = root_of(source);
    return root->is_named ? (uint64_t)root->identity.st_size : root->bytes_piped;
}

size_t source_read_at(Source *source, uint64_t offset, char *buffer, size_t size) {
    return read_raw(source, buffer, size, offset);
}

Source *source_adopt(int fd, const char *name, Error *error) {
    assert(fd >= 0);
    return decoded(started(source_new(name, fd, NULL)), error);
}

Source *source_peek_file(const char *path, Progress *progress, Error *error) {
    bool is_stdin = same_text(path, "-");
    const char *name = is_stdin ? STDIN_NAME : path;
    struct stat status;

    /* Without O_NONBLOCK, a FIFO that has no writer yet would block where no key can end the wait. */
    int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) != 0) {
        error_set(error, ERROR_FAILED, "%s: %s", name, strerror(errno));
        close_descriptor(&fd);
        return NULL;
    }

    Source *source = source_new(name, fd, progress);
    source->is_named = S_ISREG(status.st_mode) && !is_stdin;
    source->identity = status;

    /* What cannot be read twice is copied to a spool, if one can be made. */
    if (!source->is_named) {
        source->pipe_fd = fd;
        source->fd = spool_open(&(Error){0});
    }
    return started(source);
}

Source *source_open_file(const char *path, Progress *progress, Error *error) {
    Source *source = source_peek_file(path, progress, error);
    return source ? decoded(source, error) : NULL;
}

Source *source_open_member(Archive *archive, Member *member, const char *name, Progress *progress, Error *error) {
    Source *source = source_new(name, archive->spool, progress);

    archive->users++;
    source->archive = archive;
    source->member = member;
    return decoded(started(source), error);
}

void archive_release(Archive *archive) {
    if (!archive || atomic_fetch_sub(&archive->users, 1) > 1) return;

    source_free(archive->file);
    close_descriptor(&archive->spool);
    strings_free(&archive->names);
    vec_free(&archive->members);
    free(archive);
}

static bool can_be_made_again(const Source *source) {
    const Source *root = root_of(source);
    return source->origin && (root->is_named || root->member);
}

/* Descriptors are few, so a copy is given up if it is soon made again, or if many others are kept. */
static void rest_copy(Source *source) {
    if (source->fd < 0 || source->keeps_spool) return;

    source->keeps_spool = source_size(source) > SMALL_SPOOL_BYTES && kept_spools < MAX_KEPT_SPOOLS;
    if (source->keeps_spool) kept_spools++;
    else close_descriptor(&source->fd);
}

void source_rest(Source *source) {
    unpacker_free(source->unpacker);
    source->unpacker = NULL;
    if (source->origin) source_rest(source->origin);

    close_descriptor(&source->pipe_fd);
    if (source->is_named) close_descriptor(&source->fd);
    if (can_be_made_again(source)) rest_copy(source);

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
    if (!source->member) close_descriptor(&source->fd);
    if (source->keeps_spool) kept_spools--;
    source_free(source->origin);
    archive_release(source->archive);

    for (size_t i = 0; i < source->snapshots.count; i++) inflater_free(source->snapshots.at[i].inflater);
    vec_free(&source->snapshots);
    vec_free(&source->head);
    free(source->name);
    free(source);
}

const char *source_compression(const Source *source) { return source->compression; }
bool source_is_named(const Source *source) { return root_of(source)->is_named; }
const char *source_name(const Source *source) { return source->name; }
SourceEnd source_end(const Source *source) { return source->end; }

void source_abandon(Source *source) {
    for (; source; source = source->origin) source->abandoned = true;
}

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static bool same_instant(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool source_changed(const Source *source) {
    source = root_of(source);
    if (source->archive) source = root_of(source->archive->file);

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

    const Source *root = root_of(source);
    if (root->is_named) return source_open_file(root->name, progress, error);
    if (root->member) return source_open_member(root->archive, root->member, root->name, progress, error);

    int spool = source->fd < 0 ? -1 : fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
    if (spool >= 0) {
        Source *again = source_new(source->name, spool, progress);
        read_head(again);
        return again;
    }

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

static bool make_copy_again(Source *source, Error *error) {
    Source *again = source_again(source, NULL, error);
    bool ok = again && source_allow_random_access(again, error);

    if (ok) {
        source->fd = again->fd;
        again->fd = -1;
    }
    source_free(again);
    return ok;
}

bool source_wake(Source *source, Error *error) {
    if (source->fd >= 0) return true;
    if (can_be_made_again(source)) return make_copy_again(source, error);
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
