"""husk record and run leave a program as Python would, and lose nothing to bad input."""
import signal
import subprocess
import sys

from support import HUSK, HuskTest

LAST_ERROR = """SELECT class, line, fatal FROM errors WHERE event = (SELECT max(id) FROM events)"""
CALLS = "SELECT name FROM events WHERE kind = 'call'"


def heed_ctrl_c():
    """A shell starts background jobs with it ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class AsPython(HuskTest):
    def compare(self, text, *words, status=0):
        (self.folder / "neighbour.py").write_text("value = 5")
        (self.folder / "script.py").write_text(text)
        expected = self.run_command(sys.executable, *words, status=status, input="typed")
        found = self.husk("run", *words, status=status, input="typed")
        self.assertEqual((found.stdout, found.stderr), (expected.stdout, expected.stderr))

    def test_arguments_streams_and_module(self):
        text = ("import sys, pickle, neighbour\nclass A: pass\npickle.dumps(A())\n"
                "print(sys.argv, __name__, __file__, input(), neighbour.value, sys.path[0])")
        self.compare(text, "script.py", "--help", "a b")
        self.compare(text, "-m", "script", "-o")

    def test_exit_status(self):
        self.compare("raise SystemExit(3)", "script.py", status=3)
        self.compare("raise SystemExit('bye')", "script.py", status=1)

    def test_traceback(self):
        self.compare("def f():\n  try: 1 / 0\n  finally: {}[1]\nf()", "script.py", status=1)

    def test_syntax_error(self):
        self.compare("x = (1,\n", "script.py", status=1)


class Endings(HuskTest):
    def test_an_exception_ends_the_trace(self):
        done = self.record("""
            def f(x):
                return {}[x.sum().shape]
            vmap(grad(f))(torch.ones(2, 3))""", status=1)
        self.assertEqual(done.stderr.count('  File "'), 2, done.stderr)
        self.assertEqual(self.rows(LAST_ERROR), [("KeyError", 3, 1)])
        self.assertEqual(self.rows("SELECT count(*) FROM errors"), [(1,)])
        self.assertEqual(self.rows("SELECT value FROM info WHERE key = 'state'"), [("complete",)])

    def test_a_caught_error_is_recorded_but_not_fatal(self):
        self.record("""
            try:
                torch.ones(2) + torch.ones(3)
            except RuntimeError:
                pass""")
        self.assertEqual(self.rows(LAST_ERROR), [("RuntimeError", 3, 0)])

    def test_ctrl_c_ends_the_trace(self):
        script = self.write("""
            def f(x):
                print(flush=True)
                while True: x = x.sin()
            vmap(f)(torch.ones(2))""")
        with subprocess.Popen([HUSK, "record", "--python", sys.executable, script], cwd=self.folder,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              preexec_fn=heed_ctrl_c) as child:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            self.assertEqual(child.wait(60), -signal.SIGINT)
        self.assertIn(self.rows(LAST_ERROR), [[("KeyboardInterrupt", line, 1)] for line in (3, 4)])
        self.assertEqual(self.rows("SELECT id FROM events WHERE last IS NULL"), [])

    def test_threads_and_exit_handlers_are_recorded_and_a_forked_child_is_not(self):
        self.record("""
            import atexit, os, sys, threading, time
            atexit.register(lambda: torch.eye(1))
            if os.fork() == 0:
                sys.exit(torch.zeros(()).int().item())
            os.wait()
            threading.Thread(target=lambda: time.sleep(0.1) or torch.ones(1)).start()""")
        self.assertEqual(self.rows("SELECT name, thread FROM events WHERE kind = 'call'"),
                         [("eye", 0), ("ones", 1)])


class Regions(HuskTest):
    def test_only_the_region_is_recorded(self):
        self.husk("run", self.write("""
            x = torch.ones(2)
            with husk.record("part.husk", values="stats"):
                x.sin()
            x.cos()"""))
        self.assertEqual(self.rows(CALLS, "part.husk"), [("sin",)])

    def test_a_region_within_a_recording_goes_to_both(self):
        self.record("""
            with husk.record("part.husk"):
                x = torch.ones(2)
            x.cos()""")
        self.assertEqual(self.rows(CALLS, "part.husk"), [("ones",)])
        self.assertEqual(self.rows(CALLS), [("ones",), ("cos",)])

    def test_an_exception_ends_the_region_and_goes_on(self):
        self.husk("run", self.write("""
            with husk.record("part.husk"):
                torch.ones(2)[5]"""), status=1)
        self.assertEqual(self.rows(LAST_ERROR, "part.husk"), [("IndexError", 3, 1)])


class BadInput(HuskTest):
    def test_a_recording_that_never_starts_spares_the_earlier_trace(self):
        self.record("torch.ones(1)")
        for words, status, message in [
            (["absent.py"], 2, "'absent.py': No such file"),
            (["."], 2, "Is a directory"),
            (["-m", "absent"], 2, "no module named 'absent'"),
            ([self.write("def", "broken.py")], 1, "SyntaxError"),
            (["-m", "broken"], 1, "SyntaxError"),
        ]:
            with self.subTest(words):
                done = self.husk("record", "-o", "script.husk", *words, status=status)
                self.assertIn(message, done.stderr)
                self.assertEqual(self.rows(CALLS), [("ones",)])

    def test_an_output_that_cannot_be_used_stops_the_program_from_running(self):
        script = self.write("print('ran')")
        for output in ["absent/a.husk", ".", script]:
            with self.subTest(output):
                done = self.husk("record", "-o", output, script, status=2)
                self.assertEqual(done.stdout, "")
                self.assertIn(output, done.stderr)
        self.assertIn("print('ran')", (self.folder / script).read_text())

    def test_files_as_people_save_them(self):
        text = "import torch\n# café\nx = torch.ones(1)\n"
        for content in [b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
                        f"# coding: latin-1\n{text}".encode("latin-1")]:
            (self.folder / "mon modèle.py").write_bytes(content)
            self.husk("record", "mon modèle.py")
            [(source, line)] = self.rows("SELECT text, line FROM events JOIN sources USING (file)"
                                         " WHERE kind = 'call'", "mon modèle.husk")
            self.assertEqual(source.split("\n")[line - 1], "x = torch.ones(1)")
            self.assertIn("café", source)
