"""The key `test` of a timing log, and the time of a part of one."""
import gzip
import re
import unittest

from harness import SAMPLES, Case, pick, report, rows, run

ID = "Tests/test_config.py::test_config"


def tests_of(*lines):
    """The test of each record, where "@" stands for a record."""
    log = "\n".join(lines).replace("@", "TIMING:python_client_writer:1") + "\n"
    events = rows("ops", "-g", "=start,test", stdin=log.encode())
    return [row["test"] for row in sorted(events, key=lambda row: float(row["start"]))]


class Tests(Case):
    def test_each_test_of_the_sample_has_its_own_wall_time(self):
        path = SAMPLES / "tensile-base.log.gz"
        parts = gzip.decompress(path.read_bytes()).decode().split("::test_config[")[1:]
        self.assertEqual(len(rows("ops", "-g", "=test", path)), len(parts))

        for part in parts:
            roots = re.findall(r"^TIMING:python_(?:benchmark_problems|library_logic|client_writer):(.*)", part, re.M)
            chosen = "test=" + part.partition("]")[0]
            self.assertAlmostEqual(report("tree", "-f", chosen, path)["totals"]["wall_ns"] / 1e6,
                                   sum(map(float, roots)))
            self.assertEqual(len(rows("problems", "-f", chosen, path)), part.count("TIMING_CONTEXT:"))

    def test_verbose_pytest(self):
        self.assertEqual(tests_of("@", f"{ID}[a b.yaml] @", "#  Config: /tmp/a.yaml", "@", "PASSED",
                                  "2026-05-04T10:15:00Z t.py::TestX::test_y[1::2] ", "@", "=== 2 passed ===", "@"),
                         [None, "a b.yaml", "a b.yaml", "TestX.test_y[1::2]", None])

    def test_configs_without_pytest(self):
        self.assertEqual(tests_of("#  Config: a.yaml", "@", "#  Config: b.yaml", "@"), ["a.yaml", "b.yaml"])

    def test_captured_output_belongs_to_its_section(self):
        self.assertEqual(tests_of(f"[gw1] [ 50%] PASSED {ID}[b.yaml]", "____ test_config[a.yaml] ____", "@", "_ _ _ _",
                                  "@", "_ test_config[b.yaml] _", "@"), ["a.yaml", "a.yaml", "b.yaml"])

    def test_a_summary_starts_no_test(self):
        self.assertEqual(tests_of(f"1.20s call     {ID}[a.yaml]", "@", f"FAILED {ID}[b.yaml] - no", "@"), [None, None])

    def test_a_mention_starts_no_test(self):
        for line in ("WARNING: known failure, see t.py::test_other for details", "see t.py::test_other",
                     "10:15:00 WARNING t.py::test_other", "t.py::test_other is known to fail", "'t.py::test_other'",
                     "CURRENT=t.py::test_other"):
            self.assertEqual(tests_of(f"{ID}[a.yaml] ", line, "@", "PASSED", f"{ID}[b.yaml] its first words", "@"),
                             ["a.yaml", "b.yaml"], line)

        self.assertEqual(tests_of("__ test_a __", "--- Captured stderr call ---", "t.py::test_other", "@",
                                  "=== 1 passed ===", "t.py::test_b", "@"), ["test_a", "test_b"])

    def test_ids_after_the_margin_of_a_ci_system(self):
        for margin in "12: ", "[2026-05-04 10:15:00] ", "build\tRun tests\t2026-05-04T10:15:00Z ", "tests  | ":
            self.assertEqual(tests_of(f"{margin}t.py::test_a", f"{margin}see t.py::test_b", "@"), ["test_a"], margin)

        lines = "=== test session starts ===", "t.py::test_a", "see t.py::test_b", "@"
        self.assertEqual(tests_of(*("May 4 host pytest: " + line for line in lines)), ["test_a"])

    def test_files_are_named_only_where_names_collide(self):
        self.assertEqual(tests_of("a.py::test_x", "@", "b.py::test_x", "@", "b.py::test_y", "@", "b.py::test_y", "@"),
                         ["a.py::test_x", "b.py::test_x", "test_y", "test_y"])

    def test_the_section_of_an_error_names_its_test(self):
        self.assertEqual(tests_of("___ ERROR at teardown of test_config[a.yaml] ___", "@",
                                  "_ ERROR at setup of TestX.test_y _", "@", "_ ERROR at setup of _", "@"),
                         ["a.yaml", "TestX.test_y", "TestX.test_y"])

    def test_mixed_workers_are_not_guessed_at(self):
        self.assertEqual(tests_of(f"{ID}[a.yaml]", f"{ID}[b.yaml]", "[gw0] @", "[gw1] @"), [None, None])

    def test_a_test_ends_with_its_file(self):
        files = (self.write("a.log", "#  Config: a.yaml\nTIMING:python_client_writer:2\n"),
                 self.write("b.log", "some words that come first\nTIMING:python_client_writer:1\n"))
        self.assertEqual(pick(rows("ops", "-g", "=test", "--merge", *files), "test", "total_ns"),
                         [("a.yaml", 2e6), (None, 1e6)])

    def test_a_context_keeps_its_own_key(self):
        self.assertEqual(tests_of("#  Config: a.yaml", "TIMING_CONTEXT:test=own", "TIMING:pre_problem:1"), ["own"])


def log_with_probe(client_ms, probe_ms=80):
    """A problem of 100 ms. With little time to spare in the client, the probe can lie only in pre_solution."""
    records = [("pre_problem", 11), ("solution_selection", 1), ("probe", probe_ms), ("pre_solution", 81),
               ("benchmark_runs", 5), ("post_solution", 1), ("post_problem", 1),
               ("python_client_execution", client_ms), ("python_benchmark_problems", client_ms + 1)]
    return "TIMING_CONTEXT:M=1,N=2,K=3\n" + "".join(f"TIMING:{name}:{ms}\n" for name, ms in records)


class UnplacedTimers(Case):
    def assert_figure(self, path, chosen, ms):
        statuses = [run("-f", chosen, "--fail-above", f"{limit}ms", path).returncode for limit in (ms - 0.5, ms + 0.5)]
        self.assertEqual(statuses, [1, 0], chosen)

    def test_a_problem_takes_as_long_whether_or_not_its_timer_is_placed(self):
        paths = self.write("a.log", log_with_probe(101)), self.write("b.log", log_with_probe(301))
        self.assertEqual([pick(rows("ops", "-f", "name=probe", path), "self_ns") for path in paths], [[80e6], [None]])
        self.assertEqual(run("-d", "-f", "problem=1", "--fail-over", "5", *paths).returncode, 0)

    def test_it_adds_nothing_to_a_problem(self):
        for probe_ms in 80, 150:
            path = self.write("a.log", log_with_probe(301, probe_ms))
            self.assert_figure(path, "problem=1", 100)
            self.assertEqual(pick(rows("problems", path), "total_ns"), [100e6])
            self.assertIn((1, 100e6), pick(rows("ops", "-g", "=problem", path), "problem", "outer_ns"))

    def test_it_counts_where_nothing_chosen_could_hold_it(self):
        path = self.write("a.log", log_with_probe(301))

        for other, ms in ("probe", 80), ("pre_problem", 91), ("pre_solution", 81):
            chosen = f"name=probe or name={other}"
            self.assert_figure(path, chosen, ms)
            self.assert_figure(path, f"problem=1 probe or problem=1 {other}", ms)
            self.assertEqual(pick(rows("ops", "-g", "=problem", "-f", chosen, path), "outer_ns"), [ms * 1e6])


if __name__ == "__main__":
    unittest.main()
