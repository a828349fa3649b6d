"""How long a decode step and a layer take, and stepping through a trace whose steps the user names."""
import json
import unittest

from replaying import Case, screen, span


class Steps(Case):
    def served(self, keys):
        """One step of 500 us: a kernel, then six layers of four, each kernel of 10 us."""
        kernels = [span(name, 20 + 10 * n, 10, cat="kernel", pid=0, tid=7, args={"correlation": 1, "stream": 7})
                   for n, name in enumerate(["embed", *["norm", "qkv", "attention", "mlp"] * 6])]
        events = [span("step[DECODE bs=4]", 0, 500, cat="user_annotation"),
                  span("cudaGraphLaunch", 5, 2, cat="cuda_runtime", args={"correlation": 1}), *kernels]
        path = self.write("served.json", json.dumps({"deviceProperties": [], "traceEvents": events}))
        return " ".join(screen(keys, path).split())

    def test_the_overview_times_a_decode_step_and_a_layer(self):
        self.assertIn("A decode step takes 500 us", self.served(""))
        self.assertIn("6 inferred layers average 40.0 us", self.served(""))

    def test_a_layer_leads_to_the_timeline(self):
        self.assertRegex(self.served("5 U U"), r"layer 6 .*40\.0 us")
        self.assertIn("norm 10.0 us at 30", self.served("5 U U Down Enter"))

    def test_braces_go_through_named_steps(self):
        path = self.write("t.json", json.dumps([span("frame", 0, 50), span("frame", 100, 70), span("late", 110, 5)]))
        self.assertNotIn("late", screen("4 }", "--step", "frame", path))
        self.assertIn("late", screen("4 } }", "--step", "frame", path))
        self.assertRegex(screen("5", "--step", "frame", path), r"2 +100 us +70\.0 us")


if __name__ == "__main__":
    unittest.main()
