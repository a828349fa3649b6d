"""From an op down to a zone, and the counters of a core."""
import shlex
import shutil
import unittest

from replaying import SAMPLES, Case, run, screen

HEADER = ("ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000\nPCIe slot, core_x, core_y, RISC processor type, timer_id, "
          "time[cycles since reset], data, run host ID, zone name, type, source line, source file, meta data\n")


def selected(shown):
    return next(line for line in shown.splitlines() if line.startswith((">", "│>")))


class Journeys(Case):
    def setUp(self):
        super().setUp()
        names = (SAMPLES / "tenstorrent-ops.csv").read_text()
        for side, ops in ("a", names), ("b", names.replace("Matmul", "Conv")):
            folder = self.write(f"{side}/ops_perf_results.csv", ops).parent
            shutil.copy(SAMPLES / "tenstorrent.csv.gz", folder / "profile_log_device.csv.gz")

    def show(self, keys, *arguments):
        return screen(keys, *(arguments or ["a"]), cwd=self.folder)

    def test_three_panes_lead_with_ops(self):
        self.assertRegex(selected(self.show("Down")), r"Matmul, 6 launches +38.4 us")
        self.assertRegex(self.show("2"), r"Matmul +6 +38.4 us")
        self.assertRegex(selected(self.show("4 Down")), r"Matmul +6 +38.4 us")

    def test_enter_goes_from_op_to_launch_to_core_to_zone(self):
        for start in "Down", "4 Down":
            self.assertRegex(selected(self.show(f"{start} Enter")), r"3 +Matmul +6.90 us")
            self.assertIn("Core 5,7 straggles", self.show(f"{start} Enter Enter"))

            zones = self.show(f"{start} Enter Enter Enter")
            self.assertIn("op=Matmul > launch=3 > core 5,7", zones)
            self.assertIn("[RD", selected(zones))

    def test_the_tree_unfolds_to_zones(self):
        self.assertIn("core 5,7", selected(self.show("2 Down Enter Down")))
        self.assertIn("BRISC-KERNEL on BRISC", selected(self.show("2 Down Enter Down Enter Down")))
        self.assertIn("launch=11 x=5 y=7", self.show("2 Down Enter Down Enter Enter"))

    def test_a_finding_leads_to_its_launch(self):
        self.assertIn("launch 6/12  Matmul", self.show("Down Down Down Down Enter"))

    def test_options_for_the_ops_report_still_apply(self):
        self.assertRegex(self.show("4", "-s", "self", "a"), "Self▾")
        self.assertIn("BRISC-FW", self.show("4", "-g", "x", "a"))

    def test_a_folder_opened_later_keeps_its_own_names(self):
        shown = self.show("o Ctrl-U text:b Enter", "--ops-csv", "a/ops_perf_results.csv", "a")
        self.assertIn("Conv, 6 launches", shown)
        self.assertIn("Matmul, 6 launches", self.show("R"))

    def test_the_copied_command_names_the_same_ops(self):
        logs = [f"{side}/profile_log_device.csv.gz" for side in "ab"]
        reports = ["--ops-csv", "a/ops_perf_results.csv", "--ops-csv", "b/ops_perf_results.csv"]
        cases = [("4", ["a"]), ("4", ["."]), ("7", ["a", "b"]), ("7", ["a", logs[1]]), ("7", reports + logs),
                 ("] 4", reports + logs)]

        for number, (keys, arguments) in enumerate(cases):
            shown = self.show(f"{keys} size:200x50 Y shot x Ctrl-U text:.{number}.csv Enter", *arguments)
            command = next(line for line in shown.splitlines() if line.startswith("copied: "))
            printed = run("-F", "csv", *shlex.split(command)[2:], cwd=self.folder).stdout
            self.assertEqual(printed, (self.folder / f".{number}.csv").read_bytes(), command)

    def test_random_keys(self):
        for seed in range(4):
            self.show(f"2 random:{seed},60")

    def test_counters_in_a_table_and_in_details(self):
        self.write("log.csv", HEADER + "0,1,1,BRISC,1,100,0,0,BRISC-FW,ZONE_START,1,k.cc,\n"
                   '0,1,1,BRISC,9090,150,0,0,,TS_DATA,0,,{"counter type":"FPU";"ref cnt":80;"value":20}\n'
                   "0,1,1,BRISC,1,200,0,0,BRISC-FW,ZONE_END,1,k.cc,\n")

        self.assertRegex(selected(self.show("Enter", "log.csv")), r"FPU +1 +20 +25.0%")
        self.assertIn("FPU  20 in 80 cycles", self.show("4 i", "log.csv"))


if __name__ == "__main__":
    unittest.main()
