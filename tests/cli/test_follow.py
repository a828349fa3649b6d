"""--follow without a terminal. Run it under ThreadSanitizer too."""
import gzip
import json
import lzma
import os
import queue
import random
import signal
import subprocess
import threading
import unittest
import zlib

from harness import (SAMPLES, TRACETOP, Case, contents, failure, pick, report, run, span, strict_json, trace,
                     warning_kinds)

PATIENCE = int(os.environ.get("PATIENCE", "60"))
REMARKS = {"overlap", "ignored", "hierarchy", "outlier", "duplicate", "unmatched", "no_clock"}


class Follower:
    def __init__(self, test, name, *arguments):
        self.process = subprocess.Popen([TRACETOP, "--follow", "-r", name, "-F", "json", *map(str, arguments)],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.lines = queue.Queue()
        self.seen = []
        self.reader = threading.Thread(target=lambda: [self.lines.put(line) for line in self.process.stdout])
        self.reader.start()
        test.addCleanup(self.close)

    def close(self):
        self.process.kill()
        self.reader.join()
        self.process.__exit__(None, None, None)

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def until(self, condition):
        while True:
            self.seen.append(strict_json(self.lines.get(timeout=PATIENCE)))
            if condition(self.seen[-1]):
                return self.seen[-1]

    def until_calls(self, calls):
        return self.until(lambda state: sum(pick(state["rows"], "calls")) == calls)

    def end(self, number=None, status=0):
        """The last state, after a signal or else the end of the pipe."""
        if number:
            self.process.send_signal(number)
        else:
            self.process.stdin.close()

        self.errors = self.process.stderr.read().decode()
        assert self.process.wait(PATIENCE) == status, self.errors
        self.reader.join()
        while not self.lines.empty():
            self.seen.append(strict_json(self.lines.get()))
        return self.seen[-1] if self.seen else None


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def records(first, end, name="work"):
    return b"".join(json.dumps(span(name, 10 * i, 5)).encode() + b",\n" for i in range(first, end))


def pieces(data, chance, count):
    cuts = [0, *sorted(chance.sample(range(1, len(data)), count - 1)), len(data)]
    return [data[start:end] for start, end in zip(cuts, cuts[1:])]


class EveryFamily(Case):
    FAMILIES = {"clang.json": "tree", "simulated-training.json": "steps", "train.json": "path", "daisy.json": "tree",
                "daisy-aggregated.json": "slowest", "tensorcast.json": "averages", "tensile-slow.log": "problems",
                "tenstorrent.csv": "launches", "ops_perf_results.csv": "perf"}

    def test_a_file_in_random_pieces_ends_as_one_plain_load(self):
        for seed, (name, own_report) in enumerate(self.FAMILIES.items()):
            with self.subTest(name):
                chance = random.Random(seed)
                data = contents(SAMPLES / f"{name}.gz").encode()
                path = self.write(name, b"")
                followers = {wanted: Follower(self, wanted, path) for wanted in ("ops", own_report)}

                written = 0
                for piece in pieces(gzip.compress(data, 1) if seed % 2 else data, chance, 4):
                    append(path, piece)
                    written += len(piece)
                    if written > 4000 and len(piece) > 1000:
                        for follower in followers.values():
                            follower.until(lambda state: True)

                for wanted, follower in followers.items():
                    if not follower.seen:
                        follower.until(lambda state: True)
                    self.assertEqual(follower.end(signal.SIGTERM), report(wanted, path))
                    self.assertLessEqual(set().union(*map(warning_kinds, follower.seen)), REMARKS)

    def test_a_pipe_ends_as_one_plain_load(self):
        for path in sorted(SAMPLES.glob("*.gz")):
            with self.subTest(path.name):
                follower = Follower(self, "ops")
                for piece in pieces(path.read_bytes(), random.Random(1), 5):
                    follower.send(piece)
                self.assertEqual(follower.end(), report("ops", "-", stdin=path.read_bytes()))


class Growth(Case):
    def test_half_a_record_is_waited_for(self):
        for before in 1, 5000:
            follower = Follower(self, "ops")
            follower.send(b'{"traceEvents":[\n' + records(0, before) + b'{"ph":"X","name":"work","ts":1e6,"dur":1')
            state = follower.until_calls(before)
            self.assertEqual((state["growing"], state["warnings"]), (True, []))

            follower.send(b'000,"pid":1,"tid":1}]}')
            state = follower.until(lambda state: "growing" not in state)
            self.assertEqual(pick(state["rows"], "calls", "max_ns"), [(before + 1, 1_000_000)])

    def test_half_a_line_is_waited_for(self):
        follower = Follower(self, "ops")
        follower.send(b"collecting...\nTIMING:a:1\nTIMING:b:2")
        self.assertEqual(pick(follower.until_calls(1)["rows"], "name"), ["a"])
        follower.send(b"5\n")
        self.assertEqual(pick(follower.until_calls(2)["rows"], "name", "total_ns")[0], ("b", 25_000_000))

    def test_a_log_has_the_time_of_the_phase_that_is_running(self):
        done = b"TIMING:python_kernel_compilation:70\nTIMING:python_benchmark_problems:100\n"
        follower = Follower(self, "summary")
        follower.send(done + b"TIMING:python_kernel_compilation:50\n")
        self.assertEqual(follower.until(lambda state: state["totals"]["spans"] == 3)["totals"]["wall_ns"], 150_000_000)

    def test_gzip_is_read_as_far_as_it_is_flushed(self):
        packer = zlib.compressobj(wbits=31)
        path = self.write("t.gz", packer.compress(b"[" + records(0, 5000)) + packer.flush(zlib.Z_SYNC_FLUSH))
        follower = Follower(self, "ops", path)
        follower.until_calls(5000)

        append(path, packer.compress(records(5000, 5003)) + packer.flush(zlib.Z_SYNC_FLUSH))
        self.assertEqual(follower.until_calls(5003)["warnings"], [])

    def test_an_open_span_is_running_until_the_end_says_otherwise(self):
        follower = Follower(self, "events")
        follower.send(b'[{"ph":"B","name":"main","ts":0,"pid":1,"tid":1},' + records(0, 2))
        state = follower.until(lambda state: len(state["rows"]) == 3)
        self.assertEqual((pick(state["rows"], "unfinished"), state["warnings"]), ([1, 0, 0], []))
        self.assertEqual(warning_kinds(follower.end()), {"unfinished"})

    def test_arguments_can_be_filtered_while_it_grows(self):
        marked = json.dumps(span("marked", 1e6, 1, args={"n": 7})).encode()
        path = self.write("t.json", b"[" + records(0, 5000))
        follower = Follower(self, "ops", "-f", "args.n=7", path)
        follower.until_calls(0)
        append(path, marked)
        self.assertEqual(pick(follower.until_calls(1)["rows"], "name"), ["marked"])

    def test_a_damaged_event_does_not_hold_up_those_after_it(self):
        follower = Follower(self, "ops")
        follower.send(b"[" + records(0, 5000) + b'{"ph":"X","name":@},\n' + records(5000, 5003))
        self.assertEqual(warning_kinds(follower.until_calls(5003)), {"syntax"})

    def test_a_file_that_is_not_there_yet(self):
        follower = Follower(self, "ops", self.folder / "t.json")
        self.assertIn(b"nothing is there yet", follower.process.stderr.readline())
        self.write("t.json", trace([span("work")]))
        follower.until_calls(1)


class Rewriting(Case):
    def test_each_way_of_rewriting_starts_afresh(self):
        path = self.write("t.json", b"[" + records(0, 5000, "first"))
        follower = Follower(self, "ops", path)
        follower.until_calls(5000)

        def renamed(data):
            self.write("new", data).rename(path)

        def in_place(data):
            with path.open("r+b") as file:
                file.write(data)

        for name, calls, rewrite in (("longer", 6000, path.write_bytes), ("shorter", 10, path.write_bytes),
                                     ("renamed", 10, renamed), ("inplace", 10, in_place)):
            rewrite(b"[" + records(0, calls, name))
            follower.until(lambda state: pick(state["rows"], "name", "calls") == [(name, calls)])

    def test_a_change_in_the_middle_alone_is_seen(self):
        data = b"[" + records(0, 5000)
        path = self.write("t.json", data)
        follower = Follower(self, "ops", path)
        follower.until_calls(5000)

        with path.open("r+b") as file:
            file.seek(data.index(b"work", len(data) // 2))
            file.write(b"rest")
        follower.until(lambda state: "rest" in pick(state["rows"], "name"))

    def test_a_deleted_file_fails_at_the_end(self):
        path = self.write("t.json", trace([span("work")]))
        follower = Follower(self, "ops", path)
        follower.until_calls(1)
        path.unlink()
        self.assertIn(b"it is gone", follower.process.stderr.readline())
        follower.end(signal.SIGINT, status=2)
        self.assertIn("No such file", follower.errors)

    def test_children_of_a_running_phase_break_no_hierarchy(self):
        log = gzip.decompress((SAMPLES / "tensile-base.log.gz").read_bytes())
        follower = Follower(self, "summary", self.write("t.log", log[:120_000]))
        self.assertNotIn("hierarchy", warning_kinds(follower.until(lambda state: state["rows"])))


class Folders(Case):
    def test_the_end_is_a_plain_load_whatever_came_and_went(self):
        folder = self.folder / "later"
        follower = Follower(self, "summary", folder)
        self.assertIn(b"later", follower.process.stderr.readline())
        folder.mkdir()
        self.write("later/z.json", trace([span("work")]))
        follower.until(lambda state: len(state["rows"]) == 1)
        self.write("later/b.json", trace([span("work", 0, 5)]))
        follower.until(lambda state: len(state["rows"]) == 2)
        (folder / "b.json").rename(folder / "a.json")
        self.assertEqual(follower.end(signal.SIGINT), report("summary", folder))

    def test_a_late_ops_report_makes_no_second_run(self):
        log = gzip.decompress((SAMPLES / "tenstorrent.csv.gz").read_bytes())
        self.write("profile_log_device.csv", log)
        follower = Follower(self, "summary", self.folder)
        follower.until(lambda state: state["rows"])
        self.write("ops_perf_results_1.csv", gzip.decompress((SAMPLES / "ops_perf_results.csv.gz").read_bytes()))
        self.assertEqual(len(follower.until(lambda state: state["rows"])["rows"]), 1)

    def test_new_files_join_and_unfinished_ones_earn_no_warning(self):
        for options in [], ["--merge"]:
            with self.subTest(options):
                folder = self.folder / f"traces{len(options)}"
                folder.mkdir()
                follower = Follower(self, "ops", *options, folder)
                (folder / "a.json").write_bytes(trace([span("a")]))
                follower.until_calls(1)

                packed = lzma.compress(trace([span("c", 3 * i) for i in range(100)]))
                (folder / "empty.json").touch()
                (folder / "d.json.tmp").write_bytes(trace([span("d")]))
                (folder / "c.json.xz").write_bytes(packed[:-40])
                (folder / "b.json").write_bytes(b'{"traceEvents":[' + records(0, 2) + b'{"ph"')
                follower.until_calls(3)

                append(folder / "c.json.xz", packed[-40:])
                append(folder / "b.json", b':"X","name":"b","ts":99,"dur":1,"pid":1,"tid":1}]}')
                (folder / "empty.json").write_bytes(trace([span("e")]))
                follower.until_calls(105)
                (folder / "d.json.tmp").rename(folder / "d.json")
                follower.until_calls(106)

                last, plain = follower.end(signal.SIGINT), report("ops", *options, folder)
                self.assertCountEqual(last["rows"], plain["rows"])
                self.assertEqual([state["warnings"] for state in follower.seen], [[]] * len(follower.seen))

    def test_an_old_file_that_is_cut_is_damaged(self):
        path = self.write("old/t.json.xz", lzma.compress(b"[" + records(0, 50_000), preset=0)[:-200])
        os.utime(path, (0, 0))
        self.assertIn("truncated", warning_kinds(Follower(self, "ops", path.parent).until(lambda state: True)))

    def test_logs_merge_while_they_grow(self):
        first, second = self.write("logs/1.log", "TIMING:a:1\nTIMING:a:"), self.write("logs/2.log", "TIMING:b:1\n")
        follower = Follower(self, "ops", "--merge", first.parent)
        follower.until_calls(2)
        append(first, b"3\n")
        append(second, b"TIMING:b:4\n")
        follower.until_calls(4)
        self.assertEqual(follower.end(signal.SIGINT), report("ops", "--merge", first.parent))


class Options(Case):
    def test_the_gate_judges_the_last_state_alone(self):
        for limit, status in ("1ms", 1), ("1s", 0):
            follower = Follower(self, "ops", "--fail-above", limit)
            follower.send(b"[" + records(0, 1000))
            follower.until_calls(1000)
            follower.end(status=status)
            self.assertEqual(follower.errors.count("--fail-above"), status)

    def test_two_files_are_compared_as_they_grow(self):
        before, after = self.write("a.json", b"[" + records(0, 4)), self.write("b.json", b"[" + records(0, 1))
        follower = Follower(self, "diff", before, after)
        append(after, records(1, 6))
        follower.until(lambda state: pick(state["rows"], "a_calls", "b_calls") == [(4, 6)])

    def test_a_pipe_with_no_trace_fails_at_its_end(self):
        for data, words in (b"", "empty"), (b"just words\n", "no TIMING: records"):
            self.assertIn(words, failure("--follow", "-r", "ops", stdin=data))

    def test_what_cannot_be_followed_is_refused_at_once(self):
        path = self.write("t.json", trace([span("work")]))
        for options, words in ((["--save", "out.json"], "finished trace"), (["--validate"], "finished trace"),
                               (["--range", "soon"], "soon"), (["--merge", "-"], "cannot merge a pipe")):
            self.assert_refused(run("--follow", *options, path), words)


if __name__ == "__main__":
    unittest.main()
