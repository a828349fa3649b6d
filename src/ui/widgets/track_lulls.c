/* The stretches that a timeline may squeeze. No span runs in them; or, beside a device, no work does, and nothing on
 * the host starts or ends. */
#include "tracetop/ui/tracks.h"

/* Time is cut into this many slots, so that nothing needs sorting. A lull within one slot is missed. */
enum { SLOTS = 1 << 16 };

/* Of what starts in a slot. */
typedef struct {
    bool is_used;
    Ticks first, reach;
} Slot;

static void add_activity(Slot *slots, double slots_per_tick, Ticks from, Ticks to) {
    double place = (double)from * slots_per_tick;
    Slot *slot = &slots[(size_t)CLAMP(place, 0, SLOTS - 1)];

    if (!slot->is_used) *slot = (Slot){true, from, to};
    slot->first = MIN(slot->first, from);
    slot->reach = MAX(slot->reach, to);
}

static double length_of(Lull lull) { return lull.to - lull.from; }

/* When the list is full, the shortest gives way. */
static void add_lull(Lulls *lulls, Lull lull) {
    if (lull.from >= lull.to) return;

    if (lulls->count == MOST_SQUEEZED) {
        int shortest = 0;
        for (int i = 1; i < lulls->count; i++)
            if (length_of(lulls->at[i]) < length_of(lulls->at[shortest])) shortest = i;
        if (length_of(lull) <= length_of(lulls->at[shortest])) return;

        lulls->count--;
        memmove(lulls->at + shortest, lulls->at + shortest + 1, (size_t)(lulls->count - shortest) * sizeof(Lull));
    }
    lulls->at[lulls->count] = lull;
    lulls->count++;
}

Lulls find_lulls(const Run *run, Progress *progress) {
    Lulls lulls = {0};
    if (run_is_aggregated(run) || run->extent <= 0) return lulls;

    Slot *slots = xcalloc(SLOTS, sizeof *slots);
    double slots_per_tick = SLOTS / (double)run->extent;
    for (uint32_t span = 0; span < run->span_count && progress_step(progress, LANES_TASK, span, run->span_count);
         span++) {
        Ticks start = run->start[span], end = span_end(run, span);
        bool counts_throughout = !run_has_work(run) || span_is_work(run, span);

        add_activity(slots, slots_per_tick, start, counts_throughout ? end : start);
        if (!counts_throughout) add_activity(slots, slots_per_tick, end, end);
    }

    Ticks reach = 0;
    for (size_t i = 0; i < SLOTS; i++) {
        if (!slots[i].is_used) continue;

        add_lull(&lulls, (Lull){(double)reach, (double)slots[i].first});
        reach = MAX(reach, slots[i].reach);
    }
    free(slots);
    return lulls;
}

/* In the viewport's times. The one past the last is all that follows the run. */
static Lull placed_lull(const TrackView *view, const Viewport *viewport, int number) {
    const Lulls *lulls = &view->index->lulls;
    if (number == lulls->count) return (Lull){(double)track_view_time(view, viewport, view->run->extent), INFINITY};

    return (Lull){(double)track_view_time(view, viewport, (Ticks)lulls->at[number].from),
                  (double)track_view_time(view, viewport, (Ticks)lulls->at[number].to)};
}

void track_views_lulls(const TrackView *one, const TrackView *other, const Viewport *viewport, Lulls *lulls) {
    if (run_is_aggregated(one->run) || run_is_aggregated(other->run)) return;

    for (int i = 0; i <= one->index->lulls.count; i++) {
        Lull a = placed_lull(one, viewport, i);
        a = (Lull){fmax(a.from, (double)viewport->first), fmin(a.to, (double)viewport->last)};

        for (int j = 0; j <= other->index->lulls.count; j++) {
            Lull b = placed_lull(other, viewport, j);
            add_lull(lulls, (Lull){fmax(a.from, b.from), fmin(a.to, b.to)});
        }
    }
}
