"""What worked in a release still works. release.py describes the frozen answers, and how to add a release's."""
import json
import unittest

from release import RELEASES, promises, run_timing_program
from harness import FIXTURES, ROOT, Case, run

TIMING_TABLE = "timing.tsv"


class Promises(Case):
    def setUp(self):
        super().setUp()
        self.assertTrue(RELEASES)
        self.releases = [self.writable_copy(release) for release in RELEASES]
        self.timed_releases = [release for release in self.releases if (release / "timing.c").exists()]
        self.assertTrue(self.timed_releases)

    def writable_copy(self, release):
        """make distcheck leaves the sources read-only."""
        for path in release.rglob("*"):
            if path.is_file():
                self.write(path.relative_to(release.parent), path.read_bytes())
        return self.folder / release.name

    def assert_kept(self, promise, folder):
        command, answer = promise.ask(folder)
        self.assertEqual(command.status, int(promise.status), command.messages)

        promised = json.loads(promise.answer)
        if promise.look == "names":
            for part, names in promised.items():
                self.assertEqual([name for name in names if name not in answer[part]], [], f"gone from {part}")
        else:
            self.assertEqual(answer, promised)

    def check_table(self, table):
        lines = promises(table)
        self.assertTrue(lines, table)
        for promise in lines:
            with self.subTest(f"{table.parent.name}/{table.name}: tracetop {promise.arguments}", look=promise.look):
                self.assert_kept(promise, table.parent)

    def test_commands_give_the_answers_that_they_gave(self):
        for release in self.releases:
            tables = sorted(set(release.glob("*.tsv")) - {release / TIMING_TABLE})
            self.assertTrue(tables, release)
            for table in tables:
                self.check_table(table)

    def test_abbreviated_options_mean_what_they_meant(self):
        def answer(word):
            done = run(f"--{word}", "\a", "--validate", FIXTURES / "absent")  # which keeps --follow from waiting
            return done.returncode, done.stdout, done.stderr

        for release in self.releases:
            names = (release / "long-options").read_text().split()
            for name in names:
                for word in (name[:length] for length in range(1, len(name))):
                    if sum(other.startswith(word) for other in names) == 1:
                        self.assertEqual(answer(word), answer(name), f"--{word} in {release.name}")

    def test_a_timed_program_gives_a_log_that_loads(self):
        for release in self.timed_releases:
            run_timing_program(release, ROOT / "include", "cc", "-std=c11")
            self.check_table(release / TIMING_TABLE)

    def test_timers_can_be_compiled_out(self):
        for release in self.timed_releases:
            run_timing_program(release, ROOT / "include", "cc", "-std=c11", "-DTRACETOP_TIMING_DISABLE")
            self.assertEqual((release / "timing.log").read_bytes(), b"")


if __name__ == "__main__":
    unittest.main()
