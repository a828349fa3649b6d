"""Nothing of the user's is harmed, and nothing of a trace is lost on the way in or out."""
import json
import os
import resource
import subprocess
import unittest

from harness import CASES, SAMPLES, TRACETOP, Case, failure, overview, pick, report, rows, span, text, trace, warning_counts

SMALL = trace([span("f", 0, 10)])


class Output(Case):
    def test_saving_to_standard_output_appends_to_a_log(self):
        log = self.write("log", "earlier\n")
        with log.open("ab") as file:
            subprocess.run([TRACETOP, "--save", "/dev/stdout"], input=SMALL, stdout=file, check=True)
        first, rest = log.read_text().split("\n", 1)
        self.assertEqual((first, len(json.loads(rest)["traceEvents"])), ("earlier", 1))

    def test_a_dangling_link_is_written_through(self):
        link = self.folder / "link.json"
        link.symlink_to("target.json")
        text("--save", link, stdin=SMALL)
        self.assertTrue(link.is_symlink())
        self.assertEqual(pick(rows("events", self.folder / "target.json"), "name"), ["f"])

    def test_a_merge_of_more_files_than_descriptors(self):
        name = {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "unit"}}
        for number in range(100):
            self.write(f"in/{number}.json", trace([name, span("f", number, 10, args={"n": number})]))

        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

        text("--merge", "--save", self.folder / "all.json", self.folder / "in", preexec_fn=limit)
        self.assertEqual(rows("ops", self.folder / "all.json")[0]["calls"], 100)
        self.assertEqual(len(rows("ops", "--merge", "-g", "args.n", self.folder / "in", preexec_fn=limit)), 100)

    def test_a_saved_log_keeps_its_wall_and_self_times(self):
        for path in SAMPLES / "tensile-slow.log.gz", CASES / "tensile-unknown-nested.log":
            saved = self.folder / "saved.json"
            text("--save", saved, path)
            self.assertEqual(rows("summary", saved)[0]["wall_ns"], rows("summary", path)[0]["wall_ns"])
            self.assertCountEqual(*(pick(rows("ops", each), "name", "total_ns", "self_ns") for each in (saved, path)))

    def test_a_repaired_duration_stays_repaired(self):
        saved = text("--save", "/dev/stdout", "-f", "name=add", CASES / "impossible-duration.json").encode()
        self.assertEqual(pick(rows("events", stdin=saved), "dur_ns"), [20000])


class Input(Case):
    def test_each_cause_of_a_kind_is_told(self):
        source = trace([span("f", 0, 1), span("g", "soon", 1), span("h", 0, "long"), span("i", 0, "longer")])
        self.assertEqual(warning_counts(report("ops", stdin=source)), {"bad_time": 3})
        self.assertRegex(" ".join(overview(stdin=source)), r"ts is missing.*dur is no number.*\(2 in all\)")

    def test_a_stray_file_is_no_part_of_a_merged_log(self):
        for name in "1.log", "3.log":
            self.write(name, "TIMING:load:3\n")
        self.write("2.txt", "notes\n")
        self.assertTrue(overview("--merge", self.folder)[0].endswith("2 tracks 6.00 ms 2 files"))

    def test_linked_folders_are_followed_once(self):
        self.write("elsewhere/a.json", SMALL)
        self.write("in/b.json", SMALL)
        os.symlink("../elsewhere", self.folder / "in" / "link")
        os.symlink(".", self.folder / "in" / "loop")
        self.assertEqual(rows("ops", "--merge", self.folder / "in")[0]["calls"], 2)

    def test_endless_input_that_is_no_trace_is_refused(self):
        self.assertIn("binary data", failure("-r", "ops", "/dev/zero"))
        with subprocess.Popen(["yes", "no record here " * 60], stdout=subprocess.PIPE) as endless:
            done = subprocess.run([TRACETOP, "-r", "ops"], stdin=endless.stdout, capture_output=True, check=False)
        self.assertRegex(done.stderr, b"limit of 256 MiB")

    def test_steps_of_an_async_operation_are_spans_inside_it(self):
        def event(phase, time, **arguments):
            return {"ph": phase, "name": "load", "cat": "net", "id": 1, "pid": 1, "tid": 1, "ts": time, "args": arguments}

        source = trace([event("S", 0), event("T", 10, step="connect"), event("T", 30, step="read"), event("F", 100)])
        self.assertEqual(pick(rows("events", stdin=source), "name", "dur_ns", "depth"),
                         [("load", 100000, 0), ("connect", 20000, 1), ("read", 70000, 1)])


class Sentences(Case):
    def test_the_last_risc_is_the_last_on_any_core(self):
        lines = ["ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000", (CASES / "gate-a.csv").read_text().splitlines()[1]]
        for risc, ends in ("BRISC", (2000, 3000, 9000)), ("NCRISC", (5000, 5000, 5000)):
            for x, end in enumerate(ends):
                lines += [f"0,{x},1,{risc},1,{time},0,1024,,,{risc}-KERNEL,{edge},1,k.cc,"
                          for time, edge in ((0, "ZONE_START"), (end, "ZONE_END"))]
        source = "\n".join(lines + [""]).encode()

        self.assertIn("In the last launch BRISC finishes last, at 9.00 us (3.00 us on the median core).",
                      overview(stdin=source))
        self.assertIn("Heaviest, by self time summed over cores", overview(stdin=source))
        self.assertIn("summed over 3 cores", text("-r", "tree", stdin=source))
        self.assertAlmostEqual(rows("tree", stdin=source)[0]["pct_wall"], 100 * 15000 / (3 * 9000))

    def test_a_parent_alone_is_activity(self):
        shown = text("--ascii", stdin=trace([span("main", 0, 1000), span("f", 400, 100)]))
        strip = next(line for line in shown.splitlines() if line.startswith("  all"))[9:]
        self.assertEqual(len(set(strip)), 1, strip)

    def test_a_problem_has_one_wall_time(self):
        path = SAMPLES / "tensile-base.log.gz"
        walls = [report("tree", "-f", "problem=3", *options, path)["totals"]["wall_ns"] for options in ([], ["-g", "solution"])]
        self.assertEqual(walls, [rows("problems", path)[2]["total_ns"]] * 2)

    def test_categories_outside_the_hierarchy_are_never_ranked(self):
        path = CASES / "tensile-unknown-nested.log"
        self.assertEqual(pick(rows("ops", "-f", "per_solution", path), "total_ns", "self_ns"), [(800000000, None)] * 2)
        self.assertEqual(report("ops", path)["totals"]["self_ns"], 830000000)
        self.assertNotIn("per_solution", text(path))


if __name__ == "__main__":
    unittest.main()
