"""What is done with a prediction: comparing it, marking it, saving it, and each family's own reports of it."""
import csv
import gzip
import json
import unittest

from harness import SAMPLES, Case, failure, host, launched, pick, report, rows, run, span, text, trace

# One thread: main takes 100 us, of which load has 40 and work 50.
PROGRAM = trace([span("main", 0, 100), span("load", 5, 40), span("work", 45, 50)])
HALF_LOAD = ("--what-if", "0.5:load")
TENSILE = SAMPLES / "tensile-base.log.gz"
TENSORCAST = SAMPLES / "tensorcast.json.gz"
TRAINING = SAMPLES / "simulated-training.json.gz"
REFERENCE = "name=cpu_reference_gemm or under=cpu_reference_gemm"


def sides(*arguments, **options):
    return {row["name"]: (row["a_ns"], row["b_ns"]) for row in rows("diff", *arguments, **options)}


class Comparing(Case):
    HALVED = {"main": (100000, 80000), "load": (40000, 20000), "work": (50000, 50000)}

    def test_a_change_to_a_few_calls_is_not_taken_for_noise(self):
        """Halving one call of 40 us among twenty of 4 us takes 20 us of 120."""
        calls = [span("work", 0, 40), *(span("work", 40 + 4 * i, 4) for i in range(20))]
        arguments = "--what-if", "0.5:dur>10us", self.write("t.json", trace(calls))
        self.assertEqual(pick(rows("diff", *arguments), "name", "status"), [("work", "faster")])

    def test_one_file_is_both_sides(self):
        self.assertEqual(sides(*HALF_LOAD, self.input(PROGRAM)), self.HALVED)

    def test_a_pipe_is_read_once(self):
        for data in PROGRAM, gzip.compress(PROGRAM), PROGRAM.decode().encode("utf-16"):
            for name in "-", "/dev/stdin":
                self.assertEqual(sides(*HALF_LOAD, name, stdin=data), self.HALVED)

    def test_a_folder_and_a_merge(self):
        files = [self.write(f"run/{name}.json", PROGRAM) for name in "abc"]
        self.write("run/notes.txt", "no trace")
        self.assertEqual(sides(*HALF_LOAD, self.folder / "run")["load"], (120000, 60000))
        self.assertEqual(sides(*HALF_LOAD, "--merge", *files)["load"], (120000, 60000))

    def test_of_two_files_the_second_is_predicted(self):
        slow = self.write("slow.json", trace([span("main", 0, 200), span("load", 5, 140)]))
        self.assertEqual(sides(*HALF_LOAD, self.input(PROGRAM), slow)["load"], (40000, 70000))

    def test_per_step(self):
        steps = self.input(trace([span("frame", 0, 50), span("load", 5, 40), span("frame", 50, 50),
                                  span("load", 55, 40)]))
        self.assertEqual(sides(*HALF_LOAD, "--step", "frame", "--per-step", steps)["frame"], (50000, 30000))

    def test_the_gate(self):
        path = self.input(PROGRAM)
        text("-d", "--what-if", "1.5:load", "--fail-over", "21%", path)
        self.assertIn("B (predicted) is 20.0 us slower",
                      failure("-d", "--what-if", "1.5:load", "--fail-over", "19%", path, status=1))
        self.assertIn("is predicted to take 80.0 us", failure(*HALF_LOAD, "--fail-above", "79us", path, status=1))

    def test_a_filter_that_matches_nothing(self):
        self.assert_refused(run("-d", "--what-if", "0.5:nothing", self.input(PROGRAM)), "no span matches 'nothing'")
        self.assert_refused(run("--what-if", "0.5:bound=memory", TENSORCAST), "there is bound=memory_bound")


