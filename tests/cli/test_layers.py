"""The source keeps to its layers."""
import posixpath
import re
import unittest

from harness import ROOT

LAYERS = ["base", "io", "store", "query", "analysis", "families", "report", "ui", "cli"]
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


def sources(*layers):
    """Each file of the layers, as its path from the root and its text."""
    for layer in layers:
        paths = [path for folder in ("src", "include/tracetop") for path in (ROOT / folder / layer).rglob("*.[ch]")]
        assert paths, f"{layer} has no source"
        for path in sorted(paths):
            yield path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")


def layer_of(header, includer):
    """A header that is not under tracetop/ is taken as relative to the file that includes it."""
    if not header.startswith("tracetop/"):
        header = posixpath.normpath(posixpath.join(posixpath.dirname(includer), header))
    return header.removeprefix("include/").split("/")[1]


def folders(path):
    return sorted(entry.name for entry in (ROOT / path).iterdir() if entry.is_dir() and entry.name[0] != ".")


class Layers(unittest.TestCase):
    def test_every_folder_is_a_layer(self):
        self.assertEqual(folders("src"), sorted(LAYERS))
        self.assertEqual(folders("include/tracetop"), sorted(LAYERS))

    def test_a_layer_includes_only_those_before_it(self):
        for rank, layer in enumerate(LAYERS):
            for path, text in sources(layer):
                with self.subTest(path):
                    self.assertEqual([name for name in INCLUDE.findall(text)
                                      if layer_of(name, path) in LAYERS[rank + 1:]], [])

    def test_only_the_terminal_includes_curses(self):
        users = [path for path, text in sources(*LAYERS)
                 if any(re.search(r"curses|(^|/)term\.h$", name) for name in INCLUDE.findall(text))]
        self.assertEqual(users, ["src/ui/terminal.c"])

    def test_queries_panes_and_reports_name_no_family(self):
        # Chrome's format is the common ground: every family is saved in it.
        names = [name for name in folders("src/families") if name != "chrome"]
        self.assertIn("pytorch", names)
        mention = re.compile("(?i:" + "|".join(names) + r")|\b[A-Z]+_FAMILY\b(?<!SITE_FAMILY)(?<!TRACK_FAMILY)")
        for path, text in sources("query", "report", "ui"):
            with self.subTest(path):
                self.assertEqual(mention.findall(COMMENT.sub("", text)), [])


if __name__ == "__main__":
    unittest.main()
