"""PyTorch traces from real GPUs, against their tools' figures and independent ones."""
import csv
import re
import unittest
from decimal import Decimal

from corpus import CORPUS
from harness import Case, bars_under, events_of, overview, pick, report, rows, sections, text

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
    events = events_of(sample(name), parse_float=Decimal)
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


class Upstream(Case):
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


class Conclusions(Case):
    def test_periods(self):
        for name, number, period in (("a100_nccl_ddp", 5, 219726905), ("mi300_resnet_ddp", 16, 18982928),
                                     ("h100_bert", 6, 4426114)):
            self.assertEqual(dict(pick(rows("steps", sample(name)), "step", "period_ns"))[number], period)

    def test_every_share_agrees_with_the_table(self):
        for path in sorted(FOLDER.glob("*.gz")):
            for gpu in rows("gpu", path):
                words = text(path)
                idle, exposed = (100 * gpu[column] / gpu["span_ns"] for column in ("idle_ns", "exposed_comm_ns"))
                self.assertIn(f"idle {idle:.0f}% " if idle >= 0.5 else "busy from the first kernel", words, path)
                self.assertEqual(f"Exposed communication is {exposed:.0f}% " in words, gpu["comm_ns"] > 0, path)

    def test_backward_owns_its_kernels_and_is_not_heavy(self):
        path = sample("a100_nccl_ddp")
        below = report("ops", "-f", "under='## backward ##' target=gpu", path)["totals"]["total_ns"]
        self.assertEqual(pick(rows("ops", "-f", "name='## backward ##'", path), "device_ns"), [below])
        self.assertGreater(below, rows("gpu", path)[0]["sum_ns"] / 2)
        self.assertNotIn("## backward", " ".join(bars_under(overview(path), "Heaviest on cpu")))


if __name__ == "__main__":
    unittest.main()
