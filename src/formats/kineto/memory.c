/* The events that profile_memory=True adds. */
#include "memory.h"

static bool is_failure(const Event *event) { return slice_is(event->name.text, "[OutOfMemory]"); }

bool is_memory_event(const Event *event) { return slice_is(event->name.text, "[memory]") || is_failure(event); }

static bool is_on_host(const Event *event) {
    return slice_is(event_arg(event, "Device Type").text, "0") || !event_arg(event, "Device Id").text.at;
}

static StrId name_memory_series(Run *run, const Event *event) {
    enum { DEVICE_ID_BYTES = 20 };
    Slice device = event_arg(event, "Device Id").text;

    if (is_on_host(event)) return run_intern(run, "CPU bytes allocated");

    int shown = (int)MIN(device.length, DEVICE_ID_BYTES);
    return intern_format(&run->strings, "GPU %.*s bytes allocated", shown, device.at);
}

/* UNKNOWN_BYTES if it is missing or makes no sense. */
static int64_t read_bytes(ChromeReader *reader, const Event *event, const char *key, int64_t least) {
    JsonValue written = event_arg(event, key);
    if (json_is_null(written)) return UNKNOWN_BYTES;

    int64_t bytes = 0;
    if (parse_scaled(written.text, 0, &bytes) && bytes >= least && bytes <= BYTES_LIMIT) return bytes;

    reader_warn(reader, event, WARN_BAD_VALUE, "a memory event holds an impossible size, which was passed over");
    return UNKNOWN_BYTES;
}

/* Kineto writes an address as a signed number. */
static uint64_t read_address(const Event *event) {
    Slice text = event_arg(event, "Addr").text;
    uint64_t address = 0;
    if (parse_u64(text, &address)) return address;

    int64_t negative = 0;
    return parse_scaled(text, 0, &negative) ? (uint64_t)negative : NO_ADDRESS;
}

static void read_device(ChromeReader *reader, const Event *event, Allocation *allocation) {
    if (is_on_host(event)) return;

    int64_t type = 0;
    if (parse_scaled(event_arg(event, "Device Type").text, 0, &type)) allocation->device_type = (uint8_t)type;
    allocation->device = reader_intern(reader, event_arg(event, "Device Id"));
}

static void add_allocation(ChromeReader *reader, const Event *event) {
    Allocation allocation = {.offset = event->offset, .span = NONE, .failed = is_failure(event)};

    /* The event is also read as a mark, which warns of a bad time. */
    if (!reader_time(reader, event->ts, &allocation.time)) return;

    allocation.bytes = read_bytes(reader, event, "Bytes", -BYTES_LIMIT);
    allocation.level = read_bytes(reader, event, "Total Allocated", 0);
    allocation.reserved = read_bytes(reader, event, "Total Reserved", 0);
    if (allocation.bytes == UNKNOWN_BYTES && allocation.level == UNKNOWN_BYTES && !allocation.failed) return;

    allocation.address = read_address(event);
    allocation.track = reader_thread_track(reader, event);
    read_device(reader, event, &allocation);
    vec_push(&reader_run(reader)->allocations, allocation);
}

EventRoute route_memory_event(ChromeReader *reader, const Event *event) {
    add_allocation(reader, event);
    if (is_failure(event)) return EVENT_AS_USUAL;

    double bytes = 0;
    if (!parse_double(event_arg(event, "Total Allocated").text, &bytes)) return EVENT_AS_USUAL;

    StrId series = name_memory_series(reader_run(reader), event);
    reader_add_sample(reader, event, series, bytes);
    return EVENT_HANDLED;
}
