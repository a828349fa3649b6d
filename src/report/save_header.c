/* A saved trace's clock, and what else the Chrome format cannot say. */
#include "saver.h"
#include "tracetop/analysis/gpu.h"
#include "tracetop/base/utf8.h"
#include "tracetop/store/saved.h"

#include <inttypes.h>

void write_microseconds(const Run *run, Ticks ticks, Text *out) {
    if (!ticks_are_ns(run) && run->clock.ticks_per_us != 0) {
        text_printf(out, "%.6Lf", (long double)ticks / run->clock.ticks_per_us);
        return;
    }

    uint64_t size = (uint64_t)ticks;
    if (ticks < 0) {
        text_char(out, '-');
        size = -size;
    }
    text_printf(out, "%" PRIu64 ".%03u", size / NS_PER_US, (unsigned)(size % NS_PER_US));
}

static void write_clock(const Run *run, Text *out) {
    text_printf(out, ",\"ticks_per_us\":%.17g", run->clock.ticks_per_us);
    text_printf(out, ",\"cycles\":%s", run->clock.counts_cycles ? "true" : "false");
}

static void write_prediction(const Run *run, Text *out) {
    text_add(out, ",\"" SAVED_PREDICTION_MEMBER "\":");
    text_json_string(out, run->prediction);
}

static void write_nesting(const Saver *saver) {
    text_add(saver->out, ",\"nested\":true");
    if (!selection_is_whole(saver->selection)) return;

    text_add(saver->out, ",\"wall\":");
    write_microseconds(saver->run, saver->run->wall, saver->out);
}

/* A part that has no track takes the name of the next. */
static void write_part_names(const Run *run, Text *out) {
    uint32_t named = 0;
    text_add(out, ",\"parts\":[");

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        StrId source = track->slot[TRACK_SOURCE];

        while (named <= track->origin) {
            if (named) text_char(out, ',');
            text_json_string(out, source ? run_text(run, source) : "");
            named++;
        }
    }
    text_char(out, ']');
}

/* The header that is copied is the first file's, and says nothing of the others' devices. */
static void write_device_models(const Run *run, Text *out) {
    Map written = {0};

    for (size_t i = 0; run_has_launches(run) && i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (track->kind != TRACK_STREAM || !track->origin || !track->slot[SLOT_MODEL]) continue;
        if (map_count(&written, process_key(track))) continue;

        text_add(out, written.count == 1 ? ",\"devices\":[" : ",");
        text_printf(out, "{\"part\":%u,\"id\":", track->origin);
        text_json_string(out, run_text(run, track->slot[TRACK_PID]));
        text_add(out, ",\"name\":");
        text_json_string(out, run_text(run, track->slot[SLOT_MODEL]));
        text_char(out, '}');
    }

    if (written.count) text_char(out, ']');
    map_free(&written);
}

/* Only what the Chrome format cannot say: a clock of its own, a log's nesting and wall time, a merge's parts, and that
 * it is a prediction. */
void saver_write_header(const Saver *saver) {
    const Run *run = saver->run;
    bool own_clock = run->clock.counts_cycles || (!ticks_are_ns(run) && !run->is_simulated);
    if (!own_clock && !saver->merged && !run->states_nesting && !run->prediction) return;

    text_printf(saver->out, "\"" SAVED_MEMBER "\":{\"format\":%d", SAVED_FORMAT);
    if (run->prediction) write_prediction(run, saver->out);
    if (own_clock) write_clock(run, saver->out);
    if (run->states_nesting) write_nesting(saver);
    if (saver->merged) write_part_names(run, saver->out);
    if (saver->merged) write_device_models(run, saver->out);
    text_add(saver->out, "},");
}
