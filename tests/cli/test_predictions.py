"""Predictions from one simulated job, against the job simulated again with the change made."""
import functools
import json
import random
import sys
import unittest
from dataclasses import replace

from harness import ROOT, Case, pick, report, rows

sys.path.insert(0, str(ROOT / "tests" / "tools"))
from simulate_training import LOADER, Settings, simulate  # noqa: E402

TOLERANCE = 0.01
SLOW_RANK = 1
CLEAN = Settings(ranks=2, steps=3, layers=1)

# Each job with its planted verdict.
JOBS = {
    "compute": (CLEAN, "compute"),
    "host ahead": (replace(CLEAN, read_loss_every=3), "compute"),
    "host": (replace(CLEAN, host=12), "host"),
    "comm": (replace(CLEAN, comm=100), "comm"),
    "loader": (replace(CLEAN, loader=100), "host"),
    "straggler": (replace(CLEAN, ranks=3, slow_rank=SLOW_RANK, slowdown=1.6), "compute"),
}

# The setting that a factor multiplies, and the spans that this changes.
CHANGES = {
    "gemm": "kind=compute gemm",
    "comm": "kind=comm",
    "dispatch": "name=aten::mm,aten::addmm",
    "loader": "DataLoader",
    "slowdown": f"kind=compute rank={SLOW_RANK}",
}

RECORDINGS = {
    "with sync records": {},
    "without": {"syncs": False},
    "skewed": {"skew_us": 3_700},
    "skewed, without": {"syncs": False, "skew_us": -41_000},
}

simulated = functools.cache(simulate)


def changed(settings, setting, factor):
    if setting == "slowdown" and settings.slow_rank is None:
        return replace(settings, slow_rank=SLOW_RANK, slowdown=factor)
    return replace(settings, **{setting: getattr(settings, setting) * factor})


def own_time_factor(settings, setting, factor):
    """Two settings multiply only a part of their spans' own time. These are the parts, in microseconds."""
    scaled, fixed = {"loader": (200 * settings.loader, 10 * settings.host), "dispatch": (16, 0.5)}.get(setting, (1, 0))
    return (scaled * factor + fixed) / (scaled + fixed)


class Predictions(Case):
    def record(self, settings, syncs=True, skew_us=0):
        """The arguments that load a job, in which each rank's clock is `skew_us` ahead of the one before."""
        files = []
        for rank, result in enumerate(simulated(settings)):
            document = json.loads(result.trace)
            events = [event for event in document["traceEvents"] if syncs or event.get("cat") != "cuda_sync"]
            for event in events:
                event["ts"] = round(event.get("ts", 0) + 1e6 + rank * skew_us, 3)
            files.append(self.write(f"rank-{rank}.json", {**document, "traceEvents": events}))
        return ["--merge", *files]

    def assert_predicts(self, job, change, rerun):
        steps = rows("steps", "--what-if", change, *job)

        for rank, result in enumerate(simulated(rerun)):
            periods = [step["period_ns"] for step in steps if step["rank"] == rank]
            self.assertEqual(len(periods), rerun.steps)
            for predicted, true in zip(periods, result.truth.steps):
                self.assertAlmostEqual(predicted / true.period, 1, delta=TOLERANCE)

    def test_a_rerun_takes_as_long_as_predicted(self):
        dice = random.Random(1)

        for name, (settings, _) in JOBS.items():
            settings = replace(settings, seed=dice.randrange(1000))
            factors = [(setting, round(dice.uniform(*limits), 2)) for setting in CHANGES
                       for limits in ((0.2, 0.8), (1.5, 6))]

            for recording, options in RECORDINGS.items():
                job = self.record(settings, **options)
                for setting, factor in factors:
                    with self.subTest(job=name, recording=recording, setting=setting, factor=factor):
                        change = f"{own_time_factor(settings, setting, factor)}:{CHANGES[setting]}"
                        self.assert_predicts(job, change, changed(settings, setting, factor))

    def test_the_verdict_is_the_planted_one(self):
        for name, (settings, verdict) in JOBS.items():
            for recording, options in RECORDINGS.items():
                with self.subTest(job=name, recording=recording):
                    job = self.record(settings, **options)
                    path = report("path", *job)
                    self.assertEqual(path["totals"]["verdict"], verdict)
                    self.assertLess(path["totals"]["unexplained_ns"], TOLERANCE * path["totals"]["path_ns"])
                    self.assertEqual(set(pick(rows("steps", *job), "verdict")), {verdict})

                    if name == "loader":
                        self.assertEqual(path["rows"][0]["name"], LOADER)
                    if name == "straggler":
                        self.assertEqual(path["rows"][0]["rank"], SLOW_RANK)


if __name__ == "__main__":
    unittest.main()
