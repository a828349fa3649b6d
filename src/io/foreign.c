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

/* As a shell needs it, since the advice is there to be pasted. */
static void add_path(Text *advice, const char *path) {
    bool plain = true;
    for (const char *at = path; *at; at++) plain &= is_letter(*at) || is_digit(*at) || strchr("/._-+,:=@", *at);
    if (plain) text_add(advice, path);
    else if (same_text(path, "(stdin)")) text_add(advice, "FILE");
    else text_shell_quoted(advice, path);
}

static bool advise(Text *advice, const char *format, const char *before_path, const char *path,
                   const char *after_path) {
    text_printf(advice, "this is %s; try: %s", format, before_path);
    add_path(advice, path);
    text_add(advice, after_path);
    return true;
}

bool describe_foreign(Slice head, const char *path, Text *advice) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (head.length > FORMATS[i].offset && slice_starts(slice_from(head, FORMATS[i].offset), FORMATS[i].magic))
            return advise(advice, FORMATS[i].name, FORMATS[i].before_path, path, FORMATS[i].after_path);
    return is_perfetto(head) && advise(advice, "a Perfetto protobuf trace", "traceconv json ", path, " trace.json");
}
