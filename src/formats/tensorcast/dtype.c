/* An op's element type, from the text in which PyTorch prints its tensors. */
#include "tensorcast.h"

#define TENSOR_START "tensor("
#define DTYPE_START "dtype=torch."

/* What stands in the brackets of the first tensor. Its `at` is NULL if there is none. */
static Slice first_tensor(Slice text) {
    const char *start = slice_find(text, TENSOR_START);
    if (!start) return (Slice){0};

    Slice inside = slice_between(start + strlen(TENSOR_START), text.at + text.length);
    int depth = 1;
    for (size_t i = 0; i < inside.length; i++) {
        if (inside.at[i] == '(') depth++;
        if (inside.at[i] == ')') depth--;
        if (depth == 0) return (Slice){inside.at, i};
    }
    return (Slice){0};
}

static Slice leading_word(Slice text) {
    size_t length = 0;

    while (length < text.length && (is_letter(text.at[length]) || is_digit(text.at[length]) || text.at[length] == '_'))
        length++;
    return (Slice){text.at, length};
}

/* PyTorch names no type where it is the default for the values shown, or for a tensor that shows none. */
static Slice unstated_dtype(Slice tensor) {
    const char *options = slice_find(tensor, "=");
    Slice values = options ? slice_between(tensor.at, options) : tensor;

    if (slice_find(values, "True") || slice_find(values, "False")) return SLICE("bool");
    if (slice_find(values, "j")) return SLICE("complex64");
    if (slice_starts(values, "...") || slice_starts(values, "[]")) return SLICE("float32");
    if (slice_find(values, "inf") || slice_find(values, "nan")) return SLICE("float32");

    /* A point after a digit, since a long tensor is shortened with three. */
    for (size_t i = 1; i < values.length; i++)
        if (values.at[i] == '.' && is_digit(values.at[i - 1])) return SLICE("float32");
    return SLICE("int64");
}

Slice dtype_of_event(const Event *event) {
    Slice tensor = first_tensor(event_arg(event, "Inputs").text);
    if (!tensor.at) tensor = first_tensor(event_arg(event, "Output").text);
    if (!tensor.at) return (Slice){0};

    const char *stated = slice_find(tensor, DTYPE_START);
    if (!stated) return unstated_dtype(tensor);
    return leading_word(slice_between(stated + strlen(DTYPE_START), tensor.at + tensor.length));
}
