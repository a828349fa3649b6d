#include "members.h"
#include "tracetop/base/units.h"
#include "tracetop/io/outfile.h"
#include "unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <unistd.h>

enum { BLOCK_BYTES = 128 * 1024, ENTRY_LIMIT = 100000, NAME_LIMIT = 4096 };

typedef struct {
    Archive *archive;
    Progress *progress;
    struct archive *library;
    bool is_zip;
    int64_t position; /* in a zip, which is read from its index */
    uint64_t spooled;
    Text name;      /* of the latest entry */
    TextList links; /* symbolic ones: each name, and then the member that it leads to */
    bool refused;   /* so that none of it is offered */
    char input[BLOCK_BYTES], output[BLOCK_BYTES];
} Reader;

static const char *file_name(const Reader *reader) { return source_name(reader->archive->file); }

static la_ssize_t feed(struct archive *library, void *context, const void **block) {
    Reader *reader = context;
    Source *file = reader->archive->file;
    (void)library;

    *block = reader->input;
    if (!progress_report_load(reader->progress)) return ARCHIVE_FATAL;
    if (!reader->is_zip) return (la_ssize_t)source_read(file, reader->input, BLOCK_BYTES);

    size_t got = source_read_at(file, (uint64_t)reader->position, reader->input, BLOCK_BYTES);
    reader->position += (int64_t)got;
    return (la_ssize_t)got;
}

static la_int64_t seek(struct archive *library, void *context, la_int64_t offset, int whence) {
    Reader *reader = context;
    int64_t size = (int64_t)source_size(reader->archive->file);
    (void)library;

    int64_t from = whence == SEEK_CUR ? reader->position : 0;
    if (whence == SEEK_END) from = size;

    reader->position = from + CLAMP(offset, -from, size - from);
    return reader->position;
}

/* No filter is enabled, so the library has no program to start. */
static bool open_library(Reader *reader) {
    archive_read_free(reader->library);
    reader->library = allocated(archive_read_new());
    reader->position = 0;

    if (reader->is_zip) {
        archive_read_support_format_zip(reader->library);
        archive_read_set_format_option(reader->library, "zip", "mac-ext", NULL);
        archive_read_set_seek_callback(reader->library, seek);
    } else {
        archive_read_support_format_tar(reader->library);
    }
    return archive_read_open(reader->library, reader, NULL, feed, NULL) == ARCHIVE_OK;
}

static bool fail_damaged(Reader *reader, const char *place, const char *cause) {
    Text where = {0};
    if (reader->name.count) text_printf(&where, " %s %.200s", place, text_str(&reader->name));
    if (!cause) cause = archive_error_string(reader->library);

    Slice words = slice_trim(slice_of(cause ? cause : "no cause is known"));
    error_set(&reader->archive->problem, ERROR_FAILED, "%s: the archive is cut off or damaged%s (%.*s); copy it again",
              file_name(reader), text_str(&where), (int)words.length, words.at);
    vec_free(&where);
    return false;
}

static bool refuse_size(Reader *reader) {
    reader->refused = true;
    refuse_unpacking(file_name(reader), &reader->archive->problem);
    return false;
}

static bool has_room_for(const Reader *reader, uint64_t bytes) {
    uint64_t limit = unpack_limit(source_packed_size(reader->archive->file));
    return bytes <= limit && reader->archive->unpacked <= limit - bytes;
}

static uint64_t declared_size(struct archive_entry *entry) { return (uint64_t)MAX(archive_entry_size(entry), 0); }

/* A warning is about a name that the locale cannot spell, or about attributes. */
static bool is_entry(int status) { return status == ARCHIVE_OK || status == ARCHIVE_WARN; }

