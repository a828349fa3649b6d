"""Several files: as runs, as folders, and merged."""
import os
import resource
import subprocess
import unittest

from harness import SAMPLES, TRACETOP, Case, failure, overview, pick, report, rows, span, text, trace


class Folders(Case):
    def setUp(self):
        super().setUp()
        self.units = [self.write(name, trace([span("compile", 0, length), span("parse", 0, 1)]))
                      for name, length in (("sub/unit1.json", 5), ("unit2.json", 30), ("unit10.json", 20))]
        self.write("notes.txt", "no trace\n")
        self.write("compile_commands.json", '[{"file": "a.c"}]')
        self.write("unit2.o", b"\x7fELF\0\0\0")

    def test_a_folder_is_its_traces_in_natural_order(self):
        summary = report("summary", self.folder)
        self.assertEqual((pick(summary["rows"], "file"), summary["warnings"]), ([str(unit) for unit in self.units], []))

    def test_rows_carry_their_run_and_are_ranked_across_runs(self):
        ops = report("ops", "-n", 2, *self.units)
        self.assertEqual(pick(ops["rows"], "run", "total_ns"),
                         [(str(self.units[1]), 30000), (str(self.units[2]), 20000)])
        self.assertEqual(ops["totals"]["calls"], 6)

    def test_merge_sums_files_whose_ids_and_times_collide(self):
        for inputs in [self.folder], self.units:
            self.assertEqual(pick(rows("ops", "--merge", *inputs), "name", "calls", "total_ns", "self_ns"),
                             [("compile", 3, 55000, 52000), ("parse", 3, 3000, 3000)])

    def test_a_saved_merge_keeps_its_files_apart(self):
        saved = self.folder / "all.json"
        text("--merge", "--save", saved, *self.units)
        self.assertEqual(rows("ops", saved), rows("ops", "--merge", *self.units))

    def test_an_unreadable_file_is_named_and_the_rest_are_shown(self):
        for bad in self.folder / "absent.json", self.folder / "notes.txt":
            for options, count in ([], 4), (["--merge"], 2):
                inputs = [self.units[0], bad, self.units[1]]
                self.assertEqual(len(rows("ops", *options, *inputs, status=2)), count)
                self.assertIn(bad.name, failure(*options, *inputs))

    def test_a_folder_without_traces(self):
        self.write("none/readme", "text\n")
        for options in [], ["--merge"]:
            self.assertRegex(failure(*options, self.folder / "none"), "none.*no trace")


class Links(Case):
    def test_linked_folders_are_followed_once(self):
        self.write("elsewhere/a.json", trace([span("f")]))
        self.write("in/b.json", trace([span("f")]))
        os.symlink("../elsewhere", self.folder / "in" / "link")
        os.symlink(".", self.folder / "in" / "loop")
        self.assertEqual(rows("ops", "--merge", self.folder / "in")[0]["calls"], 2)


class ManyFiles(Case):
    def test_many_files_need_no_more_than_four(self):
        def peak_kib(files):
            env = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}  # or freed runs would stay resident
            command = [TRACETOP, "-r", "ops", *[path] * files]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env) as child:
                _, status, usage = os.wait4(child.pid, 0)
            self.assertEqual(status, 0)
            return usage.ru_maxrss

        # Keeping all 32 runs would take over 30 MB more.
        path = self.write("rank.json", trace([span("f", 2 * i, 1) for i in range(40000)]))
        self.assertLess(peak_kib(32), peak_kib(4) * 1.5)

    def test_a_merge_of_more_files_than_descriptors(self):
        name = {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "unit"}}
        for number in range(100):
            self.write(f"in/{number}.json", trace([name, span("f", number, 10, args={"n": number})]))

        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

        text("--merge", "--save", self.folder / "all.json", self.folder / "in", preexec_fn=limit)
        self.assertEqual(rows("ops", self.folder / "all.json")[0]["calls"], 100)
        self.assertEqual(len(rows("ops", "--merge", "-g", "args.n", self.folder / "in", preexec_fn=limit)), 100)


class Families(Case):
    def test_a_run_merged_with_itself_doubles(self):
        paths = sorted(SAMPLES.glob("*.gz"))
        self.assertTrue(paths)
        for path in paths:
            copy = self.write("copy", path.read_bytes())
            once, twice = rows("ops", path), rows("ops", "--merge", path, copy)
            self.assertEqual(pick(twice, "name", "calls"), [(row["name"], 2 * row["calls"]) for row in once], path)
            for single, double in zip(once, twice):
                for column in "total_ns", "self_ns":
                    self.assertAlmostEqual(double[column] or 0, 2 * (single[column] or 0), delta=0.01, msg=path)

    def test_different_families_do_not_merge(self):
        self.assertIn("daisy.json.gz", failure("--merge", SAMPLES / "clang.json.gz", SAMPLES / "daisy.json.gz"))

    def test_a_key_need_be_in_only_one_run(self):
        ops = rows("ops", "-f", "target=CUDA", SAMPLES / "clang.json.gz", SAMPLES / "daisy.json.gz")
        self.assertEqual(set(pick(ops, "run", "target")), {(str(SAMPLES / "daisy.json.gz"), "CUDA")})

    def test_a_stray_file_is_no_part_of_a_merged_log(self):
        for name in "1.log", "3.log":
            self.write(name, "TIMING:load:3\n")
        self.write("2.txt", "notes\n")
        self.assertTrue(overview("--merge", self.folder)[0].endswith("2 tracks 6.00 ms 2 files"))


if __name__ == "__main__":
    unittest.main()
