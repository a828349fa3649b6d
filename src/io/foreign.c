#include "tracetop/io/foreign.h"

static const struct {
    size_t offset;
    const char *magic, *name, *before_path, *after_path;
} FORMATS[] = {
    {0, "PK\x03\x04", "a zip archive", "unzip -p ", " | tracetop -"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd", "zstd -dc ", " | tracetop -"},
    {0,
     "\xfd"
     "7zXZ",
     "compressed with xz", "xz -dc ", " | tracetop -"},
    {0, "BZh", "compressed with bzip2", "bzip2 -dc ", " | tracetop -"},
    {0, "\x04\x22\x4d\x18", "compressed with lz4", "lz4 -dc ", " | tracetop -"},
    {0, "\x1f\x8b", "compressed with gzip twice", "gzip -dc ", " | tracetop -"},
    {257, "ustar", "a tar archive", "tar -xf ", ", then open the folder"},
    {0, "NVIDIA Tegra Profiler Report", "an Nsight Systems report (nsys-rep)", "nsys-ui ",
     "; nsys exports no Chrome trace"},
    {0, "SQLite format 3", "an SQLite database, as nsys and rocprofv3 export", "rocpd convert -i ",
     " if it is from rocprofv3"},
    {0, "PERFILE2", "a perf recording", "perf report -i ", ""},
};

/* A Perfetto trace is a chain of protobuf records, each field 1 with a length. */
static bool is_perfetto(Slice head) {
    size_t at = 0, packets = 0;
    bool binary = false;
    for (size_t i = 0; i < MIN(head.length, 256); i++) binary |= (unsigned char)head.at[i] < '\t';
    while (at + 1 < head.length && head.at[at] == '\n' && packets < 4) {
        size_t length = 0;
        for (unsigned shift = 0; ++at < head.length && shift < 35; shift += 7) {
            length |= (size_t)(head.at[at] & 0x7F) << shift;
            if (!(head.at[at] & 0x80)) break;
        }
        at += length + 1;
        packets++;
    }
    return binary && packets && (packets == 4 || at + 1 >= head.length);
}

bool describe_foreign(Slice head, const char *path, Text *advice) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (head.length > FORMATS[i].offset && slice_starts(slice_from(head, FORMATS[i].offset), FORMATS[i].magic)) {
            text_printf(advice, "this is %s; try: %s%s%s", FORMATS[i].name, FORMATS[i].before_path, path,
                        FORMATS[i].after_path);
            return true;
        }
    }
    if (!is_perfetto(head)) return false;
    text_printf(advice, "this is a Perfetto protobuf trace; convert it with: traceconv json %s trace.json", path);
    return true;
}
