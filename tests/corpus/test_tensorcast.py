"""TensorCast's simulations of a whole model, against its own tables."""
import unittest

from corpus import CORPUS
from answers import TensorCastChecks
from harness import Case


class Upstream(TensorCastChecks, Case):
    traces = CORPUS / "tensorcast"
    pair = "qwen3_32b_decode_a3", "qwen3_32b_decode_a2"
    exact = lone_streams = list(pair)
    others = []


if __name__ == "__main__":
    unittest.main()