class Marking(Case):
    def test_every_format_says_so(self):
        path = self.input(PROGRAM)
        for name in "summary", "ops", "tree", "slowest", "path":
            self.assertEqual(text("-r", name, *HALF_LOAD, path).splitlines()[0],
                             "Predicted, not measured: what if 0.5:load")
            self.assertEqual(report(name, *HALF_LOAD, path)["predicted"], "0.5:load")
            table = csv.DictReader(text("-r", name, "-F", "csv", *HALF_LOAD, path).splitlines())
            self.assertEqual({row["predicted"] for row in table}, {"0.5:load"})

    def test_a_measured_run_does_not(self):
        for form in "text", "csv", "json":
            self.assertNotIn("redicted", text("-r", "ops", "-F", form, self.input(PROGRAM)))

    def test_a_saved_prediction_marks_what_it_joins(self):
        real, saved = self.input(PROGRAM), self.folder / "saved.json"
        text(*HALF_LOAD, "--save", saved, real)
        self.assertEqual(report("ops", real, saved)["predicted"], f"0.5:load in {saved}")
        self.assertEqual(report("ops", *HALF_LOAD, real, real)["predicted"], "0.5:load")
        self.assertEqual(report("ops", "--merge", real, saved)["predicted"], "0.5:load")
        self.assertEqual(report("diff", saved, real)["predicted"], "0.5:load in A")
        self.assertEqual(report("ops", "--what-if", "2:work", saved)["predicted"], "0.5:load, 2:work")

    def test_a_parent_with_little_own_time(self):
        self.assertIn(b"name=main or under=main", run("--what-if", "0.5:main", self.input(PROGRAM)).stderr)
        self.assertNotIn(b"own time", run("--what-if", "0.5:main or under=main", self.input(PROGRAM)).stderr)

        gpu = self.input(trace([host("aten::mm", 0, 10), *launched("gemm", 2, 10, 500)], deviceProperties=[]))
        self.assertIn(b"its device work: op=aten::mm", run("--what-if", "0.5:aten::mm", gpu).stderr)


class Saving(Case):
    def saved(self, change, *source):
        path = self.folder / "saved.json"
        text("--what-if", change, "--save", path, *source)
        return path

    def assert_reopens(self, change, source, names):
        saved = self.saved(change, "--merge", source)
        for name in names:
            direct, reopened = report(name, "--merge", "--what-if", change, source), report(name, saved)
            for part in "predicted", "rows", "totals":
                self.assertEqual(reopened[part], direct[part], (name, part))

    def test_the_times_are_the_predicted_ones(self):
        events = [span("load", 1000, 40), {"ph": "B", "name": "work", "ts": 1040, "pid": 1, "tid": 1},
                  {"ph": "i", "name": "mark", "ts": 1050, "pid": 1, "tid": 1},
                  {"ph": "E", "ts": 1090, "pid": 1, "tid": 1}]
        saved = json.loads(self.saved("0.5:load", self.input(trace(events))).read_text())
        self.assertEqual(saved["tracetop"], {"format": 1, "predicted": "0.5:load"})
        self.assertEqual([(event["name"], event["ts"], event.get("dur")) for event in saved["traceEvents"]],
                         [("load", 1000, 20), ("work", 1020, 50), ("mark", 1030, None)])

    def test_gpu_traces(self):
        self.assert_reopens("0.5:gemm", TRAINING, ["ops", "tree", "gpu", "steps", "path", "memory"])
        self.assert_reopens("0.5:kind=comm", SAMPLES / "simulated-ranks", ["ops", "ranks", "collectives"])

    def test_a_simulation(self):
        self.assert_reopens("0.37:bound=memory_bound", TENSORCAST, ["ops", "averages", "bounds", "path"])

    def test_a_log(self):
        change = f"0.1:{REFERENCE}"
        self.assertEqual(pick(rows("ops", self.saved(change, TENSILE)), "name", "total_ns"),
                         pick(rows("ops", "--what-if", change, TENSILE), "name", "total_ns"))


class Families(Case):
    def test_a_simulations_parts_follow(self):
        for real, half in zip(rows("bounds", TENSORCAST),
                              rows("bounds", "--what-if", "0.5:bound=memory_bound", TENSORCAST)):
            self.assertAlmostEqual(half["memory_ns"], real["memory_ns"] / 2, delta=0.01)
            self.assertEqual(half["comm_ns"], real["comm_ns"])

        chosen = ("-f", "bound=memory_bound", TENSORCAST)
        self.assertAlmostEqual(rows("bounds", "--what-if", "0.5:bound=memory_bound", *chosen)[0]["total_ns"],
                               rows("bounds", *chosen)[0]["total_ns"] / 2, delta=0.01)

    def test_a_logs_problems_and_wall_follow(self):
        change = ("--what-if", f"0.1:{REFERENCE}", TENSILE)
        for real, fast in zip(rows("problems", TENSILE), rows("problems", *change)):
            self.assertAlmostEqual(fast["cpu_reference_gemm_ms"], real["cpu_reference_gemm_ms"] / 10, places=6)
            self.assertAlmostEqual(fast["gpu_kernel_execution_ms"], real["gpu_kernel_execution_ms"], places=9)

        reference = rows("ops", "-f", "name=cpu_reference_gemm", TENSILE)[0]["total_ns"]
        self.assertAlmostEqual(rows("summary", *change)[0]["wall_ns"],
                               rows("summary", TENSILE)[0]["wall_ns"] - 0.9 * reference, delta=1)


if __name__ == "__main__":
    unittest.main()
