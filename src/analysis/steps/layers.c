/* A model's layers, inferred from the sequence of kernels that repeats in a step. */
#include "parts.h"
#include "tracetop/analysis/repeats.h"

/* The repeats among the kernels of one stream, or of all if that is NULL, as places in `work`. Copies come and go with
 * the state of an allocator, so they are no part of the sequence. */
static Repeats repeats_on(const Run *run, const Track *stream, const uint32_t *work, uint32_t count) {
    IndexList names = {0}, places = {0};

    for (uint32_t i = 0; i < count; i++) {
        bool is_elsewhere = stream && (work[i] < stream->first || work[i] >= stream->end);
        if (is_elsewhere || span_role(run, work[i]) == ROLE_COPY) continue;

        vec_push(&names, span_slot(run, work[i], SITE_NAME));
        vec_push(&places, i);
    }

    Repeats repeats = repeats_find(names.at, (uint32_t)names.count);
    for (size_t i = 0; places.count && i < repeats.count; i++) {
        Repeat *repeat = &repeats.at[i];
        bool is_last = i + 1 == repeats.count || repeats.at[i + 1].number == 1;

        repeat->first = places.at[repeat->first];
        repeat->end = is_last ? places.at[repeat->end - 1] + 1 : places.at[repeat->end];
    }

    vec_free(&names);
    vec_free(&places);
    return repeats;
}

/* The one with the most work; NULL if there is no other. */
static const Track *main_stream(const Run *run, const uint32_t *work, uint32_t count) {
    Map counts = {0};
    uint32_t main = 0, most = 0;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t track = run_track_of(run, work[i]), seen = map_count(&counts, track) + 1;
        if (seen > most) main = track;
        most = MAX(most, seen);
    }

    map_free(&counts);
    return most < count ? &run->tracks.at[main] : NULL;
}

static Wide time_of(const Run *run, const uint32_t *work, uint32_t first, uint32_t end) {
    Wide sum = 0;
    for (uint32_t i = first; i < end; i++) sum += run->duration[work[i]];
    return sum;
}

/* Drops the stacks that take little time beside the heaviest, such as an optimiser's loop over parameters. Returns the
 * time of the others. */
static Wide keep_heavy_stacks(const Run *run, const uint32_t *work, Repeats *repeats) {
    enum { LIGHT = 8 };
    Wide *times = xcalloc(repeats->count, sizeof *times), heaviest = 0, sum = 0; /* by a stack's first repeat */

    for (size_t i = 0; i < repeats->count; i++) {
        Wide *time = &times[i + 1 - repeats->at[i].number];
        *time += time_of(run, work, repeats->at[i].first, repeats->at[i].end);
        heaviest = MAX(heaviest, *time);
    }

    size_t kept = 0;
    for (size_t i = 0; i < repeats->count; i++) {
        if (times[i + 1 - repeats->at[i].number] * LIGHT < heaviest) continue;

        sum += times[i];
        repeats->at[kept++] = repeats->at[i];
    }
    repeats->count = kept;

    free(times);
    return sum;
}

/* Layers are most of what a model does. */
static Repeats layers_on(const Run *run, const Track *stream, const uint32_t *work, uint32_t count) {
    Repeats repeats = repeats_on(run, stream, work, count);

    if (2 * keep_heavy_stacks(run, work, &repeats) < time_of(run, work, 0, count)) repeats.count = 0;
    return repeats;
}

/* Other streams may cut in anywhere, or may be where a graph runs a part of each layer. */
static Repeats best_layers(const Run *run, const uint32_t *work, uint32_t count) {
    Repeats of_all = layers_on(run, NULL, work, count);
    const Track *stream = main_stream(run, work, count);
    if (!stream) return of_all;

    Repeats of_main = layers_on(run, stream, work, count);
    bool prefers_main = of_main.count >= of_all.count;
    vec_free(prefers_main ? &of_all : &of_main);
    return prefers_main ? of_main : of_all;
}

Stretches find_layers(const Run *run, const uint32_t *work, uint32_t count) {
    Repeats repeats = best_layers(run, work, count);
    Stretches stretches = {0};
    uint32_t done = 0, stack = 0;

    for (size_t i = 0; i < repeats.count; i++) {
        Repeat repeat = repeats.at[i];
        if (repeat.first > done) vec_push(&stretches, (Stretch){.first = done, .end = repeat.first});

        stack += repeat.number == 1;
        vec_push(&stretches, (Stretch){repeat.first, repeat.end, stack, repeat.number});
        done = repeat.end;
    }
    if (stack && done < count) vec_push(&stretches, (Stretch){.first = done, .end = count});

    vec_free(&repeats);
    return stretches;
}
