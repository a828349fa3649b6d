"""The headline of a comparison, and the gates that turn it into an exit status."""
import gzip
import unittest

from harness import CASES, SAMPLES, Case, failure, fixture, host, launched, pick, report, run, span, text, trace


def headline(*arguments):
    return text("-d", *arguments).splitlines()[0]


def gate(*arguments):
    return run(*arguments).returncode


class Headlines(Case):
    def pair(self, a, b):
        return self.write("a.json", trace(a, deviceProperties=[])), self.write("b.json", trace(b, deviceProperties=[]))

    def test_a_share_is_of_the_stated_change(self):
        def calls(first, second, third):
            return [host("a", 0, first), host("b", first, second), host("c", first + second, third)]

        self.assertIn("is 100 us slower (+33.3% wall time); 90% of the increase is in a (+90.0 us).",
                      headline(*self.pair(calls(100, 100, 100), calls(190, 120, 90))))
        self.assertIn("is 100 us slower (+33.3% wall time); the largest increase is in a (+110 us).",
                      headline(*self.pair(calls(100, 100, 100), calls(210, 100, 90))))

    def test_sums_that_mislead_are_pointed_out(self):
        base, slow, calls = (fixture("daisy", f"{name}.json")
                             for name in ("aggregated_base", "aggregated_slow", "invocation_base"))
        self.assertIn("Totals count a nested region again", headline(base, slow))
        self.assertIn("Only B is aggregated", str(report("diff", calls, base)["warnings"]))
        self.assertIn("A has 120 cores and B has 1,", str(report(
            "diff", "--filter-b", "x=1 y=2", SAMPLES / "tenstorrent.csv.gz")["warnings"]))

    def test_host_and_device_stand_apart_and_renamed_rows_explain_nothing(self):
        def model(vendor, kernel, wait):
            return [host("aten::mm", 0, 100), *launched(f"{vendor}_gemm", 5, 100, kernel),
                    host(f"{vendor}DeviceSynchronize", 100, wait, "cuda_runtime")]

        paths = self.pair(model("cuda", 500, 900), model("hip", 700, 800))
        self.assertEqual(headline(*paths),
                         "B is 200 us slower on the device (+40.0% busy time), but 100 us faster overall (-10.0% wall "
                         "time); 100% of the increase is in aten::mm (+200 us on the device).")
        self.assertNotIn("Synchronize", headline(*reversed(paths)))

        parsed = report("diff", *paths)
        self.assertEqual(pick([parsed["totals"]], "basis", "a_ns", "b_ns", "a_wall_ns", "b_wall_ns"),
                         [("busy", 500000, 700000, 1000000, 900000)])
        self.assertIn(("aten::mm", 500000, 700000, 200000),
                      pick(parsed["rows"], "name", "a_device_ns", "b_device_ns", "delta_device_ns"))

    def test_a_new_row_is_blamed_and_a_renamed_one_is_not(self):
        before = [span("main", 0, 1000), span("old", 0, 500)]
        self.assertIn("in save (+400 us)", headline(*self.pair(before, [span("main", 0, 1400), *before[1:],
                                                                        span("save", 600, 400)])))
        renamed = headline(*self.pair(before, [span("main", 0, 1100), span("new", 0, 500)]))
        self.assertEqual(renamed, "B is 100 us slower (+10.0% wall time); 100% of the increase is in main (+100 us).")

    def test_a_filtered_parent_is_judged_whole(self):
        def forward(own, inner):
            return [span("forward", 0, own + inner), span("mm", 0, inner)]

        paths = self.pair(forward(300, 700), forward(100, 1100))
        self.assertEqual(headline("-f", "name=forward", *paths),
                         "B is 200 us slower (+20.0% covered time); 100% of the increase is in forward (+200 us).")
        self.assertEqual([gate("-d", "--fail-over", limit, "-f", "name=forward", *paths) for limit in (19, 20)], [1, 0])

    def test_a_statistic_is_weighted_by_the_calls_of_a(self):
        a = [span("f", 100 * n, 10) for n in range(3)] + [span("g", 500, 50)]
        b = [span("f", 0, 20), span("g", 100, 50), span("g", 200, 50), span("h", 300, 4), span("h", 400, 4)]
        totals = report("diff", "--stat", "avg", *self.pair(a, b))["totals"]
        self.assertEqual(pick([totals], "basis", "a_ns", "b_ns"), [("avg", (30 + 50) * 250, (60 + 50 + 8) * 250)])

    def test_per_step_divides_rows_and_leaves_out_the_rest(self):
        def steps(count, length):
            return [host("setup", 0, 1000 * count), *(
                event for n in range(count) for start in [1000 * count + length * n]
                for event in (host(f"ProfilerStep#{n}", start, length, "user_annotation"),
                              host("aten::mm", start, 50)))]

        paths = self.pair(steps(2, 100), steps(5, 110))
        parsed = report("diff", "--per-step", *paths)
        self.assertEqual(pick(parsed["rows"], "name", "a_calls", "b_calls", "a_ns", "b_ns"),
                         [("ProfilerStep*", 1, 1, 100000, 110000), ("aten::mm", 1, 1, 50000, 50000)])
        self.assertIn("B is 10.0 us slower per step (+10.0% wall time)", headline("--per-step", *paths))
        self.assertEqual([gate("--per-step", "--fail-above", limit, paths[1]) for limit in ("109us", "110us")], [1, 0])
        self.assertIn("records none", failure("-d", "--per-step", SAMPLES / "clang.json.gz", paths[0]))

    def job(self, name, ranks, periods):
        """In each step a product takes half of the period."""
        (self.folder / name).mkdir()
        starts = [sum(periods[:n]) for n in range(len(periods))]
        events = [event for n, (start, period) in enumerate(zip(starts, periods))
                  for event in (host(f"ProfilerStep#{n}", start, period, "user_annotation"),
                                host("aten::mm", start, period // 2))]
        for rank in range(ranks):
            self.write(f"{name}/{rank}.json", trace(events, distributedInfo={"rank": rank}))
        return self.folder / name

    def test_per_step_counts_the_steps_that_it_keeps_of_each_rank(self):
        paths = self.job("a", 2, [900, 100, 100]), self.job("b", 4, [900, *[120] * 5])
        for options in ["--skip-first", 1], ["--range", "850us..1150us"], ["-f", "start>=900us"]:
            parsed = report("diff", "--per-step", *options, *paths)
            self.assertEqual(pick(parsed["rows"], "name", "a_calls", "b_calls", "a_ns", "b_ns")[-1],
                             ("aten::mm", 1, 1, 50000, 60000), options)
            self.assertEqual(pick([parsed["totals"]], "a_ns", "b_ns"), [(100000, 120000)], options)
        self.assertIn("needs a whole step", failure("-d", "--per-step", "--range", "1us..500us", *paths))

    def test_a_small_change_that_is_all_of_it_is_named(self):
        self.assertIn("100% of the increase is in main (+400 us)",
                      headline(*self.pair([span("main", 0, 10000)], [span("main", 0, 10400)])))

    def test_a_span_from_zero_that_reaches_the_others_is_real(self):
        def build(seconds):
            return [span("compile", 0, seconds * 10**6), span("link", seconds * 10**6, 10**6)]

        self.assertIn("in compile (+200 s)", headline(*self.pair(build(700), build(900))))

    def test_launches_are_judged_without_their_gaps(self):
        self.assertRegex(headline(CASES / "gate-a.csv", CASES / "gate-b.csv"),
                         r"^B is \S+ us slower \(\+100.0% kernel time\), but \S+ ms faster between launches")

    def test_each_side_may_have_its_own_range(self):
        path = self.write("a.json", trace([span("f", 0, 10), span("f", 100, 30)]))
        totals = report("diff", "--range-a", "..50us", "--range-b", "50us..120us", path)["totals"]
        self.assertEqual((totals["a_ns"], totals["b_ns"]), (10000, 20000))


class Losses(Case):
    def assert_lost(self, a, b, words):
        self.assertIn(words, failure("-d", "--fail-over", 1000, a, b, status=1))
        self.assertIn(words, report("diff", a, b)["totals"]["b_incomplete"])
        self.assertRegex(headline(a, b), "^B .* prove nothing")
        self.assertEqual(gate("-d", "--fail-over", 10**6, b, a), 0)

    def test_a_span_that_never_ends_unless_it_never_did(self):
        self.assert_lost(CASES / "whole.json", CASES / "crashed.json", "ends inside an unfinished")
        self.assertEqual(gate("-d", "--fail-over", 0, CASES / "crashed.json", CASES / "crashed.json"), 0)

    def test_a_missing_rank(self):
        job = CASES / "rccl-collectives"
        self.assert_lost(job, job / "rank0.json", "has 1 rank where A has 2")

    def test_a_log_that_stops_early(self):
        whole = gzip.decompress((SAMPLES / "tensile-base.log.gz").read_bytes()).splitlines(keepends=True)
        for share in 0.3, 0.6, 0.9:
            cut = self.write("b.log", b"".join(whole[:int(len(whole) * share)]))
            self.assert_lost(SAMPLES / "tensile-base.log.gz", cut, "stops before its closing phases")

    def test_a_log_without_its_last_phases_or_its_problems(self):
        client = ["TIMING_CONTEXT:M=8,N=8,K=8", "TIMING:pre_problem:26", "TIMING:post_problem:1"]
        driver = ["TIMING:python_benchmark_problems:210", "TIMING:python_library_logic:50"]
        whole = self.write("a.log", "\n".join([*client, *driver, ""]))
        self.assert_lost(whole, self.write("b.log", "\n".join([*client, driver[0], ""])), "before its closing phases")
        self.assert_lost(whole, self.write("c.log", "\n".join([*driver, ""])), "ran no problem")

    def test_a_unit_that_is_no_trace(self):
        for side, second in ("a", trace([span("f", 0, 10)])), ("b", bytes(400)):
            (self.folder / side).mkdir()
            self.write(f"{side}/1.json", trace([span("f", 0, 10)]))
            self.write(f"{side}/2.json", second)
        self.assert_lost(self.folder / "a", self.folder / "b", "a file that is no trace")

    def test_a_run_without_its_device_work(self):
        events = [host("aten::mm", 0, 100), *launched("gemm", 1, 10, 50)]
        self.assert_lost(self.write("a.json", trace(events)), self.write("b.json", trace(events[:2])), "no device work")

    def test_a_device_log_that_stops_inside_a_launch(self):
        lines = (CASES / "gate-a.csv").read_text().splitlines(keepends=True)
        self.assert_lost(CASES / "gate-a.csv", self.write("b.csv", "".join(lines[:-2])), "ends inside a launch")


class Limits(Case):
    def test_fail_above_needs_no_second_run(self):
        path = self.write("a.json", trace([span("main", 0, 1000), span("f", 0, 100), span("f", 200, 300)]))
        for options, status in [(["1ms"], 0), (["999us"], 1), (["400us", "-f", "f"], 0), (["399us", "-f", "f"], 1),
                                (["199us", "-f", "f", "--stat", "avg"], 1), (["1s", "-f", "absent"], 1),
                                (["999us", "-r", "ops"], 1), (["999us", "-d", path], 1), (["1ms", "-d", path], 0)]:
            self.assertEqual(gate("--fail-above", *options, path), status, options)
        self.assertIn("takes 1.00 ms (wall time)", failure("--fail-above", "1us", path, status=1))

    def test_a_run_that_died_is_under_no_limit(self):
        self.assertIn("ends inside an unfinished", failure("--fail-above", "99s", CASES / "crashed.json", status=1))
        cut = self.write("a.log", "TIMING_CONTEXT:M=8,N=8,K=8\nTIMING:pre_problem:26\n")
        self.assertIn("before its closing phases", failure("--fail-above", "99s", cut, status=1))

    def test_a_limit_on_a_statistic_is_on_that_of_b_alone(self):
        a = self.write("a.json", trace([span("old", 0, 100)]))
        b = self.write("b.json", trace([span("new", 0, 100), span("new", 100, 100)]))
        self.assertEqual([gate("-d", "--stat", "avg", "--fail-above", limit, a, b) for limit in ("99us", "100us")],
                         [1, 0])

    def test_a_gate_is_never_switched_off_in_silence(self):
        path = SAMPLES / "clang.json.gz"
        for options, words in [(["--fail-above", "5"], "with its unit"), (["--fail-above", "5cy"], "in ns, us"),
                               (["--fail-above", "1s", "--validate"], "judges no time"), (["--per-step"], "goes with"),
                               (["--fail-above", "1s", "--save", self.folder / "x.json"], "judges no time")]:
            self.assertIn(words, failure(*options, path))


if __name__ == "__main__":
    unittest.main()
