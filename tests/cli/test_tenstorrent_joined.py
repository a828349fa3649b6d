"""Device logs with their ops reports: folders, ops, uneven work and counters. A cycle is 2 ns."""
import gzip
import json
import unittest

from harness import Case, bars_under, failure, overview, pick, report, rows, run, text, warning_counts
from test_tenstorrent import RESET, TWO, device_log, launch

LOG = "profile_log_device.csv"
REPORT = "ops_perf_results_2025_01_02_03_04_05.csv"

# Kernels of 101, 201 and 301 cycles on chip 0, and of 501 on chip 1.
CHIPS = TWO + launch(2000, 300, 3072) + launch(0, 500, 1025, chip=1)


def ops_report(*names):
    rows_of_ops = [f"{name},{number * 1024},0\n" for number, name in enumerate(names, 1)]
    return "".join(["OP CODE,GLOBAL CALL COUNT,DEVICE ID\n", *rows_of_ops, f"{names[0]},1025,1\n"])


def ops_of(*arguments):
    return pick(rows("launches", *arguments), "op")


class Folders(Case):
    def report_folder(self, name, *ops):
        self.write(f"{name}/{LOG}", device_log(TWO))
        return self.write(f"{name}/{REPORT}", ops_report(*ops)).parent

    def test_a_folder_is_one_run(self):
        folder = self.report_folder("a", "Matmul", "Add")
        self.write("a/tracy_profile_log_host.tracy", b"tr\xfdP")
        self.write("a/cpp_device_perf_report.csv", "GLOBAL CALL COUNT,OP NAME\n1024,Other\n")

        launches = report("launches", folder)
        self.assertEqual((pick(launches["rows"], "op"), launches["warnings"]), (["Matmul", "Add"], []))
        self.assertEqual(pick(rows("summary", folder), "file"), [str(folder)])
        self.assertEqual(run("--save", self.folder / "saved.json", folder).returncode, 0)

    def test_a_report_with_times_gives_the_run_perf(self):
        self.write(f"a/{LOG}", device_log(TWO))
        self.write(f"a/{REPORT}", "OP CODE,GLOBAL CALL COUNT,DEVICE ID,DEVICE KERNEL DURATION [ns]\n"
                                  "Matmul,1024,0,202\nAdd,2048,0,402\n")
        folder = self.folder / "a"

        self.assertEqual(pick(rows("perf", folder), "op", "kernel_ns"), [("Matmul", 202), ("Add", 402)])
        self.assertIn("604 ns of kernel time in 2 ops", text(folder))
        self.assertIn("takes no filter", failure("-r", "perf", "-f", "risc=BRISC", folder))

    def test_gzipped(self):
        self.write(f"a/{LOG}.gz", gzip.compress(device_log(TWO)))
        self.write(f"a/{REPORT}.gz", gzip.compress(ops_report("Matmul", "Add").encode()))
        self.assertEqual(ops_of(self.folder / "a"), ["Matmul", "Add"])

    def test_each_log_takes_the_report_of_its_own_folder(self):
        a, b = self.report_folder("a", "Matmul", "Add"), self.report_folder("b", "Conv", "Add")
        for arguments in [a, b], [self.folder], ["--merge", self.folder]:
            self.assertEqual(ops_of(*arguments), ["Matmul", "Add", "Conv", "Add"])
        self.assertEqual(set(pick(rows("diff", a, b), "op", "a_calls", "b_calls")),
                         {("Matmul", 2, 0), ("Matmul", 4, 0), ("Conv", 0, 2), ("Conv", 0, 4), ("Add", 2, 2),
                          ("Add", 4, 4)})

    def test_of_several_reports_the_latest_is_taken_and_named(self):
        folder = self.report_folder("a", "Matmul", "Add")
        self.write("a/" + REPORT.replace("2025", "2024"), ops_report("Old", "Old"))
        self.write("a/" + REPORT.replace(".csv", "_stacked.csv"), "%,OP Code Joined\n")

        launches = report("launches", folder)
        self.assertEqual(pick(launches["rows"], "op"), ["Matmul", "Add"])
        self.assertIn(f"{REPORT}: of the folder's 3 ops reports", launches["warnings"][0]["message"])

    def test_an_empty_report_leaves_the_log_unnamed(self):
        self.write(LOG, device_log(TWO))
        self.write(REPORT, "")
        launches = report("launches", self.folder)
        self.assertEqual((pick(launches["rows"], "op"), warning_counts(launches)), ([None, None], {"empty": 1}))

    def test_the_report_is_never_overwritten(self):
        folder = self.report_folder("a", "Matmul", "Add")
        failure("--save", folder / REPORT, folder)
        self.assertEqual((folder / REPORT).read_text(), ops_report("Matmul", "Add"))

    def test_the_option_repeats(self):
        log = self.write("log.csv", device_log(TWO))
        first = "--ops-csv", self.write("1.csv", ops_report("A", "B"))
        second = "--ops-csv", self.write("2.csv", ops_report("C", "D"))

        self.assertEqual(ops_of(*first, *second, log, log), list("ABCD"))
        self.assertEqual(ops_of(*first, *second, log, log, log), [*"ABCD", None, None])
        self.assertEqual(ops_of(*first, log, log), list("ABAB"))
        self.assertEqual(ops_of(*first, self.report_folder("a", "Matmul", "Add")), list("AB"))
        self.assertEqual({row["op"] for row in rows("diff", *first, *second, log, log) if row["a_calls"]}, set("AB"))
        self.assertIn("--ops-csv is given 2 times for 1 run", failure(*first, *second, log))


