/* Copies a run while it is being read, so that the copy can be finished and the reading go on. */
#include "tracetop/store/builder.h"
#include "tracetop/store/keys.h"

static void unshare_spans(Builder *builder) {
    Run *run = builder->run;
    size_t count = run->span_count;

    builder->capacity = count;
    builder->track = xmemdup(builder->track, count, sizeof *builder->track);
    run->start = xmemdup(run->start, count, sizeof *run->start);
    run->duration = xmemdup(run->duration, count, sizeof *run->duration);
    run->offset = xmemdup(run->offset, count, sizeof *run->offset);
    run->site = xmemdup(run->site, count, sizeof *run->site);
    run->flags = xmemdup(run->flags, count, sizeof *run->flags);

    vec_unshare(&run->columns);
    for (size_t i = 0; i < run->columns.count; i++) {
        Column *column = xmemdup(run->columns.at[i], 1, sizeof *column);
        column->name = xstrdup(column->name);
        vec_unshare(&column->bytes);
        run->columns.at[i] = column;
    }
}

static void unshare_lists(Run *run) {
    vec_unshare(&run->parts);
    vec_unshare(&run->sites);
    vec_unshare(&run->tracks);
    vec_unshare(&run->marks);
    vec_unshare(&run->allocations);
    vec_unshare(&run->ledgers);
    vec_unshare(&run->flow_points);
    vec_unshare(&run->header);
    vec_unshare(&run->metadata);
}

Builder *builder_copy(const Builder *builder) {
    const Run *original = builder->run;
    assert(!builder_is_sorted(builder) && (original->copy_detail || !original->detail));

    Builder *copy = xmemdup(builder, 1, sizeof *builder);
    Run *run = xmemdup(original, 1, sizeof *original);
    copy->run = run;
    copy->site_index = map_copy(&builder->site_index);
    copy->ender = (Ender){0};
    unshare_spans(copy);
    unshare_lists(run);

    run->name = xstrdup(original->name);
    run->strings = strings_copy(&original->strings);
    run->host = strings_keep(&run->strings, original->host);
    run->prediction = strings_keep(&run->strings, original->prediction);
    if (original->detail) run->detail = original->copy_detail(original->detail);

    run->warnings = (Warnings){.fault_kinds = original->warnings.fault_kinds};
    warnings_add(&run->warnings, &original->warnings, false);

    /* A format adds its own keys only when it finishes a run. */
    memset(&run->keys, 0, sizeof run->keys);
    run_add_common_keys(run);
    return copy;
}
