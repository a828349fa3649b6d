"""Past a limit, out of memory or with nowhere to write, tracetop ends cleanly and says why."""
import gzip
import json
import os
import resource
import signal
import subprocess
import unittest
from pathlib import Path

from harness import LOGS, SAMPLES, TRACES, TRACETOP, Case, failure, report, rows, run, span, strict_json

MEBIBYTE = 1 << 20
BEFORE, AFTER = (json.dumps(span(name, ts)).encode() for name, ts in (("before", 0), ("after", 5)))

needs_memory_limit = unittest.skipIf(b"__asan_init" in Path(TRACETOP).read_bytes(),
                                     "AddressSanitizer cannot start under a limit on address space")


def run_limited(limit, most, *arguments):
    return subprocess.run([TRACETOP, *map(str, arguments)], capture_output=True, timeout=120, check=False,
                          preexec_fn=lambda: resource.setrlimit(limit, (most, most)))


class Limits(Case):
    def assert_skipped(self, done, limit):
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual([row["name"] for row in strict_json(done.stdout)["rows"]], ["before", "after"])
        self.assertIn(limit, done.stderr)

    def huge(self, head, filler, mebibytes, tail):
        return self.input(gzip.compress(head) + gzip.compress(filler * MEBIBYTE) * mebibytes + gzip.compress(tail))

    def test_depth(self):
        def nested(depth):
            event = b'{"ph":"X","name":"deep","ts":2,"dur":1,"args":{"a":' + b"[" * depth + b"]" * depth + b"}}"
            return self.input(b"[" + b",\n".join([BEFORE, event, AFTER]) + b"]")
        self.assertEqual(len(rows("events", nested(990))), 3)
        self.assertEqual(run("--save", self.folder / "saved", nested(990)).returncode, 0)
        self.assert_skipped(run("-r", "events", "-F", "json", nested(1000000)), b"limit of 1000 levels")

    def test_a_long_name_is_kept_whole(self):
        name = "n" * (3 * MEBIBYTE)
        self.assertEqual([len(row["name"]) for row in rows("ops", self.input([span(name)]))], [len(name)])

    @needs_memory_limit
    def test_an_event_larger_than_memory(self):
        path = self.huge(b"[" + BEFORE + b',{"ph":"X","name":"', b"n", 700, b'"},' + AFTER + b"]")
        self.assert_skipped(run_limited(resource.RLIMIT_AS, 600 * MEBIBYTE, "-r", "events", "-F", "json", path),
                            b"limit of 64 MiB")

    @needs_memory_limit
    def test_a_line_larger_than_memory(self):
        path = self.huge(b"TIMING:before:2\n", b"n", 300, b"\nTIMING:after:1\n")
        self.assert_skipped(run_limited(resource.RLIMIT_AS, 200 * MEBIBYTE, "-r", "ops", "-F", "json", path), b"")

    def many_threads(self):
        return self.input(b"[" + b"".join(b'{"ph":"X","ts":0,"dur":1,"tid":%d},' % i for i in range(1000001)))

    @needs_memory_limit
    def test_tracks(self):
        path = self.many_threads()
        self.assert_refused(run_limited(resource.RLIMIT_AS, 1000 * MEBIBYTE, path), "limit", "tracks")
        self.assert_refused(run_limited(resource.RLIMIT_AS, 60 * MEBIBYTE, path), "out of memory")

    @needs_memory_limit
    def test_any_shortage_of_memory_ends_cleanly(self):
        path, saved = SAMPLES / "train.json.gz", self.folder / "saved.gz"
        statuses = set()
        for kibibytes in [*range(7000, 16000, 300), 1000000]:
            done = run_limited(resource.RLIMIT_AS, kibibytes * 1024, "--save", saved, path)
            if done.returncode == 127:  # the libraries did not fit
                continue
            with self.subTest(kibibytes=kibibytes):
                statuses.add(done.returncode)
                if done.returncode:
                    self.assert_refused(done, "memory")
                else:
                    self.assertEqual(rows("ops", saved), rows("ops", path))
                    saved.unlink()
                self.assertEqual(list(self.folder.iterdir()), [])
        self.assertIn(0, statuses)

    def test_repetition_does_not_stall_the_reader(self):
        for data, status in ((b"[" + BEFORE + b"x" + b',{"a":[' * 2000000, 0), (b"\n" * (17 * MEBIBYTE) + b"x", 2),
                             (json.dumps([span("f<>" + "ab(" * 3000000)]).encode(), 0)):
            with self.subTest(data=data[:80]):
                self.assertEqual(run(self.input(data)).returncode, status)

    def test_a_very_deep_call_tree(self):
        path = self.input([span("f", start=i, duration=2 * (100000 - i)) for i in range(100000)])
        self.assertEqual(rows("ops", path)[0]["outer_ns"], 200000 * 1000)
        for arguments in (["-r", "summary"], ["-r", "tree", "-n", "5"], ["-r", "timeline"], ["-f", "under=f"]):
            self.assertEqual(run(*arguments, path).returncode, 0)

    def test_endless_input_that_is_no_trace_is_refused(self):
        self.assertIn("binary data", failure("-r", "ops", "/dev/zero"))
        with subprocess.Popen(["yes", "no record here " * 60], stdout=subprocess.PIPE) as endless:
            done = subprocess.run([TRACETOP, "-r", "ops"], stdin=endless.stdout, capture_output=True, check=False)
        self.assertRegex(done.stderr, b"limit of 256 MiB")


