/* What can be said of any run whose host launches work on devices: gpu, gaps, steps and ranks. It knows no file format.
 *
 * A format gives its sites their roles and its tracks their ranks, puts work on streams that name their devices, and
 * says which call launched it, by correlation ids or by flows. It then sorts the run and calls gpu_index. */
#ifndef TRACETOP_ANALYSIS_GPU_H
#define TRACETOP_ANALYSIS_GPU_H

#include "tracetop/query/analysis.h"
#include "tracetop/store/builder.h"

#define RECORDING_DEVICES "PyTorch needs ProfilerActivity.CUDA, nsys -t cuda, and rocprofv3 --kernel-trace."
#define NO_DEVICE_HINT "No device work was recorded. " RECORDING_DEVICES
#define NO_SHAPES_HINT "No shapes were recorded: in PyTorch, add record_shapes=True."

/* The column of the ids that a launch call shares with its work. */
#define CORRELATION_COLUMN "correlation"

/* A summary that has a correlation is the record of a sync. Where that waits for an event, these give the id of the
 * call that recorded it, and as text the tid of its stream. */
#define EVENT_CORRELATION_COLUMN "event's correlation"
#define EVENT_STREAM_COLUMN "event's stream"

/* The slots that the analysis takes. gpu_index fills the first two, the key kernel_type the third, and a format those
 * of the others that it knows.
 */
enum {
    SLOT_TARGET = SITE_OWN,
    SLOT_KIND,
    SLOT_KERNEL_TYPE,
    SLOT_PEERS,    /* of a collective: what its reader calls the ranks that take part */
    SLOT_SHAPES,   /* of an operator: its inputs' sizes, as in [[8, 4096], []] */
    SLOT_DTYPE,    /* of an operator's first input, or of what a collective sends */
    SLOT_SETTINGS, /* whatever else decides how much an operator or a collective has to do */
};

/* SLOT_SETTINGS is words of the form NAME=VALUE, with single blanks between; one that was not recorded is left out. A
 * tensor's value is its place in SLOT_SHAPES, from 0. A truth is 0 or 1. A list has commas, or one number for all.
 *
 *     formula=product               tensors a, b and perhaps bias; result_size, in bytes, if it has a type of its own
 *     formula=convolution           tensors x, w; lists stride, padding, dilation, output_padding; transposed, groups
 *     formula=convolution_backward  tensors x, w, y; transposed; gradients, how many of x's and w's it finds
 *     formula=gradient              one of those, inside a call that does not state their number
 *     formula=attention             tensors q, k, v, each [batch, heads, length, depth]; causal
 *     formula=attention_backward    the same
 *
 * A collective has elements (the more of in and out), ranks, and last of all collective, its name. SLOT_DTYPE is
 * spelt as analysis/rates/peaks.c lists. */

enum {
    SLOT_STREAM = TRACK_OWN,
    SLOT_MODEL, /* of a stream's device, as its maker calls it */
};

/* What PyTorch calls its steps and the frames of its backward pass, in any profiler's trace. */
#define STEP_PREFIX "ProfilerStep#"
#define ENGINE_PREFIX "autograd::engine::evaluate_function"

/* The TRACK_SOURCE of a rank is this and its number. */
#define RANK_SOURCE "rank "

/* Pools such steps under one name, and gives them their role. */
void name_if_step(Run *run, Site *site);

/* Tells collectives and copies from compute by their names. `more_comm` is the user's expression, or NULL. */
bool gpu_classify_kernels(Run *run, const char *more_comm, Error *error);

/* Before sorting, with the tracks labelled. */
void gpu_find_autograd_threads(Builder *builder);

/* Nests and measures a sorted run, repairs impossible durations of work, links it to its launches, and keeps host and
 * device time apart. */
void gpu_index(Run *run);

/* For a format that wants some of them before its own. */
typedef enum {
    GPU_KEY_TARGET,
    GPU_KEY_STREAM,
    GPU_KEY_STEP,
    GPU_KEY_RANK,
    GPU_KEY_DEVICE,
    GPU_KEY_KIND,
    GPU_KEY_COUNT
} GpuKey;
extern const Key GPU_KEYS[GPU_KEY_COUNT + 1];

/* Applies to the runs that gpu_index has seen. */
extern const Analysis GPU_ANALYSIS;

/* Likewise: device work by operator, shapes and type. */
extern const Analysis WORK_ANALYSIS;

/* Precedes it where nearly all device time has no operator, as in a graph replay, so that kernels are shown first. */
extern const Analysis BARE_KERNEL_ANALYSIS;

#endif
