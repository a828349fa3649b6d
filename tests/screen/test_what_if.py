"""Asking what a change would gain, and looking at the prediction."""
import os
import shlex
import subprocess
import unittest

from replaying import REPLAY, SAMPLES, Case, run, screen, span, trace

# main takes 100 us. It calls load (40, of which read has 30) and work (50, of which read has 10).
PROGRAM = trace([span("main", 0, 100), span("load", 5, 40), span("read", 10, 30), span("work", 45, 50),
                 span("read", 50, 10)])
HALVE = "W text:0.5 Enter"


def words(shown):
    return " ".join(shown.split())


class WhatIf(Case):
    def shown(self, keys, *options):
        self.write("t.json", PROGRAM)
        return words(screen(keys, *options, "t.json", size="120x30", cwd=self.folder))

    def test_the_filter_in_view(self):
        self.assertIn("the own time of what the filter matches (2 spans): read", self.shown("W", "-f", "read"))
        shown = self.shown(HALVE, "-f", "read")
        self.assertIn("[7 Compare]", shown)
        self.assertIn("A t.json 100 us B predicted t.json 80.0 us", shown)
        self.assertIn("B (predicted) is 20.0 us faster", shown)

    def test_a_row_of_the_tree_is_its_branch(self):
        self.assertIn("all below them (2 spans)", self.shown("2 E Home Down W"))
        self.assertIn("is 25.0 us faster", self.shown(f"2 E Home Down {HALVE}"))
        self.assertIn("is 5.00 us faster", self.shown(f"2 E Home Down Down {HALVE}"))

    def test_a_row_of_the_path_is_its_own_time(self):
        self.assertIn("is 20.0 us faster", self.shown(f"6 U / text:work Enter {HALVE}"))

    def test_a_row_of_operators_is_their_device_work(self):
        self.assertIn("this device work (81 spans): op=aten::mm",
                      words(screen("4 Down W", "simulated-training.json.gz")))

    def test_a_row_worth_fixing_gains_what_it_says(self):
        """It would save 6.02 ms in each of three steps."""
        row = words(screen("Down Down", "simulated-training.json.gz"))
        self.assertRegex(row, r"> enumerate\S+ 6.02 ms 6.02 ms .* W what if")
        self.assertIn("18.1 ms faster", words(screen("Down Down W text:0 Enter", "simulated-training.json.gz")))

    def test_a_long_change_leaves_the_time_whole(self):
        self.write("t.json", trace([span("x" * 60, 0, 39)]))
        for size in "80x24", "100x24", "120x24":
            self.assertIn("t.json 19.5 us", words(screen(f"4 {HALVE}", "t.json", size=size, cwd=self.folder)))

    def test_changes_add_up_and_have_a_command(self):
        shown = self.shown("W text:0.5:read Enter W text:0:name=work Enter Y")
        self.assertIn("is 60.0 us faster", shown)

        command = "tracetop -r diff --what-if 0.5:read --what-if 0:name=work t.json"
        self.assertIn(command, shown)
        self.assertIn(b"is 60.0 us faster", run(*shlex.split(command)[1:], cwd=self.folder).stdout)

    def test_the_option_opens_both_runs(self):
        for pane in "1234567":
            self.assertIn("PREDICTED", self.shown(pane, "--what-if", "0.5:read"))
        self.assertNotIn("PREDICTED", self.shown("[", "--what-if", "0.5:read"))
        self.assertIn("is 20.0 us faster", self.shown("7", "--what-if", "0.5:read"))
        self.assertIn("is 20.0 us faster", self.shown("", "-d", "--what-if", "0.5:read"))
        self.assertIn("PREDICTED", self.shown("R", "--what-if", "0.5:read"))

    def test_escape_returns_to_the_real_run(self):
        self.assertNotIn("PREDICTED", self.shown(f"4 {HALVE} Esc"))

    def test_an_export_is_marked(self):
        self.shown("x Ctrl-U text:out.txt Enter", "--what-if", "0.5:read")
        self.assertIn("Predicted, not measured", (self.folder / "out.txt").read_text())

    def test_refusals(self):
        self.assertIn("the factor must be a number", self.shown("4 W text:half Enter"))
        self.assertIn("no span matches 'nothing'", self.shown("W text:2:nothing Enter"))
        self.assertIn("no row or filter is chosen", self.shown(HALVE))
        self.assertIn("No prediction: ", screen("W", SAMPLES / "tenstorrent.csv.gz"))

    def test_a_pipe(self):
        done = subprocess.run([REPLAY, "120x30", "W text:0.5:read Enter", "-"], input=PROGRAM, capture_output=True,
                              check=True)
        self.assertIn(b"is 20.0 us faster", done.stdout)

    def test_a_file_that_has_changed(self):
        """Opening a FIFO holds the explorer until the trace has been written again."""
        path, fifo = self.write("t.json", PROGRAM), self.folder / "fifo"
        os.mkfifo(fifo)
        keys = "o text:fifo Enter [ W text:0.5:read Enter"

        with subprocess.Popen([REPLAY, "120x30", keys, "t.json"], cwd=self.folder, stdout=subprocess.PIPE) as process:
            with open(fifo, "wb") as pipe:
                path.write_bytes(PROGRAM + b"\n")
                pipe.write(PROGRAM)
            self.assertIn(b"t.json has changed since it was loaded", process.communicate(timeout=60)[0])


if __name__ == "__main__":
    unittest.main()
