/* The events that profile_memory=True adds. */
#include "memory.h"

bool is_memory_event(const Event *event) { return slice_is(event->name.text, "[memory]"); }

static StrId name_memory_series(Run *run, const Event *event) {
    enum { DEVICE_ID_BYTES = 20 };
    Slice device = event_arg(event, "Device Id").text;

    bool on_host = slice_is(event_arg(event, "Device Type").text, "0") || !device.at;
    if (on_host) return run_intern(run, "CPU bytes allocated");

    int shown = (int)MIN(device.length, DEVICE_ID_BYTES);
    return intern_format(&run->strings, "GPU %.*s bytes allocated", shown, device.at);
}

EventRoute route_memory_event(ChromeReader *reader, const Event *event) {
    double bytes = 0;
    if (!parse_double(event_arg(event, "Total Allocated").text, &bytes)) return EVENT_AS_USUAL;

    StrId series = name_memory_series(reader_run(reader), event);
    reader_add_sample(reader, event, series, bytes);
    return EVENT_HANDLED;
}
