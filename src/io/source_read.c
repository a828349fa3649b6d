/* Reads a source onwards, from a file, a pipe, a member or an unpacker, and through gzip. */
#include "source_state.h"
#include "tracetop/io/outfile.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>

enum { MAX_SNAPSHOTS = 128, PIPE_POLL_MS = 50 };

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
    assert(source->origin);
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

static ssize_t read_prefix(const Source *source, char *buffer, size_t size, uint64_t offset) {
    if (offset >= source->identity.size) return 0;
    return pread(source->fd, buffer, MIN(size, source->identity.size - offset), (off_t)offset);
}

/* 0 at the end, and after an error. */
static size_t read_raw(Source *source, char *buffer, size_t size, uint64_t offset) {
    ssize_t got = 0;

    do {
        if (source->pipe_fd >= 0) got = read_pipe(source, buffer, size);
        else if (source->unpacker) got = read_unpacked(source, buffer, size);
        else if (source->member) got = read_member(source, buffer, size, offset);
        else if (source->is_prefix) got = read_prefix(source, buffer, size, offset);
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

/* Whether the reading stopped only because no more has come yet. */
static bool awaits_more(const Source *source, SourceEnd end) {
    bool splits_magic = end == SOURCE_TRAILING && source->unread.length < strlen(GZIP_MAGIC);
    return source->may_grow && source->first_reading && (end == SOURCE_COMPLETE || end == SOURCE_CUT || splits_magic);
}

static void finish(Source *source, SourceEnd end) {
    source->is_dry = awaits_more(source, end);
    if (source->is_dry) return;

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
    if (source->exhausted || source->is_dry) return 0;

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

size_t source_read_text(Source *source, char *buffer, size_t size) {
    size_t filled = 0;
    source->is_dry = false;

    while (filled < size && !source->exhausted && !source->is_dry) {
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
    return held + source_read_text(source, buffer + held, size - held);
}

/* Only the root is looked at for gzip, so that nothing is unpacked twice over. */
void source_read_head(Source *source) {
    source->gzip = !source->origin && at_gzip_magic(source);
    if (source->gzip) {
        source->place.inflater = inflater_new();
        source->compression = "gzip";
    }

    vec_reserve(&source->head, HEAD_BYTES + 1);
    source->head.count = source_read_text(source, source->head.at, HEAD_BYTES);
}

size_t source_read_at(Source *source, uint64_t offset, char *buffer, size_t size) {
    return read_raw(source, buffer, size, offset);
}
