"""A database is only read, is not trusted, and may be damaged."""
import gzip
import sqlite3
import unittest
from contextlib import closing

from exports import ExportCase, launching, nsys
from harness import events_of, failure, pick, report, rows, run, text, warning_kinds

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
NAMES = ["run gemm", "cudaLaunchKernel", "gemm"]


def names(*arguments, **options):
    return pick(rows("events", *arguments, **options), "name")


class OnlyRead(ExportCase):
    def test_nothing_is_made_or_changed(self):
        for mode in "DELETE", "WAL":
            path = self.file(launching(), f"PRAGMA journal_mode = {mode}", f"{mode}/a?b#c%20.sqlite")
            before = path.read_bytes(), path.parent.stat().st_mtime_ns
            self.assertEqual(names(path, "-f", "args.start>0"), NAMES)
            self.assertEqual((path.read_bytes(), path.parent.stat().st_mtime_ns), before)
            self.assertEqual(list(path.parent.iterdir()), [path])

            path.parent.chmod(0o555)
            self.addCleanup(path.parent.chmod, 0o755)
            self.assertEqual(names(path), NAMES)

    def test_rows_in_a_log_are_missed_aloud(self):
        path = self.file(launching(), "PRAGMA journal_mode = WAL")
        with closing(sqlite3.connect(path)) as writer:
            writer.executescript("INSERT INTO NVTX_EVENTS SELECT * FROM NVTX_EVENTS")
            self.assertEqual(names(path), NAMES)
            self.assertIn("export.sqlite-wal", text(path))

    def test_pipes_and_gzip(self):
        data = self.file(launching()).read_bytes()
        for given in data, gzip.compress(data):
            self.assertEqual(names("-", "-f", "args.gridX=108", stdin=given), ["gemm"])


class Untrusted(ExportCase):
    def test_the_schema_never_runs(self):
        for script in [
                f"CREATE VIEW {nsys.MEMSET} AS {ENDLESS} SELECT i start, i end, 0 deviceId, 0 streamId FROM n",
                f"CREATE TRIGGER t AFTER INSERT ON StringIds BEGIN SELECT * FROM ({ENDLESS} SELECT i FROM n); END",
                "PRAGMA writable_schema = ON; INSERT INTO sqlite_master VALUES "
                f"('table', '{nsys.MEMSET}', '{nsys.MEMSET}', 0, 'CREATE VIRTUAL TABLE {nsys.MEMSET} USING absent()')",
                f"CREATE VIRTUAL TABLE {nsys.MEMSET} USING fts4(start, end); INSERT INTO {nsys.MEMSET} VALUES (1, 2)",
                f"ALTER TABLE {nsys.KERNEL} ADD COLUMN made AS ('gene' || 'rated')",
                '''CREATE TABLE "a""; DROP TABLE x; --%s" (start, end); CREATE TABLE "" (start, end);
                   INSERT INTO "a""; DROP TABLE x; --%s" VALUES (1, 2)''',
                f'ALTER TABLE {nsys.KERNEL} ADD COLUMN "a"" FROM %s"',
                "CREATE TABLE keyed (start PRIMARY KEY, end) WITHOUT ROWID; INSERT INTO keyed VALUES (1, 2)",
                f"CREATE INDEX backwards ON {nsys.KERNEL} (-start)"]:
            with self.subTest(script):
                path = self.file(launching(), script)
                self.assertEqual(names(path, "-f", "args.start>0"), NAMES)
                self.assertNotIn("generated", self.saved(path))

    def saved(self, path):
        saved = self.folder / "saved.json"
        saved.unlink(missing_ok=True)
        text("--save", saved, path)
        events_of(saved, parse_constant=self.fail)
        return saved.read_text(encoding="utf-8")

    def test_the_environment_stays_in_the_file(self):
        export = launching()
        export.string("TOKEN=planted")
        export.add("TARGET_INFO_SYSTEM_ENV", name="Hostname", value="planted-host")
        export.add("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE", value="TOKEN=planted")
        export.add("META_DATA_EXPORT", name="EXPORT_PARAM_INPUT_PATH_ABS", value="/home/planted/a.nsys-rep")
        export.add("PROCESSES", globalPid=nsys.global_id(nsys.PID), name="/home/planted/bin/python")
        export.add("PROCESSES", globalPid=nsys.global_id(7), name="planted-daemon")
        export.add("ThreadNames", globalTid=nsys.global_id(7, 7), nameId=export.string("planted-thread"))
        path = self.file(export)

        self.assertNotIn("planted", self.saved(path))
        for name in "summary", "events", "tree", "ops", "slowest", "timeline", "gpu", "ranks", "work", "path":
            for form in "text", "json":
                done = run("-r", name, "-F", form, path)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertNotIn(b"planted", done.stdout + done.stderr)

    def test_text_stays_text(self):
        export = launching(name="k\x1b[2J\"\\", odd=float("inf"), blob=b"\xff", words="\x1b]0;title\x07")
        export.add("TARGET_INFO_GPU", id=0, name="\"\x1b[2J")
        export.nvtx("x, sizes = [[1, \"\x1b", 50000, 60000)
        path = self.file(export, "UPDATE NVTX_EVENTS SET text = CAST(x'61ff1b5b324a' AS TEXT) WHERE rowid = 1;"
                                 'CREATE TABLE "\x1b[2J" (start, end); INSERT INTO "\x1b[2J" VALUES (1, 2)')

        self.assertNotIn("\x1b", self.saved(path))
        self.assertIn("k\x1b[2J\"\\", names(path))
        for arguments in [], ["-r", "ops", "-g", "args.words,shapes"], ["--validate"]:
            done = run(*arguments, path)
            self.assertNotIn("\x1b", (done.stdout + done.stderr).decode("utf-8"))


