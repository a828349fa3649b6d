"""The explorer while its input grows, is rewritten or goes. Run it under ThreadSanitizer too."""
import gzip
import json
import os
import re
import sqlite3
import time
import unittest

from replaying import SAMPLES, TRACETOP, span, trace
from test_terminal import Terminal, TmuxCase


def records(*spans):
    return "".join(json.dumps(each) + ",\n" for each in spans)


def beats(first, end, **more):
    return records(*(span("beat", 1000 * i, 500, **more) for i in range(first, end)))


class Following(TmuxCase):
    def follow(self, content, *options):
        self.path = self.write("t.json", content)
        self.start(TRACETOP, "--follow", *options, str(self.path))

    def append(self, text):
        with self.path.open("a") as file:
            file.write(text)

    def test_the_first_frame_waits_for_nothing(self):
        self.follow("")
        self.shows("t.json: no record yet")
        self.append('[{"ph":"B","name":"main","ts":0,"pid":1,"tid":1},' + beats(0, 2) + '{"ph":"X","na')
        self.assertNotIn("repair", self.shows(r"3 spans.*\n . following  data at \d\d:\d\d:\d\d  1 running"))
        self.keys("3")
        self.shows("main .* running")

    def test_the_filter_and_the_cursor_stay_as_rows_change_places(self):
        self.follow("[" + records(span("op_a", 0, 30), span("op_b", 100, 20), span("op_c", 200, 10), span("x", 300)))
        self.shows("4 spans")
        self.keys("4", "/", "op_", "Enter", "Down")
        self.shows("^>op_b")
        self.append(records(span("op_b", 400, 90), span("y", 500, 1000)))
        self.assertNotRegex(self.shows(r"^>op_b +2 .*\n op_a"), r"\n y ")

    def test_folds_stay(self):
        self.follow("[" + records(span("outer", 0, 90), span("inner", 1, 50), span("other", 100, 20)))
        self.shows("3 spans")
        self.keys("2", "g", "Space")
        self.assertNotIn("inner", self.shows("\u25b8 outer"))
        self.append(records(span("heavier", 200, 900)))
        self.assertNotIn("inner", self.shows("heavier.*\n>\u25b8 outer"))

    def ruler(self, pattern):
        return next(line for line in self.shows(pattern).splitlines() if "shown" in line)

    def test_the_timeline_keeps_the_live_edge_until_the_user_leaves_it(self):
        self.follow("[" + beats(0, 100))
        self.shows("100 spans")
        self.keys("3", "w", "w", "w", "w")
        shown = self.ruler(r" 6\.\d+ ms shown").split("shown")[0]

        self.append(beats(100, 200))
        ruler = self.ruler(r"200 spans(.*\n)+.*shown.*\b19\d ms")
        self.assertEqual(ruler.split("shown")[0], shown)

        self.keys(*"a" * 12, "i")
        before = self.ruler("Details")
        self.append(beats(200, 300))
        self.assertEqual(self.ruler("300 spans"), before)

    def test_a_folded_track_stays_folded_when_another_comes_before_it(self):
        self.follow("[" + records(span("outer", 0, 900, tid=5), span("inner", 100, 700, tid=5)))
        self.shows("2 spans")
        self.keys("3")
        self.shows("inner")
        self.keys("Space")
        self.shows(r"\A(?![\s\S]*inner)")
        self.append(records(span("first", 0, 900, tid=1), span("second", 100, 700, tid=1)))
        self.assertNotIn("inner", self.shows(r"second(.*\n)+>.*thread 5"))

    def test_a_rewritten_file_becomes_a_comparison_with_a_history(self):
        self.follow(trace([span("work", 0, 1000)]))
        self.shows("1.00 ms")
        self.write("t.json", trace([span("work", 0, 1500)]))
        self.shows(r"rewritten: wall 1.00 ms to 1.50 ms \(\+50.0%\)")
        self.write("new", trace([span("work", 0, 1200)])).rename(self.path)
        self.shows(r"run 1/2.*\n.*\n.*1.50 ms to 1.20 ms \(-20.0%\)  earlier 1.00 ms")
        self.keys("7")
        self.shows(r"work +1 +1 +1.50 ms +1.20 ms")

    def test_runs_that_come_and_go_under_the_help_are_not_lost(self):
        self.follow(trace([span("work", 0, 1000)]))
        self.shows("1.00 ms")
        self.keys("?")
        for duration in 2000, 3000:
            self.write("t.json", trace([span("work", 0, duration)]))
            time.sleep(1.5)
        self.keys("Escape")
        self.shows(r"2.00 ms to 3.00 ms \(\+50.0%\)  earlier 1.00 ms")

    def test_a_rerun_that_is_given_up_is_no_baseline(self):
        self.follow(trace([span("work", 0, 1000)]))
        self.shows("1.00 ms")
        self.write("t.json", '{"traceEvents":[' + records(span("given up", 0, 100)))
        self.shows("1.00 ms to 100 .s so far")
        self.write("t.json", trace([span("work", 0, 1500)]))
        self.assertNotIn("earlier", self.shows(r"1.00 ms to 1.50 ms \(\+50.0%\)"))

    def test_sides_that_the_user_chose_stay(self):
        self.follow(trace([span("first", 0, 1000), span("second", 1000, 500)]))
        self.shows("2 spans")
        self.keys("/", "first", "Enter", "A", "Escape")
        self.shows("second")
        self.keys("/", "second", "Enter", "B", "7")
        self.write("t.json", trace([span("first", 0, 3000), span("second", 3000, 700)]))
        self.assertRegex(self.shows("rewritten"), r"A t.json  first +B t.json  second(.*\n)+>first +1 +0 +3.00 ms")

    def test_a_prediction_keeps_the_run_it_was_made_of(self):
        self.follow(trace([span("work", 0, 1000)]))
        self.shows("1.00 ms")
        self.keys("4", "W", "C-u", "0.5", "Enter")
        self.shows("PREDICTED")
        self.write("t.json", trace([span("work", 0, 3000)]))
        screen = self.shows(r"run \d/3")
        self.assertRegex(screen, r"work +1 +1 +1.00 ms +500 .s")
        self.assertNotIn("T follows", screen)

    def test_a_commit_to_a_database_is_no_rerun(self):
        self.follow(gzip.decompress((SAMPLES / "simulated-rocprof.db.gz").read_bytes()))
        came = re.search("data at .{8}", self.shows("data at"))[0]
        time.sleep(1.1)
        database = sqlite3.connect(self.path)
        database.execute("create table more (x)")
        database.close()
        self.assertNotIn("rewritten", self.shows(rf"following  (?!{came})data at"))

    def test_truncation_and_deletion_leave_the_last_run_standing(self):
        self.follow(trace([span("work", 0, 1000)]))
        self.shows("1 span")
        self.write("t.json", "")
        self.shows("1 span.*\n.*being rewritten; this is the run before")
        self.path.unlink()
        self.shows("1 span.*\n.*the file is gone")
        self.write("t.json", "[" + beats(0, 3))
        self.shows("3 spans.*\n.*\n rewritten: wall 1.00 ms to 2.50 ms so far")

    def test_the_key_turns_it_on_and_off(self):
        self.path = self.write("t.json", '{"traceEvents":[' + beats(0, 2))
        self.start(TRACETOP, str(self.path))
        self.shows("2 spans.*1 repair")
        self.append(beats(2, 3))
        self.keys("T")
        self.assertNotRegex(self.shows("3 spans.*\n.*following"), "repair|rewritten")

        self.keys("T")
        self.shows(r"not following \(T\)")
        self.append(beats(3, 4))
        self.keys("2")
        self.shows("3 spans.*changed")
        self.keys("T")
        self.shows("4 spans")

    def test_reloading_a_merge_lists_its_folder_again(self):
        self.write("traces/a.json", trace([span("work")]))
        self.start(TRACETOP, "--merge", str(self.folder / "traces"))
        self.shows("1 span")
        self.write("traces/b.json", trace([span("work")]))
        self.keys("R")
        self.shows("2 spans")

    def test_a_folder_gains_runs(self):
        (self.folder / "traces").mkdir()
        self.start(TRACETOP, "--follow", str(self.folder / "traces"))
        self.shows("watching for files")
        self.write("traces/a.json", trace([span("work")]))
        self.shows("a.json .*1 span")
        self.write("traces/b.json", trace([span("work"), span("work", 5)]))
        self.shows("b.json has joined as run 2")
        self.keys("]")
        self.shows("b.json  run 2/2 .*2 spans")


