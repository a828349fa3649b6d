"""What a user does with a Tenstorrent ops report."""
import sys
import unittest

from replaying import ROOT, Case, screen

sys.path.insert(0, str(ROOT / "tests" / "tools"))
from simulate_ops_report import Report, as_csv, matmul  # noqa: E402


def selected(shown):
    return next(line for line in shown.splitlines() if line.startswith(">")).strip("> ").split()


def words(shown):
    return " ".join(shown.split())


class Journeys(Case):
    def model(self, name, transpose=20_000):
        made = Report()
        made.host("cat", 700)
        for label, time in ("warm up", 90_000), ("decode", 60_000):
            made.signpost(label)
            made.op("Transpose", [transpose, 1000], gap=50_000)
            made.op("Matmul", [time - 1000, time], cells=matmul(64, 128, 256))
        return self.write(name, as_csv(made.rows).encode())

    def show(self, keys):
        return screen(keys, self.model("a.csv"))

    def test_from_a_finding_to_the_op_and_its_advice(self):
        self.assertIn("Matmul 64x128x256: 150 us (78.9%) in 2 calls", words(self.show("")))
        to_the_fix = "Down Down Down Down Down Enter"
        self.assertEqual(selected(self.show(to_the_fix))[:4], ["7", "Matmul", "90.0", "us"])
        self.assertIn("advice put input 0 in L1", words(self.show(to_the_fix + " i")))

    def test_from_the_gaps_to_the_longest(self):
        self.assertEqual(selected(self.show("Down Down Enter"))[1:7],
                         ["Transpose", "20.0", "us", "10.5%", "50.0", "us"])

    def test_from_a_code_to_its_ops_to_the_timeline(self):
        self.assertEqual(selected(self.show("5 V"))[:4], ["Matmul", "2", "150", "us"])
        self.assertNotIn("Transpose", self.show("5 V Enter"))
        self.assertIn("[3 Timeline]", self.show("5 V Enter Enter"))

    def test_by_shape(self):
        for keys in "4 V", "5 V V":
            self.assertIn("64x128 128x256", self.show(keys))

    def test_each_chip_has_a_track(self):
        for name in "host", "chip 0", "chip 1", "warm up", "decode":
            self.assertIn(name, self.show("3"))

    def test_a_signpost_before_every_op_is_drawn(self):
        made = Report()
        made.signpost("begin")
        made.op("Add", [1000], gap=50_000)
        self.assertIn("begin", screen("3", self.write("b.csv", as_csv(made.rows).encode())))

    def test_braces_step_through_signposts(self):
        for keys, label, time, other in ("5 }", "warm up", "90.0", "60.0"), ("5 } }", "decode", "60.0", "90.0"):
            shown = self.show(keys)
            self.assertIn(f"After the signpost {label}.", shown)
            self.assertIn(time, shown)
            self.assertNotIn(other, shown)

    def test_which_op_made_it_faster(self):
        shown = screen("", "-d", self.model("a.csv"), self.model("b.csv", 5000))
        self.assertIn("30.0 us faster in kernels (-15.8% kernel time, 190 us to 160 us)", words(shown))
        self.assertEqual(selected(shown)[0], "Transpose")


if __name__ == "__main__":
    unittest.main()
