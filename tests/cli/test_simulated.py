"""Simulated training jobs, whose true figures and bottlenecks are known from the simulator's own books."""
import functools
import gzip
import json
import re
import subprocess
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from statistics import mean

from harness import ROOT, SAMPLES, Case, failure, overview, pick, report, rows, run

TOOLS = ROOT / "tests" / "tools"
sys.path.insert(0, str(TOOLS))
from simulate_training import LOADER, OPTIMIZER, Settings, simulate, write_job  # noqa: E402

CLEAN = Settings(ranks=2, steps=3, layers=2)
JOBS = {
    "clean": CLEAN,
    "loader-bound": replace(CLEAN, loader=100),
    "comm-bound": replace(CLEAN, comm=60),
    "host-bound": replace(CLEAN, host=12),
    "host ahead": replace(CLEAN, read_loss_every=3),
    "straggler": replace(CLEAN, ranks=3, slow_rank=1),
}

simulated = functools.cache(simulate)


@functools.cache
def files(settings):
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    return write_job(simulated(settings), Path(folder.name))


def truths(settings):
    return [result.truth for result in simulated(settings)]


def events(settings):
    return json.loads(simulated(settings)[0].trace)["traceEvents"]


def mean_period(truth):
    return mean(step.period for step in truth.steps)


class Tables(unittest.TestCase):
    def check_every_rank(self, check):
        for name, settings in JOBS.items():
            for rank, (path, truth) in enumerate(zip(files(settings), truths(settings))):
                with self.subTest(name, rank=rank):
                    check(path, truth)

    def test_nothing_needs_repair(self):
        for name, settings in JOBS.items():
            self.assertEqual(report("ops", "--strict", "--merge", *files(settings))["warnings"], [], name)

    def test_gpu(self):
        def check(path, truth):
            usage = truth.usage
            expected = {"span_ns": truth.span, "busy_ns": usage.busy, "idle_ns": sum(truth.gaps),
                        "compute_ns": usage.compute, "comm_ns": usage.comm, "exposed_comm_ns": usage.exposed_comm,
                        "host_wait_ns": truth.host_wait, "unattributed": 0}
            self.assertEqual([{column: gpu[column] for column in expected} for gpu in rows("gpu", path)], [expected])

        self.check_every_rank(check)

    def test_steps(self):
        def check(path, truth):
            found = pick(rows("steps", path), "dur_ns", "period_ns", "device_ns", "busy_ns", "compute_ns", "comm_ns",
                         "exposed_comm_ns")
            self.assertEqual(found, [(step.host, step.period, step.device, step.usage.busy, step.usage.compute,
                                      step.usage.comm, step.usage.exposed_comm) for step in truth.steps])

        self.check_every_rank(check)

    def test_gaps(self):
        def check(path, truth):
            self.assertEqual(pick(rows("gaps", path), "dur_ns"), sorted(truth.gaps, reverse=True))

        self.check_every_rank(check)

    def test_device_time_under_host_spans(self):
        def check(path, truth):
            ops = dict(pick(rows("ops", "-f", "target=cpu", path), "name", "device_ns"))
            for name in "forward", "backward", OPTIMIZER, "aten::mm", "c10d::allreduce_", "nn.Module: Block_1":
                self.assertEqual(ops[name], truth.device_under[name], name)

            tree = {tuple(row["path"]): row["device_ns"] for row in rows("tree", path)}
            self.assertEqual(tree[("ProfilerStep*",)], sum(step.device for step in truth.steps))
            for name in "forward", "backward", OPTIMIZER:
                self.assertEqual(tree["ProfilerStep*", name], truth.device_under[name], name)

        self.check_every_rank(check)

    def test_ranks(self):
        for name, settings in JOBS.items():
            with self.subTest(name):
                found = pick(rows("ranks", "--merge", *files(settings)), "rank", "wall_ns", "busy_ns",
                             "compute_ns", "comm_ns", "late_ns")
                self.assertEqual(found, [(rank, truth.wall, truth.usage.busy, truth.usage.compute, truth.usage.comm,
                                          truth.lateness) for rank, truth in enumerate(truths(settings))])


