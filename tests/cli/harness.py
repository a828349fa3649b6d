"""What every command-line test needs: the program, the samples and the corpus."""
import json
import os
import subprocess
import unittest
from pathlib import Path

ROOT = Path(os.environ.get("srcdir", Path(__file__).resolve().parents[2]))
TRACETOP = os.environ.get("TRACETOP", str(ROOT / "tracetop"))
SAMPLES = ROOT / "data" / "samples"
CORPUS = Path(os.environ.get("TRACETOP_CORPUS", ROOT.parent / "shared" / "corpus"))

needs_corpus = unittest.skipUnless(CORPUS.is_dir(), "the corpus is absent")


def run(*arguments, stdin=b"", env=None):
    """The finished process, with its output as bytes."""
    return subprocess.run([TRACETOP, *map(str, arguments)], input=stdin, capture_output=True, timeout=120,
                          env={**os.environ, "LC_ALL": "C.UTF-8", **(env or {})}, check=False)


def report(name, *arguments, status=0, **options):
    """A report as parsed JSON."""
    done = run("-r", name, "-F", "json", *arguments, **options)
    assert done.returncode == status, (done.returncode, done.stderr)
    return json.loads(done.stdout.decode("utf-8"))


def rows(name, *arguments, **options):
    return report(name, *arguments, **options)["rows"]