class OnAPipe(unittest.TestCase):
    def start(self):
        reader, self.writer = os.pipe()
        self.addCleanup(os.close, self.writer)
        terminal = Terminal(self, "--follow", stdin=reader)
        os.close(reader)
        return terminal

    def test_q_while_the_writer_stalls(self):
        self.assertEqual(self.start().expect(b"waiting for a trace").type(b"q").status(), 0)

        for text in "TIMING:a:1\nTIMING:b:", "[" + beats(0, 5000) + '{"ph":':
            terminal = self.start()
            os.write(self.writer, text.encode())
            self.assertEqual(terminal.expect(b"Overview").type(b"q").status(), 0)

    def test_nothing_is_painted_while_nothing_comes(self):
        terminal = self.start()
        os.write(self.writer, b"TIMING:a:1\n")
        before = len(terminal.expect(b"Overview").expect(b"quit").read(0.5))
        self.assertEqual(len(terminal.read(1.2)), before)

    def test_a_pause_does_not_hold_up_the_writer(self):
        terminal = self.start()
        os.write(self.writer, b"TIMING:a:1\n")
        terminal.expect(b"Overview").type(b"T").expect(b"paused")
        os.write(self.writer, b"TIMING:later:1\n" * 20_000)
        self.assertIsNone(re.search(b"later", terminal.read(0.3)))
        terminal.type(b"T").expect(b"later")


if __name__ == "__main__":
    unittest.main()
