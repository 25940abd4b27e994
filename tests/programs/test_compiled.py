"""`husk record` and `husk run` on a C program."""
import json
import math
import os
import signal
from pathlib import Path

from support import HERE, HUSK, ROOT, HuskTest

SOURCE = HERE / "compiled.c"
PRINTED = f"{math.sin(2) + 2 * math.cos(2):.4f} unset\n"


def line_of(text):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class Compiled(HuskTest):
    def compile(self, *flags):
        """With no path to libhusk at run time: husk brings its own."""
        engine = Path(os.environ["HUSK_BUILD"]) / "engine"
        self.run_command("cc", *flags, f"-I{ROOT}/engine/include", SOURCE, f"-L{engine}", "-lhusk",
                         "-o", "a program")

    def launch(self, *words, command=("record", "-o", "script.husk"), **options):
        return self.run_command(HUSK, *command, "a program", *words, **options)

    def stack_of(self, condition):
        return self.rows(f"""WITH RECURSIVE chain(id) AS (
                SELECT frame FROM event WHERE id = (SELECT min(id) FROM events WHERE {condition})
                UNION ALL SELECT caller FROM frame JOIN chain USING (id))
            SELECT function, line FROM chain CROSS JOIN frame USING (id)""")

    def fatal_errors(self):
        return self.rows("""SELECT name, line FROM events JOIN error ON error.event = events.id
            WHERE fatal""")

    def test_ops_have_their_lines_and_stacks_also_when_inlined(self):
        for flags in (["-O0", "-no-pie"], ["-O2", "-fno-optimize-sibling-calls"]):
            with self.subTest(flags[0]):
                self.compile("-g", *flags)
                done = self.launch('a "word"\n', "\\")
                self.assertEqual((done.stdout, done.stderr),
                                 (PRINTED, "husk: recorded script.husk\n"))
                self.assertEqual(self.stack_of("name = 'sin'"), [
                    ("wave", line_of("husk_sin")), ("loss", line_of("= wave(x)")),
                    ("main", line_of("husk_grad"))])
                self.assertEqual(self.rows("SELECT name, line FROM events WHERE kind = 'backward'"),
                                 [("mul", line_of("husk_mul")), ("sin", line_of("husk_sin"))])
                self.assertEqual(self.rows("SELECT path, text FROM source"),
                                 [(str(SOURCE), SOURCE.read_text())])
                facts = dict(self.rows("SELECT key, value FROM meta"))
                self.assertEqual(json.loads(facts["arguments"]), ['a "word"\n', "\\"])

    def test_every_ending_leaves_a_whole_trace(self):
        self.compile("-g")
        for ending, status, errors in [
            ("crash", -signal.SIGSEGV, [("SIGSEGV", line_of("*nowhere = 1"))]),
            ("abort", -signal.SIGABRT, [("SIGABRT", line_of("abort();"))]),
            ("error", 1, [("RuntimeError", line_of("husk_dot"))]),
            ("exit", 3, []),
        ]:
            with self.subTest(ending):
                self.launch(ending, status=status)
                self.assertEqual(self.fatal_errors(), errors)
                self.assertEqual(self.rows("SELECT id FROM events WHERE last IS NULL"), [])
                self.assertIn("sin", self.husk("show", "script.husk").stdout)

    def test_run_records_nothing_and_leaves_the_environment_as_it_was(self):
        self.compile()
        done = self.launch(command=["run"], env=dict(os.environ, LD_PRELOAD="libm.so.6"))
        self.assertEqual((done.stdout, done.stderr), (PRINTED.replace("unset", "libm.so.6"), ""))
        self.assertEqual(os.listdir(self.folder), ["a program"])

    def test_options_hold_and_missing_lines_are_explained(self):
        self.compile()
        self.assertIn("-g", self.launch(command=["record", "--values", "none"]).stderr)
        self.assertEqual(self.rows("SELECT value FROM meta WHERE key = 'values'", "a program.husk"),
                         [("none",)])

    def test_a_program_may_use_address_sanitizer(self):
        self.compile("-g", "-fsanitize=address")
        self.assertEqual(self.launch().stdout, PRINTED)
        self.assertEqual(self.stack_of("name = 'sin'")[0], ("wave", line_of("husk_sin")))

    def test_refusals_name_their_cause(self):
        self.compile()
        (self.folder / "notes").write_text("mine")
        for options, cause in [(["-o", "notes"], "notes"), (["--python", "python3"], "--python")]:
            done = self.launch(command=["record", *options], status=2)
            self.assertEqual(done.stdout, "")
            self.assertIn(cause, done.stderr)
        self.assertEqual((self.folder / "notes").read_text(), "mine")
        self.compile("-c")
        self.assertIn("shared libraries", self.launch(status=2).stderr)
