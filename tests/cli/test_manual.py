"""The manual and the completions say what the program does."""
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, SAMPLES, TRACETOP, report, rows, run
from test_tenstorrent import device_log
from test_tenstorrent_joined import COUNTED


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


MANUAL = read("man/tracetop.1").replace("\\&", "")
HELP = run("--help").stdout.decode()
LONG_OPTIONS = set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", HELP, re.MULTILINE))
SHORT_OPTIONS = set(re.findall(r"^  (-\w),", HELP, re.MULTILINE))
REPORTS = {name for line in HELP[HELP.index("Reports:"):].split("\n\n")[0].splitlines()
           for name in line.split(":")[1].split()}

# For each heading of the manual's reports, arguments under which they all have rows.
INPUTS = {
    "Every family": [SAMPLES / "clang.json.gz"],
    "GPUs": ["-"],
    "TensorCast": [SAMPLES / "tensorcast.json.gz"],
    "TensileLite": [SAMPLES / "tensile-base.log.gz"],
    "Tenstorrent": ["--labels", "A:2", SAMPLES / "tenstorrent.csv.gz"],
    "Tenstorrent ops report": [SAMPLES / "ops_perf_results.csv.gz"],
}
GPU_TRACE = b"""{"schemaVersion": 1, "traceEvents": [
{"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#1", "pid": 9, "tid": 9, "ts": 1, "dur": 99},
{"ph": "i", "name": "[memory]", "pid": 9, "tid": 9, "ts": 2, "args": {"Bytes": 8, "Addr": 64}},
{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 9, "tid": 9, "ts": 2, "dur": 5},
{"ph": "X", "cat": "cuda_runtime", "name": "launch", "pid": 9, "tid": 9, "ts": 3, "dur": 1, "args": {"correlation": 1}},
{"ph": "X", "cat": "kernel", "name": "gemm", "pid": 0, "tid": 7, "ts": 5, "dur": 2, "args": {"correlation": 1}},
{"ph": "X", "cat": "kernel", "name": "nccl", "pid": 0, "tid": 7, "ts": 8, "dur": 1, "args": {"stream": 7}},
{"ph": "X", "cat": "kernel", "name": "a", "pid": 0, "tid": 7, "ts": 10, "dur": 5, "args": {"stream": 7}},
{"ph": "X", "cat": "kernel", "name": "b", "pid": 0, "tid": 7, "ts": 50, "dur": 5, "args": {"stream": 7}}]}"""


def section(title):
    return MANUAL.split(f"\n.Sh {title}\n")[1].split("\n.Sh ")[0]


def items(macro, text):
    """The words after `macro` in the heads of a list's items."""
    return {word for head in re.findall(rf"^\.It {macro} (.*)", text, re.MULTILINE) for word in head.split()}


def bound_keys():
    source = read("src/ui/keys.c")
    names = dict(re.findall(r"""\{(PRESS_\w+|' '), "([^"]+)"\}""", source))
    keys = set()
    for action, listed in re.findall(r"(DO_\w+),\s*\{((?:'.'|[^}])+)\}", source):
        for key in re.findall(r"PRESS_\w+|CONTROL\('.'\)|'.'", listed):
            plain = f"Ctrl-{key[-3]}" if key.startswith("CONTROL") else key[1]
            keys.add("1-7" if action == "DO_PANE" else names.get(key, plain))
    return keys


