/* The bytes of one input, unzipped: read once from start to end, then revisited at any offset. */
#ifndef TRACETOP_IO_SOURCE_H
#define TRACETOP_IO_SOURCE_H

#include "tracetop/base/error.h"
#include "tracetop/base/progress.h"
#include "tracetop/base/text.h"
#include "tracetop/io/file_state.h"

typedef struct Source Source;

/* Zero bytes that follow every buffer of input, so that scanners may read a vector past the end. */
enum { INPUT_PADDING = 64 };

/* Its bytes, with that padding after them. */
static inline Slice text_padded(Text *text) {
    vec_reserve(text, text->count + INPUT_PADDING);
    memset(text->at + text->count, 0, INPUT_PADDING);
    return (Slice){text->at, text->count};
}

/* How the first reading ended. */
typedef enum {
    SOURCE_COMPLETE,
    SOURCE_CUT, /* the compressed data stops early */
    SOURCE_BAD_CHECKSUM,
    SOURCE_CORRUPT,
    SOURCE_TRAILING, /* something else follows the compressed data */
    SOURCE_READ_ERROR,
    SOURCE_TOO_LARGE, /* it passed the limit on unpacking */
} SourceEnd;

#define STDIN_NAME "(stdin)"

/* "-" is standard input, and io/archives.h has the paths within archives. UTF-16 is read as UTF-8. `progress` must
 * outlive the first reading. NULL on failure. */
Source *source_open(const char *path, Progress *progress, Error *error);

/* Takes over `fd`, an unlinked temporary file, to be known by `name`. */
Source *source_adopt(int fd, const char *name, Error *error);

/* The same bytes for another first reading, once that of `source` has ended. NULL if its file has changed since, or
 * if its pipe could not be kept. */
Source *source_again(const Source *source, Progress *progress, Error *error);
void source_free(Source *source);

const char *source_name(const Source *source);

/* Such as "gzip", or NULL if it had none. */
const char *source_compression(const Source *source);

/* Fails if the first reading was stopped by the limit on unpacking. */
bool source_check_limit(const Source *source, Error *error);

/* Its first few bytes, before the first reading. */
Slice source_head(Source *source);

static inline bool is_database(Slice head) { return slice_starts(head, "SQLite format 3"); }

/* In place of a first reading: unpacks it if need be, so that the three functions below work. */
bool source_allow_random_access(Source *source, Error *error);

/* Needed after source_rest. Fails if the file has changed. */
bool source_wake(Source *source, Error *error);
uint64_t source_size(const Source *source);

/* Fewer bytes at the end, or after an error. */
size_t source_read_at(Source *source, uint64_t offset, char *buffer, size_t size);

/* The first reading, which source_rest ends. Fills `buffer` unless the input ends. One thread at a time. */
size_t source_read(Source *source, char *buffer, size_t size);
SourceEnd source_end(const Source *source);

/* Whether its first reading can start anywhere at no cost, as in a plain file. The next two need that. */
bool source_is_divisible(const Source *source);

/* A first reading of its own from `offset` on, which may run beside others. NULL if descriptors have run out. */
Source *source_from(const Source *source, uint64_t offset);

/* Goes on with the first reading at `offset`. */
void source_skip_to(Source *source, uint64_t offset);

/* Makes a source_read that waits on a silent pipe return. Safe from any thread. */
void source_abandon(Source *source);

/* Says that source_view will be asked for much and in any order, so that it may unzip a copy under TMPDIR. */
void source_expect_jumps(Source *source);

/* Gives up buffers and, for a named file, the descriptor; source_view takes them again. */
void source_rest(Source *source);

/* At least `wanted` bytes from `offset` unless the input ends first, followed by INPUT_PADDING zeros and valid until
 * the next call. Fails, rather than return other bytes, when the file has changed. */
bool source_view(Source *source, uint64_t offset, size_t wanted, Slice *view, Error *error);

/* What has become of a named file since it was opened. */
FileChange source_change(const Source *source);

/* Whether its bytes can no longer be trusted. One that was opened as growing may have grown. */
bool source_changed(const Source *source);

/* Fails if so. */
bool source_check_same(const Source *source, Error *error);

#endif
