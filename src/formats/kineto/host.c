/* The oddities of what the profiler records on the host. */
#include "kineto.h"
#include "tracetop/store/index.h"

#include <fnmatch.h>

/* How far `frame` outlasts `caller`; 0 if rounding explains that, or if it only follows `caller`. */
static Ticks overrun(const Run *run, uint32_t caller, uint32_t frame) {
    enum { ROUNDING_NS = 1000 };
    Ticks excess = span_end(run, frame) - span_end(run, caller);
    Ticks shared = span_end(run, caller) - run->start[frame];

    return excess > ROUNDING_NS && shared > ROUNDING_NS ? excess : 0;
}

/* The tracer sometimes misses a return, and then ends the frame with the recording. True if any was clipped. */
static bool clip_frames_of(Run *run, const Track *thread) {
    IndexList stack = {0};
    bool any = false;

    for (uint32_t span = thread->first; span < thread->end; span++) {
        if (span_role(run, span) != ROLE_FRAME || run->flags[span] & SPAN_UNFINISHED) continue;
        while (stack.count && span_end(run, vec_last(&stack)) <= run->start[span]) stack.count--;

        Ticks excess = stack.count ? overrun(run, vec_last(&stack), span) : 0;
        if (excess) {
            warn(&run->warnings, WARN_BAD_TIME, span_location(run, span),
                 "a Python frame outlasts the frame that called it, and was ended with it");
            run->duration[span] -= excess;
            run->flags[span] |= SPAN_CLIPPED;
            any = true;
        }
        vec_push(&stack, span);
    }

    vec_free(&stack);
    return any;
}

void clip_overrunning_frames(Run *run) {
    bool any = false;

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (track->kind != TRACK_THREAD) continue;

        if (clip_frames_of(run, track)) any = true;
    }

    if (any) run_find_extent(run);
}

static const char *const WAITING_FRAMES[] = {
    "<built-in method acquire of *",
    "<built-in method poll of *",
    "<built-in method accept of *",
    "<built-in method recv* of *",
    "<built-in method get of _queue.*",
    "<built-in function sleep>",
    "<built-in function select>",
    "<built-in function waitpid>",
    "threading.py(*): wait",
    "threading.py(*): _wait_for_tstate_lock",
    "selectors.py(*): select",
    "multiprocessing/connection.py(*): wait",
};

static bool matches_any(const char *name, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, 0) == 0) return true;
    return false;
}

static bool site_waits(const Run *run, const Site *site) {
    const char *name = run_text(run, site->slot[SITE_NAME]);
    return site->role == ROLE_FRAME && matches_any(name, WAITING_FRAMES, COUNT_OF(WAITING_FRAMES));
}

/* A thread that was already asleep when recording began shows only the frames that led there, and never leaves them. */
static void mark_if_asleep(Run *run, const Track *thread) {
    for (uint32_t span = thread->first; span < thread->end; span++) {
        bool calls_next = span + 1 == thread->end || run->parent[span + 1] == span;
        if (span_role(run, span) != ROLE_FRAME || !calls_next) return;
    }

    bool others_work = thread->end - thread->first < run->launches.first_work;
    uint32_t innermost = thread->end - 1;
    if (others_work && run->duration[innermost] > run->extent / 2) run->flags[innermost] |= SPAN_WAITS;
}

static void mark_waiting_sites(Run *run) {
    bool *waits = xmalloc(run->sites.count, sizeof *waits);
    for (size_t i = 0; i < run->sites.count; i++) waits[i] = site_waits(run, &run->sites.at[i]);

    for (uint32_t span = 0; span < run->launches.first_work; span++)
        if (waits[run->site[span]]) run->flags[span] |= SPAN_WAITS;
    free(waits);
}

void mark_waiting(Run *run) {
    assert(run_has_launches(run));

    mark_waiting_sites(run);

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->kind == TRACK_THREAD) mark_if_asleep(run, track);
    }
}

static const char *const BOOKKEEPING_CALLS[] = {
    "profiler::_record_function_enter",
    "profiler::_record_function_enter_new",
    "profiler::_record_function_exit",
    "aten::is_leaf",
    "aten::output_nr",
    "aten::_version",
};

/* By StrId. */
static Bits bookkeeping_names(const Run *run) {
    Bits names = bits_new(strings_limit(&run->strings), false);

    for (size_t i = 0; i < COUNT_OF(BOOKKEEPING_CALLS); i++)
        bits_add(&names, strings_find(&run->strings, slice_of(BOOKKEEPING_CALLS[i])));
    return names;
}

/* A first child directly follows its parent, so any other is a second. */
static Bits parents_of_several(const Run *run, uint32_t host_spans) {
    Bits parents = bits_new(host_spans, false);

    for (uint32_t span = 0; span < host_spans; span++) {
        uint32_t parent = run->parent[span];
        if (parent != NONE && parent != span - 1) bits_add(&parents, parent);
    }
    return parents;
}

void fold_repeated_calls(Run *run) {
    assert(run_has_launches(run));

    uint32_t host_spans = run->launches.first_work;
    Bits bookkeeping = bookkeeping_names(run);
    Bits has_several = parents_of_several(run, host_spans);

    for (uint32_t span = 0; span < host_spans; span++) {
        uint32_t parent = run->parent[span];
        if (parent == NONE || run->flags[parent] & SPAN_UNFINISHED) continue;

        StrId name = span_slot(run, span, SITE_NAME);
        bool repeats_parent = !bits_has(&has_several, parent) && name == span_slot(run, parent, SITE_NAME);
        if (repeats_parent || bits_has(&bookkeeping, name)) run->flags[span] |= SPAN_FOLDED;
    }

    bits_free(&bookkeeping);
    bits_free(&has_several);
}
