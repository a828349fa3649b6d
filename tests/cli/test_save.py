"""A saved trace reopens with the same spans, and saving harms no other file."""
import gzip
import json
import os
import subprocess
import unittest

from harness import (CASES, JSON_TRACES, LOGS, SAMPLES, SEEDS, TRACES, TRACETOP, Case, pick, report, rows, run, span,
                     strict_json, text, trace, warning_kinds)

WHOLE = ("name", "cat", "pid", "tid", "start_ns", "dur_ns", "self_ns", "depth", "unfinished")
ALONE = ("name", "cat", "pid", "tid", "dur_ns")  # what does not depend on the other spans


def spans(columns, *arguments):
    return sorted((tuple(row[column] for column in columns) for row in rows("events", *arguments)), key=repr)


class SaveCase(Case):
    def save(self, *arguments, name="saved.json"):
        done = run("--save", self.folder / name, *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.folder / name


class RoundTrip(SaveCase):
    def check(self, *arguments, columns=WHOLE):
        with self.subTest(arguments=arguments):
            saved, expected = self.save(*arguments), spans(columns, *arguments)
            self.assertTrue(expected)
            self.assertIn("traceEvents", strict_json(saved.read_bytes()))
            self.assertEqual(spans(columns, saved), expected)
            self.assertEqual(spans(columns, self.save(saved, name="again.json")), expected)

    def test_each_family(self):
        for path in TRACES + [SEEDS / "chrome/clang.json"] + sorted(set(SAMPLES.glob("*.gz")) - {
                SAMPLES / "tenstorrent.csv.gz", SAMPLES / "tensile-slow.log.gz", SAMPLES / "train-slow.json.gz"}):
            self.check(path)

    def test_repaired_traces(self):
        for path in sorted((SEEDS / "scanner").iterdir()):
            self.check(path)
            self.assertEqual(run("--strict", self.save(path)).returncode, 0)

    def test_filtered(self):
        for path in TRACES:
            self.check("-f", "!name=" + '"%s"' % rows("events", path)[0]["name"], path, columns=ALONE)

    def test_merged(self):
        for path in TRACES:
            self.check("--merge", self.write("a", path.read_bytes()), self.write("b", path.read_bytes()))

    def test_merged_with_clocks_of_their_own(self):
        pair = [{"ph": phase, "name": "a", "cat": "c", "id": 1, "ts": ts} for phase, ts in zip("BbeE", (1, 2, 3, 4))]
        self.check("--merge", *(self.write(str(base), {"baseTimeNanoseconds": base, "traceEvents": pair})
                                for base in (7000, 500)))

    def test_pairs(self):
        def edges(script):
            return [{"ph": edge[0], "name": edge[1], "ts": int(edge[2:]), "cat": "c", "id": 1}
                    for edge in script.split()]
        for script in ("Ba0 Bb0 Eb5 Ea5", "Ba0 Bb1 Eb2 Bc3", "Ba0 Bb1 Ea2 Eb3", "ba0 ba1 ea2 ea3", "ba0 bb1 ea2 eb3",
                       "ba0 ba1 ea2", "Sa0 Fa4 Sa4 Fa6", "ba2 ea4 ba0 ea2", "ba0 ba0 ea0 ea3", "Ba0 Ea0 Ba0 Ea1",
                       "ba0 ba1 ea2 ea2 ba2"):
            self.check(self.write(script, edges(script)))

    def test_a_range_keeps_whole_spans(self):
        path = self.input([span("a", 0, 10), span("b", 20, 10), span("c", 40, 10)])
        self.assertEqual(spans(("name", "dur_ns"), self.save("--range", "25us..41us", path)),
                         [("b", 10000), ("c", 10000)])

    def test_a_filter_that_matches_nothing(self):
        for path in TRACES:
            self.assertIn("empty", warning_kinds(report("events", self.save("-f", "no-such-name", path))))

    def test_a_json_trace_keeps_its_family_and_reports(self):
        for path in JSON_TRACES:
            saved = self.save(path)
            self.assertEqual(rows("summary", saved)[0]["family"], path.parent.name)
            self.assertEqual(rows("ops", saved), rows("ops", path))

    def test_a_log_keeps_its_keys(self):
        for path, key in zip(LOGS, ("M", "risc")):
            kept = {str(row["args." + key]) for row in rows("ops", "-g", "args." + key, self.save(path))}
            self.assertEqual(kept, {str(row[key]) for row in rows("ops", "-g", key, path)})

    def test_every_digit_and_member_is_kept(self):
        event = b'{"ph":"X","ts":1798188532862686.001,"dur":1e0,"x":[18446744073709551617,0.10000000000000000001]}'
        saved = self.save(self.input(b'{"traceEvents":[' + event + b'],"other":{"a":1}}')).read_bytes()
        self.assertIn(event, saved)
        self.assertEqual(strict_json(saved)["other"], {"a": 1})

    def test_gzip_and_standard_output(self):
        plain = self.save(TRACES[0]).read_bytes()
        self.assertEqual(gzip.decompress(self.save(TRACES[0], name="saved.gz").read_bytes()), plain)
        self.assertEqual(run("--save", "-", "-", stdin=TRACES[0].read_bytes()).stdout, plain)

    def test_a_saved_log_keeps_its_wall_and_self_times(self):
        for path in SAMPLES / "tensile-slow.log.gz", CASES / "tensile-unknown-nested.log":
            saved = self.folder / "saved.json"
            text("--save", saved, path)
            self.assertEqual(rows("summary", saved)[0]["wall_ns"], rows("summary", path)[0]["wall_ns"])
            self.assertCountEqual(*(pick(rows("ops", each), "name", "total_ns", "self_ns") for each in (saved, path)))

    def test_a_repaired_duration_stays_repaired(self):
        saved = text("--save", "/dev/stdout", "-f", "name=add", CASES / "impossible-duration.json").encode()
        self.assertEqual(pick(rows("events", stdin=saved), "dur_ns"), [20000])


class OtherFiles(SaveCase):
    def test_an_input_is_never_overwritten(self):
        data = TRACES[0].read_bytes()
        path, soft, hard = self.input(data), self.folder / "soft", self.folder / "hard"
        soft.symlink_to(path)
        os.link(path, hard)
        for target in (path, soft, hard):
            self.assert_refused(run("--save", target, path), "is an input")
        self.assert_refused(run("--merge", "--save", path, self.folder), "is an input")
        with path.open("rb") as redirected:
            self.assert_refused(subprocess.run([TRACETOP, "--save", path, "-"], stdin=redirected, capture_output=True,
                                               check=False), "is an input")
        self.assertEqual(path.read_bytes(), data)

    def test_nor_is_a_hierarchy(self):
        hierarchy = self.input((SEEDS / "hierarchy/default.json").read_bytes())
        self.assert_refused(run("--hierarchy", hierarchy, "--save", hierarchy, LOGS[0]), "is an input")

    def test_a_reader_of_the_old_file_sees_all_of_it(self):
        with self.write("saved.json", b"old").open("rb") as reader:
            saved = self.save(TRACES[0])
            self.assertEqual(reader.read(), b"old")
        self.assertEqual(list(self.folder.iterdir()), [saved])

    def test_a_link_is_written_through(self):
        (self.folder / "link").symlink_to(self.write("real", b"old"))
        self.assertTrue(self.save(TRACES[0], name="link").is_symlink())
        self.assertEqual(spans(WHOLE, self.folder / "real"), spans(WHOLE, TRACES[0]))

    def test_a_name_of_the_greatest_length(self):
        self.assertEqual(spans(WHOLE, self.save(TRACES[0], name="n" * 255)), spans(WHOLE, TRACES[0]))

    def test_a_failure_writes_nothing(self):
        self.assert_refused(run("--save", self.folder / "saved", "-f", "nokey=1", TRACES[0]), "nokey")
        self.assert_refused(run("--save", self.folder, TRACES[0]), "cannot write")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_saving_to_standard_output_appends_to_a_log(self):
        log = self.write("log", "earlier\n")
        with log.open("ab") as file:
            subprocess.run([TRACETOP, "--save", "/dev/stdout"], input=trace([span("f")]), stdout=file, check=True)
        first, rest = log.read_text().split("\n", 1)
        self.assertEqual((first, len(json.loads(rest)["traceEvents"])), ("earlier", 1))

    def test_a_dangling_link_is_written_through(self):
        link = self.folder / "link.json"
        link.symlink_to("target.json")
        text("--save", link, stdin=trace([span("f")]))
        self.assertTrue(link.is_symlink())
        self.assertEqual(pick(rows("events", self.folder / "target.json"), "name"), ["f"])


if __name__ == "__main__":
    unittest.main()
