"""--diff: its laws, its rule for "same", the gate, and the stories of real pairs."""
import gzip
import json
import unittest

from harness import SAMPLES, Case, failure, fixture, named, pick, report, rows, run, span, text, trace

PAIRS = [("train.json.gz", "train-slow.json.gz"), ("tensile-base.log.gz", "tensile-slow.log.gz"),
         ("daisy.json.gz", "daisy-aggregated.json.gz"), ("clang.json.gz", "tensorcast.json.gz")]


def calls(**durations):
    """Calls one after another under `main`, which spends 10 us of its own."""
    events, now = [], 10
    for name, lengths in durations.items():
        for length in lengths:
            events.append(span(name, now, length))
            now += length
    return [span("main", 0, now), *events]


class Laws(Case):
    def test_a_run_against_itself_is_all_the_same(self):
        paths = sorted(SAMPLES.glob("*.gz"))
        self.assertTrue(paths)
        for path in paths:
            diff = report("diff", "--fail-over", 0, path, path)
            self.assertEqual(set(pick(diff["rows"], "status", "delta_ns", "delta_self_ns")), {("same", 0, 0)}, path)
            self.assertEqual(diff["totals"]["a_ns"], diff["totals"]["b_ns"])

    def test_swapping_negates_every_delta(self):
        opposite = {"same": "same", "slower": "faster", "faster": "slower", "added": "removed", "removed": "added"}
        for a, b in PAIRS:
            for stat in "total", "avg", "min":
                forth = rows("diff", "--stat", stat, SAMPLES / a, SAMPLES / b)
                back = rows("diff", "--stat", stat, SAMPLES / b, SAMPLES / a)
                self.assertCountEqual(pick(forth, "name", "status", "delta_ns", "delta_self_ns", "a_calls"),
                                      [(row["name"], opposite[row["status"]], -row["delta_ns"], -row["delta_self_ns"],
                                        row["b_calls"]) for row in back])


class Made(Case):
    def pair(self, a, b):
        return self.write("a.json", trace(a)), self.write("b.json", trace(b))

    def row(self, a, b, *options):
        return rows("diff", "-f", "name=f", *options, *self.pair(calls(f=a), calls(f=b)))[0]

    def test_a_planted_leaf_comes_first_and_the_deltas_add_up(self):
        paths = self.pair(calls(big=[500], leaf=[20], old=[3]), calls(big=[500], leaf=[90], new=[5]))
        diff = report("diff", *paths)
        self.assertEqual(pick(diff["rows"], "name", "status", "delta_ns", "delta_self_ns")[:4],
                         [("leaf", "slower", 70000, 70000), ("new", "added", 5000, 5000),
                          ("old", "removed", -3000, -3000), ("main", "slower", 72000, 0)])
        self.assertEqual(diff["rows"][0]["ratio"], 4.5)
        self.assertEqual(pick([diff["totals"]], "a_ns", "b_ns", "basis"), [(533000, 605000, "wall")])
        self.assertRegex(text("--diff", *paths), "B is 72.0 us slower.* leaf")
        self.assertRegex(text("--diff", "-F", "csv", *paths), "^name,status,.*\r?\nleaf,slower,")

    def test_ids_play_no_part(self):
        moved = [{**event, "pid": 7, "tid": 9, "ts": event["ts"] + 10**9} for event in calls(f=[5])]
        self.assertEqual(pick(rows("diff", *self.pair(calls(f=[5]), moved)), "status"), ["same"] * 2)

    def test_the_rule_for_same(self):
        noisy, mixed = [50, 150] * 5, [1] * 9 + [1000]
        for a, b, status in [([1000], [1049], "same"), ([1000], [1050], "slower"), ([1050], [1000], "faster"),
                             (noisy, [length + 10 for length in reversed(noisy)], "same"),
                             (noisy, [length * 1.1 for length in noisy], "slower"),
                             (noisy[:4], [length + 10 for length in noisy[:4]], "slower"),
                             (mixed, [length * 2 for length in mixed], "slower"),
                             (noisy, [length + 60 for length in noisy], "slower"), ([100] * 10, [110] * 10, "slower")]:
            self.assertEqual(self.row(a, b)["status"], status, (a, b))

    def test_more_calls_or_slower_calls(self):
        self.assertEqual(self.row([10] * 2, [10] * 4)["cause"], "more calls")
        self.assertEqual(self.row([10] * 2, [20] * 2)["cause"], "slower per call")

    def test_stat_and_skip_first_excuse_length_and_warm_up(self):
        self.assertEqual(self.row([10] * 2, [10] * 4, "--stat", "avg")["status"], "same")
        for options, delta in ([], 90000), (["--stat", "avg"], 30000), (["--stat", "p50"], 0), (["--stat", "min"], 0), \
                (["--skip-first", 1], 0):
            self.assertEqual(self.row([10] * 3, [100, 10, 10], *options)["delta_ns"], delta, options)

    def test_the_gate(self):
        a, b = self.pair(calls(f=[40], g=[50]), calls(f=[50], g=[50]))
        for options, status in [([10, a, b], 0), ([9.9, a, b], 1), ([0, b, a], 0), ([24, "-f", "name=f", a, b], 1),
                                ([25, "-f", "name=f", a, b], 0), ([99, "-f", "absent", a, b], 1)]:
            self.assertEqual(run("--diff", "--fail-over", *options).returncode, status, options)
        self.assertRegex(failure("--diff", "--fail-over", 5, a, b, status=1), r"\+10.0 us +f \(slower per call\)")
        cut = self.write("cut.json", a.read_bytes()[:-20])
        self.assertIn("cut off", failure("--diff", "--fail-over", 50, a, cut, status=1))

    def test_the_gate_can_skip_the_warm_up(self):
        paths = self.pair(calls(f=[10, 10]), calls(f=[100, 10]))
        self.assertEqual(run("--diff", "--fail-over", 5, *paths).returncode, 1)
        self.assertEqual(run("--diff", "--fail-over", 5, "--skip-first", 1, *paths).returncode, 0)
        self.assertIn("matches no span", failure("--diff", "--fail-over", 5, "--skip-first", 2, *paths, status=1))

    def test_host_and_device_are_judged_apart(self):
        def step(host, device):
            return [span("aten::mm", 0, host, cat="cpu_op", args={"External id": 1}),
                    span("gemm", 5, device, cat="kernel", pid=0, tid=7, args={"correlation": 1, "device": 0})]

        a, b = self.write("a.json", trace(step(1000, 10), schemaVersion=1)), \
            self.write("b.json", trace(step(900, 20), schemaVersion=1))
        totals = report("diff", "-f", "mm", "--fail-over", 50, a, b, status=1)["totals"]
        self.assertEqual(pick([totals], "a_ns", "b_ns", "basis", "judged"), [(10000, 20000, "covered", "gpu")])

    def test_two_parts_of_one_run(self):
        source = trace([span("f", 0, 10, args={"step": 3}), span("f", 20, 30, args={"step": 7})])
        diff = rows("diff", "--filter-a", "args.step=3", "--filter-b", "args.step=7", stdin=source)
        self.assertEqual(pick(diff, "a_total_ns", "b_total_ns"), [(10000, 30000)])

    def test_a_folder_is_one_side(self):
        for name in "a/1", "b/1", "b/2":
            self.write(name, trace([span("f", 0, 10)]))
        self.assertEqual(pick(rows("diff", self.folder / "a", self.folder / "b"), "a_calls", "b_calls"), [(1, 2)])

    def test_daisy_regions_survive_moved_lines(self):
        document = json.loads(gzip.decompress((SAMPLES / "daisy.json.gz").read_bytes()))
        for event in document["traceEvents"]:
            event["name"] = event["name"].replace("[L", "[L1").replace("-", "-1")
        moved = self.write("moved.json", json.dumps(document))
        self.assertEqual(set(pick(rows("diff", SAMPLES / "daisy.json.gz", moved), "status")), {"same"})

    def test_different_families_compare_by_name_with_a_warning(self):
        chrome = self.write("a.json", trace([span("load", 0, 1000)]))
        diff = report("diff", chrome, self.write("b.log", "TIMING:load:3\n"))
        self.assertEqual(pick(diff["rows"], "name", "delta_ns"), [("load", 2000000)])
        self.assertIn("by name", diff["warnings"][0]["message"])