class Findings(unittest.TestCase):
    def findings(self, *arguments):
        lines = overview(*arguments)
        end = next(at for at, line in enumerate(lines) if line.startswith("Heaviest on"))
        return lines[lines.index("Findings") + 1:end]

    def about_ranks(self, settings):
        *_, about_ranks, about_memory = (line for line in self.findings("--merge", *files(settings))
                                         if not re.match(r"Rank \d+ arrives ", line))
        self.assertRegex(about_memory, "^Memory on GPU")
        return about_ranks

    def test_a_slow_loader_is_blamed(self):
        settings = JOBS["loader-bound"]
        path, truth = files(settings)[0], truths(settings)[0]
        idle = sum(truth.gaps)

        first, second, *_ = self.findings(path)
        self.assertEqual(first, f"The GPU is idle {idle / truth.span:.0%} of the time between the first kernel and the "
                                f"last, mostly waiting for the host ({truth.host_wait / idle:.0%} of it).")
        self.assertIn("the host was in enumerate(DataLoader)", second)

        # The first batch is loaded before the first kernel, and so leaves no gap.
        self.assertEqual(pick(rows("gaps", "-n", settings.steps - 1, path), "cause", "host"),
                         [("waiting for the host", LOADER)] * (settings.steps - 1))

    def test_a_slow_host_is_not_taken_for_a_slow_loader(self):
        findings = self.findings(files(JOBS["host-bound"])[0])
        self.assertRegex(findings[0], "^The GPU is idle .* mostly waiting for the host")
        self.assertNotIn("DataLoader", " ".join(findings))

    def test_a_slow_network_leads(self):
        settings = JOBS["comm-bound"]
        truth = truths(settings)[0]
        exposed, hidden = truth.usage.exposed_comm / truth.span, 1 - truth.usage.exposed_comm / truth.usage.comm

        self.assertRegex(self.findings(files(settings)[0])[0],
                         f"^Exposed communication is {exposed:.0%} of the GPU's time: .* hides {hidden:.0%}\\.")

    def test_the_slow_rank_is_the_straggler(self):
        for slow_rank in range(3):
            settings = replace(JOBS["straggler"], slow_rank=slow_rank)
            self.assertRegex(self.findings("--merge", *files(settings))[0],
                             f"^Rank {slow_rank} is the straggler: .* All 3 ranks are loaded")

    def test_a_slowdown_of_all_ranks_names_no_straggler(self):
        for name in "clean", "comm-bound", "host-bound", "host ahead":
            with self.subTest(name):
                self.assertEqual(self.about_ranks(JOBS[name]),
                                 "The ranks are in step. All 2 ranks are loaded.")

    def test_jitter_in_the_loaders_names_no_straggler(self):
        # One late batch is counted again at each of its step's collectives, and the sum passes 2% of the wall time.
        self.assertEqual(self.about_ranks(JOBS["loader-bound"]),
                         "The ranks are in step. All 2 ranks are loaded.")

    def test_a_clean_job_raises_no_alert(self):
        def alerts(name):
            return re.findall(rb"^! .*", run("--merge", *files(JOBS[name])).stdout, re.MULTILINE)

        self.assertEqual(alerts("clean"), [])
        self.assertEqual(len(alerts("straggler")), 1)

    def test_a_step_takes_its_period_though_the_host_runs_ahead(self):
        settings = JOBS["host ahead"]
        truth = truths(settings)[0]
        self.assertLess(truth.steps[0].host, truth.steps[0].period / 2)

        periods = [step.period / 1e6 for step in truth.steps]
        self.assertIn(f"A step takes {mean(periods):#.3g} ms on average: from {min(periods):#.3g} ms to "
                      f"{max(periods):#.3g} ms over 3 steps.", self.findings(files(settings)[0]))