class Ops(Case):
    def setUp(self):
        super().setUp()
        self.write(LOG, device_log(CHIPS))
        self.write(REPORT, ops_report("Matmul", "Add", "Matmul"))

    def grouped(self, keys, *options):
        return pick(rows("launches", "-g", keys, *options, self.folder), *keys.split(","), "launches", "kernel_ns")

    def test_launches_group(self):
        by_op = report("launches", "-g", "op", self.folder)
        self.assertEqual(pick(by_op["rows"], "op", "launches", "kernel_ns", "avg_ns", "min_ns", "max_ns", "gap_ns"),
                         [("Matmul", 3, 1806, 602, 202, 1002, 1598), ("Add", 1, 402, 402, 402, 402, 1798)])
        self.assertEqual(by_op["totals"]["kernel_ns"], 2208)
        self.assertEqual(self.grouped("op,chip"), [("Matmul", 1, 1, 1002), ("Matmul", 0, 2, 804), ("Add", 0, 1, 402)])

    def test_filters_and_warm_up(self):
        self.assertEqual(self.grouped("op", "-f", "chip=0"), [("Matmul", 2, 804), ("Add", 1, 402)])
        self.assertEqual(self.grouped("op", "--skip-first", "1"), [("Matmul", 1, 602)])
        self.assertIn("counts whole", text("-r", "launches", "-g", "op", "-f", "COPY", self.folder))

    def test_a_key_of_zones_groups_nothing(self):
        self.assertEqual(rows("launches", "-g", "risc", self.folder), rows("launches", self.folder))
        self.assertIn("not grouped by risc", text("-r", "launches", "-g", "risc", self.folder))

    def test_the_overview_leads_with_ops(self):
        lines = overview(self.folder)
        self.assertEqual(lines[1], "Ops, by kernel time summed over chips")
        self.assertEqual(bars_under(lines, "Ops"), ["Matmul, 3 launches 1.81 us 81.8%", "Add, 1 launch 402 ns 18.2%"])
        self.assertNotIn("by kernel time", text("-f", "COPY", self.folder))

    def test_findings_name_the_op_and_chip(self):
        shown = text(self.folder)
        self.assertIn("the slowest, launch 1 (Matmul) on chip 1, takes 1.00 us.", shown)
        self.assertIn("In launch 1 (Matmul) on chip 1 BRISC finishes last, at 1.00 us", shown)


