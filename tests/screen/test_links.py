"""Flows and counters in the timeline."""
import unittest

from replaying import CASES, Case, screen, span, trace


def selected(keys, path):
    """The name on the timeline's status line."""
    return screen(keys, path).splitlines()[-2].split()[0]


class Flows(Case):
    def test_j_follows_each_kind(self):
        for name, source, target in [("flow-async.json", "request", "workerA"), ("flow-fanout.json", "workerB", "post"),
                                     ("flow-from-kernel.json", "op", "k1"), ("flow-hex.json", "post", "workerA")]:
            with self.subTest(name):
                self.assertEqual(selected(f"/ text:name={source} Enter 6 Enter Backspace 3 J", CASES / name), target)

    def test_j_visits_every_end_of_a_fan(self):
        flow = {"name": "job", "cat": "c", "id": 1, "pid": 1, "bp": "e"}
        path = self.write("fan.json", trace([
            span("post", 0, 50), span("left", 60, 10, tid=2), span("right", 80, 10, tid=3),
            {**flow, "ph": "s", "ts": 1, "tid": 1}, {**flow, "ph": "f", "ts": 61, "tid": 2},
            {**flow, "ph": "f", "ts": 81, "tid": 3}]))
        self.assertEqual([selected("6 Enter" + " J" * presses, path) for presses in range(5)],
                         ["post", "left", "post", "right", "post"])
        self.assertRegex(screen("6 i", path, size="160x40"), r"flows to +left(.*\n)+.*flows to +right")


class Counters(Case):
    def test_one_peak_among_many_samples_is_drawn(self):
        samples = [{"ph": "C", "name": "queue", "pid": 1, "ts": at, "args": {"depth": 1000 if at == 54321 else 10}}
                   for at in range(100000)]
        shown = screen("3", self.write("peak.json", trace([span("main", 0, 100000), *samples])))
        self.assertEqual(next(line for line in shown.splitlines() if "depth" in line).count("\u2588"), 1)

    def test_an_empty_key_leaves_no_colon(self):
        sample = {"ph": "C", "name": "cycles", "pid": 1, "ts": 0, "args": {"": 5}}
        self.assertRegex(screen("3", self.write("c.json", trace([span("main", 0, 10), sample]))), r" cycles  ")


if __name__ == "__main__":
    unittest.main()
