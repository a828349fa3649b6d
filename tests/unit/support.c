#include "support.h"
#include "tracetop/io/outfile.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

static void give_up(const char *what) {
    perror(what);
    abort();
}

char *padded_copy(Slice bytes) {
    char *copy = xcalloc(bytes.length + INPUT_PADDING, 1);
    if (bytes.length) memcpy(copy, bytes.at, bytes.length);
    return copy;
}

int memory_file(Slice bytes) {
#ifdef MFD_CLOEXEC
    int fd = memfd_create("input", MFD_CLOEXEC);
#else
    int fd = spool_open(&(Error){0});
#endif
    if (fd < 0 || !write_all(fd, bytes)) give_up("a file in memory");
    return fd;
}

void read_descriptor(int fd, Text *text) {
    char block[4096];
    ssize_t length = 0;
    for (off_t offset = 0; (length = pread(fd, block, sizeof block, offset)) > 0; offset += length)
        text_append(text, (Slice){block, (size_t)length});
    if (length < 0) give_up("reading");
}

void read_path(const char *path, Text *text) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) give_up(path);
    read_descriptor(fd, text);
    close(fd);
}

void read_source_file(const char *path, Text *text) {
    const char *root = getenv("srcdir");
    char *whole = xformat("%s/%s", root ? root : ".", path);
    read_path(whole, text);
    free(whole);
}

void add_gzipped(Text *text, Slice bytes) {
    enum { GZIP_WINDOW = MAX_WBITS + 16 };
    z_stream deflater = {.next_in = (const Bytef *)bytes.at, .avail_in = (uInt)bytes.length};
    deflateInit2(&deflater, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
    deflater.avail_out = (uInt)deflateBound(&deflater, bytes.length);
    vec_reserve(text, text->count + deflater.avail_out);
    deflater.next_out = (Bytef *)text->at + text->count;
    if (deflate(&deflater, Z_FINISH) != Z_STREAM_END) give_up("gzip");
    text->count += deflater.total_out;
    deflateEnd(&deflater);
}

Source *source_of(Slice bytes, Error *error) { return source_adopt(memory_file(bytes), "input", error); }

Run *load_bytes(Slice bytes, const LoadOptions *options, Error *error) {
    Source *source = source_of(bytes, error);
    return source ? load_source(source, options ? options : &(LoadOptions){0}, error) : NULL;
}

/* Knuth's 64-bit congruential generator, with the strong upper half folded into the weak lower one. */
uint64_t random_next(Random *random) {
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    return random->state ^ random->state >> 32;
}
