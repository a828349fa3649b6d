"""TensorCast's simulations of a whole model, against its own tables."""
import unittest

from corpus import CORPUS
from answers import TensorCastChecks
from harness import Case, pick, report


class Upstream(TensorCastChecks, Case):
    traces = CORPUS / "tensorcast"
    pair = "qwen3_32b_decode_a3", "qwen3_32b_decode_a2"
    exact = lone_streams = list(pair)
    others = []

    def test_one_model_against_another(self):
        diff = report("diff", "--filter-a", "model=analytic", "--filter-b", "model=empirical",
                      self.traces / "prefill_a2_2model_2stream.json")
        name, delta = pick(diff["rows"], "name", "delta_ns")[0]
        self.assertEqual((name, round(delta / 1000), round(diff["totals"]["delta_ns"] / 1000)),
                         ("aten.mm.default", -556, -638))


if __name__ == "__main__":
    unittest.main()
