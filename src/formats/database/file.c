/* Lets SQLite read a Source, which may be a spool with no name, and keeps it from every other file. */
#include "database.h"

#include <pthread.h>
#include <stdio.h>

#define FILE_SYSTEM "tracetop"

typedef struct {
    sqlite3_file base;
    Source *source;
} SourceFile;

static uint64_t big_endian(const unsigned char *bytes, size_t count) {
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++) value = value << 8 | bytes[i];
    return value;
}

/* 0 if the header does not say. */
static uint64_t stated_size(Source *source) {
    enum {
        HEADER_BYTES = 100,
        PAGE_SIZE_AT = 16,
        CHANGES_AT = 24,
        PAGES_AT = 28,
        VALID_FOR_AT = 92,
        LARGEST_PAGE = 65536
    };
    unsigned char header[HEADER_BYTES];
    if (source_read_at(source, 0, (char *)header, sizeof header) < sizeof header) return 0;
    if (big_endian(header + CHANGES_AT, 4) != big_endian(header + VALID_FOR_AT, 4)) return 0;

    uint64_t page_size = big_endian(header + PAGE_SIZE_AT, 2);
    return (page_size == 1 ? LARGEST_PAGE : page_size) * big_endian(header + PAGES_AT, 4);
}

bool database_is_cut(Source *source) { return source_size(source) < stated_size(source); }

/* Part of a page is no better than none: its cells would read as zeros. */
static int read_bytes(sqlite3_file *file, void *buffer, int size, sqlite3_int64 offset) {
    size_t got = source_read_at(((SourceFile *)file)->source, (uint64_t)offset, buffer, (size_t)size);
    return got == (size_t)size ? SQLITE_OK : SQLITE_CORRUPT;
}

/* SQLite refuses the whole of a file that is shorter than it should be, though its first rows can be read. */
static int tell_size(sqlite3_file *file, sqlite3_int64 *size) {
    Source *source = ((SourceFile *)file)->source;
    uint64_t actual = source_size(source), stated = stated_size(source);

    *size = (sqlite3_int64)MAX(actual, stated);
    return SQLITE_OK;
}

static int close_file(sqlite3_file *file) {
    (void)file;
    return SQLITE_OK;
}

static int ignore_lock(sqlite3_file *file, int lock) {
    (void)file, (void)lock;
    return SQLITE_OK;
}

static int ignore_control(sqlite3_file *file, int operation, void *argument) {
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

/* So that there are no locks, journals or logs. */
static int say_immutable(sqlite3_file *file) {
    (void)file;
    return SQLITE_IOCAP_IMMUTABLE;
}

/* The name is the Source's address. */
static int open_file(sqlite3_vfs *system, const char *name, sqlite3_file *file, int flags, int *granted) {
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = close_file,
                                               .xRead = read_bytes,
                                               .xFileSize = tell_size,
                                               .xLock = ignore_lock,
                                               .xUnlock = ignore_lock,
                                               .xFileControl = ignore_control,
                                               .xDeviceCharacteristics = say_immutable};
    void *source = NULL;
    (void)system;

    file->pMethods = NULL;
    if (!(flags & SQLITE_OPEN_MAIN_DB) || !name || sscanf(name, "%p", &source) != 1) return SQLITE_CANTOPEN;

    *(SourceFile *)file = (SourceFile){{&methods}, source};
    if (granted) *granted = SQLITE_OPEN_READONLY;
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *system, const char *name, int size, char *full) {
    (void)system;
    sqlite3_snprintf(size, full, "%s", name);
    return SQLITE_OK;
}

static void register_file_system(void) {
    static sqlite3_vfs system;

    system = *sqlite3_vfs_find(NULL);
    system.zName = FILE_SYSTEM;
    system.szOsFile = sizeof(SourceFile);
    system.xOpen = open_file;
    system.xFullPathname = keep_name;
    sqlite3_vfs_register(&system, 0);
}

int open_read_only(Source *source, sqlite3 **connection) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_file_system);

    return sqlite3_open_v2(label_format("%p", (void *)source).text, connection,
                           SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, FILE_SYSTEM);
}
