"""Each pane as text, at two sizes. With ACCEPT=1 the snapshots are rewritten: read them before committing."""
import os
import unittest

from replaying import ROOT, screen

SNAPSHOTS = ROOT / "tests" / "screen" / "snapshots"
CHIP = ["tenstorrent.csv.gz", "--ops-csv", "tenstorrent-ops.csv"]

CASES = {
    "overview": ("", ["train.json.gz"]),
    "tree": ("2", ["train.json.gz"]),
    "timeline": ("3 w w", ["train.json.gz"]),
    "ops": ("4", ["train.json.gz"]),
    "slowest-details": ("6 Down Down Down i", ["train.json.gz"]),
    "device-cores": ("5", CHIP),
    "compare": ("", ["--diff", "train.json.gz", "train-slow.json.gz"]),
}
NARROW_CASES = {
    "compare-timelines-ascii": ("V V", ["--ascii", "--diff", "tensile-base.log.gz", "tensile-slow.log.gz"]),
    "device-bounds": ("5", ["tensorcast.json.gz"]),
}


class Snapshots(unittest.TestCase):
    def test_screens(self):
        for size, cases in (("80x24", {**CASES, **NARROW_CASES}), ("160x48", CASES)):
            for name, (keys, arguments) in cases.items():
                with self.subTest(name=name, size=size):
                    path = SNAPSHOTS / f"{name}-{size}.txt"
                    shown = screen(keys, *arguments, size=size)
                    if os.environ.get("ACCEPT"):
                        path.write_text(shown, encoding="utf-8")
                    self.assertMultiLineEqual(shown, path.read_text(encoding="utf-8"))


if __name__ == "__main__":
    unittest.main()