class Stories(Case):
    @staticmethod
    def diff(family, a, b, *options):
        return report("diff", *options, fixture(family, a), fixture(family, b))

    def test_daisy(self):
        for mode in "aggregated", "invocation":
            diff = self.diff("daisy", f"{mode}_base.json", f"{mode}_slow.json")
            self.assertEqual((named(diff, "added"), named(diff, "removed")), ({"checkpoint"}, {"checksum"}))

    def test_tensile(self):
        diff = self.diff("tensile", "tensile-base.log", "tensile-slow.log")
        self.assertEqual(diff["rows"][0]["name"], "python_kernel_build_src_co.compile")
        self.assertEqual(diff["rows"][0]["cause"], "more calls")
        self.assertEqual(diff["rows"][1]["name"], "solve_cpu_slow")
        self.assertEqual(named(diff, "added"), {"solve_cpu_slow", "icache_flush_probe"})
        self.assertEqual(named(diff, "removed"), {"python_kernel_build_src_co.cache_hit"})
        by_problem = self.diff("tensile", "tensile-base.log", "tensile-slow.log", "-g", "=problem", "-f", "M>0")
        self.assertEqual((len(named(by_problem, "added")), len(named(by_problem, "removed"))), (1, 1))
        self.assertIn("BFloat16", by_problem["rows"][0]["name"])

    def test_pytorch(self):
        diff = self.diff("pytorch", "train.json", "train-slow.json")
        self.assertLessEqual({"aten::gelu", "Optimizer.step#Adam.step"}, named(diff, "added"))
        self.assertLessEqual({"aten::relu", "Optimizer.step#SGD.step"}, named(diff, "removed"))
        self.assertIn(("ProfilerStep*", 3, 3), pick(diff["rows"], "name", "a_calls", "b_calls"))

    def test_clang(self):
        diff = self.diff("chrome", "clang14-O0.json", "clang.json")
        self.assertIn("Backend", named(diff, "slower"))
        self.assertTrue(any(name.endswith("Pass") for name in named(diff, "added")))
        self.assertFalse(any(name.startswith("Total ") for name in pick(diff["rows"], "name")))


if __name__ == "__main__":
    unittest.main()
