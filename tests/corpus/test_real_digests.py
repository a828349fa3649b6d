"""Digests of real traces give the answers of those traces."""
import unittest

from corpus import CORPUS
from digesting import DigestCase
from harness import run


class RealTraces(DigestCase):
    def test_each_trace_of_a_gpu_family(self):
        paths = [path for family in ("pytorch", "nsys", "rocprof") for path in sorted((CORPUS / family).iterdir())
                 if path.is_file() and path.suffix not in (".txt", ".tsv") and run(path).returncode == 0]
        self.assertGreater(len(paths), 20)

        for path in paths:
            with self.subTest(path.name):
                self.assert_same_answers([path], self.digest(path, into=path.name))

    def test_two_ranks(self):
        paths = sorted((CORPUS / "pytorch").glob("multirank_*.json.gz"))
        self.assert_same_answers(paths, self.digest(*paths))


if __name__ == "__main__":
    unittest.main()
