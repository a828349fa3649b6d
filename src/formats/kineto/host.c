/* The oddities of what the profiler records on the host. */
#include "kineto.h"
#include "tracetop/store/index.h"

#include <fnmatch.h>

/* The tracer sometimes misses a return, and then ends the frame with the recording. */
static bool clip_frames_of(Run *run, const Track *thread) {
    enum { ROUNDING_NS = 1000 };
    IndexList stack = {0};
    bool any = false;

    for (uint32_t span = thread->first; span < thread->end; span++) {
        if (span_role(run, span) != ROLE_FRAME || run->flags[span] & SPAN_UNFINISHED) continue;
        while (stack.count && span_end(run, vec_last(&stack)) <= run->start[span]) stack.count--;

        Ticks excess = stack.count ? span_end(run, span) - span_end(run, vec_last(&stack)) : 0;
        bool starts_within = stack.count && span_end(run, vec_last(&stack)) - run->start[span] > ROUNDING_NS;
        if (excess > ROUNDING_NS && starts_within) {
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

    for (size_t i = 0; i < run->tracks.count; i++)
        if (run->tracks.at[i].kind == TRACK_THREAD) any |= clip_frames_of(run, &run->tracks.at[i]);
    if (any) run_find_extent(run);
}

static const char *const WAITING_CALLS[] = {"*Synchronize*", "*ynchronize", "urEventWait",
                                            "urQueueFinish", "clFinish",    "clWaitForEvents"};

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
    if (site->role == ROLE_CALL) return matches_any(name, WAITING_CALLS, COUNT_OF(WAITING_CALLS));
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

void mark_waiting(Run *run) {
    bool *waits = xmalloc(run->sites.count, sizeof *waits);
    for (size_t i = 0; i < run->sites.count; i++) waits[i] = site_waits(run, &run->sites.at[i]);
    for (uint32_t span = 0; span < run->launches.first_work; span++)
        if (waits[run->site[span]]) run->flags[span] |= SPAN_WAITS;
    free(waits);

    /* backward() sleeps from the engine's first operator to its last, and in the pauses between them too. */
    for (size_t i = 0; i < run->loans.count; i++) {
        uint32_t span = run->loans.at[i].span;
        if (!(run->flags[span] & SPAN_WAITS) && strcasestr(span_name(run, span), "backward"))
            run->flags[span] |= SPAN_WAITS;
    }

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->kind == TRACK_THREAD) mark_if_asleep(run, track);
    }
}

void fold_repeated_calls(Run *run) {
    static const char *const bookkeeping[] = {"profiler::_record_function_enter",
                                              "profiler::_record_function_enter_new",
                                              "profiler::_record_function_exit",
                                              "aten::is_leaf",
                                              "aten::output_nr",
                                              "aten::_version"};
    uint32_t hosts = run->launches.first_work;
    Bits left_out = bits_new(strings_limit(&run->strings), false), has_second_child = bits_new(hosts, false);
    for (size_t i = 0; i < COUNT_OF(bookkeeping); i++)
        bits_add(&left_out, strings_find(&run->strings, slice_of(bookkeeping[i])));
    for (uint32_t span = 0; span < hosts; span++)
        if (run->parent[span] != NONE && run->parent[span] != span - 1) bits_add(&has_second_child, run->parent[span]);
    for (uint32_t span = 0; span < hosts; span++) {
        uint32_t parent = run->parent[span];
        StrId name = span_slot(run, span, SITE_NAME);
        if (parent == NONE || run->flags[parent] & SPAN_UNFINISHED) continue;
        if (bits_has(&left_out, name) ||
            (!bits_has(&has_second_child, parent) && name == span_slot(run, parent, SITE_NAME)))
            run->flags[span] |= SPAN_FOLDED;
    }
    bits_free(&left_out);
    bits_free(&has_second_child);
}
