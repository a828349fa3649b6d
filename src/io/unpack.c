#include "unpack.h"
#include "tracetop/base/units.h"

#include <archive.h>

enum { INPUT_BYTES = 64 * 1024, TAR_MAGIC_OFFSET = 257 };

/* Traces shrink to between a tenth and a hundredth, and what is small does no harm at any ratio. */
enum { RATIO_LIMIT = 200, HARMLESS_BYTES = 256 * 1000 * 1000 };
#define TOTAL_LIMIT UINT64_C(32000000000)

typedef struct {
    const char *magic, *name;
    int (*support)(struct archive *);
} Compression;

static const Compression COMPRESSIONS[] = {
    {"\x28\xb5\x2f\xfd", "zstd", archive_read_support_filter_zstd},
    {"\x50\x2a\x4d\x18", "zstd", archive_read_support_filter_zstd}, /* pzstd starts with a skippable frame */
    {"\3757zXZ", "xz", archive_read_support_filter_xz},
    {"BZh", "bzip2", archive_read_support_filter_bzip2},
    {"\x04\x22\x4d\x18", "lz4", archive_read_support_filter_lz4},
    {"\x02\x21\x4c\x18", "lz4", archive_read_support_filter_lz4},
};

struct Unpacker {
    const Compression *compression;
    struct archive *library;
    ReadPacked read;
    void *context;

    bool started, ended;
    SourceEnd end;
    uint64_t bytes_fed;
    Slice unread; /* of the library's last block */
    char input[INPUT_BYTES];
};

static const Compression *compression_of(Slice head) {
    for (size_t i = 0; i < COUNT_OF(COMPRESSIONS); i++)
        if (slice_starts(head, COMPRESSIONS[i].magic)) return &COMPRESSIONS[i];
    return NULL;
}

bool is_compressed(Slice head) { return compression_of(head) || slice_starts(head, GZIP_MAGIC); }

bool is_zip(Slice head) { return slice_starts(head, "PK\x03\x04") || slice_starts(head, "PK\x05\x06"); }

/* The zero that ends its first name keeps text with "mustard" in it from being one. */
bool is_tar(Slice head) {
    if (head.length <= TAR_MAGIC_OFFSET || !memchr(head.at, '\0', TAR_MAGIC_OFFSET)) return false;
    return slice_starts(slice_from(head, TAR_MAGIC_OFFSET), "ustar");
}

Unpacker *unpacker_new(Slice head, ReadPacked read, void *context) {
    const Compression *compression = compression_of(head);
    if (!compression) return NULL;

    /* A mere warning means that it would start a program to do the work. */
    struct archive *library = allocated(archive_read_new());
    if (compression->support(library) != ARCHIVE_OK) {
        archive_read_free(library);
        return NULL;
    }
    archive_read_support_format_raw(library);
    archive_read_support_format_empty(library);

    Unpacker *unpacker = xcalloc(1, sizeof *unpacker);
    unpacker->compression = compression;
    unpacker->library = library;
    unpacker->read = read;
    unpacker->context = context;
    return unpacker;
}

void unpacker_free(Unpacker *unpacker) {
    if (!unpacker) return;

    archive_read_free(unpacker->library);
    free(unpacker);
}

static la_ssize_t feed(struct archive *library, void *context, const void **block) {
    Unpacker *unpacker = context;
    (void)library;

    size_t got = unpacker->read(unpacker->context, unpacker->input, INPUT_BYTES);
    unpacker->bytes_fed += got;
    *block = unpacker->input;
    return (la_ssize_t)got;
}

/* The library has one code for all bad data, so only its words tell these apart. */
static SourceEnd end_of_failure(struct archive *library) {
    const char *message = archive_error_string(library);

    if (!message || strcasestr(message, "truncated") || strstr(message, "No progress")) return SOURCE_CUT;
    return strcasestr(message, "checksum") ? SOURCE_BAD_CHECKSUM : SOURCE_CORRUPT;
}

static void finish(Unpacker *unpacker, int status) {
    unpacker->ended = true;
    if (status != ARCHIVE_EOF) {
        unpacker->end = end_of_failure(unpacker->library);
        return;
    }

    bool has_more = (uint64_t)archive_filter_bytes(unpacker->library, -1) < unpacker->bytes_fed;
    if (has_more || unpacker->read(unpacker->context, unpacker->input, 1)) unpacker->end = SOURCE_TRAILING;
}

static void start(Unpacker *unpacker) {
    struct archive_entry *entry = NULL;
    unpacker->started = true;

    int status = archive_read_open(unpacker->library, unpacker, NULL, feed, NULL);
    if (status == ARCHIVE_OK) status = archive_read_next_header(unpacker->library, &entry);
    if (status != ARCHIVE_OK) {
        finish(unpacker, status);
    } else if (archive_filter_code(unpacker->library, 0) == ARCHIVE_FILTER_NONE) {
        unpacker->ended = true; /* it would pass on the bytes as they are */
        unpacker->end = SOURCE_CORRUPT;
    }
}

static void take_block(Unpacker *unpacker) {
    const void *block = NULL;
    size_t length = 0;
    la_int64_t offset = 0;

    int status = archive_read_data_block(unpacker->library, &block, &length, &offset);
    if (status == ARCHIVE_OK) unpacker->unread = (Slice){block, length};
    else finish(unpacker, status);
}

size_t unpacker_read(Unpacker *unpacker, char *buffer, size_t size) {
    if (!unpacker->started) start(unpacker);
    while (!unpacker->unread.length && !unpacker->ended) take_block(unpacker);

    size_t length = MIN(size, unpacker->unread.length);
    if (!length) return 0;

    memcpy(buffer, unpacker->unread.at, length);
    unpacker->unread = slice_from(unpacker->unread, length);
    return length;
}

SourceEnd unpacker_end(const Unpacker *unpacker) { return unpacker->end; }
const char *unpacker_name(const Unpacker *unpacker) { return unpacker->compression->name; }

/* In bytes; 0 unless it is a number above that. */
static uint64_t chosen_limit(void) {
    enum { GIGA_DIGITS = 9 };
    const char *text = getenv("TRACETOP_UNPACK_GB");
    int64_t bytes = 0;

    if (!text || !parse_scaled(slice_of(text), GIGA_DIGITS, &bytes)) return 0;
    return (uint64_t)MAX(bytes, 0);
}

uint64_t unpack_limit(uint64_t packed) {
    uint64_t chosen = chosen_limit();
    if (chosen) return chosen;

    return CLAMP(MIN(packed, TOTAL_LIMIT) * RATIO_LIMIT, (uint64_t)HARMLESS_BYTES, TOTAL_LIMIT);
}

void refuse_unpacking(const char *name, Error *error) {
    uint64_t chosen = chosen_limit();

    if (chosen)
        error_set(error, ERROR_FAILED, "%s: it unpacks to more than the limit of %s; raise TRACETOP_UNPACK_GB", name,
                  label_bytes(chosen).text);
    else
        error_set(error, ERROR_FAILED,
                  "%s: it unpacks to more than the limit of %d times its size or %s; if you trust it, set "
                  "TRACETOP_UNPACK_GB to the gigabytes to allow",
                  name, RATIO_LIMIT, label_bytes(TOTAL_LIMIT).text);
}
