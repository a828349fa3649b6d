/* Which spans are rival models' times for the same call. */
#include "tensorcast.h"

static bool same_name(const Run *run, uint32_t a, uint32_t b) {
    return span_slot(run, a, SITE_NAME) == span_slot(run, b, SITE_NAME);
}

/* The k-th op of each model in a file is the same call. False if their names say otherwise. */
static bool number_by_position(Builder *builder, uint32_t *call) {
    const Run *run = builder->run;
    IndexList first_span = {0}; /* by call */
    Map ops_of_model = {0};
    uint32_t origin = 0;
    uint32_t calls_before_origin = 0;
    bool aligned = true;

    for (uint32_t span = 0; span < run->span_count; span++) {
        const Track *track = builder_track_of(builder, span);
        if (track->origin != origin) {
            origin = track->origin;
            calls_before_origin = (uint32_t)first_span.count;
        }

        uint64_t model = pair_key(origin, span_slot(run, span, SLOT_MODEL));
        uint32_t position = map_count(&ops_of_model, model);

        uint32_t number = calls_before_origin + position;
        call[span] = number;
        if (number == first_span.count) vec_push(&first_span, span);

        aligned = number < first_span.count && same_name(run, first_span.at[number], span);
        if (!aligned) break;
    }

    vec_free(&first_span);
    map_free(&ops_of_model);
    return aligned;
}

static bool is_rival_of_previous(const Run *run, uint32_t span) {
    return same_name(run, span, span - 1) && span_ledger(run, span) > span_ledger(run, span - 1);
}

static void number_by_neighbours(const Run *run, uint32_t *call) {
    uint32_t number = 0;

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (span > 0 && !is_rival_of_previous(run, span)) number++;
        call[span] = number;
    }
}

void number_calls(Builder *builder) {
    Run *run = builder->run;
    uint32_t *call = column_values(run_column(run, CALL_COLUMN, COLUMN_INDEX), run->span_count);

    /* A trace saved through a filter may have lost some models' ops and kept others'. */
    if (!number_by_position(builder, call)) number_by_neighbours(run, call);
}
