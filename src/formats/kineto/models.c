/* Which model of device each stream of one file ran on. */
#include "kineto.h"

void read_device_models(ChromeReader *reader, JsonValue properties, DeviceNames *names) {
    Json devices = json_enter(properties, JSON_ARRAY);
    JsonValue device;

    while (json_element(&devices) && json_value(&devices, &device)) {
        StrId name = reader_intern_string(reader, json_get(device, "name"));
        StrId id = reader_intern(reader, json_get(device, "id"));

        if (!names->by_id.count) names->common = name;
        if (name != names->common) names->common = NO_STR;
        map_put(&names->by_id, id, name);
    }
}

void read_saved_models(ChromeReader *reader, JsonValue header, DeviceNames *names) {
    Json devices = json_enter(json_get(header, "devices"), JSON_ARRAY);
    JsonValue device;

    while (json_element(&devices) && json_value(&devices, &device)) {
        uint64_t part = 0;
        if (!parse_u64(json_get(device, "part").text, &part) || part >= NONE) continue;

        StrId id = reader_intern(reader, json_get(device, "id"));
        map_put(&names->of_parts, pair_key((uint32_t)part, id), reader_intern(reader, json_get(device, "name")));
    }
}

static StrId model_of(const DeviceNames *names, const Track *track) {
    StrId id = track->slot[TRACK_PID];

    /* The properties of a saved merge are its first file's. */
    if (track->origin) {
        StrId saved = map_get(&names->of_parts, pair_key(track->origin, id));
        return saved == NONE ? NO_STR : saved;
    }

    StrId name = map_get(&names->by_id, id);
    return name == NONE ? names->common : name;
}

void set_device_models(Run *run, const DeviceNames *names) {
    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        if (track->kind == TRACK_STREAM) track->slot[SLOT_MODEL] = model_of(names, track);
    }
}
