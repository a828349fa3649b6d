"""What every command-line test needs: the program, the samples and the fixtures."""
import gzip
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(os.environ.get("srcdir", Path(__file__).resolve().parents[2])).resolve()
TRACETOP = os.path.abspath(os.environ.get("TRACETOP", ROOT / "tracetop"))
SAMPLES = ROOT / "data" / "samples"
CASES = ROOT / "tests" / "cli" / "cases"
FIXTURES = ROOT / "tests" / "fixtures"
SEEDS = ROOT / "tests" / "fuzz" / "seeds"

# A small trace of each family.
JSON_TRACES = [SEEDS / name for name in ("chrome/small.json", "pytorch/small.json", "tensorcast/small.json",
                                         "daisy/small.json", "daisy/aggregated.json")]
LOGS = [SEEDS / "tensile/small.log", SEEDS / "tenstorrent/small.csv"]
TRACES = JSON_TRACES + LOGS


def fixture(family, name):
    """The file of this name, gzipped or not, among the family's fixtures or else the samples."""
    for path in FIXTURES / family / name, FIXTURES / family / f"{name}.gz", SAMPLES / f"{name}.gz":
        if path.exists():
            return path
    raise FileNotFoundError(f"{family}/{name}")


def contents(path):
    """The text of a file, gzipped or not."""
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode("utf-8")


def events_of(path, **options):
    """A trace's events, as Python's parser reads them."""
    document = json.loads(contents(path), **options)
    return document["traceEvents"] if isinstance(document, dict) else document


def run(*arguments, stdin=b"", env=None, **options):
    """The finished process, with its output as bytes."""
    return subprocess.run([TRACETOP, *map(str, arguments)], input=stdin, capture_output=True, timeout=120,
                          env={**os.environ, "LC_ALL": "C.UTF-8", **(env or {})}, check=False, **options)


def strict_json(data):
    """Refuses what Python alone accepts: NaN and Infinity."""
    def refuse(word):
        raise ValueError(word)

    return json.loads(data.decode("utf-8"), parse_constant=refuse)


def report(name, *arguments, status=0, **options):
    """A report as parsed JSON."""
    done = run("-r", name, "-F", "json", *arguments, **options)
    assert done.returncode == status, (done.returncode, done.stderr)
    return strict_json(done.stdout)


def rows(name, *arguments, **options):
    return report(name, *arguments, **options)["rows"]


def text(*arguments, status=0, **options):
    """Standard output, decoded."""
    done = run(*arguments, **options)
    assert done.returncode == status, (done.returncode, done.stderr)
    return done.stdout.decode("utf-8")


def failure(*arguments, status=2, **options):
    """Standard error of a command that must fail."""
    done = run(*arguments, **options)
    assert done.returncode == status, (done.returncode, done.stdout, done.stderr)
    return done.stderr.decode("utf-8")


def pick(table, *columns):
    """Rows as tuples of `columns`, or as bare values if there is one column."""
    return [tuple(row[name] for name in columns) if columns[1:] else row[columns[0]] for row in table]


def named(diff, status):
    """The names of a comparison's rows that have this status, without daisy's line numbers."""
    return {row["name"].partition(" [")[0] for row in diff["rows"] if row["status"] == status}


def warning_counts(parsed):
    return {warning["kind"]: warning["count"] for warning in parsed["warnings"]}


def warning_kinds(parsed):
    return set(warning_counts(parsed))


def sections(path):
    """The text below each "## title" line of an expected file, by title."""
    parts = ("\n" + contents(path)).split("\n## ")[1:]
    return {part.partition("\n")[0]: part.partition("\n")[2].rstrip("\n") + "\n" for part in parts}


def span(name, start=0, duration=1, **more):
    """A complete event, in microseconds."""
    return {"ph": "X", "name": name, "ts": start, "dur": duration, "pid": 1, "tid": 1, **more}


def host(name, start, duration, cat="cpu_op", tid=1, **arguments):
    """A PyTorch event on the host."""
    return span(name, start, duration, cat=cat, pid=100, tid=tid, args=arguments)


def launched(name, launch, start, duration, tid=1, stream=7, cat="kernel"):
    """A kernel and the call that launched it."""
    return [host("cudaLaunchKernel", launch, 1, "cuda_runtime", tid, correlation=launch),
            span(name, start, duration, cat=cat, pid=0, tid=stream,
                 args={"correlation": launch, "device": 0, "stream": stream})]


def overview(*arguments, **options):
    """The summary's lines, without their margins and bars."""
    return [" ".join(line.strip("! \u2588\u2589\u258a\u258b\u258c\u258d\u258e\u258f").split())
            for line in text(*arguments, **options).splitlines() if line]


def bars_under(lines, heading):
    """The bars under a heading of an overview."""
    below = lines[next(at for at, line in enumerate(lines) if line.startswith(heading)) + 1:]
    return below[:next(at for at, line in enumerate(below) if not line.endswith("%"))]


def trace(events, **more):
    return json.dumps({**more, "traceEvents": events}).encode()


class Case(unittest.TestCase):
    """A test with a folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        """Bytes and text go as they are, anything else as JSON."""
        if not isinstance(content, (bytes, str)):
            content = json.dumps(content)

        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def input(self, content):
        """A file whose name says nothing of what it holds."""
        return self.write("input", content)

    def assert_refused(self, done, *words):
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertRegex(done.stderr, rb"\Atracetop: ")
        for word in words:
            self.assertIn(word, done.stderr.decode())
