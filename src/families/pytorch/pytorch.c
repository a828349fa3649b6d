#include "pytorch.h"
#include "tracetop/families/families.h"
#include "tracetop/store/index.h"

static const Key KEYS[] = {
    {.name = "target", .kind = KEY_SITE, .slot = SLOT_TARGET},
    {.name = "module",
     .kind = KEY_COLUMN,
     .prepare = prepare_module,
     .hint = "No modules were recorded: profile with with_stack=True."},
    {.name = "stream",
     .kind = KEY_TRACK,
     .slot = SLOT_STREAM,
     .is_numeric = true,
     .hint = "No device work was recorded: add ProfilerActivity.CUDA."},
    {.name = "shapes",
     .kind = KEY_SITE,
     .slot = SLOT_SHAPES,
     .is_list = true,
     .hint = "No shapes were recorded: profile with record_shapes=True."},
    {.name = "step",
     .kind = KEY_COLUMN,
     .is_numeric = true,
     .prepare = gpu_prepare_step,
     .hint = "No steps were recorded: use a schedule and call prof.step()."},
    {.name = "rank", .kind = KEY_TRACK, .slot = TRACK_RANK, .is_numeric = true},
    {.name = "device", .kind = KEY_TRACK, .slot = TRACK_DEVICE, .is_numeric = true},
    {.name = "kind",
     .kind = KEY_SITE,
     .slot = SLOT_KIND,
     .hint = "No device work was recorded: add ProfilerActivity.CUDA."},
};

/* Where shapes were recorded, a call without any has no inputs. */
static void fill_in_shapes(Run *run) {
    bool has_shapes = false;
    for (size_t i = 0; i < run->sites.count; i++) has_shapes |= run->sites.at[i].slot[SLOT_SHAPES] != NO_STR;

    for (size_t i = 0; has_shapes && i < run->sites.count; i++) {
        Site *site = &run->sites.at[i];
        bool takes_inputs = site->role == ROLE_OPERATOR || site->role == ROLE_ANNOTATION || site->role == ROLE_STEP;
        if (takes_inputs && !site->slot[SLOT_SHAPES]) site->slot[SLOT_SHAPES] = run_intern(run, "[]");
    }
}

static bool finish(Run *run, const LoadOptions *options, Error *error) {
    if (!classify_kernels(run, options->communication, error)) return false;
    fill_in_shapes(run);
    label_tracks(run);

    run_sort(run);
    clip_overrunning_frames(run);
    gpu_clip_impossible_work(run);
    run_nest(run);
    run_measure(run);

    gpu_link(run);
    mark_waiting(run);
    fold_repeated_calls(run);

    for (size_t i = 0; i < COUNT_OF(KEYS); i++) run_add_key(run, &KEYS[i]);
    run->ledger = run_find_key(run, "target");
    vec_push(&run->ledgers, run_intern(run, "cpu"));
    if (run->launches.first_work < run->span_count) vec_push(&run->ledgers, run_intern(run, "gpu"));
    return true;
}

static const View VIEWS[] = {
    {.report = "gpu", .title = "GPUs", .pane = PANE_DEVICE, .build = gpu_table},
    {.report = "gaps", .title = "Idle gaps", .pane = PANE_DEVICE, .build = gaps_table},
    {.report = "steps", .title = "Steps", .pane = PANE_DEVICE, .build = steps_table},
    {.report = "ranks", .title = "Ranks", .pane = PANE_DEVICE, .build = ranks_table},
    {0},
};

const Family PYTORCH_FAMILY = {
    .name = "pytorch",
    .title = "PyTorch",
    .is_json = true,
    .claims_member = pytorch_claims_member,
    .claims_event = pytorch_claims_event,
    .read = pytorch_read,
    .finish = finish,
    .identity = "target",
    .span_keys = "target,stream,step,rank,shapes",
    .pickers = {"target", "module", "shapes"},
    .sequence_key = "step",
    .sequence_noun = "steps",
    .colour_key = "cat",
    .views = VIEWS,
    .findings = gpu_findings,
    .figures = gpu_figures,
};
