"""What a release promised, as commands and the answers that it gave.

Each release has a folder, named by its version, with tables (*.tsv), the files that they read, the names of its
options in long-options, and timing.c if it changed timing.h. A line of a table holds:

    arguments   of tracetop, for the shell; the lines run in order, in a copy of the folder
    look        what to take from the output: one of the functions in LOOKS, and its words
    status      the exit status that the release gave
    answer      what that look found then, as JSON

To add a release, make its folder, write the first two columns for whatever is new in it, and let it fill in the rest:

    TRACETOP=ITS_PROGRAM python3 tests/promises/release.py FOLDER ITS_INCLUDE_FOLDER

An answer is never frozen again. If NEWS says that a result was corrected on purpose, narrow that line's look.
"""
import csv
import json
import os
import pty
import re
import select
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from harness import TRACETOP, pick, strict_json, warning_counts  # noqa: E402

RELEASES = sorted(path for path in Path(__file__).resolve().parent.glob("[0-9]*") if path.is_dir())
ENVIRONMENT = {**os.environ, "LC_ALL": "C.UTF-8", "NO_COLOR": "", "TERM": "xterm-256color", "LINES": "24",
               "COLUMNS": "100"}
TIMEOUT = 60


class Command:
    """Keeps the status and the messages of its last run."""

    def __init__(self, arguments, folder):
        self.arguments, self.folder = arguments, folder
        self.status, self.messages = None, ""

    def shell(self, options=""):
        return ["sh", "-c", f'exec "$0" {options} {self.arguments}', TRACETOP]

    def output(self, options=""):
        done = subprocess.run(self.shell(options), cwd=self.folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=TIMEOUT, check=False)
        self.status, self.messages = done.returncode, done.stderr.decode()
        return done.stdout

    def report(self):
        output = self.output("-F json")
        assert output, self.messages
        return strict_json(output)

    def screen(self):
        """What the explorer writes to a terminal up to its first pane."""
        ours, theirs = pty.openpty()
        with subprocess.Popen(self.shell(), cwd=self.folder, env=ENVIRONMENT, stdin=theirs, stdout=theirs,
                              stderr=theirs, start_new_session=True) as explorer:
            try:
                written = b""
                while b"Heaviest" not in written:
                    assert select.select([ours], [], [], TIMEOUT)[0], written
                    written += os.read(ours, 65536)
                os.write(ours, b"q")
                self.status = explorer.wait(TIMEOUT)
            finally:
                explorer.kill()
                os.close(ours)
                os.close(theirs)
        return written


def look_at_names(command, _):
    """The names of a report's members, totals and columns. Later releases may add more."""
    heading = next(csv.reader(command.output("-F csv").decode().splitlines()))
    report = command.report()
    return {"members": list(report), "totals": list(report["totals"]), "json": list(report["rows"][0]), "csv": heading}


def look_at_rows(command, columns):
    return pick(command.report()["rows"], *columns.split())


def look_at_count(command, _):
    return len(command.report()["rows"])


def look_at_totals(command, names):
    return pick([command.report()["totals"]], *names.split())[0]


def look_at_warning(command, kind):
    report = command.report()
    assert all(warning["message"] for warning in report["warnings"]), report["warnings"]
    return warning_counts(report)[kind]


def look_at_output(command, pattern):
    return bool(re.search(pattern, command.output().decode()))


def look_at_messages(command, pattern):
    command.output()
    return bool(re.search(pattern, command.messages))


def look_at_screen(command, pattern):
    return bool(re.search(pattern.encode(), command.screen()))


LOOKS = {"names": look_at_names, "rows": look_at_rows, "count": look_at_count, "totals": look_at_totals,
         "warning": look_at_warning, "output": look_at_output, "messages": look_at_messages, "screen": look_at_screen}


class Promise(NamedTuple):
    arguments: str
    look: str
    status: str = ""
    answer: str = ""

    def ask(self, folder):
        """The command that was run, and its answer as JSON would give it back."""
        command = Command(self.arguments, folder)
        kind, _, words = self.look.partition(" ")
        return command, json.loads(json.dumps(LOOKS[kind](command, words)))


def is_comment(line):
    return not line or line.startswith("#")


def promises(table):
    return [Promise(*line.split("\t")) for line in table.read_text(encoding="utf-8").splitlines()
            if not is_comment(line)]


def run_timing_program(folder, include, *compiler):
    """Builds and runs the folder's timing.c, and leaves what it wrote in timing.log."""
    subprocess.run([*compiler, "-Wall", "-Wextra", "-Werror", "-pthread", "-I", include, "-o", "timing", "timing.c"],
                   cwd=folder, check=True)
    with (folder / "timing.log").open("wb") as log:
        subprocess.run([folder / "timing"], stdout=log, timeout=TIMEOUT, check=True)


def frozen(line, folder):
    if is_comment(line):
        return line

    promise = Promise(*line.split("\t"))
    if promise.status:
        return line

    command, answer = promise.ask(folder)
    return "\t".join(promise._replace(status=str(command.status), answer=json.dumps(answer, separators=(",", ":"))))


def freeze(release, include):
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(release, Path(scratch) / "release")
        if (folder / "timing.c").exists():
            run_timing_program(folder, include, "cc")
        for table in sorted(release.glob("*.tsv")):
            lines = [frozen(line, folder) for line in table.read_text(encoding="utf-8").splitlines()]
            table.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    freeze(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
