"""The critical path and the replay, on real traces of every family."""
import functools
import random
import unittest

from corpus import CORPUS
from harness import Case, pick, report, rows, run, strict_json

CAUSES = "host", "compute", "comm", "copy", "latency", "unexplained"
FLOAT_ERROR = 0.001  # some families count fractions of a nanosecond
PYTORCH = CORPUS / "pytorch"
SUFFIXES = ".json", ".gz", ".log", ".csv"


def sample(name):
    return PYTORCH / f"{name}.pt.trace.json.gz"


@functools.cache
def traces():
    """The arguments of each run that loads, with what `-r path` made of it."""
    files = [[path] for path in sorted(CORPUS.glob("*/*")) if path.suffix in SUFFIXES and ".expected." not in path.name]
    files += [["--merge", path] for path in sorted(CORPUS.glob("misleading/*")) if path.is_dir()]
    files.append(["--merge", sample("multirank_rank0"), sample("multirank_rank1")])

    tried = [(arguments, run("-r", "path", "-F", "json", *arguments)) for arguments in files]
    return [(arguments, done) for arguments, done in tried
            if not done.returncode or not run("-r", "ops", *arguments).returncode]


def with_path():
    return [(arguments, strict_json(done.stdout)) for arguments, done in traces() if not done.returncode]


class CheckValues(Case):
    def shares(self, name, step, period):
        totals = report("path", "-f", f"step={step}", sample(name))["totals"]
        self.assertEqual(totals["path_ns"], period)
        return {cause: 100 * totals[f"{cause}_ns"] / period for cause in CAUSES}

    def test_a100_nccl_ddp(self):
        self.assertAlmostEqual(self.shares("a100_nccl_ddp", 5, 219_726_905)["host"], 100, delta=0.05)

    def test_mi300_resnet_ddp(self):
        shares = self.shares("mi300_resnet_ddp", 16, 18_982_928)
        self.assertEqual([round(shares[cause], 1) for cause in ("comm", "compute", "copy")], [83.7, 12.6, 3.1])

    def test_h100_bert(self):
        """The host waits once, from the end of a cudaMemcpyAsync to the end of the sync after it."""
        waited = (1_179_367 + 7_640) - (1_171_367 + 7_760)
        self.assertAlmostEqual(self.shares("h100_bert", 6, 4_426_114)["host"], 100 - 100 * waited / 4_426_114)

    def test_the_loader_comes_first(self):
        self.assertIn("DataLoader", rows("path", sample("v100_dataloader"))[0]["name"])


class EveryTrace(Case):
    def assert_tiles(self, path, length):
        totals = path["totals"]
        self.assertAlmostEqual(totals["path_ns"], length, delta=FLOAT_ERROR)
        self.assertAlmostEqual(sum(totals[f"{cause}_ns"] for cause in CAUSES), length, delta=FLOAT_ERROR)
        self.assertAlmostEqual(sum(row["path_ns"] for row in path["rows"]), length, delta=FLOAT_ERROR)
        for row in path["rows"]:
            self.assertTrue(0 <= (row["saving_ns"] or 0) <= row["path_ns"], row)

    def assert_is_of_steps(self, totals, steps):
        """Steps of one number run side by side on several ranks, or else in turn in several recordings."""
        if totals["path_ns"] != sum(pick(steps, "period_ns")) or len(steps) == 1:
            self.assertIn((totals["path_ns"], totals["verdict"]), pick(steps, "period_ns", "verdict"))

    def test_a_family_without_a_path_says_why(self):
        for arguments, done in traces():
            if done.returncode:
                with self.subTest(trace=arguments[-1].name):
                    self.assertRegex(done.stderr.decode(), r"has no critical path: \w+")
                    self.assertRegex(arguments[-1].parent.name, "daisy|tenstorrent|misleading")

    def test_the_run_and_its_ranges(self):
        dice = random.Random(1)

        for arguments, path in with_path():
            with self.subTest(trace=arguments[-1].name):
                length = path["totals"]["path_ns"]
                self.assert_tiles(path, length)
                if len(arguments) == 1:
                    self.assertEqual(length, report("summary", *arguments)["totals"]["wall_ns"])

                for _ in range(2 if length else 0):
                    start, end = sorted(dice.sample(range(int(length) + 1), 2))
                    self.assert_tiles(report("path", "--range", f"{start}ns..{end}ns", *arguments),
                                      end - start)

    def test_each_step(self):
        for arguments, _ in with_path():
            listed = run("-r", "steps", "-F", "json", *arguments)
            steps = [] if listed.returncode else strict_json(listed.stdout)["rows"]

            for number in sorted({step["step"] for step in steps})[:8]:
                with self.subTest(trace=arguments[-1].name, step=number):
                    path = report("path", "-f", f"step={number}", *arguments)
                    alike = [step for step in steps if step["step"] == number]
                    self.assert_tiles(path, path["totals"]["path_ns"])
                    self.assert_is_of_steps(path["totals"], alike)

    def test_a_factor_of_one_changes_nothing(self):
        for arguments, path in with_path():
            if path["rows"]:
                with self.subTest(trace=arguments[-1].name):
                    events = "-r", "events", "-F", "csv", *arguments
                    replayed = run("--what-if", "1:dur>=0", *events)
                    self.assertEqual(replayed.returncode, 0, replayed.stderr)
                    unmarked = replayed.stdout.replace(b",1:dur>=0\n", b"\n").replace(b",predicted\n", b"\n", 1)
                    self.assertTrue(unmarked == run(*events).stdout)


if __name__ == "__main__":
    unittest.main()
