"""Every compression opens as gzip does, and a tar or zip as a folder does."""
import bz2
import gzip
import io
import lzma
import os
import resource
import sqlite3
import stat
import struct
import tarfile
import unittest
import warnings
import zipfile

from harness import SAMPLES, TRACES, Case, failure, pick, report, rows, run, span, trace, warning_kinds


def zstd_frame(blocks):
    """Each block is (type, size, bytes). The window is 128 KiB."""
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        (size << 3 | kind << 1 | (n == len(blocks) - 1)).to_bytes(3, "little") + data
        for n, (kind, size, data) in enumerate(blocks))


def zstd(data):
    pieces = [data[at:at + 50000] for at in range(0, len(data) or 1, 50000)]
    return zstd_frame([(0, len(piece), piece) for piece in pieces])


def zstd_bomb(start, blocks):
    return zstd_frame([(0, len(start), start)] + [(1, 1 << 17, b" ")] * blocks)


COMPRESSIONS = {"zstd": zstd, "xz": lzma.compress, "bzip2": lambda data: bz2.compress(data, 1)}


def tar(members):
    """A member is a name with its bytes, or a TarInfo."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for member in members:
            if isinstance(member, tarfile.TarInfo):
                archive.addfile(member)
                continue
            info = tarfile.TarInfo(member[0])
            info.size = len(member[1])
            archive.addfile(info, io.BytesIO(member[1]))
    return out.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, data in members:
            archive.writestr(name, data)
    return out.getvalue()


ARCHIVES = {"tar": tar, "zip": zipped, "tar.gz": lambda members: gzip.compress(tar(members)),
            "tar.zst": lambda members: zstd(tar(members)), "tar.xz": lambda members: lzma.compress(tar(members))}


def one(name, **arguments):
    return trace([span(name, args=arguments)])


def many(count):
    return trace([span("a", 2 * n, args={"n": n}) for n in range(count)])


def names(*arguments, **options):
    return pick(rows("events", *arguments, **options), "name")


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))


class Packed(Case):
    def database(self):
        """An export of Nsight Systems with one kernel."""
        path = self.folder / "made.sqlite"
        connection = sqlite3.connect(path)
        connection.executescript("""
            CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
            INSERT INTO StringIds VALUES (1, 'gemm');
            CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, contextId, streamId, correlationId,
                                                     globalPid, demangledName, shortName, gridX);
            INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1000, 3000, 0, 1, 7, 1, 16777216, 1, 1, 42);""")
        connection.close()
        return path.read_bytes()


class Compressed(Packed):
    def test_files_pipes_streams_and_utf16(self):
        for kind, pack in COMPRESSIONS.items():
            for path in TRACES:
                data, clean = path.read_bytes(), report("events", path)
                for form in pack(data), pack(data[:99]) + pack(data[99:]), pack(data.decode().encode("utf-16")):
                    with self.subTest(kind=kind, path=path):
                        for found in report("events", self.input(form)), report("events", "-", stdin=form):
                            self.assertEqual(found["rows"], clean["rows"])
                            self.assertEqual(warning_kinds(found), warning_kinds(clean))

    def test_arguments_and_saving(self):
        for pack in COMPRESSIONS.values():
            for count in 10, 20000:
                data = pack(many(count))
                for path in self.input(data), "-":
                    saved = self.folder / "saved.json"
                    self.assertEqual(run("--save", saved, "-f", "args.n=7", path, stdin=data).returncode, 0)
                    self.assertEqual(names(saved), ["a"])
                    self.assertEqual(len(rows("events", "-f", "args.n=7", saved)), 1)

    def test_a_cut_or_damaged_one_shows_what_came_before(self):
        for kind, pack in COMPRESSIONS.items():
            data = pack(many(20000))
            half = pack(many(20000)[:600000])
            for form, warning in (data[:len(data) // 2], "truncated"), (half + half[:4] + b"\xff" * 99, None):
                with self.subTest(kind=kind, warning=warning):
                    found = report("ops", self.input(form))
                    self.assertTrue(0 < found["rows"][0]["calls"] < 20000)
                    self.assertIn(warning or "truncated", warning_kinds(found))
                    self.assertTrue(warning or warning_kinds(found) & {"corrupt", "extra_text"})

    def test_a_database(self):
        database = self.database()
        for pack in gzip.compress, *COMPRESSIONS.values():
            self.assertEqual(names("-f", "args.gridX=42", self.input(pack(database))), ["gemm"])
            self.assertEqual(names("-f", "args.gridX=42", "-", stdin=pack(database)), ["gemm"])

    def test_an_ops_report(self):
        log, ops = SAMPLES / "tenstorrent.csv.gz", SAMPLES / "tenstorrent-ops.csv"
        self.assertEqual(rows("launches", "--ops-csv", self.input(lzma.compress(ops.read_bytes())), log),
                         rows("launches", "--ops-csv", ops, log))

    def test_a_folder_of_many_needs_few_descriptors(self):
        for n in range(300):
            self.write(f"runs/{n}.json.zst", zstd(one(f"s{n}", n=n)))
        self.assertEqual(names("--merge", "-f", "args.n=299", self.folder / "runs", preexec_fn=few_descriptors),
                         ["s299"])


class Archives(Packed):
    def test_as_a_folder(self):
        members = [("r/rank10.json.gz", gzip.compress(one("ten", n=1))), ("r/rank2.json", one("two", n=1)),
                   ("r/rank3.json.xz", lzma.compress(one("three", n=1))), ("r/README", b"hello\n"),
                   ("r/rank2/b.json", one("deep", n=1).decode().encode("utf-16")), ("r/._rank2.json", one("no")),
                   ("r/inner.tar", tar([("a.json", one("no"))]))]
        for name, data in members:
            self.write(f"folder/{name}", data)

        for kind, pack in ARCHIVES.items():
            with self.subTest(kind=kind):
                path = self.input(pack(members + [("__MACOSX/r/x.json", one("no"))]))
                self.assertEqual(names("-f", "args.n=1", path), ["deep", "two", "three", "ten"])
                self.assertEqual(names(path), names(self.folder / "folder"))
                self.assertEqual(rows("ops", "--merge", path), rows("ops", "--merge", self.folder / "folder"))
                self.assertEqual(pick(rows("diff", "-d", path, self.folder / "folder"), "delta_ns"), [0] * 4)
                self.assertEqual(names(f"{path}/r/rank2.json"), ["two"])
                self.assertEqual(names(f"{path}/r/rank2"), ["deep"])
                self.assert_refused(run(f"{path}/absent"), "no such file")
                self.assert_refused(run(f"{path}/r/inner.tar"), "within another")

    def test_through_a_pipe(self):
        for pack in ARCHIVES.values():
            self.assertEqual(names("-f", "args.n=1", "-", stdin=pack([("a.json", one("a", n=1))])), ["a"])
            both = pack([("a.json", one("a")), ("b.json", one("b"))])
            self.assertEqual(sorted(names("--merge", "-", stdin=both)), ["a", "b"])
            self.assertEqual(pick(rows("ops", "--merge", "--what-if", "2:a", "-f", "a", "-", stdin=both), "total_ns"),
                             [2000])
            self.assert_refused(run("-", stdin=both), "--merge")

    def test_databases(self):
        database = self.database()
        for pack in ARCHIVES.values():
            path = self.input(pack([("a.sqlite", database), ("b.sqlite.gz", gzip.compress(database))]))
            self.assertEqual(names("-f", "args.gridX=42", path), ["gemm", "gemm"])

    def test_a_log_takes_its_ops_report(self):
        log, ops = SAMPLES / "tenstorrent.csv.gz", SAMPLES / "tenstorrent-ops.csv"
        path = self.input(zipped([("r/profile_log_device.csv.gz", log.read_bytes()),
                                  ("r/ops_perf_results_1.csv.xz", lzma.compress(ops.read_bytes()))]))
        self.assertEqual(rows("launches", path), rows("launches", "--ops-csv", ops, log))

    def test_names_links_and_devices_do_nothing(self):
        def special(name, kind, target=""):
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, target
            return info

        outside = self.write("outside.json", one("outside"))
        path = self.write("in/t.tar", tar([
            ("../up.json", one("up")), (f"{self.folder}/abs.json", one("abs")), ("e\033[31m%s.json", one("odd")),
            special("link.json", tarfile.SYMTYPE, str(outside)), special("hard.json", tarfile.LNKTYPE, str(outside)),
            special("same.json", tarfile.LNKTYPE, "../up.json"), special("fifo.json", tarfile.FIFOTYPE),
            special("device.json", tarfile.CHRTYPE)]))
        self.assertEqual(sorted(names(path, cwd=path.parent)), ["abs", "odd", "up", "up"])
        self.assertNotIn(b"\033", run(path).stdout)
        self.assertEqual(sorted(os.listdir(self.folder)), ["in", "outside.json"])

        link = zipfile.ZipInfo("link.json")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        self.assertEqual(names(self.input(zipped([(link, str(outside)), ("\u4e2d.json", one("a"))])),
                               env={"LC_ALL": "C"}), ["a"])

    def test_a_symbolic_link_reads_as_its_member_or_is_named(self):
        def link(name, target):
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            return info

        path = self.write("t.tar", tar([link("runs/latest.json", "../kept/./blob"), link("runs/lost.json", "gone"),
                                        ("kept/blob", one("kept"))]))
        self.assertEqual(names(f"{path}/runs/latest.json"), ["kept"])
        self.assertIn(b"lost.json", run(f"{path}/runs").stderr)

    def test_the_later_of_one_name_counts(self):
        self.assertEqual(names(self.input(tar([("a.json", one("old")), ("./a.json", one("new"))]))), ["new"])

    def test_damage_is_told(self):
        members = [("a.json", one("a")), ("b.json", many(100))]
        checksum = bytearray(gzip.compress(tar(members)))
        checksum[-8] ^= 1
        stored = zipped(members, zipfile.ZIP_STORED)
        for data in (tar(members)[:3000], tar(members)[:1024], bytes(checksum), stored[:3000],
                     stored.replace(b'"n": 77', b'"n": 78')):
            done = run("-r", "ops", self.input(data))
            self.assert_refused(done, "input: the archive is cut off or damaged")
            self.assertTrue(done.stdout)

    def test_an_encrypted_one_and_an_empty_one(self):
        data = bytearray(zipped([("a.json", one("a"))]))
        data[6] |= 1
        data[data.index(b"PK\1\2") + 8] |= 1
        self.assert_refused(run(self.input(bytes(data))), "encrypted")
        self.assert_refused(run(self.input(zipped([]))), "the archive has no files")

    def test_a_thousand_members_need_few_descriptors(self):
        path = self.input(tar([(f"{n}.json", (bytes, zstd)[n % 2](one(f"s{n}", n=n))) for n in range(1000)]))
        self.assertEqual(names("--merge", "-f", "args.n=999", path, preexec_fn=few_descriptors), ["s999"])

    def test_saving_spares_the_archive(self):
        path = self.input(tar([("a.json", one("a"))]))
        for given in path, f"{path}/a.json":
            self.assert_refused(run("--save", path, given), "is an input")


class Limit(Packed):
    def test_a_bomb_of_a_terabyte_or_in_many_parts(self):
        parts = [(f"{n}.json", zstd_bomb(one("a"), 800)) for n in range(200)]
        for data in zstd_bomb(one("a"), 8000) * 1000, zstd_bomb(self.database(), 80000), zipped(parts):
            self.assert_refused(run("--merge", self.input(data)), "limit of 200 times", "TRACETOP_UNPACK_GB")

    def test_declared_sizes_are_believed(self):
        info = tarfile.TarInfo("a.json")
        info.size = 10 ** 12
        data = bytearray(zipped([("a.json", one("a"))]))
        struct.pack_into("<I", data, 22, 4 * 10 ** 9)
        struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, 4 * 10 ** 9)
        for form in info.tobuf() + bytes(2048), bytes(data):
            self.assert_refused(run(self.input(form)), "limit of 200 times")

    def test_it_can_be_set(self):
        data = many(20000)
        forms = [pack([("a.json", data)]) for pack in ARCHIVES.values()]
        for form in *forms, zstd(data), gzip.compress(self.database() + bytes(len(data))):
            self.assertIn("limit of 500 kB", failure(self.input(form), env={"TRACETOP_UNPACK_GB": "0.0005"}))
            self.assertEqual(run(self.input(form), env={"TRACETOP_UNPACK_GB": "1"}).returncode, 0)


if __name__ == "__main__":
    unittest.main()
