"""Tenstorrent logs from real devices."""
import re
import unittest

from corpus import CORPUS
from harness import Case, named, pick, report, rows, text, warning_counts

FOLDER = CORPUS / "tenstorrent"


class RealLogs(Case):
    def test_launches_without_ids(self):
        launches = rows("launches", FOLDER / "wh_56core_22launch.csv.gz")
        self.assertEqual(pick(launches, "cores"), [56] * 22)
        self.assertEqual(pick(launches, "kernel_ns", "fw_ns", "gap_ns")[-1], (96793, 97483, 40073))
        for name, cores, count in [("wh_su2_32core_8launch", 32, 8), ("wh_su2_8core_32launch", 8, 32),
                                   ("wh_brisc_only", 56, 1), ("gs_6col_arch", 108, 2), ("wh_header_only", 0, 0)]:
            self.assertEqual(pick(rows("launches", FOLDER / f"{name}.csv"), "cores"), [cores] * count, name)

    def test_every_log_opens_and_accounts_for_every_marker(self):
        for path in sorted(FOLDER.glob("[bgw]*.csv")):
            if path.name.endswith(".ops.csv"):
                continue
            summary = report("summary", path)
            markers = len(re.findall(r"ZONE_START|ZONE_END|RISC\w*, [1-4], ", path.read_text()))
            self.assertEqual(2 * summary["rows"][0]["spans"] + warning_counts(summary).get("unpaired", 0), markers)
            self.assertEqual(summary["rows"][0]["family"], "tenstorrent")
            for name in "events", "tree", "ops", "slowest", "timeline", "launches", "zones", "sequence", "cores":
                self.assertEqual(bool(rows(name, path)), markers > 0, (path, name))

    def test_ops_by_kernel_time(self):
        ops = rows("launches", "-g", "op", "--ops-csv", FOLDER / "bh_120core_user_zones.ops.csv",
                   FOLDER / "bh_120core_user_zones.csv.gz")
        self.assertEqual([(row["op"], row["launches"], round(row["kernel_ns"] / 1000, 1)) for row in ops][1],
                         ("Matmul", 6, 38.4))

    def test_counters_are_those_of_the_file(self):
        for name in "wh_perf_counters.csv", "bh_simulator_freq0.csv":
            stated = re.findall(r'"counter type":"(\w+)";"ref cnt":(\d+);"value":(\d+)', (FOLDER / name).read_text())
            self.assertEqual(len(stated), 59)
            self.assertCountEqual(pick(rows("counters", FOLDER / name), "name", "ref_count", "value"),
                                  [(counter, int(cycles), int(value)) for counter, cycles, value in stated])

    def test_uneven_work(self):
        shown = text(FOLDER / "wh_brisc_only.csv")
        self.assertIn("its 56 cores take from 44.0 ms to 110 ms, 85.7 ms on average", shown)
        self.assertNotIn("straggles", shown)
        self.assertIn("The cores are unevenly loaded", text(FOLDER / "wh_56core_22launch.csv.gz"))

        # In the first the cores start apart but take alike; in the second one core alone is slow.
        for name in "gs_6col_arch.csv", "bh_120core_user_zones.csv.gz", "wh_su2_32core_8launch.csv":
            self.assertNotIn("unevenly", text(FOLDER / name))

    def test_comparisons(self):
        diff = report("diff", FOLDER / "bh_noc_events_256.csv", FOLDER / "bh_noc_events_4096.csv")
        self.assertEqual(named(diff, "added") | named(diff, "removed"), set())
        self.assertEqual(pick(diff["rows"], "status", "cause")[0], ("slower", "slower per call"))
        longer = report("diff", FOLDER / "wh_su2_32core_8launch.csv", FOLDER / "wh_su2_8core_32launch.csv")
        self.assertIn("A has 8 launches and B has 32", longer["warnings"][0]["message"])


if __name__ == "__main__":
    unittest.main()
