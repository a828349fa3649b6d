"""The real program on a pseudo-terminal, and in tmux where the screen itself must be read."""
import base64
import fcntl
import json
import os
import re
import select
import shlex
import signal
import struct
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

from replaying import SAMPLES, TRACETOP, Case

TRACE = SAMPLES / "clang.json.gz"
PATIENCE = int(os.environ.get("PATIENCE", "60"))
LEAVES_SCREEN = b"\x1b[?1049l"


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what()}")
        time.sleep(0.02)


class Terminal:
    def __init__(self, test, *arguments, stdin=None, ignore_hangup=False, **environment):
        self.master, self.slave = os.openpty()
        self.resize(80, 24)
        self.modes = termios.tcgetattr(self.slave)
        self.output = b""

        def take_terminal():
            fcntl.ioctl(1, termios.TIOCSCTTY, 0)
            for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            signal.signal(signal.SIGHUP, signal.SIG_IGN if ignore_hangup else signal.SIG_DFL)

        inherited = {key: value for key, value in os.environ.items() if key not in ("NO_COLOR", "LINES", "COLUMNS")}
        self.process = subprocess.Popen(
            [TRACETOP, *map(str, arguments)], stdin=self.slave if stdin is None else stdin, stdout=self.slave,
            stderr=self.slave, start_new_session=True, preexec_fn=take_terminal,
            env={**inherited, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8", **environment})
        test.addCleanup(self.close)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.hang_up()
        os.close(self.slave)

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def resize(self, width, height):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", height, width, 0, 0))

    def read(self, seconds=0):
        while self.master is not None and select.select([self.master], [], [], seconds)[0]:
            self.output += os.read(self.master, 65536)
        return self.output

    def expect(self, text):
        wait_for(lambda: text in self.read(), lambda: f"{text!r} in {self.output[-1500:]!r}")
        return self

    def type(self, keys):
        os.write(self.master, keys)
        return self

    def status(self):
        wait_for(lambda: self.read() is not None and self.process.poll() is not None, lambda: "the exit")
        self.read()
        return self.process.returncode

    def tour(self):
        """Everything written while each pane is drawn."""
        self.expect(b"quit").type(b"2").expect(b"Callers").type(b"3").expect(b"shown").type(b"4").expect(b"Avg")
        assert self.type(b"q").status() == 0
        return self.output


class OnAPty(unittest.TestCase):
    def test_a_hang_up_ends_it_even_when_the_signal_is_ignored(self):
        for ignored in (False, True):
            terminal = Terminal(self, TRACE, ignore_hangup=ignored).expect(b"quit")
            terminal.hang_up()
            self.assertIn(terminal.status(), (0,) if ignored else (0, -signal.SIGHUP))

    def test_every_way_out_restores_the_terminal(self):
        for number in (None, signal.SIGINT, signal.SIGTERM, signal.SIGABRT):
            with self.subTest(number):
                terminal = Terminal(self, TRACE).expect(b"quit")
                if number:
                    terminal.process.send_signal(number)
                else:
                    terminal.type(b"q")
                self.assertEqual(terminal.status(), -number if number else 0)
                self.assertEqual(termios.tcgetattr(terminal.slave), terminal.modes)
                for restoring in (re.escape(LEAVES_SCREEN), rb"\x1b\[\?25h", rb"1000l"):
                    self.assertRegex(terminal.output[-200:], restoring)

    def test_the_c_locale_gets_ascii(self):
        self.assertTrue(Terminal(self, TRACE, LC_ALL="C").tour().isascii())
        self.assertFalse(Terminal(self, TRACE).tour().isascii())

    def test_colour_depth_follows_terminfo(self):
        rich, basic = rb"38;5;\d+", rb"\x1b\[3[1-6]m"
        for name, wanted, unwanted in (("tmux-256color", rich, None), ("xterm", basic, rich), ("screen", basic, rich),
                                       ("vt100", None, basic)):
            with self.subTest(name):
                output = Terminal(self, TRACE, TERM=name).tour()
                self.assertTrue(not wanted or re.search(wanted, output))
                self.assertFalse(unwanted and re.search(unwanted, output))

    def test_a_dumb_or_unknown_terminal_gets_a_message(self):
        for name in ("dumb", "no-such-terminal"):
            terminal = Terminal(self, TRACE, TERM=name)
            self.assertEqual(terminal.status(), 2)
            self.assertIn(b"set TERM", terminal.output)

    def test_no_color(self):
        output = Terminal(self, TRACE, NO_COLOR="1").tour()
        self.assertNotRegex(output, rb"[\[;](3[0-8]|4[0-8])[;m]")
        self.assertIn(b"[1 Overview]", output)

    def test_escape_does_not_wait_for_more_unless_asked_to(self):
        # With a long ESCDELAY the two bytes of a cursor key may come far apart; by default they are two keys.
        for environment, is_one_key in (({}, False), ({"ESCDELAY": "30000"}, True)):
            terminal = Terminal(self, TRACE, **environment).expect(b"quit").type(b"\x1b")
            time.sleep(0.6)
            terminal.type(b"OB7").expect(b"side by side" if is_one_key else b"Timelines")  # a lone B marks a side

    def test_piped_input_takes_keys_from_the_terminal(self):
        with subprocess.Popen(["cat", TRACE], stdout=subprocess.PIPE) as cat:
            terminal = Terminal(self, stdin=cat.stdout).expect(b"(stdin)").type(b"6i").expect(b"duration")
            self.assertEqual(terminal.type(b"q").status(), 0)

    def test_a_long_load_shows_progress_and_stops(self):
        reader, writer = os.pipe()
        os.write(writer, b'[{"ph":"X","name":"a","ts":0,"dur":1},')
        terminal = Terminal(self, stdin=reader).expect(b"Esc stops").type(b"\x1b")
        self.assertEqual(terminal.status(), 2)
        self.assertIn(b"interrupted", terminal.output)
        os.close(reader)
        os.close(writer)

    def test_keys_stop_a_load_that_waits_on_another_thread(self):
        with tempfile.TemporaryDirectory() as folder:
            os.mkfifo(f"{folder}/stalled")
            for keys in b"\x1b", b"jjq":
                terminal = Terminal(self, TRACE, f"{folder}/stalled").expect(b"Esc stops").type(keys)
                self.assertEqual(terminal.status(), 2)

    def test_unknown_key_sequences_do_nothing(self):
        terminal = Terminal(self, TRACE, TERM="screen-256color").expect(b"quit").type(b"4").expect(b"Avg")
        before = len(terminal.read(0.2))
        terminal.type(b"\x1b[1;5C\x1b[2;7~\x1bO5q\x1b[[B\x1b[7$Y").expect(b"tracetop -r ops")
        self.assertNotRegex(terminal.output[before:], b"Findings|Marked|no use")

    def test_direct_colour_gets_red_green_and_blue(self):
        entry = r"direct, RGB, colors#0x1000000, setaf=\E[38;%p1%dm, setab=\E[48;%p1%dm, use=xterm-256color," + "\n"
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["tic", "-x", "-o", folder, "-"], input=entry.encode(), capture_output=True, check=True)
            output = Terminal(self, TRACE, TERM="direct", TERMINFO=folder).tour()

        colours = {int(number) for number in re.findall(rb"\[38;(\d+)m", output)}
        self.assertIn(0x0087D7, colours)
        self.assertTrue(any(colour >> 16 > colour & 0xFF for colour in colours))

    def test_a_bad_sort_is_an_error(self):
        terminal = Terminal(self, TRACE, "--sort", "weight")
        self.assertEqual(terminal.status(), 2)
        self.assertIn(b"no column 'weight'", terminal.output)

    def test_no_mouse_never_turns_reporting_on(self):
        self.assertIn(b"1000h", Terminal(self, TRACE).tour())
        self.assertNotIn(b"1000h", Terminal(self, TRACE, "--no-mouse").tour())

    def test_a_click_reaches_the_tabs(self):
        Terminal(self, TRACE).expect(b"quit").type(b"\x1b[<0;16;2M\x1b[<0;16;2m").expect(b"Callers")

    def test_copying_uses_osc_52(self):
        output = Terminal(self, TRACE).expect(b"quit").type(b"4Y").expect(b"\x07").output
        copied = base64.b64decode(re.search(rb"\x1b\]52;c;([^\x07]*)\x07", output)[1]).decode()
        self.assertEqual(shlex.split(copied), ["tracetop", "-r", "ops", str(TRACE)])

    def test_idle_is_silent_and_asleep(self):
        terminal = Terminal(self, TRACE).expect(b"quit")
        status = Path(f"/proc/{terminal.process.pid}/status")

        def wakeups():
            return re.findall(r"ctxt_switches:\s*(\d+)", status.read_text()) if status.exists() else None

        before = terminal.read(0.5), wakeups()
        self.assertEqual((terminal.read(0.7), wakeups()), before)


class TmuxCase(Case):
    def tmux(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self.folder / "socket"), *words]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8",
                              env={**os.environ, "LC_ALL": "C.UTF-8", "NO_COLOR": ""}).stdout

    def start(self, *command):
        self.tmux("start-server", ";", "set", "-g", "status", "off", ";", "set", "-g", "default-terminal",
                  "screen-256color", ";", "new-session", "-d", "-x", "80", "-y", "24", "env", *map(str, command))
        self.addCleanup(self.tmux, "kill-server")

    def shows(self, pattern):
        wait_for(lambda: re.search(pattern, self.tmux("capture-pane", "-p"), re.M),
                 lambda: f"{pattern!r} in\n{self.tmux('capture-pane', '-p')}")
        return self.tmux("capture-pane", "-p")

    def keys(self, *keys):
        self.tmux("send-keys", *keys)