class Overflow(Case):
    def test_times_out_of_range_are_skipped_and_counted(self):
        events = [span("ok"), span("a", start=1e30), span("b", duration=1e30), span("c", start=-2 ** 63),
                  span("d", start=39 * 10 ** 14, duration=39 * 10 ** 14)]
        result = report("events", self.input(events))
        self.assertEqual([row["name"] for row in result["rows"]], ["ok"])
        self.assertEqual([(each["kind"], each["count"]) for each in result["warnings"]], [("bad_time", 4)])

    def test_sums_go_past_64_bits(self):
        longest = 2 ** 61 // 1000
        path = self.input([span("a", duration=longest, tid=i) for i in range(16)])
        for name in ("ops", "tree"):
            row = rows(name, path)[-1]
            self.assertEqual((row["total_ns"], row["self_ns"], row["avg_ns"]),
                             (16000 * longest, 16000 * longest, 1000 * longest))

    def test_a_log_too_long_to_lay_out(self):
        self.assert_refused(run(self.input(b"TIMING:library_loading:3000000000\n" * 9)), "input")

    def test_merged_clocks_that_are_ages_apart(self):
        paths = [self.write(str(base), {"baseTimeNanoseconds": base, "traceEvents": [span("a", start=ts)]})
                 for base, ts in ((-9 * 10 ** 18, -39 * 10 ** 14), (9 * 10 ** 18, 39 * 10 ** 14))]
        self.assert_refused(run("--merge", *paths), str(paths[1]), "clock")


class NowhereToWrite(Case):
    @unittest.skipUnless(os.path.exists("/dev/full"), "there is no /dev/full")
    def test_a_full_disk(self):
        for arguments in (["-r", "summary"], ["-r", "events", "-F", "csv"], ["--save", "-"], ["--help"]):
            with self.subTest(arguments=arguments), open("/dev/full", "wb") as full:
                self.assert_refused(subprocess.run([TRACETOP, *arguments, SAMPLES / "train.json.gz"], stdout=full,
                                                   stderr=subprocess.PIPE, check=False), "No space left")

    def test_a_failed_save_leaves_the_old_file(self):
        for name in ("saved.json", "saved.json.gz"):
            saved = self.write(name, b"old")
            self.assert_refused(run_limited(resource.RLIMIT_FSIZE, 4096, "--save", saved, SAMPLES / "train.json.gz"),
                                name, "cannot write")
            self.assertEqual(saved.read_bytes(), b"old")
        self.assertEqual(len(list(self.folder.iterdir())), 2)

    def test_a_closed_pipe_is_quiet(self):
        for ignores_signal in (False, True):
            reader, writer = os.pipe()
            os.close(reader)
            done = subprocess.run([TRACETOP, "-r", "events", TRACES[0]], stdout=writer, stderr=subprocess.PIPE,
                                  restore_signals=not ignores_signal, check=False)
            os.close(writer)
            if ignores_signal:
                self.assert_refused(done, "Broken pipe")
            else:
                self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, b""))

    def test_a_pipe_is_read_without_a_temporary_folder(self):
        env = {"TMPDIR": str(self.folder / "absent")}
        for path in (TRACES[0], LOGS[0]):
            self.assertEqual(rows("ops", "-", stdin=path.read_bytes(), env=env), rows("ops", path))
        self.assert_refused(run("--save", "-", "-", stdin=TRACES[0].read_bytes(), env=env), "TMPDIR")


if __name__ == "__main__":
    unittest.main()
