/* Which model of device each stream of one file ran on. */
#include "kineto.h"

void read_device_models(ChromeReader *reader, JsonValue properties, DeviceNames *names) {
    Json devices = json_enter(properties, JSON_ARRAY);
    JsonValue device;

    while (json_element(&devices) && json_value(&devices, &device)) {
        JsonValue written = json_get(device, "name");
        StrId name = written.type == JSON_STRING && written.text.length ? reader_intern(reader, written) : NO_STR;
        StrId id = reader_intern(reader, json_get(device, "id"));

        if (!names->by_id.count) names->common = name;
        if (name != names->common) names->common = NO_STR;
        map_put(&names->by_id, id, name);
    }
}

void set_device_models(Run *run, const DeviceNames *names) {
    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];

        /* A saved merge has only its first file's properties. */
        if (track->kind != TRACK_STREAM || track->origin) continue;

        StrId name = map_get(&names->by_id, track->slot[TRACK_PID]);
        track->slot[SLOT_MODEL] = name == NONE ? names->common : name;
    }
}