class InTmux(TmuxCase):
    def test_resizing_keeps_the_prompt_and_the_selection(self):
        self.start(TRACETOP, TRACE)
        self.shows("quit")
        self.keys("4", "Down", "Down", "/")
        before = self.shows(r" 3/\d+\n /")
        for width, height, pattern in ((1, 1, ""), (30, 5, "too small"), (150, 40, "Stddev"), (80, 24, "")):
            self.tmux("resize-window", "-x", str(width), "-y", str(height))
            self.shows(pattern)
        self.shows(r"\A" + re.escape(before))

    def test_suspending_gives_the_shell_back_and_fg_repaints(self):
        self.start("PS1=ready$", "sh", "-i")
        self.keys(shlex.join([TRACETOP, str(TRACE)]), "Enter")
        self.shows("quit")
        self.keys("4", "C-z")
        self.shows(r"Stopped(.*\n)+ready")
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on}#{mouse_any_flag}").strip(), "00")
        self.tmux("resize-window", "-x", "150", "-y", "30")
        self.keys("fg", "Enter")
        self.shows(r"\A tracetop(.*\n){29}.{140,}quit")
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on}#{mouse_any_flag}").strip(), "11")
        self.keys("2")
        self.shows("Callers")

    def test_wide_text_keeps_columns_aligned(self):
        trace = self.folder / "wide.json"
        trace.write_text(json.dumps([{"ph": "X", "name": name, "ts": at, "dur": 7} for at, name in
                                     ((0, "\u4e2d" * 70), (10, "plain\x1b[2J"))]))
        self.start(TRACETOP, trace)
        self.shows("quit")
        self.keys("4")
        lines = self.shows(r"Total(.*\n)+.*1/2").splitlines()[3:5]
        self.assertEqual(*[line.index("7.00 us") + line.count("\u4e2d") for line in lines])

    def test_no_black_or_white_text_on_the_default_background(self):
        self.start(TRACETOP, TRACE)
        self.shows("quit")
        for key, pattern in (("1", "Findings"), ("3", "shown"), ("4", "Avg")):
            self.keys(key)
            self.shows(pattern)
            ink = paper = None
            painted = self.tmux("capture-pane", "-p", "-e")
            self.assertIn("38;5;", painted)
            for codes, character in re.findall(r"\x1b\[([\d;]*)m|(\S)", painted):
                for code in re.findall(r"[34]8;5;\d+|\d+", codes):
                    ink = None if code in ("0", "39") else code if code[0] in "39" and len(code) > 1 else ink
                    paper = None if code in ("0", "49") else code if code[0] == "4" and len(code) > 1 else paper
                self.assertFalse(character and not paper and ink in ("30", "37", "90", "97", "38;5;16"), character)

    def test_a_file_overwritten_meanwhile_is_noticed_and_reloaded(self):
        trace = self.folder / "t.json"
        trace.write_text('[{"ph":"X","name":"old","ts":0,"dur":10,"args":{"key":"first"}}]')
        self.start(TRACETOP, trace)
        self.shows("quit")
        trace.write_text('[{"ph":"X","name":"old","ts":0,"dur":30,"args":{"key":"other"}}] ')
        self.keys("6", "i")
        self.assertNotIn("other", self.shows("has changed since"))
        self.keys("R", "i", "7")
        self.shows("B is 20.0 us slower")


if __name__ == "__main__":
    unittest.main()
