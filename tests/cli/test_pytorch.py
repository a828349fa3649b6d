"""PyTorch profiler traces, against key_averages() and independent figures."""
import csv
import gzip
import json
import re
import unittest
from decimal import Decimal

from harness import (CORPUS, Case, host, launched, needs_corpus, pick, report, rows, sections, span, text, trace,
                     warning_counts)

FOLDER = CORPUS / "pytorch"


def sample(name):
    return FOLDER / f"{name}.pt.trace.json.gz"


def section(name, start):
    return next(body for title, body in sections(FOLDER / f"{name}.expected.txt").items() if title.startswith(start))


def table(name, start):
    return list(csv.DictReader(section(name, start).splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def gpu_samples():
    names = [path.name.split(".")[0] for path in sorted(FOLDER.glob("*.txt")) if "## whole file" in path.read_text()]
    assert names
    return names


def count_custom_collectives(name, figures):
    """The expected files follow HTA, which takes an all-reduce for compute unless NCCL ran it."""
    events = json.loads(gzip.decompress(sample(name).read_bytes()), parse_float=Decimal)["traceEvents"]
    kernels = sorted((round(event["ts"] * 1000), round(event["dur"] * 1000), event["name"])
                     for event in events if event.get("cat") == "kernel")
    if not any("multimem_all_reduce" in label for _, _, label in kernels):
        return

    def union(chosen):
        length = until = 0
        for start, duration, label in kernels:
            length += max(start + duration - max(start, until), 0) if chosen(label) else 0
            until = max(until, start + duration) if chosen(label) else until
        return length

    comm = union(lambda label: "nccl" in label or "all_reduce" in label)
    compute = union(lambda label: "nccl" not in label and "all_reduce" not in label)
    figures.update(comm_ns=comm, compute_ns=compute, non_compute_ns=figures["busy_ns"] - compute,
                   comm_overlapped_ns=comm + compute - union(lambda label: True))


@needs_corpus
class Upstream(Case):
    def test_key_averages(self):
        for name in "cpu_train_a", "cpu_train_b", "cpu_quoted_name":
            for by_shape in False, True:
                ours = [(row["name"], row.get("shapes", ""), row["calls"], row["self_ns"], row["total_ns"])
                        for row in rows("ops", *["-g", "shapes"] * by_shape, sample(name))]
                self.assertCountEqual(ours, [
                    (row["name"], row["input_shapes"], int(row["calls"]), int(row["self_cpu_ns"]),
                     int(row["cpu_total_ns"]))
                    for row in table(name, f"key_averages group_by_input_shape={by_shape}")])

    def test_whole_file_figures(self):
        for name in gpu_samples():
            theirs = {key: int(value) for key, value in map(str.split, section(name, "whole file").splitlines())}
            count_custom_collectives(name, theirs)
            gpu, = rows("gpu", sample(name))
            ours = {**gpu, "device_events": gpu["events"], "duration_sum_ns": gpu["sum_ns"],
                    "non_compute_ns": gpu["busy_ns"] - gpu["compute_ns"],
                    "comm_overlapped_ns": gpu["comm_ns"] - gpu["exposed_comm_ns"],
                    "device_events_without_launch": gpu["unattributed"]}
            ours.update({f"X_events[{cat}]": 0 for cat in ("Trace", "overhead", "cuda_sync", "gpu_user_annotation")})
            theirs.update({key: 0 for key in ours if key.startswith("X_events")})  # drawn, but never work
            for row in rows("summary", "-f", "target=gpu", sample(name)):
                self.assertEqual(row["spans"], theirs["device_events"])
            for cat in pick(rows("events", sample(name)), "cat"):
                ours[f"X_events[{cat}]"] = ours.get(f"X_events[{cat}]", 0) + 1
            self.assertEqual({key: ours.get(key) for key in theirs}, theirs, name)
            self.assertEqual(gpu["host_wait_ns"] + gpu["kernel_wait_ns"] + gpu["other_idle_ns"], theirs["idle_ns"])

    def test_top_device_events_and_no_device_time_lost(self):
        for name in gpu_samples():
            ops = rows("ops", sample(name))
            theirs = [line.split("\t") for line in section(name, "top device events").splitlines()]
            kernels = [row for row in ops if row["target"] == "gpu"]
            self.assertEqual(pick(kernels[:len(theirs)], "calls", "total_ns", "name"),
                             [(int(calls), int(total), label) for calls, total, label in theirs])
            self.assertEqual(sum(row["self_device_ns"] for row in ops if row["target"] != "gpu"),
                             int(re.search(r"duration_sum_ns\t(\d+)", section(name, "whole file"))[1]), name)

    def test_resnet_operators_and_kernels(self):
        name, title = "v100_resnet50_2021", "asserted by the TensorBoard plugin tests: "
        ops = {row["name"]: row for row in rows("ops", sample(name))}
        for kind, columns in [("operators", {"self_device": "self_device_ns", "total_device": "device_ns"}),
                              ("kernels", {"total": "total_ns", "max": "max_ns", "min": "min_ns"})]:
            for row in table(name, title + kind):
                self.assertEqual([ops[row["name"]][column] for column in ["calls", *columns.values()]],
                                 [int(row["calls"])] + [int(row[key]) * 1000 for key in columns], row["name"])

    def test_the_communication_rule_can_be_extended(self):
        path = sample("b200_overlapping")
        moved = sum(pick(rows("ops", "-f", "multimem_all_reduce_kernel target=gpu", path), "total_ns"))
        self.assertEqual(moved, 2119548)
        self.assertEqual(rows("gpu", "--comm", "multimem_all_reduce", path)[0]["comm_ns"], 21953 + moved)
        self.assertEqual(set(pick(rows("events", "-f", "target=gpu", path), "depth")), {0})

    def test_merged_ranks_keep_their_own_figures(self):
        paths = [sample(f"multirank_rank{rank}") for rank in (0, 1)]
        columns = "rank", "span_ns", "busy_ns", "compute_ns", "comm_ns", "exposed_comm_ns"
        self.assertEqual(pick(rows("gpu", "--merge", *paths), *columns),
                         [pick(rows("gpu", path), *columns)[0] for path in paths])


def training(rank=0, base=0, slow=0):
    """Two steps. The second step's kernel runs after the step is over."""
    flow = {"cat": "fwdbwd", "name": "fwdbwd", "id": 1, "pid": 100}
    return trace([
        host("ProfilerStep#1", 0, 100, "user_annotation"), host("nn.Module: Linear_0", 5, 30, "python_function"),
        host("aten::linear", 10, 20), host("aten::mm", 12, 10, **{"Input Dims": [[8, 4], [4, 2]]}),
        *launched("gemm", 15, 20, 30), host("MmBackward0", 50, 20, tid=2), *launched("gemm_grad", 55, 60, 20, tid=2),
        {**flow, "ph": "s", "ts": 12, "tid": 1}, {**flow, "ph": "f", "ts": 50, "tid": 2, "bp": "e"},
        host("ProfilerStep#2", 100, 100, "user_annotation"), host("c10d::allreduce_", 110, 20),
        *launched("ncclKernel_AllReduce", 115, 210, 40, stream=9), launched("orphan", 0, 240, 20 + slow)[1],
        span("ProfilerStep#1", 20, 60, cat="gpu_user_annotation", pid=0, tid=7),
        span("Stream Sync", 0, 300, cat="cuda_sync", pid=0, tid=7),
        span("PyTorch Profiler (0)", -50, 1000, cat="Trace", pid="Spans", tid="PyTorch Profiler"),
    ], schemaVersion=1, distributedInfo={"rank": rank}, baseTimeNanoseconds=base)


class OwnTraces(Case):
    def kernels(self, term):
        return pick(rows("events", "-f", f"target=gpu {term}", stdin=training()), "name")

    def test_keys_follow_the_launch(self):
        self.assertEqual(self.kernels("module=Linear_0"), ["gemm", "gemm_grad"])
        self.assertEqual(self.kernels("step=1"), ["gemm", "gemm_grad"])
        self.assertEqual(self.kernels("step=2 stream=9"), ["ncclKernel_AllReduce"])
        self.assertEqual(self.kernels("under=aten::linear"), ["gemm"])
        self.assertEqual(self.kernels("rank=1"), [])
        self.assertEqual(pick(rows("ops", "-f", "shapes=[8,4]", stdin=training()), "name", "device_ns"),
                         [("aten::mm", 30000)])

    def test_device_time_stands_beside_host_time(self):
        ops = {row["name"]: (row["total_ns"], row["self_device_ns"], row["device_ns"])
               for row in rows("ops", stdin=training())}
        self.assertEqual((ops["aten::linear"], ops["aten::mm"]), ((20000, 0, 30000), (10000, 30000, 30000)))
        self.assertEqual([figures[1] for name, figures in ops.items() if "unattributed" in name], [20000])
        tree = {row["name"]: row for row in rows("tree", stdin=training())}
        self.assertIn("aten::mm", tree["gemm"]["path"])
        self.assertEqual((tree["ProfilerStep*"]["total_ns"], tree["ProfilerStep*"]["device_ns"]), (200000, 90000))

    def test_gpu_report(self):
        self.assertEqual(pick(rows("gpu", stdin=training()), "span_ns", "busy_ns", "idle_ns", "compute_ns", "comm_ns",
                              "exposed_comm_ns", "host_wait_ns"),
                         [(240000, 100000, 140000, 70000, 40000, 30000, 140000)])
        self.assertEqual(rows("summary", stdin=training())[0]["wall_ns"], 260000)

    def test_merge_puts_ranks_on_one_clock_and_names_the_straggler(self):
        for rank in range(3):
            self.write(f"{rank}.json", training(rank, base=10**18 + rank * 7, slow=500 * (rank == 1)))
        gemms = report("events", "--merge", "-f", "name=gemm", self.folder)
        self.assertEqual(pick(gemms["rows"], "rank", "start_ns"), [(0, 20000), (1, 20007), (2, 20014)])
        self.assertEqual(pick(rows("ops", "--merge", "-g", "rank", "-f", "name=aten::mm", self.folder), "device_ns"),
                         [30000] * 3)
        self.assertRegex(text("--merge", self.folder), "[Rr]ank 1 .*straggle")
        self.assertEqual(pick(rows("ranks", "--merge", self.folder), "rank", "straggler"),
                         [(0, False), (1, True), (2, False)])
        diff = rows("diff", "--merge", "--filter-a", "rank=0", "--filter-b", "rank=1", self.folder)
        self.assertEqual([(row["name"], row["delta_ns"]) for row in diff if row["status"] != "same"],
                         [("orphan", 500000)])

    def test_ranks_in_step_have_no_straggler(self):
        for rank in range(2):
            self.write(f"{rank}.json", training(rank, slow=rank))
        self.assertEqual(pick(rows("ranks", "--merge", self.folder), "straggler"), [False, False])
        self.assertIn("in step", text("--merge", self.folder))

    def test_a_rank_written_as_a_float(self):
        self.assertEqual(pick(rows("gpu", stdin=training(rank=3.0)), "rank"), [3])

    def test_an_unreadable_rank_is_counted(self):
        self.assertEqual(warning_counts(report("gpu", stdin=training(rank="three"))), {"bad_value": 1})
        self.assertEqual(warning_counts(report("gpu", stdin=training(rank=3))), {})

    def test_a_host_thread_with_a_gpus_pid_is_not_on_it(self):
        source = trace([*launched("a", 1, 10, 10), *launched("b", 2, 15, 10, stream=9),
                        span("frame", 0, 50, cat="python_function", pid=0, tid=8),
                        {"ph": "M", "name": "process_labels", "pid": 0, "args": {"labels": "GPU 0"}}])
        self.assertEqual([row["busy_ns"] for row in rows("timeline", stdin=source) if "GPU" in row["track"]],
                         [10000, 10000])
        self.assertEqual(pick(rows("gpu", stdin=source), "streams", "busy_ns"), [(2, 15000)])

    def test_steps_and_gaps(self):
        self.assertEqual(pick(rows("steps", stdin=training()), "step", "dur_ns", "compute_ns", "comm_ns"),
                         [(1, 100000, 50000, 0), (2, 100000, 0, 40000)])
        queued = trace([*launched("a", 1, 10, 10), *launched("b", 2, 49, 1), *launched("c", 3, 80, 10),
                        *launched("d", 95, 100, 1)])
        self.assertEqual(pick(rows("gaps", stdin=queued), "dur_ns", "after", "cause"),
                         [(30000, "c", "other"), (29000, "b", "between kernels"), (10000, "d", "waiting for the host")])


if __name__ == "__main__":
    unittest.main()
