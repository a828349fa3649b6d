#include "measures.h"
#include "tracetop/store/index.h"

const Key GPU_KEYS[GPU_KEY_COUNT + 1] = {
    [GPU_KEY_TARGET] = {.name = "target", .kind = KEY_SITE, .slot = SLOT_TARGET},
    [GPU_KEY_STREAM] =
        {.name = "stream", .kind = KEY_TRACK, .slot = SLOT_STREAM, .is_numeric = true, .hint = NO_DEVICE_HINT},
    [GPU_KEY_STEP] = {.name = "step",
                      .kind = KEY_COLUMN,
                      .is_numeric = true,
                      .prepare = steps_prepare_key,
                      .hint = "No steps were recorded: name them with --step, or in PyTorch call prof.step()."},
    [GPU_KEY_RANK] = {.name = "rank", .kind = KEY_TRACK, .slot = TRACK_RANK, .is_numeric = true},
    [GPU_KEY_DEVICE] = {.name = "device", .kind = KEY_TRACK, .slot = TRACK_DEVICE, .is_numeric = true},
    [GPU_KEY_KIND] = {.name = "kind", .kind = KEY_SITE, .slot = SLOT_KIND, .hint = NO_DEVICE_HINT},
};

static void keep_ledgers(Run *run) {
    static const char *const kinds[] = {[ROLE_COMPUTE] = "compute", [ROLE_COMM] = "comm", [ROLE_COPY] = "copy"};
    StrId cpu = run_intern(run, "cpu"), gpu = run_intern(run, "gpu");

    for (size_t i = 0; i < run->sites.count; i++) {
        Site *site = &run->sites.at[i];
        site->slot[SLOT_TARGET] = role_is_work(site->role) ? gpu : cpu;
        if (role_is_work(site->role)) site->slot[SLOT_KIND] = run_intern(run, kinds[site->role]);
    }

    run->ledger = run_add_key(run, &GPU_KEYS[GPU_KEY_TARGET]);
    vec_push(&run->ledgers, cpu);
    if (run_has_work(run)) vec_push(&run->ledgers, gpu);
}

/* A range that was started and stopped is open while the threads work, so its time is not theirs to add to. */
static void set_open_ranges_aside(Run *run) {
    bool has_threads = false;
    for (size_t i = 0; i < run->span_tracks.count; i++)
        has_threads |= run->tracks.at[run->span_tracks.at[i]].kind == TRACK_THREAD;

    for (size_t i = 0; has_threads && i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->kind == TRACK_ASYNC) set_aside(run, track);
    }
}

void gpu_index(Run *run) {
    gpu_clip_impossible_work(run);
    run_nest(run);
    run_measure(run);
    gpu_link(run);
    mark_waiting_calls(run);
    set_open_ranges_aside(run);
    keep_ledgers(run);
}

static const View VIEWS[] = {
    {.id = "gpu",
     .title = "GPUs",
     .pane = PANE_DEVICE,
     .is_report = true,
     .companions = {"steps", "rank steps", "gaps", "kernels"},
     .build = gpu_table},
    {.id = "gaps", .title = "Idle gaps", .pane = PANE_DEVICE, .is_report = true, .build = gaps_table},
    {.id = "steps",
     .title = "Steps",
     .pane = PANE_DEVICE,
     .is_report = true,
     .companions = {"rank steps", "layers", "work"},
     .build = steps_table},
    {.id = "ranks",
     .title = "Ranks",
     .pane = PANE_DEVICE,
     .is_report = true,
     .companions = {"rank steps", "steps", "collectives"},
     .needs_companion = true,
     .build = ranks_table},
    {.id = "rank steps",
     .title = "Ranks by step",
     .pane = PANE_NONE,
     .form = FORM_MAP,
     .is_offered = has_ranks_and_steps,
     .build = rank_steps_table},
    {.id = "collectives",
     .comes_last = true,
     .title = "Collectives",
     .pane = PANE_DEVICE,
     .is_report = true,
     .is_offered = run_communicates,
     .build = collectives_table},
    {0},
};

const Analysis GPU_ANALYSIS = {
    .title = "GPUs",
    .applies = run_has_launches,
    .keys = GPU_KEYS,
    .views = VIEWS,
    .findings = gpu_findings,
    .panels = gpu_panels,
    .figures = gpu_figures,
    .loss = gpu_loss,
};