class Gate(unittest.TestCase):
    def pair(self, before, after):
        return "--diff", "--per-step", files(before)[0], files(after)[0]

    def test_the_threshold_is_the_true_slowdown(self):
        for change in {"loader": 100}, {"comm": 60}, {"gemm": 1.2}, {"host": 12}:
            with self.subTest(change):
                slower = replace(CLEAN, **change)
                before, after = truths(CLEAN)[0], truths(slower)[0]
                growth = max(mean_period(after) / mean_period(before), after.usage.busy / before.usage.busy)
                percent = 100 * (growth - 1)

                report("diff", "--fail-over", f"{percent + 0.01:.3f}", *self.pair(CLEAN, slower))
                parsed = report("diff", "--fail-over", f"{percent - 0.01:.3f}", *self.pair(CLEAN, slower), status=1)
                self.assertAlmostEqual(parsed["totals"]["b_wall_ns"], mean_period(after), delta=0.01)

    def test_the_cause_is_named_first(self):
        for change, cause in (({"loader": 100}, r"enumerate\(DataLoader"), ({"comm": 60}, "nccl"),
                              ({"gemm": 1.2}, "ampere_bf16_gemm")):
            with self.subTest(change):
                message = failure("--fail-over", 5, *self.pair(CLEAN, replace(CLEAN, **change)), status=1)
                self.assertRegex(message.splitlines()[0], f"(of the|the largest) increases? (is|are) in {cause}")

    def test_what_costs_no_time_passes(self):
        ahead = JOBS["host ahead"]
        for before, change in (CLEAN, {"seed": 2}), (CLEAN, {"steps": 5}), (ahead, {"host": 1.5}):
            with self.subTest(change):
                report("diff", "--fail-over", 2, *self.pair(before, replace(before, **change)))

    def test_a_budget_for_a_step(self):
        path, period = files(CLEAN)[0], round(mean_period(truths(CLEAN)[0]))
        for budget, status in (period + 1, 0), (period - 1, 1):
            self.assertEqual(run("--per-step", "--fail-above", f"{budget}ns", path).returncode, status)


class Simulator(Case):
    @staticmethod
    def durations(settings, category):
        return [(event["name"], round(event["dur"] * 1000)) for event in events(settings)
                if event.get("cat") == category]

    def test_a_factor_changes_only_its_own_durations(self):
        alone = replace(CLEAN, ranks=1)
        before, after = (self.durations(settings, "kernel") for settings in (alone, replace(alone, gemm=2, host=3)))
        self.assertEqual(len(before), len(after))

        for (name, old), (_, new) in zip(before, after):
            if "gemm" in name:
                self.assertAlmostEqual(new, 2 * old, delta=1)
            else:
                self.assertEqual(new, old, name)

    def test_a_delay_moves_all_that_follows(self):
        quick, slow = replace(CLEAN, ranks=1), replace(CLEAN, ranks=1, loader=10)
        loading = [sum(time for name, time in self.durations(settings, "user_annotation") if name == LOADER)
                   for settings in (quick, slow)]

        self.assertGreater(loading[1], 5 * loading[0])
        self.assertEqual(truths(slow)[0].wall - truths(quick)[0].wall, loading[1] - loading[0])

    def test_memory_adds_up_and_is_given_back(self):
        changes = [event["args"] for event in events(CLEAN) if event["name"] == "[memory]"]
        resident = changes[0]["Total Allocated"] - changes[0]["Bytes"]
        live = {}

        for change in changes:
            if change["Bytes"] > 0:
                self.assertNotIn(change["Addr"], live)
                live[change["Addr"]] = change["Bytes"]
            else:
                self.assertEqual(live.pop(change["Addr"]), -change["Bytes"])
            self.assertEqual(change["Total Allocated"], resident + sum(live.values()))
            self.assertGreaterEqual(change["Total Reserved"], change["Total Allocated"])
        self.assertEqual(live, {})

    def test_the_samples_are_what_it_writes(self):
        subprocess.run([sys.executable, TOOLS / "simulate_training.py", "--samples", self.folder], check=True)
        written, shipped = (sorted(path.relative_to(folder) for path in folder.rglob("simulated-*.json.gz"))
                            for folder in (self.folder, SAMPLES))
        self.assertEqual(written, shipped)
        self.assertEqual(len(shipped), 5)

        # Versions of zlib pack the same text differently.
        for name in shipped:
            content = gzip.decompress((SAMPLES / name).read_bytes())
            self.assertTrue(content == gzip.decompress((self.folder / name).read_bytes()), f"{name} is out of date")
            self.assertIn("simulated", json.loads(content))


if __name__ == "__main__":
    unittest.main()
