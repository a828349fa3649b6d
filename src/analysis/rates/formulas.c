/* The FLOP and bytes of an operator, from its shapes and settings. What is unknown spreads as NaN. */
#include "parts.h"

enum { MOST_SIDES = 5, BATCH = 0, CHANNELS = 1, FIRST_SIDE = 2 };

/* No call does as much, and sums of less stay far from any limit. */
#define ABSURD 1e19L

typedef struct {
    size_t rank;
    long double side[MOST_SIDES];
    long double elements;
} Shape;

typedef struct {
    const char *shapes, *settings;
} Inputs;

typedef struct {
    long double flop, elements;
    long double other_bytes; /* of tensors that have a type of their own */
} Amount;

static const Shape NO_SHAPE = {.elements = NAN};
static const Amount NO_AMOUNT = {.flop = NAN, .elements = NAN};

/* What is within the brackets of one input; absent if there is none. */
static Slice input_text(const char *shapes, long double wanted) {
    const char *start = NULL;
    size_t depth = 0, place = 0;

    for (const char *at = shapes; at && *at; at++) {
        if (*at == ',' && depth == 1) place++;
        if (*at == '[' && depth == 1) start = at + 1;
        if (*at == ']' && depth == 2 && place == wanted) return slice_between(start, at);

        if (*at == '[') depth++;
        if (*at == ']' && depth) depth--;
    }
    return (Slice){0};
}

/* The input whose place the setting `name` gives. */
static Shape operand(Inputs inputs, const char *name) {
    Slice rest = input_text(inputs.shapes, setting_number(inputs.settings, name));
    if (!rest.at) return NO_SHAPE;

    Shape shape = {.elements = 1};
    if (!rest.length) return shape;

    Slice side;
    while (slice_split(&rest, ',', &side)) {
        if (shape.rank == MOST_SIDES) return NO_SHAPE;

        shape.side[shape.rank] = read_size(side);
        shape.elements *= shape.side[shape.rank];
        shape.rank++;
    }
    return shape;
}

static Amount product(Inputs inputs) {
    Shape a = operand(inputs, "a"), b = operand(inputs, "b");
    if (a.rank != b.rank || a.rank < 2 || a.rank > 3) return NO_AMOUNT;

    size_t rows = a.rank - 2, columns = a.rank - 1;
    long double batch = a.rank == 3 ? a.side[BATCH] : 1;
    if (a.side[columns] != b.side[rows] || (a.rank == 3 && b.side[BATCH] != batch)) return NO_AMOUNT;

    long double result = batch * a.side[rows] * b.side[columns];
    Amount amount = {.flop = 2 * result * a.side[columns], .elements = a.elements + b.elements};

    long double result_size = setting_number(inputs.settings, "result_size");
    if (isnan(result_size)) amount.elements += result;
    else amount.other_bytes = result * result_size;

    if (setting_text(inputs.settings, "bias").at) {
        amount.flop += result;
        amount.elements += operand(inputs, "bias").elements;
    }
    return amount;
}

static long double result_side(Inputs inputs, const Shape *x, const Shape *w, size_t side) {
    size_t place = side - FIRST_SIDE;
    long double stride = setting_at(inputs.settings, "stride", place);
    long double padding = 2 * setting_at(inputs.settings, "padding", place);
    long double reach = setting_at(inputs.settings, "dilation", place) * (w->side[side] - 1) + 1;
    if (!(stride > 0)) return NAN;

    long double length = floorl((x->side[side] + padding - reach) / stride) + 1;
    if (setting_number(inputs.settings, "transposed") == 1)
        length = (x->side[side] - 1) * stride - padding + reach + setting_at(inputs.settings, "output_padding", place);
    return length > 0 ? length : NAN;
}

/* Forward, or for one gradient. */
static Amount convolve(Inputs inputs, const Shape *x, const Shape *w, long double result) {
    long double transposed = setting_number(inputs.settings, "transposed");
    if (x->rank <= FIRST_SIDE || x->rank != w->rank || isnan(transposed) || !(w->side[0] > 0)) return NO_AMOUNT;

    long double places = transposed == 1 ? x->elements : result;
    return (Amount){.flop = 2 * places * (w->elements / w->side[0]), .elements = x->elements + w->elements + result};
}

