/* The keys that give device work its operator's name and shapes. */
#include "tracetop/query/ops.h"
#include "work.h"

#define LIBRARY_PREFIX "aten::"

/* Operators named after the library that implements them on one vendor's hardware. */
static const char *const VENDORS[] = {"cudnn_", "miopen_", "mkldnn_"};

/* What follows the vendor in such a name; NULL for any other. */
static const char *without_vendor(const char *name) {
    if (!starts_with(name, LIBRARY_PREFIX)) return NULL;

    name += strlen(LIBRARY_PREFIX);
    for (size_t i = 0; i < COUNT_OF(VENDORS); i++)
        if (starts_with(name, VENDORS[i])) return name + strlen(VENDORS[i]);
    return NULL;
}

static bool is_library_operator(const Run *run, uint32_t span) {
    return span != NONE && span_role(run, span) == ROLE_OPERATOR && starts_with(span_name(run, span), LIBRARY_PREFIX);
}

static bool is_internal(const char *name) { return starts_with(name, LIBRARY_PREFIX "_") || without_vendor(name); }

/* In place of a vendor's operator, or one that it calls: the public operator that chose it. */
static uint32_t stable_operator(const Run *run, uint32_t work) {
    enum { LEVELS = 8 };
    uint32_t own = work_operator(run, work), vendors = NONE;

    uint32_t span = own;
    for (int level = 0; level < LEVELS && is_library_operator(run, span); level++) {
        const char *name = span_name(run, span);
        if (without_vendor(name)) vendors = span;
        else if (vendors != NONE && !is_internal(name)) return span;

        span = run->parent[span];
    }
    return vendors == NONE ? own : vendors;
}

static StrId name_without_operator(Run *run, uint32_t work) {
    uint32_t call = work_launch(run, work);
    if (call == NONE) return run_intern(run, UNATTRIBUTED);

    return intern_format(&run->strings, "(no operator: %s)", span_name(run, call));
}

static StrId op_of(Run *run, uint32_t work) {
    uint32_t owner = work_operator(run, work);
    return owner == NONE ? name_without_operator(run, work) : span_slot(run, owner, SITE_NAME);
}

/* The launch calls have their vendor's names too. */
static StrId stable_op_of(Run *run, uint32_t work) {
    uint32_t owner = stable_operator(run, work);
    if (owner == NONE) return run_intern(run, work_launch(run, work) == NONE ? UNATTRIBUTED : "(no operator)");

    const char *rest = without_vendor(span_name(run, owner));
    return rest ? intern_format(&run->strings, LIBRARY_PREFIX "%s", rest) : span_slot(run, owner, SITE_NAME);
}

static StrId shapes_of(const Run *run, uint32_t owner) {
    return owner == NONE ? NO_STR : span_slot(run, owner, SLOT_SHAPES);
}

static StrId op_shapes_of(Run *run, uint32_t work) { return shapes_of(run, work_operator(run, work)); }

/* Scalars have no shape, and versions of a library differ in how many they pass. */
static StrId stable_op_shapes_of(Run *run, uint32_t work) {
    static const char scalar[] = ", []";
    Slice shapes = slice_of(run_text(run, shapes_of(run, stable_operator(run, work))));
    if (!shapes.length) return NO_STR;

    size_t end = shapes.length - 1, step = strlen(scalar);
    while (end > step && memcmp(shapes.at + end - step, scalar, step) == 0) end -= step;
    return intern_format(&run->strings, "%.*s]", (int)MIN(end, INT32_MAX), shapes.at);
}

/* The work of one launch shares its values, which are therefore found once. */
static bool fill_for_work(Run *run, Key *key, StrId (*value_of)(Run *run, uint32_t work)) {
    key->owned = xcalloc(run->drawn_count, sizeof *key->owned);
    key->element = key->owned;

    for (uint32_t work = run->launches.first_work; work < run->span_count; work++) {
        bool repeats = work > run->launches.first_work && work_launch(run, work) == work_launch(run, work - 1);
        key->owned[work] = repeats ? key->owned[work - 1] : value_of(run, work);
    }
    return true;
}

bool prepare_op(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress, (void)error;
    return fill_for_work(run, key, op_of);
}

bool prepare_op_shapes(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress, (void)error;
    return fill_for_work(run, key, op_shapes_of);
}

bool prepare_stable_op(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress, (void)error;
    return fill_for_work(run, key, stable_op_of);
}

bool prepare_stable_op_shapes(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress, (void)error;
    return fill_for_work(run, key, stable_op_shapes_of);
}
