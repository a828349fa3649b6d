/* PyTorch profiler (Kineto) traces. */
#ifndef TRACETOP_FORMATS_KINETO_KINETO_H
#define TRACETOP_FORMATS_KINETO_KINETO_H

#include "tracetop/analysis/gpu.h"
#include "tracetop/formats/chrome.h"

bool kineto_claims_member(const JsonMember *member);
bool kineto_claims_event(const Event *event);
bool kineto_read(Builder *builder, Stream *stream, const LoadOptions *options, Error *error);

/* Kernels are ROLE_COMPUTE until gpu_classify_kernels has seen their names. */
Role role_of_category(Slice category);

/* The role of an event whose category gives `role`, as its arguments and name refine it. */
Role refine_role(Role role, const Event *event);

/* What one file calls its devices. A zeroed DeviceNames is empty. */
typedef struct {
    Map by_id;    /* from StrId to StrId */
    StrId common; /* if all have one name */
    Map of_parts; /* by origin and id: those of a saved merge's later files */
} DeviceNames;

void read_device_models(ChromeReader *reader, JsonValue properties, DeviceNames *names);
void read_saved_models(ChromeReader *reader, JsonValue header, DeviceNames *names);

/* Once the file is read, since its properties may follow its events. */
void set_device_models(Run *run, const DeviceNames *names);

/* Before sorting: gives the tracks their ranks, devices and labels, and finds the autograd threads. */
void label_tracks(Builder *builder);

/* On a sorted run, before nesting: ends each Python frame no later than the frame that called it. */
void clip_overrunning_frames(Run *run);

/* After gpu_index: marks the frames that do nothing but wait. */
void mark_waiting(Run *run);

/* After gpu_index: marks the calls that key_averages() counts as part of their parent. */
void fold_repeated_calls(Run *run);

/* Adds the keys module and class. */
void add_module_keys(Run *run);

#endif