/* A zip's index tells its sizes before anything is unpacked. */
static bool check_index(Reader *reader) {
    struct archive_entry *entry = NULL;
    uint64_t total = 0;
    if (!open_library(reader)) return true;

    for (size_t i = 0; i < ENTRY_LIMIT && is_entry(archive_read_next_header(reader->library, &entry)); i++) {
        total += declared_size(entry);
        if (!has_room_for(reader, total)) return refuse_size(reader);
    }
    return true;
}

/* Without the parts that say nothing, as in "./a//b". */
static void set_name(Text *name, const char *path) {
    Slice rest = {path, strnlen(path, NAME_LIMIT)}, part;

    name->count = 0;
    while (slice_split(&rest, '/', &part)) {
        if (!part.length || slice_is(part, ".")) continue;

        if (name->count) text_char(name, '/');
        text_append(name, part);
    }
}

static void name_entry(Reader *reader, struct archive_entry *entry) {
    const char *path = archive_entry_pathname(entry);
    if (!path) path = archive_entry_pathname_utf8(entry);

    set_name(&reader->name, path ? path : "");
    if (!reader->name.count) text_printf(&reader->name, "member %d", archive_file_count(reader->library));
}

/* A later one of the same name replaces the earlier, as it would on disk. */
static void add_member(Reader *reader, uint64_t offset, uint64_t size) {
    Archive *archive = reader->archive;
    StrId id = intern(&archive->names, text_slice(&reader->name));

    if (id > archive->members.count) vec_push(&archive->members, (Member){0});
    archive->members.at[id - 1].offset = offset;
    archive->members.at[id - 1].size = size;
}

static bool add_hard_link(Reader *reader, const char *path) {
    Archive *archive = reader->archive;
    Text name = {0};
    set_name(&name, path);
    StrId id = strings_find(&archive->names, text_slice(&name));
    vec_free(&name);
    if (id == NO_STR) return true;

    const Member *target = &archive->members.at[id - 1];
    if (!has_room_for(reader, target->size)) return refuse_size(reader);

    archive->unpacked += target->size;
    add_member(reader, target->offset, target->size);
    return true;
}

/* Its target may come later, so it is empty until then, and stays so if that is no member. */
static void add_symbolic_link(Reader *reader, const char *target) {
    const char *name = text_str(&reader->name), *slash = strrchr(name, '/');
    Text path = {0};
    if (slash) text_append(&path, (Slice){name, (size_t)(slash - name)});

    Slice rest = {target, strnlen(target, NAME_LIMIT)}, part;
    bool is_inside = target[0] != '/';
    while (is_inside && slice_split(&rest, '/', &part)) {
        if (slice_is(part, "..")) {
            is_inside = path.count > 0;
            while (path.count && path.at[--path.count] != '/') continue;
        } else if (part.length && !slice_is(part, ".")) {
            text_char(&path, '/');
            text_append(&path, part);
        }
    }

    add_member(reader, 0, 0);
    if (is_inside) {
        vec_push(&reader->links, xstrdup(name));
        vec_push(&reader->links, xstrdup(text_str(&path)));
    }
    vec_free(&path);
}

static bool follow_symbolic_links(Reader *reader) {
    for (size_t i = 0; i < reader->links.count; i += 2) {
        set_name(&reader->name, reader->links.at[i]);
        if (!add_hard_link(reader, reader->links.at[i + 1])) return false;
    }
    return true;
}

static bool add_file(Reader *reader) {
    Archive *archive = reader->archive;
    uint64_t start = reader->spooled;

    while (progress_report_load(reader->progress)) {
        la_ssize_t got = archive_read_data(reader->library, reader->output, BLOCK_BYTES);
        if (got < 0) return fail_damaged(reader, "in", NULL);
        if (!got) break;

        if (!has_room_for(reader, (uint64_t)got)) return refuse_size(reader);
        if (!write_all(archive->spool, (Slice){reader->output, (size_t)got}))
            return fail(&archive->problem, "%s: cannot unpack it: %s; set TMPDIR to a folder with room",
                        file_name(reader), strerror(errno));
        reader->spooled += (uint64_t)got;
        archive->unpacked += (uint64_t)got;
    }

    add_member(reader, start, reader->spooled - start);
    return true;
}

