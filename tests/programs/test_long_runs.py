"""`record --last`, and recordings that end badly."""
import resource
import signal
import subprocess
import sys

import numpy
from support import HUSK, PYTORCHES, HuskTest, PyTorchTest

TRAINING = """
    import sys
    steps, bad = map(int, sys.argv[1:])
    data = torch.arange(1.0, 400001.0).reshape(-1, 4)
    weights = torch.ones(4)
    for step in range(steps):
        rows = data[step:step + 2] * (-1 if step == bad else 1)
        losses = vmap(lambda row: (row * weights).log().sum())(rows)
    print("finished")
"""

DANGLING = """
    SELECT count(*) FROM operands WHERE tensor NOT IN (SELECT id FROM tensors)
    UNION ALL SELECT count(*) FROM tensors WHERE inner_id NOT IN (SELECT id FROM tensors)
                                           OR made_by NOT IN (SELECT id FROM events)
    UNION ALL SELECT count(*) FROM tensors WHERE wrapper IS NULL AND nans IS NULL
"""


class Checks:
    def first_inputs(self):
        """Of each outermost call. Step n starts at 4n + 1."""
        return [row[0] for row in self.rows("""
            SELECT iif(max < 0, max, min) FROM events JOIN operands ON event = events.id
            JOIN tensors ON tensors.id = tensor WHERE kind = 'wrap' AND role = 'in'
            ORDER BY events.id""")]

    def check_caught_at_step_900(self, done):
        self.assertEqual(done.stdout, "finished\n")
        self.assertEqual(self.first_inputs(), [4 * 898 + 1, 4 * 899 + 1, -(4 * 900 + 1)])
        self.assertEqual(self.rows(DANGLING), [(0,)] * 3)
        self.assertRegex(done.stderr, r"stopped at the first call that returned a NaN\n"
                                      r"husk: script.py:8, lane \[0\]: log")

        [(data,)] = self.rows("SELECT max(id) FROM tensors WHERE shape = '[100000,4]'")
        self.husk("tensor", "script.husk", data, "-o", "data.npy")
        self.assertEqual(numpy.load(self.folder / "data.npy")[-1, -1], 400000)


class Last(HuskTest, Checks):
    def test_the_first_nan_ends_the_recording(self):
        self.check_caught_at_step_900(
            self.husk("record", "--last", 3, self.write(TRAINING), 2000, 900))
        self.assertIn("returned a NaN; discarded: 898", self.husk("info", "script.husk").stdout)

    def test_the_file_does_not_grow_with_the_run(self):
        sizes = []
        for steps in 100, 5000:
            self.husk("record", "--last", 2, "--budget", "2M", self.write(TRAINING), steps, -1)
            self.assertEqual(self.first_inputs(), [4 * steps - 7, 4 * steps - 3])
            self.assertEqual(self.rows("SELECT count(*) FROM value WHERE absent NOT NULL"), [(0,)])
            sizes.append((self.folder / "script.husk").stat().st_size)
        self.assertEqual(sizes[0], sizes[1])

    def test_a_call_that_raises_is_the_last_even_if_it_is_caught(self):
        self.husk("record", "--last", 1, "--values", "none", self.write("""
            for size in range(1, 9):
                try:
                    vmap(lambda x: x.item() if size == 5 else x)(torch.ones(size))
                except RuntimeError:
                    pass
        """))
        self.assertEqual(self.rows("SELECT batch_size FROM transforms"), [(5,)])

    def test_a_nan_is_noticed_without_values(self):
        self.husk("record", "--last", 1, "--values", "none", self.write(TRAINING), 9, 4)
        self.assertEqual(self.rows("SELECT value FROM info WHERE key = 'discarded'"), [(4,)])

    def test_chunks_and_the_halves_of_jacrev_are_one_call(self):
        self.husk("run", self.write("""
            with husk.record("script.husk", last=2):
                for _ in range(3):
                    vmap(torch.sin, chunk_size=2)(torch.ones(5))
                    jacrev(torch.cos)(torch.ones(2))
        """))
        self.assertEqual(self.rows("SELECT api, transform FROM transforms ORDER BY event"),
                         [("vmap", "vmap")] * 3 + [("jacrev", "grad"), ("jacrev", "vmap")])

    def test_a_count_below_one_is_refused(self):
        self.assertIn("--last", self.husk("record", "--last", 0, self.write("1"), status=2).stderr)


class LastOnPyTorch(PyTorchTest, Checks):
    def test_the_first_nan_ends_the_recording(self):
        self.check_caught_at_step_900(
            self.record_on(PYTORCHES[-1], "--last", 3, self.write(TRAINING), 1000, 900))


class BadEnds(HuskTest):
    def test_a_killed_or_crashed_run_lacks_less_than_half_a_second(self):
        for end, number in (("os.kill(os.getpid(), 9)", signal.SIGKILL),
                            ("ctypes.string_at(1)", signal.SIGSEGV)):
            with self.subTest(end):
                self.record(f"""
                    import ctypes, os, time
                    def f(x):
                        x.tan()
                        time.sleep(0.5)
                        {end}
                    vmap(f)(torch.ones(2))
                """, status=-number)
                self.assertIn("cut short", self.husk("info", "script.husk").stdout)
                self.assertIn("cut short", self.husk("why", "script.husk").stdout)
                self.husk("export", "script.husk", "--format", "trace", "-o", "one.husk")
                self.assertEqual([path.name for path in self.folder.glob("one*")], ["one.husk"])
                lines = self.rows("SELECT line FROM events WHERE name = 'tan'", "one.husk")
                self.assertEqual(lines, [(4,)] * 3)

    def test_the_program_outlives_a_full_disk(self):
        done = self.record("""
            import time
            torch.ones(2).tan()
            time.sleep(0.2)
            for _ in range(20):
                torch.ones(1 << 18)
            print("finished")
        """, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20)))
        self.assertEqual(done.stdout, "finished\n")
        self.assertRegex(done.stderr, "^husk: .*script.husk")
        self.assertIn("tan(", self.husk("show", "script.husk").stdout)

    def test_a_second_recording_to_one_path_is_refused(self):
        script = self.write("torch.ones(1).tan(); print(flush=True); input()")
        with subprocess.Popen([HUSK, "record", "--python", sys.executable, script], cwd=self.folder,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as first:
            first.stdout.readline()
            self.assertIn("another recording", self.husk("record", script, status=2).stderr)
            first.communicate(b"\n")
        self.assertEqual(self.rows("SELECT count(*) FROM events WHERE name = 'tan'"), [(2,)])