class Damaged(ExportCase):
    def long(self):
        export = nsys.Export()
        for number in range(1000):
            export.kernel("k", number * 10 + 1, number * 10 + 5, number)
        return self.file(export).read_bytes()

    def assert_repaired(self, path, kind):
        summary = report("summary", path)
        self.assertEqual(warning_kinds(summary), {kind})
        self.assertEqual([run(option, path).returncode for option in ("--strict", "--validate")], [1, 1])
        return summary["rows"][0]["spans"]

    def test_a_sound_one_passes(self):
        path = self.file(launching())
        self.assertEqual([run(option, path).returncode for option in ("--strict", "--validate")], [0, 0])

    def test_cut(self):
        data = self.long()
        for length in len(data) - 1, len(data) - 4096, len(data) - 10000:
            self.assertIn(self.assert_repaired(self.input(data[:length]), "truncated"), range(500, 1000))
        for length in 16, 99, 1000:
            self.assert_refused(run(self.input(data[:length])), "input", "cut off")

    def test_corrupt(self):
        data = self.long()
        self.assertIn(self.assert_repaired(self.input(data[:-4096] + b"\xff" * 4096), "corrupt"), range(500, 1000))
        self.assert_refused(run(self.input(data[:100] + b"\xff" * 3996 + data[4096:])), "damaged")

    def test_a_missing_table(self):
        self.assertEqual(names(self.file(launching(), f"DROP TABLE {nsys.RUNTIME}")), ["run gemm", "gemm"])
        self.assertEqual(self.assert_repaired(self.file(launching(), "DROP TABLE StringIds"), "bad_value"), 3)

    def test_a_missing_column(self):
        self.assertIn(f"{nsys.KERNEL} has no column end",
                      failure(self.file(launching(), f"ALTER TABLE {nsys.KERNEL} RENAME COLUMN end TO stop")))

    def test_a_missing_column_that_places_or_links(self):
        for column in "globalPid", "correlationId":
            path = self.file(launching(), f"ALTER TABLE {nsys.KERNEL} RENAME COLUMN {column} TO other")
            self.assert_repaired(path, "bad_value")
            self.assertIn(f"{nsys.KERNEL} has no column {column}", text(path))

    def test_an_unknown_version(self):
        path = self.file(launching(nsys.Export(version="4.0.0")))
        self.assert_repaired(path, "bad_value")
        self.assertIn("version is 4.0.0", text(path))

    def test_another_kind_of_database(self):
        self.assertIn("an SQLite database, but",
                      failure(self.file(nsys.Export(), "ALTER TABLE StringIds RENAME TO shopping")))


if __name__ == "__main__":
    unittest.main()