class Manual(unittest.TestCase):
    def test_options(self):
        heads = " ".join(re.findall(r"^\.It .*", section("OPTIONS"), re.MULTILINE))
        self.assertEqual({"-" + name for name in re.findall(r"Fl (\S+)", heads)}, LONG_OPTIONS | SHORT_OPTIONS)

    def test_keys(self):
        self.assertEqual(items("Ic", section("KEYS")), bound_keys())

    def test_reports(self):
        self.assertEqual(items("Cm", section("REPORTS AND COLUMNS")), REPORTS)

    def test_every_column_is_listed(self):
        for part in section("REPORTS AND COLUMNS").split("\n.Ss ")[1:]:
            heading, *entries = part.split("\n.It Cm ")
            arguments = INPUTS[heading.splitlines()[0]]
            for entry in entries:
                name = entry.split()[0]
                listed = set(" ".join(re.findall(r"^\.Li (.*)", entry, re.MULTILINE)).split())
                suffixes = ("_cycles", *(word for word in listed if word.startswith("_")))
                with self.subTest(name):
                    if name == "counters":
                        first = rows(name, stdin=device_log(COUNTED))[0]
                    else:
                        first = rows(name, "-n", 1, *arguments * (2 if name == "diff" else 1), stdin=GPU_TRACE)[0]
                    self.assertEqual({column for column in first if not column.endswith(suffixes)} - listed, set())

    def test_warning_kinds_and_which_are_repairs(self):
        words = dict(re.findall(r'\[(WARN_\w+)\] = "(\w+)"', read("src/store/warnings.c")))
        kinds = [words[kind] for kind in re.findall(r"^    (WARN_\w+),", read("include/tracetop/store/warnings.h"),
                                                    re.MULTILINE)]
        repairs, notes = section("DIAGNOSTICS").split("\n.Ss ")[1:]
        self.assertEqual(items("Li", repairs), set(kinds[:kinds.index("overlap")]))
        self.assertEqual(items("Li", notes), set(kinds[kinds.index("overlap"):]))

    def test_environment(self):
        used = {name for path in (ROOT / "src").rglob("*.c") for name in re.findall(r'getenv\("(\w+)"', read(path))}
        self.assertIn("NO_COLOR", used)
        self.assertEqual(used - items("Ev", section("ENVIRONMENT")), set())

    def test_examples_run_on_the_samples(self):
        commands = re.findall(r"^\.Dl \$ tracetop (.*)", section("EXAMPLES"), re.MULTILINE)
        self.assertTrue(commands)
        with tempfile.TemporaryDirectory() as folder:
            for sample in SAMPLES.iterdir():
                Path(folder, sample.name).symlink_to(sample)
            for command in commands:
                with self.subTest(command):
                    done = subprocess.run([TRACETOP, *shlex.split(command)], cwd=folder, capture_output=True)
                    self.assertEqual(done.returncode, 1 if "--fail-over" in command else 0, done.stderr)
                    if "--save" not in command:
                        self.assertGreater(len(done.stdout.splitlines()), 2)

    def test_the_example_hierarchy_nests_a_log(self):
        example = read("man/tracetop-formats.5").split("The hierarchy file\n")[1].split("indent\n")[1].split(".Ed")[0]
        with tempfile.NamedTemporaryFile("w") as file:
            print(example, file=file, flush=True)
            tree = report("tree", "--hierarchy", file.name, stdin=b"TIMING:factor:2\nTIMING:refine:1\nTIMING:solve:3\n")
        self.assertEqual([row["path"] for row in tree["rows"]], [["solve"], ["solve", "factor"], ["solve", "refine"]])


class Completions(unittest.TestCase):
    def offered_by_bash(self, *words):
        script = 'source "$0"; COMP_WORDS=(tracetop "$@") COMP_CWORD=$#; _tracetop; echo "${COMPREPLY[*]}"'
        return set(subprocess.check_output(["bash", "-c", script, ROOT / "data/completions/tracetop", *words],
                                           text=True).split())

    @unittest.skipUnless(shutil.which("bash"), "bash is absent")
    def test_bash(self):
        self.assertEqual(self.offered_by_bash("--"), LONG_OPTIONS)
        self.assertEqual(self.offered_by_bash("-r", ""), REPORTS)
        self.assertEqual(self.offered_by_bash("--format", "=", "j"), {"json"})
        self.assertEqual(self.offered_by_bash("--save", ""), set())

    def test_zsh(self):
        script = read("data/completions/_tracetop")
        self.assertEqual(set(re.findall(r"(?<![\w-])--?\w[\w-]*", script.split("-S \\")[1])),
                         LONG_OPTIONS | SHORT_OPTIONS)
        self.assertEqual(set(re.search(r"reports=\(([^)]*)", script)[1].split()), REPORTS)


if __name__ == "__main__":
    unittest.main()