def spread(lengths, start=0, number=1024, chip=0):
    return [marker for x, length in enumerate(lengths) for marker in launch(start - x, length, number, chip, [x])]


class UnevenWork(Case):
    def test_two_kinds_of_core(self):
        self.write(LOG, device_log(spread([400, 400, 400, 100, 100]) + spread([100] * 5, 1000, 2048)
                                   + spread([100] * 5, number=1025, chip=1)))
        self.write(REPORT, ops_report("Matmul", "Matmul"))

        shown = text(self.folder)
        self.assertIn("The cores are unevenly loaded in launch 1 (Matmul) on chip 0: its 5 cores take from 200 ns to "
                      "800 ns, 560 ns on average. They are uneven in 1 of the op's 2 launches; an even spread "
                      "might save up to 240 ns in all (24.0% of their kernel time)", shown)
        self.assertNotIn("straggles", shown)

    def test_what_is_not_uneven(self):
        for lengths in [400], [400, 390, 380, 400], [400, 100, 100, 100]:
            self.assertNotIn("unevenly", text(stdin=device_log(spread(lengths))))

    def test_an_ethernet_core_has_another_job(self):
        markers = [{**marker, "risc": "ERISC"} if marker["x"] > 2 else marker
                   for marker in spread([400, 400, 400, 100, 100])]
        self.assertNotIn("unevenly", text(stdin=device_log(markers)))


def counter(x, time, name, value, cycles=80):
    return {"chip": 0, "x": x, "timer": 9090, "time": RESET + time, "id": 0, "name": "", "type": "TS_DATA",
            "trace": "", "replay": "", "meta": f'{{"counter type":"{name}";"ref cnt":{cycles};"value":{value}}}'}


COUNTED = TWO + [counter(1, 115, "FPU", 7), counter(1, 1215, "FPU", 60), counter(2, 1215, "FPU", 20),
                 counter(1, 1216, "STALLS", 8)]


class Counters(Case):
    def counters(self, *options, log=device_log(COUNTED)):
        return pick(rows("counters", *options, stdin=log), "name", "n", "value", "min", "max", "ref_count", "pct_ref")

    def test_by_launch_and_core(self):
        self.assertEqual(self.counters(), [("FPU", 2, 80, 20, 60, 160, 50), ("STALLS", 1, 8, 8, 8, 80, 10)])
        self.assertEqual(self.counters("--launch", "1"), [("FPU", 1, 7, 7, 7, 80, 8.75)])
        self.assertEqual(self.counters("-f", "x=2 COPY"), [("FPU", 1, 20, 20, 20, 80, 25)])

    def test_saved_by_a_spreadsheet(self):
        quoted = device_log(COUNTED).replace(b'"', b'""').replace(b"{", b'"{').replace(b"}", b'}"')
        self.assertEqual(self.counters(log=quoted), self.counters())

    def test_a_value_that_is_cut_is_not_taken(self):
        cut = report("counters", stdin=device_log(TWO + [counter(1, 1215, "FPU", 60)])[:-3])
        self.assertEqual((cut["rows"], warning_counts(cut)), ([], {"ignored": 1}))

    def test_they_survive_saving(self):
        path = self.folder / "saved.json"
        text("--save", path, stdin=device_log(COUNTED))
        events = json.loads(path.read_text())["traceEvents"]

        self.assertEqual([event["args"]["counters"] for event in events if "counters" in event.get("args", {})],
                         ["FPU=7/80", "FPU=60/80 STALLS=8/80", "FPU=20/80"])
        self.assertEqual(pick(rows("events", "-f", "args.counters~STALLS", path), "name"), ["BRISC-FW"])


if __name__ == "__main__":
    unittest.main()