static Amount convolution(Inputs inputs) {
    Shape x = operand(inputs, "x"), w = operand(inputs, "w");

    long double channels = w.side[0];
    if (setting_number(inputs.settings, "transposed") == 1)
        channels = w.side[CHANNELS] * setting_number(inputs.settings, "groups");

    long double result = x.side[BATCH] * channels;
    for (size_t side = FIRST_SIDE; side < x.rank; side++) result *= result_side(inputs, &x, &w, side);
    return convolve(inputs, &x, &w, result);
}

static Amount convolution_gradient(Inputs inputs) {
    Shape x = operand(inputs, "x"), w = operand(inputs, "w"), y = operand(inputs, "y");
    return y.rank == x.rank ? convolve(inputs, &x, &w, y.elements) : NO_AMOUNT;
}

static Amount attention(Inputs inputs, bool is_backward) {
    enum { HEADS = 1, LENGTH, DEPTH, RANK };
    Shape q = operand(inputs, "q"), k = operand(inputs, "k"), v = operand(inputs, "v");
    if (q.rank != RANK || k.rank != RANK || v.rank != RANK) return NO_AMOUNT;

    long double queries = q.side[BATCH] * q.side[HEADS] * q.side[LENGTH];
    long double depths = is_backward ? 3 * q.side[DEPTH] + 2 * v.side[DEPTH] : q.side[DEPTH] + v.side[DEPTH];
    long double operands = q.elements + k.elements + v.elements;
    Amount amount = {.flop = 2 * queries * k.side[LENGTH] * depths,
                     .elements = (is_backward ? 2 : 1) * operands + queries * v.side[DEPTH]};

    /* What a mask hides of an oblong depends on the corner that it starts from, which is not recorded. */
    long double causal = setting_number(inputs.settings, "causal");
    if (causal == 1 && q.side[LENGTH] == k.side[LENGTH]) amount.flop /= 2;
    else if (causal != 0) amount.flop = NAN;
    return amount;
}

static Formula formula_named(Slice name) {
    static const char *const names[FORMULAS] = {
        [FORMULA_NONE] = "",
        [FORMULA_PRODUCT] = "product",
        [FORMULA_CONVOLUTION] = "convolution",
        [FORMULA_CONVOLUTION_BACKWARD] = "convolution_backward",
        [FORMULA_GRADIENT] = "gradient",
        [FORMULA_ATTENTION] = "attention",
        [FORMULA_ATTENTION_BACKWARD] = "attention_backward",
    };

    for (int formula = 0; formula < FORMULAS; formula++)
        if (slice_is(name, names[formula])) return (Formula)formula;
    return FORMULA_NONE;
}

static Amount amount_of(Formula formula, Inputs inputs) {
    switch (formula) {
    case FORMULA_PRODUCT: return product(inputs);
    case FORMULA_CONVOLUTION: return convolution(inputs);
    case FORMULA_CONVOLUTION_BACKWARD: return convolution_gradient(inputs);
    case FORMULA_ATTENTION: return attention(inputs, false);
    case FORMULA_ATTENTION_BACKWARD: return attention(inputs, true);
    default: return NO_AMOUNT;
    }
}

Cost cost_of_site(const Run *run, const Site *site) {
    Inputs inputs = {run_text(run, site->slot[SLOT_SHAPES]), run_text(run, site->slot[SLOT_SETTINGS])};
    Formula formula = formula_named(setting_text(inputs.settings, "formula"));
    ElementType type = element_type(run_text(run, site->slot[SLOT_DTYPE]));
    Amount amount = type.is_compound ? NO_AMOUNT : amount_of(formula, inputs);

    Cost cost = {.formula = formula,
                 .flop = amount.flop,
                 .bytes = amount.elements * type.bytes + amount.other_bytes,
                 .math = type.math};

    if (formula == FORMULA_CONVOLUTION_BACKWARD) {
        long double gradients = setting_number(inputs.settings, "gradients");
        cost.is_per_gradient = isnan(gradients);
        cost.flop *= cost.is_per_gradient ? 1 : gradients;
        cost.bytes *= cost.is_per_gradient ? 1 : gradients;
    }

    if (cost.flop > ABSURD) cost.flop = NAN;
    if (cost.bytes > ABSURD) cost.bytes = NAN;
    return cost;
}
