/* API calls and NVTX ranges, and the names of their threads and processes. */
#include "nsys.h"

enum { START, END, THREAD };

static uint32_t thread_of_row(NsysReader *reader, const Rows *rows, TrackKind kind) {
    int64_t global = row_integer_or(rows, THREAD, 0);
    return recorder_thread(&reader->recorder, process_of(global), thread_of(global), kind);
}

/* "cudaLaunchKernel_v7000" has the release that it dates from; "_v2" is part of a name. */
static Slice without_version(Slice name) {
    enum { LEAST_DIGITS = 4 };
    size_t stem = name.length;
    while (stem && is_digit(name.at[stem - 1])) stem--;

    bool has_version = name.length - stem >= LEAST_DIGITS && stem > 2 && memcmp(name.at + stem - 2, "_v", 2) == 0;
    return has_version ? (Slice){name.at, stem - 2} : name;
}

enum { CALL_NAME = THREAD + 1, CALL_CORRELATION, CALL_CLASS };
static const char *const CALL_COLUMNS[] = {"start", "end", "globalTid", "nameId", "correlationId", "eventClass", NULL};

static void add_call(NsysReader *reader, const Rows *rows) {
    enum { DRIVER = 1, BACKTRACE_TWIN = 67 }; /* the twin wraps a real call */
    Recorder *recorder = &reader->recorder;
    int64_t class = row_integer_or(rows, CALL_CLASS, 0);
    if (class == BACKTRACE_TWIN) return;

    uint64_t key = pair_key(class == DRIVER, (uint32_t)row_integer_or(rows, CALL_NAME, -1));
    uint32_t site = map_get(&reader->sites, key);
    if (site == NONE) {
        site = recorder_site(recorder, without_version(string_in(reader, rows, CALL_NAME)),
                             class == DRIVER ? "cuda_driver" : "cuda_runtime", ROLE_CALL);
        map_put(&reader->sites, key, site);
    }

    uint32_t span = recorder_add(recorder, rows, thread_of_row(reader, rows, TRACK_THREAD), site, false);
    recorder_correlate(recorder, span, row_integer_or(rows, CALL_CORRELATION, -1));
}

enum { NVTX_TYPE = THREAD + 1, NVTX_TEXT, NVTX_TEXT_ID };
static const char *const NVTX_COLUMNS[] = {"start", "end", "globalTid", "eventType", "text", "textId", NULL};

/* The last two are the same of the NVTXT format, which is imported from text. */
enum { MARK = 34, PUSH_POP = 59, START_END = 60, IMPORTED_PUSH_POP = 70, IMPORTED_START_END = 71 };

static Slice nvtx_text(NsysReader *reader, const Rows *rows) {
    Slice text = row_text(rows, NVTX_TEXT);
    return text.at || !row_text(rows, NVTX_TEXT_ID).at ? text : string_in(reader, rows, NVTX_TEXT_ID);
}

static void add_range(NsysReader *reader, const Rows *rows, TrackKind kind) {
    Recorder *recorder = &reader->recorder;
    uint32_t site = recorder_range_site(recorder, nvtx_text(reader, rows), "nvtx", kind);

    recorder_add(recorder, rows, thread_of_row(reader, rows, kind), site, true);
}

/* The other types name categories, threads and domains. */
static void add_nvtx(NsysReader *reader, const Rows *rows) {
    switch (row_integer_or(rows, NVTX_TYPE, 0)) {
    case PUSH_POP:
    case IMPORTED_PUSH_POP: add_range(reader, rows, TRACK_THREAD); break;
    case START_END:
    case IMPORTED_START_END: add_range(reader, rows, TRACK_ASYNC); break;
    case MARK:
        recorder_mark(&reader->recorder, rows, thread_of_row(reader, rows, TRACK_THREAD), nvtx_text(reader, rows));
        break;
    default: break;
    }
}

/* These two tables also list programs that have nothing to do with the trace. */
static void name_thread(NsysReader *reader, const Rows *rows) {
    int64_t global = row_integer_or(rows, 0, 0);
    recorder_name_thread(&reader->recorder, process_of(global), thread_of(global),
                         lookup_text(&reader->strings, row_integer_or(rows, 1, -1)));
}

static void name_process(NsysReader *reader, const Rows *rows) {
    Recorder *recorder = &reader->recorder;
    uint32_t process = map_get(&recorder->process_numbers, (uint64_t)process_of(row_integer_or(rows, 0, 0)));
    Slice name = row_text(rows, 1);

    if (process != NONE && name.length)
        recorder->processes.at[process].name = run_intern(recorder->run, base_name(name.at));
}

bool read_host(NsysReader *reader) {
    return read_table(reader, "NVTX_EVENTS", NVTX_COLUMNS, NVTX_TYPE + 1, add_nvtx) &&
           read_table(reader, CUPTI "RUNTIME", CALL_COLUMNS, CALL_NAME + 1, add_call) &&
           read_table(reader, "ThreadNames", (const char *const[]){"globalTid", "nameId", NULL}, 0, name_thread) &&
           read_table(reader, "PROCESSES", (const char *const[]){"globalPid", "name", NULL}, 0, name_process);
}
