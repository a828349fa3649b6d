"""Small traces of operators that launch kernels."""
from harness import host, launched, trace

MANGLED = "_ZN5aiter6kernelIDF16bLi256EEEvPT_i"


def operator(name, start, shapes, *kernels, duration=20):
    """An operator, and kernels given by name and duration, which run 1,000 us later."""
    events = [host(name, start, duration, **{"Input Dims": shapes})]
    for at, (kernel, length) in enumerate(kernels):
        events += launched(kernel, start + 2 + 2 * at, 1000 + start * 10 + at * 100, length)
    return events


def model():
    events = [host("model.py(12): forward", 0, 200, "python_function"),
              host("nn.Module: Linear_0", 1, 49, "python_function"),
              host("torch/nn/linear.py(9): forward", 2, 47, "python_function"),
              host("aten::linear", 9, 23, **{"Input Dims": [[8, 4], [2, 4]]}),
              *operator("aten::mm", 10, [[8, 4], [4, 2]], ("sgemm_a", 30), ("splitKreduce", 5)),
              host("nn.Module: Linear_1", 51, 48, "python_function"),
              *operator("aten::mm", 60, [[8, 2], [2, 2]], ("sgemm_a", 10)),
              *operator("aten::relu", 110, [[8, 2]], ("vectorized_elementwise_kernel", 7)),
              *launched(MANGLED, 150, 2500, 3),
              launched("lost", 999, 2600, 2)[1]]

    first_kernel = next(event for event in events if event["cat"] == "kernel")
    first_kernel["args"].update({"grid": [4, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 25})
    return events


def convolutions(vendor, scalars, length, steps):
    events = []
    for step in range(steps):
        start = step * 40
        events += [host(f"ProfilerStep#{step}", start, 39, "user_annotation"),
                   host("aten::convolution", start + 1, 30, **{"Input Dims": [[1, 3]] + [[]] * scalars}),
                   host("aten::_convolution", start + 2, 28),
                   *operator(f"aten::{vendor}_convolution", start + 3, [[1, 3], [7]], (f"{vendor}_kernel", length))]
    return trace(events)


def two_vendors():
    """One model on two kinds of GPU, for different numbers of steps."""
    return convolutions("cudnn", 2, 10, steps=2), convolutions("miopen", 3, 15, steps=3)
