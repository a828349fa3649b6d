"""Finds the corpus of other projects' traces, which is not distributed with tracetop.

Import this first. It puts the helpers of tests/cli on the path, and ends the test as skipped if there is no corpus.
"""
import os
import sys
from pathlib import Path

AUTOMAKE_SKIP = 77
TESTS = Path(__file__).resolve().parents[1]
CORPUS = Path(os.environ.get("TRACETOP_CORPUS", TESTS.parents[1] / "shared" / "corpus"))

if not CORPUS.is_dir():
    print(f"skipped: there is no corpus at {CORPUS}")
    sys.exit(AUTOMAKE_SKIP)

sys.path.insert(0, str(TESTS / "cli"))
