"""Y and x give the view on screen, or Y says that no command does."""
import os
import shlex
import unittest
from concurrent.futures import ThreadPoolExecutor

from replaying import SAMPLES, Case, run, screen, span, trace

SEEDS = int(os.environ.get("SEEDS", "14"))


class Sharing(Case):
    def share(self, keys, *files):
        """The copied command or None, the exported table or None, and the screen after Y."""
        path = self.folder / f"{abs(hash((keys, files)))}.csv"
        shown = screen(f"{keys} size:200x50 Y shot x Ctrl-U text:{path} Enter", *files)
        copied = [line.removeprefix("copied: ") for line in shown.splitlines()
                  if line.startswith("copied: tracetop -r")]
        after_y = "Sent to the clipboard: tracetop" in shown
        return copied[-1] if after_y else None, path.read_bytes() if path.exists() else None, shown

    def assert_agree(self, command, exported, keys):
        done = run("-F", "csv", *shlex.split(command)[1:], cwd=SAMPLES)
        self.assertEqual(done.stdout, exported, (keys, command, done.stderr))

    def test_after_random_keys(self):
        cases = [["train.json.gz", "train-slow.json.gz"], ["daisy.json.gz", "daisy-aggregated.json.gz"],
                 ["clang.json.gz"],
                 ["tensorcast.json.gz"], ["tensile-base.log.gz", "tensile-slow.log.gz"], ["tenstorrent.csv.gz"],
                 ["clang.json.gz", "daisy.json.gz"]]
        trials = [(f"random:{seed},{20 + seed * 7 % 90} Esc Esc", *files) for seed in range(SEEDS) for files in cases]

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(lambda trial: self.share(*trial), trials))
        self.assertGreater(sum(command is not None for command, _, _ in results), len(trials) / 2)
        for trial, (command, exported, _) in zip(trials, results):
            if command:
                self.assert_agree(command, exported, trial)

    def test_views_that_need_more_than_their_report(self):
        flat = self.write("flat.json", trace([span("a b", 0, 5), span("-c'(", 0, 7, tid=2)]))
        for keys, path, words in [("2", flat, "-g track"), ("4 *", flat, "-f"),
                                  ("4 * A / text:Source Enter 4 * B 7 >", "clang.json.gz",
                                   "--filter-b Source --filter-b"),
                                  ("3 v v A 6 Down Down Enter v v B 7", "clang.json.gz", "--range-b")]:
            command, exported, _ = self.share(keys, path)
            self.assertIn(words, command)
            self.assert_agree(command, exported, keys)

    def test_views_that_no_command_prints(self):
        odd = self.write("odd.json", trace([span("bell\a", 0, 5)]))
        for keys, files in [("2 V", ["clang.json.gz"]), ("7 V", ["train.json.gz", "train-slow.json.gz"]),
                            ("5 Z", ["tenstorrent.csv.gz"]), ("4 *", [odd]), ("R 7", ["clang.json.gz"])]:
            command, exported, shown = self.share(keys, *files)
            self.assertIsNone(command, keys)
            self.assertIn("No command prints this view", shown)
            self.assertTrue(exported)


if __name__ == "__main__":
    unittest.main()
