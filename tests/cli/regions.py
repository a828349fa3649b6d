"""Small daisy traces and TensorCast simulations whose figures can be worked out by hand."""
from harness import span

CALLS = 10


def statistics(mean):
    return {"mean": mean, "variance": 0, "count": CALLS, "min": mean, "max": mean}


def region(line, element, mean, target="SEQUENTIAL", counters=None, function="gemm", sdfg="s0"):
    """An aggregated region of ten calls, each of `mean` microseconds."""
    metrics = {name: statistics(value) for name, value in {**(counters or {}), "runtime": mean}.items()}
    return span(f"{function} [L{line}-{line + 8}]", 0, mean * CALLS, cat="aggregated_region,daisy",
                args={"function": function, "module": "k.c", "target_type": target, "source_ranges": [],
                      "docc": {"sdfg_name": sdfg, "element_id": element, "element_type": "map"}, "metrics": metrics})


def invocation(start, duration, target, counters):
    """One call of a region."""
    event = region(1, 7, 0, target)
    event["args"]["metrics"] = counters
    return {**event, "cat": "region,daisy", "ts": start, "dur": duration}


def simulation(*ops):
    """Each op is its name, its microseconds by the analytic and the empirical model, and its arguments."""
    events = []
    for pid, model in enumerate(["analytic", "empirical"]):
        events.append({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": f"{model} (PID: {pid})"}})
        start = 0
        for name, times, arguments in ops:
            events.append(span(name, start, times[pid], cat=model, pid=pid, args=arguments))
            start += times[pid]
    return events


DISAGREEING = simulation(("mm", (1000, 400), {}), ("norm", (100, 150), {}), ("add", (50, 50), {}))
MODEL_SIDES = ["--filter-a", "model=analytic", "--filter-b", "model=empirical"]
