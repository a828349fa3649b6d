/* Opens a source, makes the copies that it needs, and gives them up. */
#include "source_state.h"
#include "tracetop/io/outfile.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { SMALL_SPOOL_BYTES = 1 << 20, MAX_KEPT_SPOOLS = 128 };

/* Copies at rest that still hold a descriptor. */
static atomic_int kept_spools;

Source *source_new(const char *name, int fd, Progress *progress) {
    Source *source = xcalloc(1, sizeof *source);

    source->name = xstrdup(name);
    source->fd = fd;
    source->pipe_fd = -1;
    source->progress = progress;
    source->first_reading = true;
    source->snapshot_spacing = FIRST_SNAPSHOT_SPACING;
    return source;
}

static size_t read_origin(void *origin, char *buffer, size_t size) { return source_read(origin, buffer, size); }

/* Takes over a new source, and returns it or one that unpacks it. Only gzip can be entered in the middle, so the
 * others are copied to a spool as they are read. */
static Source *started(Source *source) {
    source_read_head(source);
    Unpacker *unpacker = source->gzip ? NULL : unpacker_new(source_head(source), read_origin, source);
    source->is_limited = source->gzip && source->member;
    if (!unpacker) return source;

    Source *copy = source_new(source->name, spool_open(&(Error){0}), NULL);
    copy->origin = source;
    copy->unpacker = unpacker;
    copy->compression = unpacker_name(unpacker);
    copy->is_limited = true;
    source_read_head(copy);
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
    source_read_head(source);
    return true;
}

bool source_is_utf16(Source *source, Utf16 *decoder) {
    return !is_tar(source_head(source)) && utf16_detect(source_head(source), decoder);
}

/* Offsets must refer to the text that readers see, so UTF-16 is converted once. Frees `source` on failure, and returns
 * NULL. */
static Source *decoded(Source *source, Error *error) {
    Utf16 decoder;
    if (!source_is_utf16(source, &decoder)) return source;
    if (copy_to_spool(source, &decoder, error)) return source;

    source_free(source);
    return NULL;
}

Slice source_head(Source *source) { return text_slice(&source->head); }

static bool is_plain(const Source *source) { return !source->gzip && !source->unpacker && source->pipe_fd < 0; }

bool source_allow_random_access(Source *source, Error *error) {
    return is_plain(source) || copy_to_spool(source, NULL, error);
}

bool source_is_divisible(const Source *source) { return is_plain(source) && !source->member && !source->is_prefix; }

Source *source_from(const Source *source, uint64_t offset) {
    int fd = fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0) return NULL;

    Source *rest = source_new(source->name, fd, source->progress);
    source_skip_to(rest, offset);
    return rest;
}

void source_skip_to(Source *source, uint64_t offset) {
    assert(source_is_divisible(source));

    source->place = (Place){.raw_offset = offset, .offset = offset};
    source->head_taken = source->head.count;
    source->unread.length = 0;
    source->exhausted = false;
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
    return root->is_named ? root->identity.size : root->bytes_piped;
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
    if (source->is_named) source->identity = file_state(fd);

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

Source *source_of_prefix(const char *name, int fd, FileState state, bool may_grow, Progress *progress) {
    Source *source = source_new(name, fd, progress);

    source->identity = state;
    source->is_prefix = true;
    source->may_grow = may_grow;
    source_read_head(source);
    return source;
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

    if (source->has_text_fd) close(source->text_fd);
    source->has_text_fd = false;
    source->jumps_back = 0;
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

FileChange source_change(const Source *source) {
    source = root_of(source);
    if (source->archive) source = root_of(source->archive->file);
    if (!source->is_named) return FILE_SAME;

    FileState now;
    return file_look(source->name, &source->identity, &now);
}

bool source_changed(const Source *source) {
    FileChange change = source_change(source);
    if (source->is_prefix) return change == FILE_REWRITTEN || change == FILE_GONE;
    return change != FILE_SAME;
}

bool source_check_same(const Source *source, Error *error) {
    return !source_changed(source) || fail(error, "%s has changed since it was loaded; load it again", source->name);
}

static Source *prefix_again(const Source *source, Progress *progress, Error *error) {
    int fd = source->is_named ? open(source->name, O_RDONLY | O_CLOEXEC) : fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0) {
        error_set(error, ERROR_FAILED, "%s: cannot be opened again: %s", source->name, strerror(errno));
        return NULL;
    }

    Source *again = source_of_prefix(source->name, fd, source->identity, source->may_grow, progress);
    again->is_named = source->is_named;
    return again;
}

Source *source_again(const Source *source, Progress *progress, Error *error) {
    if (!source_check_same(source, error)) return NULL;
    if (source->is_prefix) return prefix_again(source, progress, error);

    const Source *root = root_of(source);
    if (root->is_named) return source_open_file(root->name, progress, error);
    if (root->member) return source_open_member(root->archive, root->member, root->name, progress, error);

    int spool = source->fd < 0 ? -1 : fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
    if (spool >= 0) {
        Source *again = source_new(source->name, spool, progress);
        source_read_head(again);
        return again;
    }

    error_set(error, ERROR_FAILED, "%s: the piped input could not be kept; set TMPDIR to a folder with room",
              source->name);
    return NULL;
}

bool source_check_unchanged(Source *source, Error *error) {
    if (source_check_same(source, error)) return true;

    source_rest(source);
    return false;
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
    if (!source_check_unchanged(source, error)) return false;

    source->fd = open(source->name, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0) return fail(error, "%s: cannot be opened again: %s", source->name, strerror(errno));
    return true;
}
