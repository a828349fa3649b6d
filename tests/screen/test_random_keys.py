"""Seeded random keys, clicks and resizes. The sanitizers do the checking; the last screen must still be whole."""
import os
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from replaying import screen

PRESSES = 10000
FIRST_SEED = int(os.environ.get("SEED", "1"))


class RandomKeys(unittest.TestCase):
    def test_every_family_survives(self):
        with tempfile.TemporaryDirectory() as folder:
            empty = Path(folder) / "empty.json"
            empty.write_text("[]")
            cases = [["clang.json.gz"], ["train.json.gz"], ["daisy.json.gz", "daisy-aggregated.json.gz"],
                     ["tensorcast.json.gz"], ["tensile-base.log.gz"], ["tenstorrent.csv.gz", "--color", "always"],
                     [empty], ["clang.json.gz", "-f", "matches-nothing", "--ascii"]]

            def survive(seed):
                keys = f"random:{seed},{PRESSES} size:80x24 Esc Esc"
                return screen(keys, *cases[seed - FIRST_SEED])

            with ThreadPoolExecutor(os.cpu_count()) as pool:
                for shown in pool.map(survive, range(FIRST_SEED, FIRST_SEED + len(cases))):
                    self.assertTrue(shown.splitlines()[-24].startswith(" tracetop"), shown)


if __name__ == "__main__":
    unittest.main()
