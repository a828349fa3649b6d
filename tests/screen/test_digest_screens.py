"""The explorer on digests."""
import re
import unittest

from replaying import Case, run, screen
from exports import Settings, simulate, write_job


class Digests(Case):
    def setUp(self):
        super().setUp()
        self.traces = write_job(simulate(Settings(ranks=6, layers=1, per_host=2, slow_host=1)), self.folder / "traces")
        self.assertEqual(run("--digest", self.folder / "digests", *self.traces).returncode, 0)

    def shown(self, keys):
        return screen(keys, "--merge", self.folder / "digests", size="120x36")

    def test_the_map_calls_out_the_slow_host(self):
        called_out = [line.split()[2] for line in self.shown("5").splitlines() if "! slow host node1" in line]
        self.assertEqual(called_out, ["2", "3"])

    def test_enter_opens_a_rank_s_trace_and_esc_goes_back(self):
        self.assertRegex(self.shown("5 Enter"), r"simulated-rank-[23].json.gz  run 2/2 (.*\n)+.*Worth fixing")
        self.assertRegex(self.shown("5 Enter Esc"), r"run 1/2  PyTorch digest  6 ranks(.*\n)+.*\[Ranks\]")
        self.assertIn("run 2/2", self.shown("5 Enter Esc Enter"))
        self.assertRegex(self.shown("5 V Down Enter"), r"rank-0.json.gz(.*\n)+ step=2")

    def test_a_collective_leads_to_its_moment(self):
        self.assertRegex(self.shown("5 V V V Down Enter"), r"\n \S+ (us|ms) shown")
        self.assertNotEqual(*(re.search(".*shown.*", self.shown(f"5 V V V {keys} Enter"))[0]
                              for keys in ("Down", "End")))

    def test_a_trace_that_is_gone_or_another_is_not_opened(self):
        self.traces[0].write_bytes(self.traces[1].read_bytes())
        self.assertIn("Rank 0's trace is not the file of that name here", self.shown("5 V Enter"))
        self.traces[0].unlink()
        self.assertIn("cannot be reached from here; it was recorded on node0", self.shown("5 V Enter"))

    def test_panes_of_single_calls_say_what_they_lack(self):
        for key in "236":
            self.assertIn("needs single calls", self.shown(key))


if __name__ == "__main__":
    unittest.main()
