"""Shapes on which the plain way would be too slow, so that another is taken. The answers must be the same."""
import gzip
import json
import re
import unittest

from harness import SAMPLES, Case, rows, run, span, trace


class Saving(Case):
    def saved(self, path):
        done = run("--save", "-", path)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)["traceEvents"]

    def test_ends_that_lie_far_from_their_beginnings_give_their_arguments(self):
        def event(phase, number, time, **arguments):
            return {"ph": phase, "name": "request", "cat": "net", "id": number, "ts": time, "pid": 1, "tid": 1,
                    "args": arguments}

        count = 3000
        events = [event("b", i, i, size=i, note="x" * 100) for i in range(count)]
        events += [event("e", i, count + i, status=-i) for i in range(count)]
        text = trace(events)

        for path in self.write("plain.json", text), self.write("zipped.json.gz", gzip.compress(text)):
            found = [(each["id"], each["args"]["size"], each["args"]["status"])
                     for each in self.saved(path) if each["ph"] == "b"]
            self.assertEqual(found, [(i, i, -i) for i in range(count)])

    def test_plain_and_odd_events_are_saved_alike(self):
        arguments = [{"a": [1, -0.5e-3, True, None, {}], "b c": " , : "}, {"text": "caf\u00e9 \"\\ \x7f"},
                     {"ph": "B"}, {"long": "y" * 5000}]
        events = [span("work", i, 1, args=each) for i, each in enumerate([{}, *arguments])]
        for style in {"indent": 2}, {"ensure_ascii": False}:
            self.assertEqual(self.saved(self.input(json.dumps({"traceEvents": events}, **style))), events)

        odd = trace(events[:1] + [span("work", 5, 1, args={"a": "ODD"})]).decode()
        for word in "007", "NaN", "1.":
            self.assertEqual(self.saved(self.input(odd.replace('"ODD"', word)))[1]["args"], {"a": word})


class Validating(Case):
    def test_an_event_is_not_excused_by_one_like_it(self):
        """Alone, no event has another to be taken for."""
        valid = json.loads(gzip.decompress((SAMPLES / "daisy.json.gz").read_bytes()))["traceEvents"][0]
        text = json.dumps(valid)

        def faults(*events):
            path = self.input('{"traceEvents":[' + ",".join(events) + "]}")
            place = f"traceEvents/{len(events) - 1}/"
            return [line.partition(place)[2] for line in run("--validate", path).stdout.decode().splitlines()
                    if place in line]

        found = 0
        for number in re.finditer(r"(?<=: )[0-9.]+", text):
            for other in "0", "0.0", "0.5", "2.5", "-3":
                changed = text[:number.start()] + other + text[number.end():]
                found += len(faults(changed))
                self.assertEqual(faults(text, changed), faults(changed), changed)
        self.assertGreater(found, 10)


class Depth(Case):
    def test_a_path_has_its_innermost_levels(self):
        path = self.input(trace([span(f"f{i}", i, 1000 - 2 * i) for i in range(300)]))
        paths = [row["path"] for row in rows("tree", path)]
        self.assertEqual(paths[255], [f"f{i}" for i in range(256)])
        self.assertEqual(paths[299], ["(further callers)", *(f"f{i}" for i in range(44, 300))])


if __name__ == "__main__":
    unittest.main()
