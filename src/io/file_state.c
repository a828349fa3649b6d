#include "tracetop/io/file_state.h"
#include "tracetop/base/alloc.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

enum { SAMPLE_BYTES = 4096, NS_PER_SECOND = 1000000000 };

static int64_t in_ns(struct timespec time) { return (int64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec; }

/* Of the file's first `size` bytes. */
static uint32_t sample_of(int fd, uint64_t size) {
    unsigned char bytes[2 * SAMPLE_BYTES] = {0};
    size_t length = MIN(size, SAMPLE_BYTES);

    bool is_read = pread(fd, bytes, length, 0) >= 0 && pread(fd, bytes + length, length, (off_t)(size - length)) >= 0;
    return is_read ? (uint32_t)crc32(0, bytes, sizeof bytes) : 0;
}

static FileState without_sample(int fd) {
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) return (FileState){0};

    return (FileState){.exists = true,
                       .size = (uint64_t)status.st_size,
                       .inode = status.st_ino,
                       .modified_ns = in_ns(status.st_mtim),
                       .changed_ns = in_ns(status.st_ctim)};
}

FileState file_state(int fd) {
    FileState state = without_sample(fd);

    state.sample = sample_of(fd, state.size);
    return state;
}

static FileChange compare(int fd, const FileState *then, FileState *now) {
    *now = without_sample(fd);
    if (!now->exists) return then->exists ? FILE_GONE : FILE_SAME;

    bool has_its_times = now->modified_ns == then->modified_ns && now->changed_ns == then->changed_ns;
    if (then->exists && now->size == then->size && now->inode == then->inode && has_its_times) {
        now->sample = then->sample;
        return FILE_SAME;
    }

    now->sample = sample_of(fd, now->size);
    if (!then->exists) return FILE_GREW;
    if (now->size < then->size || sample_of(fd, then->size) != then->sample) return FILE_REWRITTEN;
    return now->size > then->size ? FILE_GREW : FILE_TOUCHED;
}

/* Opening makes a network file system ask its server, where stat may answer from a cache that is a minute old. */
FileChange file_look(const char *path, const FileState *then, FileState *now) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    FileChange change = compare(fd, then, now);

    if (fd >= 0) close(fd);
    return change;
}
