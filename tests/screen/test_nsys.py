"""An export of Nsight Systems in the explorer."""
import unittest

from replaying import screen
from exports import ExportCase, launching, nsys
from test_terminal import Terminal


class Journeys(ExportCase):
    def test_from_a_range_to_one_rank(self):
        self.assertIn("Rank 1 is the straggler", screen("1", "simulated-nsys.sqlite.gz", size="120x36"))
        self.assertRegex(screen("4", "simulated-nsys.sqlite.gz"), r">aten::mm ")
        self.assertRegex(screen("4 m", "simulated-nsys.sqlite.gz"), r"rank(.*\n)+.* 1 ")

    def test_details_show_the_row_and_nothing_of_the_machine(self):
        export = launching()
        export.tables[nsys.NVTX][0]["domainId"] = 1
        export.nvtx("engine", 0, None, nsys.DOMAIN, domainId=1)
        export.add("TARGET_INFO_SYSTEM_ENV", name="Hostname", value="planted")

        shown = screen("6 i shot Down shot i 1", self.file(export), size="120x120")
        self.assertRegex(shown, r"gridX +108")
        self.assertRegex(shown, r"domain +engine")
        self.assertNotIn("planted", shown)

    def test_a_file_that_changes_after_loading(self):
        path = self.file(launching())
        terminal = Terminal(self, path).expect(b"quit")
        path.write_bytes(path.read_bytes()[:5000])

        terminal.type(b"6i").expect(b"changed")
        self.assertEqual(terminal.type(b"q").status(), 0)


if __name__ == "__main__":
    unittest.main()
