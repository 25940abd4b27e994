"""Runs husk in a temporary folder, as a user would."""
import contextlib
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
HUSK = os.environ["HUSK"]
IMPORTS = "import torch; from torch.func import *; import husk\n"


class HuskTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_command(self, *words, status=0, **options):
        done = subprocess.run(list(map(str, words)), cwd=self.folder, capture_output=True,
                              text=True, timeout=240, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout[-2000:] + done.stderr[-2000:])
        return done

    def husk(self, command, *words, **options):
        python = ["--python", sys.executable] if command in ("record", "run") else []
        return self.run_command(HUSK, command, *python, *words, **options)

    def write(self, text, name="script.py"):
        """The imports take line 1, and the text, less a first empty line, starts at line 2."""
        (self.folder / name).write_text(IMPORTS + textwrap.dedent(text).removeprefix("\n"))
        return name

    def record(self, text, **options):
        return self.husk("record", self.write(text), **options)

    def rows(self, sql, trace="script.husk"):
        self.assertTrue((self.folder / trace).exists(), trace)
        with contextlib.closing(sqlite3.connect(self.folder / trace)) as connection:
            return connection.execute(sql).fetchall()


PYTORCHES = [python for name in ("HUSK_PYTORCH", "HUSK_OLDER_PYTORCH")
             if (python := os.environ.get(name))]

# Unlike the other variables, these reach husk's package without the husk command.
PYTORCH_ENVIRONMENT = {
    "XDG_CACHE_HOME": f"{os.environ['HUSK_BUILD']}/cache",
    "PYTHONPATH": f"{ROOT}/engine/python:{os.environ['HUSK_BUILD']}/engine/python",
} if PYTORCHES else {}


@unittest.skipUnless(PYTORCHES, "needs ./dev test --pytorch")
class PyTorchTest(HuskTest):
    def record_many(self, python, programs, folder, **variables):
        """Returns what each program printed and raised. Its trace is in `folder`."""
        output = self.folder / folder
        output.mkdir()
        self.run_command(python, HERE / "record_many.py", folder, *programs,
                         env=os.environ | PYTORCH_ENVIRONMENT | variables)
        return {program.stem: json.loads((output / f"{program.stem}.json").read_text())
                for program in programs}

    def record_on(self, python, *words, variables=None, **options):
        cache = {"XDG_CACHE_HOME": PYTORCH_ENVIRONMENT["XDG_CACHE_HOME"]}
        return self.run_command(HUSK, "record", "--pytorch", "--python", python, *words,
                                env=os.environ | cache | (variables or {}), **options)
