"""An archive in the explorer."""
import json
import lzma
import unittest
import zipfile

from replaying import Case, screen, span


class Archive(Case):
    def setUp(self):
        super().setUp()
        with zipfile.ZipFile(self.folder / "runs.zip", "w") as archive:
            for name in "first", "second":
                text = json.dumps([span(name, 0, 10, args={"key": f"of {name}"})])
                archive.writestr(f"{name}.json.xz", lzma.compress(text.encode()))

    def show(self, keys, *arguments):
        return screen(keys, *arguments, cwd=self.folder, size="120x36")

    def test_each_member_is_a_run_with_details(self):
        self.assertIn("of first", self.show("6 i", "runs.zip"))
        self.assertIn("of second", self.show("] 6 i", "runs.zip"))

    def test_reload(self):
        self.assertIn("B takes as long as A", self.show("R 7", "--merge", "runs.zip"))

    def test_open(self):
        self.assertIn("second", self.show("4 o text:runs.zip Enter", "runs.zip/first.json.xz"))

    def test_the_command_names_the_member_or_the_archive(self):
        self.assertIn(" runs.zip/first.json.xz", self.show("4 Y", "runs.zip"))
        self.assertRegex(self.show("4 Y", "--merge", "runs.zip"), r"--merge runs.zip(?!/)")


if __name__ == "__main__":
    unittest.main()