static bool take_entry(Reader *reader, struct archive_entry *entry) {
    name_entry(reader, entry);

    if (archive_entry_hardlink(entry)) return add_hard_link(reader, archive_entry_hardlink(entry));
    if (archive_entry_symlink(entry)) add_symbolic_link(reader, archive_entry_symlink(entry));
    if (archive_entry_filetype(entry) != AE_IFREG) return true;

    if (archive_entry_is_encrypted(entry))
        return fail(&reader->archive->problem, "%s: the archive is encrypted; unpack it with unzip and open the folder",
                    file_name(reader));

    /* How large a pipe is shows only at its end. */
    bool size_is_known = reader->is_zip || source_is_named(reader->archive->file);
    if (size_is_known && !has_room_for(reader, declared_size(entry))) return refuse_size(reader);
    return add_file(reader);
}

/* The library takes a tar that stops between two members for a whole one, and leaves the checksum after it unread. */
static bool check_end_of_tar(Reader *reader) {
    Source *file = reader->archive->file;
    if (archive_read_header_position(reader->library) == archive_filter_bytes(reader->library, 0))
        return fail_damaged(reader, "after", "its end is missing");

    while (source_read(file, reader->input, BLOCK_BYTES))
        if (!progress_report_load(reader->progress)) return false;
    if (source_end(file) == SOURCE_COMPLETE || source_end(file) == SOURCE_TRAILING) return true;

    reader->name.count = 0;
    return fail_damaged(reader, "", "its checksum is wrong or missing, so any member may be wrong");
}

static bool read_entries(Reader *reader) {
    if (reader->is_zip && !check_index(reader)) return false;
    if (!open_library(reader)) return fail_damaged(reader, "", NULL);

    for (size_t i = 0; i <= ENTRY_LIMIT; i++) {
        struct archive_entry *entry = NULL;
        int status = archive_read_next_header(reader->library, &entry);

        if (status == ARCHIVE_EOF) return reader->is_zip || check_end_of_tar(reader);
        if (!is_entry(status)) return fail_damaged(reader, "after", NULL);
        if (!take_entry(reader, entry)) return false;
    }

    reader->refused = true;
    return fail(&reader->archive->problem, "%s: it has more than the limit of %s members; unpack the ones you need",
                file_name(reader), label_count(ENTRY_LIMIT).text);
}

static void read_members(Archive *archive, Progress *progress) {
    Reader *reader = xcalloc(1, sizeof *reader);
    reader->archive = archive;
    reader->progress = progress;
    reader->is_zip = is_zip(source_head(archive->file));

    if (reader->is_zip) reader->refused = !source_allow_random_access(archive->file, &archive->problem);
    else source_read_once(archive->file);

    archive->is_whole = !reader->refused && read_entries(reader);
    if (!reader->refused && !follow_symbolic_links(reader)) archive->is_whole = false;
    if (!source_check_limit(archive->file, &archive->problem)) reader->refused = true;
    if (progress_cancelled(progress)) {
        (void)fail_cancelled(&archive->problem);
        reader->refused = true;
    }

    if (reader->refused) {
        archive->is_whole = false;
        archive->members.count = 0;
        close(archive->spool);
        archive->spool = -1;
    }

    archive_read_free(reader->library);
    vec_free(&reader->name);
    text_list_free(&reader->links);
    free(reader);
}

Archive *archive_unpack(Source *source, Progress *progress) {
    Archive *archive = xcalloc(1, sizeof *archive);
    archive->users = 1;
    archive->file = source;
    archive->spool = spool_open(&archive->problem);

    if (archive->spool >= 0) read_members(archive, progress);
    archive->limit = unpack_limit(source_packed_size(source));
    source_rest(source);
    return archive;
}
