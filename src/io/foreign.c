#include "tracetop/io/foreign.h"
#include "tracetop/io/source.h"
#include "unpack.h"

typedef struct {
    const char *magic, *name;
    const char *before_path, *after_path; /* the command to try */
} ForeignFormat;

static const ForeignFormat FORMATS[] = {
    {"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", "7z x ", ", then open the folder"},

    /* Met only where libarchive was built without them. */
    {"\x28\xb5\x2f\xfd", "compressed with zstd", "zstd -dc ", " | tracetop -"},
    {"\3757zXZ", "compressed with xz", "xz -dc ", " | tracetop -"},
    {"BZh", "compressed with bzip2", "bzip2 -dc ", " | tracetop -"},
    {"\x04\x22\x4d\x18", "compressed with lz4", "lz4 -dc ", " | tracetop -"},

    {"NVIDIA Tegra Profiler Report", "an Nsight Systems report (nsys-rep)", "nsys export -t sqlite ",
     ", and open the .sqlite file"},
    {"PERFILE2", "a perf recording", "perf report -i ", ""},
};

/* It has no magic. */
static const ForeignFormat PERFETTO = {NULL, "a Perfetto protobuf trace", "traceconv json ", " trace.json"};

enum { PACKET_TAG = 0x0A, ENOUGH_PACKETS = 4, BINARY_PROBE_BYTES = 256 };
enum { VARINT_BITS = 7, VARINT_MASK = 0x7F, VARINT_MORE = 0x80, LONGEST_VARINT = 5 };

static bool is_binary(Slice head) {
    for (size_t i = 0; i < MIN(head.length, BINARY_PROBE_BYTES); i++)
        if ((unsigned char)head.at[i] < '\t') return true;
    return false;
}

/* Where the packet whose tag is at `tag` ends, perhaps beyond `head`. */
static size_t packet_end(Slice head, size_t tag) {
    size_t at = tag + 1;
    size_t length = 0;

    for (unsigned i = 0; i < LONGEST_VARINT && at < head.length; i++) {
        length |= (size_t)(head.at[at] & VARINT_MASK) << (i * VARINT_BITS);
        if (!(head.at[at] & VARINT_MORE)) break;
        at++;
    }
    return at + 1 + length;
}

/* A Perfetto trace is a chain of protobuf records, each field 1 with a length. */
static bool is_perfetto(Slice head) {
    size_t at = 0, packets = 0;

    while (packets < ENOUGH_PACKETS && at + 1 < head.length) {
        if (head.at[at] != PACKET_TAG) return false;

        at = packet_end(head, at);
        packets++;
    }
    return packets > 0 && is_binary(head); /* the tag is also a line feed */
}

static const ForeignFormat *find_format(Slice head) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (slice_starts(head, FORMATS[i].magic)) return &FORMATS[i];
    return is_perfetto(head) ? &PERFETTO : NULL;
}

static bool needs_quotes(const char *path) {
    for (const char *at = path; *at; at++)
        if (!is_letter(*at) && !is_digit(*at) && !strchr("/._-+,:=@", *at)) return true;
    return false;
}

/* As a shell needs it, since the advice is there to be pasted. */
static void add_path(Text *advice, const char *path) {
    if (same_text(path, STDIN_NAME)) text_add(advice, "FILE");
    else if (needs_quotes(path)) text_shell_quoted(advice, path);
    else text_add(advice, path);
}

bool describe_foreign(Slice head, const char *path, const char *compression, Text *advice) {
    if (is_zip(head) || is_tar(head)) {
        text_add(advice, "an archive within another is not opened; unpack the outer one");
        return true;
    }

    if (compression && is_compressed(head)) {
        text_printf(advice, "this is compressed twice; try: %s -dc ", compression);
        add_path(advice, path);
        text_add(advice, " | tracetop -");
        return true;
    }

    const ForeignFormat *format = find_format(head);
    if (!format) return false;

    text_printf(advice, "this is %s; try: %s", format->name, format->before_path);
    add_path(advice, path);
    text_add(advice, format->after_path);
    return true;
}
