#include "kineto.h"
#include "tracetop/formats/chrome.h"

static bool has_shapes(const Run *run) {
    for (size_t i = 0; i < run->sites.count; i++)
        if (run->sites.at[i].slot[SLOT_SHAPES]) return true;
    return false;
}

/* Where shapes were recorded, a call without any has no inputs. */
static void fill_in_shapes(Run *run) {
    if (!has_shapes(run)) return;

    for (size_t i = 0; i < run->sites.count; i++) {
        Site *site = &run->sites.at[i];
        bool takes_inputs = site->role == ROLE_OPERATOR || site->role == ROLE_ANNOTATION || site->role == ROLE_STEP;
        if (takes_inputs && !site->slot[SLOT_SHAPES]) site->slot[SLOT_SHAPES] = run_intern(run, "[]");
    }
}

static void add_keys(Run *run) {
    static const Key shapes = {
        .name = "shapes", .kind = KEY_SITE, .slot = SLOT_SHAPES, .is_list = true, .hint = NO_SHAPES_HINT};

    add_module_keys(run);
    run_add_key(run, &GPU_KEYS[GPU_KEY_STREAM]);
    run_add_key(run, &shapes);
}

static bool finish(Builder *builder, const LoadOptions *options, Error *error) {
    Run *run = builder->run;

    if (!gpu_classify_kernels(run, options->communication, error)) return false;
    fill_in_shapes(run);
    label_tracks(builder);

    builder_sort(builder);
    clip_overrunning_frames(run);
    gpu_index(run);

    mark_waiting(run);
    fold_repeated_calls(run);
    add_keys(run);
    return true;
}

const Format KINETO_FORMAT = {
    .family =
        {
            .name = "pytorch",
            .title = "PyTorch",
            .records = &EVENT_RECORDS,
            .identity = "target",
            .span_keys = "target,stream,step,rank,shapes",
            .pickers = {"target", "module", "shapes"},
            .colour_key = "cat",
            .sequence_key = "step",
            .sequence_noun = "steps",
        },
    .analysis = &GPU_ANALYSIS,
    .claims_member = kineto_claims_member,
    .claims_event = kineto_claims_event,
    .preamble_mib = JSON_PREAMBLE_MIB,
    .read = kineto_read,
    .finish = finish,
};
