/* A prediction's costs, and how a saved one states them: an op's own arguments still give the simulated ones. */
#include "tensorcast.h"
#include "tracetop/formats/chrome.h"
#include "tracetop/io/json_tree.h"

#define PREDICTED_ARGUMENT "tracetop_predicted"

static double seconds_of(const Run *run, Wide ticks) {
    return (double)((long double)ticks / run->clock.ticks_per_us / US_PER_SECOND);
}

static double *cost_column(Run *run, const char *name) {
    return column_values(run_column(run, name, COLUMN_NUMBER), run->span_count);
}

void rescale_costs(Run *run, const Ticks *recorded) {
    double *seconds = cost_column(run, SECONDS_COLUMN);
    double *parts[PARTS];
    for (int part = 0; part < PARTS; part++) parts[part] = cost_column(run, PART_NAMES[part]);

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (run->duration[span] == recorded[span] || !recorded[span]) continue;

        double factor = (double)run->duration[span] / (double)recorded[span];
        seconds[span] = seconds_of(run, run->duration[span]);
        for (int part = 0; part < PARTS; part++) parts[part][span] *= factor;
    }
}

static void set_number(cJSON *object, const char *key, double number) {
    if (!isfinite(number)) return;

    Text text = {0};
    text_shortest(&text, number);
    json_tree_set(object, key, cJSON_CreateRaw(text_str(&text)));
    vec_free(&text);
}

static cJSON *stated_cost(const Run *run, uint32_t span) {
    Costs costs = costs_of_run(run);
    cJSON *stated = allocated(cJSON_CreateObject());

    set_number(stated, "start", seconds_of(run, (Wide)run->start[span] + run->origin));
    set_number(stated, SECONDS_COLUMN, costs.seconds[span]);
    for (int part = 0; part < PARTS; part++) set_number(stated, PART_NAMES[part], costs.parts[part][span]);
    if (run->flags[span] & SPAN_APPROXIMATE) json_tree_set(stated, "approximate", cJSON_CreateTrue());

    if (span + 1 == span_track(run, span)->end)
        set_number(stated, "wall", seconds_of(run, (Wide)run->ledger_walls.at[span_ledger(run, span)] + run->origin));
    return stated;
}

static cJSON *span_event(Run *run, uint32_t span, Error *error) {
    cJSON *event = EVENT_RECORDS.span_event(run, span, error);
    if (!event || !run->prediction) return event;

    if (!cJSON_IsObject(json_tree_get(event, "args"))) json_tree_set(event, "args", cJSON_CreateObject());
    json_tree_set(json_tree_get(event, "args"), PREDICTED_ARGUMENT, stated_cost(run, span));
    return event;
}

static bool prepare_argument(Run *run, Key *key, Progress *progress, Error *error) {
    return EVENT_RECORDS.prepare_argument(run, key, progress, error);
}

static cJSON *event_at(Run *run, uint32_t part, uint64_t offset, Error *error) {
    return EVENT_RECORDS.event_at(run, part, offset, error);
}

static bool copy_header(Run *run, Text *text, Error *error) { return EVENT_RECORDS.copy_header(run, text, error); }

const Records SIMULATION_RECORDS = {
    .prepare_argument = prepare_argument,
    .span_event = span_event,
    .event_at = event_at,
    .copy_header = copy_header,
};

static double number_or(JsonValue object, const char *key, double otherwise) {
    double number = 0;
    return parse_double(json_get(object, key).text, &number) ? number : otherwise;
}

static bool agrees(double seconds, double microseconds) { return fabs(seconds * US_PER_SECOND - microseconds) <= 1; }

bool read_predicted_cost(const Event *event, double start_us, double microseconds, Cost *cost, StatedTimes *times) {
    JsonValue stated = event_arg(event, PREDICTED_ARGUMENT);
    if (stated.type != JSON_OBJECT) return false;

    double start = number_or(stated, "start", NAN);
    double seconds = number_or(stated, SECONDS_COLUMN, NAN);
    if (!agrees(start, start_us) || !agrees(seconds, microseconds) || seconds < 0) return false;

    cost->seconds = seconds;
    cost->approximate = slice_is(json_get(stated, "approximate").text, "true");
    for (int part = 0; part < PARTS; part++) cost->parts[part] = number_or(stated, PART_NAMES[part], 0);

    double end = start + seconds;
    double wall = number_or(stated, "wall", NAN);
    *times = (StatedTimes){.start = start, .wall = fabs(wall - end) <= end * WALL_SLACK ? wall : NAN};
    return true;
}
