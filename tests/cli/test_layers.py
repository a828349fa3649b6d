"""The program keeps to its layers: judged by the symbols that each object file needs, and the headers it sees."""
import graphlib
import os
import re
import subprocess
import unittest
from pathlib import Path

from harness import ROOT

LAYERS = ["base", "io", "store", "query", "analysis", "formats", "report", "ui", "cli"]
BUILD = Path(os.environ.get("builddir", ROOT))
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


def symbols(source):
    """Those that a source's object defines, and those that it needs."""
    listing = subprocess.run(["nm", "-gP", BUILD / "src" / source.with_suffix(".o")], check=True, capture_output=True,
                             text=True).stdout
    entries = [line.split()[:2] for line in listing.splitlines()]
    return {name for name, kind in entries if kind != "U"}, {name for name, kind in entries if kind == "U"}


def inside(path):
    """A file's path from src/ or include/tracetop/."""
    return path.relative_to(ROOT / "src" if path.is_relative_to(ROOT / "src") else ROOT / "include" / "tracetop")


def includes(path):
    for name in INCLUDE.findall(path.read_text(encoding="utf-8")):
        yield inside(ROOT / "include" / name if name.startswith("tracetop/") else (path.parent / name).resolve())


class Layers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.symbols = {inside(path): symbols(inside(path)) for path in (ROOT / "src").rglob("*.c")}
        home = {name: source for source, (defined, _) in cls.symbols.items() for name in defined}
        cls.calls = {source: {home[name] for name in needed if name in home}
                     for source, (_, needed) in cls.symbols.items()}

        files = [*(ROOT / "src").rglob("*.[ch]"), *(ROOT / "include" / "tracetop").glob("*/*.h")]
        cls.includes = {inside(path): set(includes(path)) for path in files}
        cls.uses = [(user, used) for graph in (cls.calls, cls.includes) for user in graph for used in graph[user]]

    def test_every_folder_is_a_layer(self):
        self.assertEqual({user.parts[0] for user, _ in self.uses}, set(LAYERS))

    def test_a_layer_uses_only_those_before_it(self):
        self.assertEqual([(user, used) for user, used in self.uses
                          if LAYERS.index(used.parts[0]) > LAYERS.index(user.parts[0])], [])

    def test_no_headers_include_each_other(self):
        self.assertTrue(list(graphlib.TopologicalSorter(self.includes).static_order()))

    def test_no_files_call_each_other(self):
        self.assertTrue(list(graphlib.TopologicalSorter(self.calls).static_order()))

    def test_only_the_terminal_calls_curses(self):
        users = {source for source, (_, needed) in self.symbols.items()
                 if any(re.fullmatch(r"_?(stdscr|wrefresh|tigetstr|endwin)", name) for name in needed)}
        self.assertEqual(users, {Path("ui/terminal.c")})

    def test_what_shows_a_run_knows_no_format_and_no_analysis(self):
        def is_particular(source):
            return source.parts[0] in ("formats", "analysis") and len(source.parts) > 2

        # A saved trace is a Chrome trace, whatever it was read from.
        self.assertEqual([(user, used) for user, used in self.uses
                          if user.parts[0] in ("report", "ui", "cli") and is_particular(used)
                          and (user.parts[0], used.parts[1]) != ("report", "chrome")], [])


if __name__ == "__main__":
    unittest.main()
