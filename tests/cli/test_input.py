"""Files as people save them give the same result as clean ones, and other formats are named."""
import bz2
import codecs
import gzip
import json
import lzma
import os
import shutil
import subprocess
import unittest

from harness import JSON_TRACES, LOGS, SAMPLES, TRACES, Case, report, rows, run, span, warning_kinds

CHATTER = b"[INFO] starting\n{'lr': 0.1}\n[1, 2]\n{\"config\": true}\n"


class SameResult(Case):
    def check(self, traces, change, warns=(), piped=False):
        for path in traces:
            with self.subTest(path=path):
                clean, data = report("events", path), change(path.read_bytes())
                changed = report("events", "-", stdin=data) if piped else report("events", self.input(data))
                self.assertTrue(clean["rows"])
                self.assertEqual(changed["rows"], clean["rows"])
                self.assertEqual(warning_kinds(changed), warning_kinds(clean) | set(warns))

    def test_byte_order_mark(self):
        self.check(TRACES, lambda data: codecs.BOM_UTF8 + data)

    def test_utf16(self):
        for mark, encoding in (("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "utf-16-le")):
            self.check(TRACES, lambda data: (mark + data.decode().replace("\n", "\r\n")).encode(encoding))

    def test_gzipped_utf16_through_a_pipe(self):
        self.check(TRACES, lambda data: gzip.compress(data.decode().encode("utf-16")), piped=True)

    def test_line_endings(self):
        for ending in (b"\r\n", b"\r", b"\r\r\n"):
            self.check(TRACES, lambda data: data.replace(b"\n", ending))

    def test_reformatted_json(self):
        for style in ({"indent": 4}, {"indent": "\t", "sort_keys": True}, {"separators": (" , ", " : ")}):
            self.check(JSON_TRACES, lambda data: json.dumps(json.loads(data), **style).encode())

    def test_colours_in_logs(self):
        self.check(LOGS, lambda data: b"".join(b"\033[1;32m" + line + b"\033[0m\n" for line in data.splitlines()))

    def test_text_before_json(self):
        for text in (CHATTER, CHATTER * 20000, b"step done\n" * 26200, b"\033[0mtrace: "):
            self.check(JSON_TRACES, lambda data: text + data, warns=["extra_text"])

    def test_text_after_json(self):
        for text in (b"Segmentation fault\n", CHATTER):
            self.check(JSON_TRACES, lambda data: data + text, warns=["extra_text"])

    def test_text_before_a_log(self):
        for path in LOGS:
            for text in (CHATTER, CHATTER * 20000):
                with self.subTest(path=path, length=len(text)):
                    self.assertEqual(rows("events", self.input(text + path.read_bytes())), rows("events", path))

    def test_several_gzip_members(self):
        self.check(TRACES, lambda data: b"".join(gzip.compress(data[i:i + 333]) for i in range(0, len(data), 333)))

    def test_bad_gzip_checksum(self):
        def spoil(data):
            zipped = bytearray(gzip.compress(data))
            zipped[-8] ^= 1
            return bytes(zipped)
        self.check(TRACES, spoil, warns=["checksum"])
        spoilt = self.input(spoil(TRACES[0].read_bytes()))
        for inflater in ("", "zlib"):
            done = run("--strict", spoilt, env={"TRACETOP_INFLATE": inflater})
            self.assertEqual(done.returncode, 1)
            self.assertIn(b"checksum", done.stderr)


class Settings(Case):
    def check(self, traces, settings, arguments):
        for path in traces:
            usual = run(*arguments, path)
            self.assertEqual(usual.returncode, 0)
            for env in settings:
                with self.subTest(path=path, env=env):
                    self.assertEqual(run(*arguments, path, env=env).stdout, usual.stdout)

    def test_inflater_threads_and_vectors_change_nothing(self):
        self.assertIn(b"zlib", run("--version", env={"TRACETOP_INFLATE": "zlib"}).stdout)
        settings = [{"TRACETOP_INFLATE": "zlib"}, {"TRACETOP_THREADS": "1"}, {"TRACETOP_THREADS": "7"},
                    {"TRACETOP_SIMD": "off"}]
        self.check(sorted(SAMPLES.glob("*.gz")), settings, ["-r", "tree", "-F", "csv"])
        self.check([SAMPLES / "train.json.gz"], settings, ["-r", "ops", "-F", "csv", "-g", "args.External id"])

    def test_the_c_locale_and_an_unknown_one(self):
        for form in ("csv", "json"):
            self.check(TRACES, [{"LC_ALL": "C"}, {"LC_ALL": "xx_XX.none"}], ["-r", "ops", "-F", form])

    @unittest.skipUnless(shutil.which("localedef"), "localedef is absent")
    def test_a_locale_with_a_decimal_comma(self):
        source = self.input(b'LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep "<U002E>"\ngrouping 3\n'
                            b"END LC_NUMERIC\n")
        subprocess.run(["localedef", "-c", "-i", source, self.folder / "comma"], capture_output=True, check=False)
        env = {"LC_ALL": "", "LANG": "C", "LC_CTYPE": "C", "LC_NUMERIC": "comma", "LOCPATH": str(self.folder)}
        point = subprocess.run(["locale", "decimal_point"], env={**os.environ, **env}, capture_output=True, check=False)
        if point.stdout.strip() != b",":
            self.skipTest("no locale can be compiled here")
        self.check(TRACES, [env], ["-r", "ops", "-F", "csv", "-f", "dur>0.5us"])


class OtherFormats(Case):
    def test_each_is_named_with_the_way_on(self):
        trace = TRACES[0].read_bytes()
        cases = [(gzip.compress(gzip.compress(trace)), "compressed twice", "gzip -dc"),
                 (lzma.compress(gzip.compress(trace)), "compressed twice", "xz -dc"),
                 (bz2.compress(lzma.compress(trace)), "compressed twice", "bzip2 -dc"),
                 (b"7z\xbc\xaf\x27\x1c\0\4", "7-Zip", "7z x"),
                 (b"NVIDIA Tegra Profiler Report 2@2@3\n\0\0", "nsys-rep", "nsys export -t sqlite"),
                 (b"\x0a\x04\x40\x01\x50\x01" * 9, "Perfetto", "traceconv json"),
                 (b"\x0a\x00" + b"\x0a\x04\x40\x01\x50\x01" * 9, "Perfetto", "traceconv json")]
        for data, name, command in cases:
            with self.subTest(name=name):
                path = self.input(data)
                self.assert_refused(run(path), name, f"{command} {path}")

    def test_the_command_can_be_pasted(self):
        path = self.write("my run's; trace", lzma.compress(gzip.compress(b"[]")))
        self.assert_refused(run(path), f"xz -dc '{self.folder}/my run'\\''s; trace' | tracetop -")
        self.assert_refused(run("-", stdin=path.read_bytes()), "xz -dc FILE | tracetop -")

    def test_what_is_no_trace_is_refused(self):
        for data in (b"", b" \n", b"hello\n", b'{"a": 1}', b"[1, 2]", bytes(range(256)), b"\0" * 5000, b"\x1f\x8b"):
            with self.subTest(data=data[:10]):
                self.assert_refused(run(self.input(data)), "input")

    def test_one_bad_event_costs_only_itself(self):
        for bad in (b'{"ph":"X","args":[}}', b'{"ph":"X","ts":', b"\0\0\0\0", b'{"ph":"X","name":"cut', b"17"):
            with self.subTest(bad=bad):
                data = b",\n".join([json.dumps(span("a")).encode(), bad, json.dumps(span("b", start=5)).encode()])
                result = report("events", self.input(b"[" + data + b"]"))
                self.assertEqual([row["name"] for row in result["rows"]], ["a", "b"])
                self.assertTrue(result["warnings"])


if __name__ == "__main__":
    unittest.main()
