"""Tenstorrent logs from real devices."""
import re
import unittest

from corpus import CORPUS
from harness import Case, failure, named, pick, report, rows, warning_counts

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

    def test_an_ops_report_alone_gets_the_hint(self):
        for name in "ops_bh_8chip.csv", "ops_bh_signposts.csv":
            self.assertIn("--ops-csv", failure(FOLDER / name))

    def test_comparisons(self):
        diff = report("diff", FOLDER / "bh_noc_events_256.csv", FOLDER / "bh_noc_events_4096.csv")
        self.assertEqual(named(diff, "added") | named(diff, "removed"), set())
        self.assertEqual(pick(diff["rows"], "status", "cause")[0], ("slower", "slower per call"))
        longer = report("diff", FOLDER / "wh_su2_32core_8launch.csv", FOLDER / "wh_su2_8core_32launch.csv")
        self.assertIn("A has 8 launches and B has 32", longer["warnings"][0]["message"])


if __name__ == "__main__":
    unittest.main()
