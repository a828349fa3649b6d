"""tracetop/timing.h, from a program that uses it to the reports on its log."""
import os
import shutil
import subprocess
import unittest

from harness import ROOT, Case, pick, report, rows, run

EXAMPLE = ROOT / "data" / "examples" / "sort-bench.c"
HIERARCHY = ["--hierarchy", EXAMPLE.with_suffix(".hierarchy.json")]


class TimingHeader(Case):
    def log_of(self, compiler, *arguments, timing=True):
        if not shutil.which(compiler):
            self.skipTest(f"{compiler} is absent")
        program = self.folder / "program"
        subprocess.run([compiler, "-Wall", "-Wextra", "-Wconversion", "-Wpedantic", "-Werror", "-pthread",
                        "-I", ROOT / "include", "-o", program, *arguments], check=True)
        env = {name: value for name, value in os.environ.items() if name != "TIMING"}
        return subprocess.run([program], env={**env, "TIMING": "1"} if timing else env, capture_output=True,
                              check=True).stderr

    def check_round_trip(self, log):
        tree = report("tree", *HIERARCHY, stdin=log)
        self.assertEqual(tree["warnings"], [])
        calls = {";".join(row["path"]): row["calls"] for row in tree["rows"] if row["calls"]}
        self.assertEqual({path: count for path, count in calls.items() if path.startswith("suite")},
                         {"suite": 1, "suite;case": 3, "suite;case;fill": 9, "suite;case;sort": 9,
                          "suite;case;check": 9})
        records = [line.split(":")[1:] for line in log.decode().split() if line.startswith("TIMING:")]
        self.assertEqual(records[-1][0], "timing_overhead")
        self.assertGreater(float(records[-1][1]), 0)
        problems = rows("problems", *HIERARCHY, stdin=log)
        self.assertEqual(pick(problems, "count", "total_ns"),
                         list(zip([1000, 10000, 100000],
                                  [int(ms.replace(".", "")) for name, ms in records if name == "case"])))
        self.assertEqual(run("--validate", *HIERARCHY, stdin=log).returncode, 0)

    def test_round_trip_in_c(self):
        self.check_round_trip(self.log_of("cc", "-std=c11", EXAMPLE))

    def test_round_trip_in_cpp(self):
        self.check_round_trip(self.log_of("c++", "-std=c++11", "-x", "c++", EXAMPLE))

    def test_silent_when_switched_off_or_compiled_out(self):
        self.assertEqual(self.log_of("cc", EXAMPLE, timing=False), b"")
        self.assertEqual(self.log_of("cc", "-DTRACETOP_TIMING_DISABLE", EXAMPLE), b"")

    def test_source_files_share_a_buffer_that_grows_and_is_emptied(self):
        other = self.write("other.c", """#include <tracetop/timing.h>
            void work(void) { tracetop_timing_record("work", 1000001); }""")
        main = self.write("main.c", """#include <tracetop/timing.h>
            void work(void);
            int main(void) {
                work();
                tracetop_timing_enable(1);
                for (int i = 0; i < 3000; i++) work();
                fputs("no line ending", stderr);
                return tracetop_timing_flush(stderr) || tracetop_timing_flush(stderr);
            }""")
        ops = rows("ops", stdin=self.log_of("cc", main, other))
        self.assertEqual(pick(ops, "name", "calls"), [("work", 3000), ("timing_overhead", 1)])
        self.assertEqual(ops[0]["total_ns"], 3000 * 1000001)


if __name__ == "__main__":
    unittest.main()
