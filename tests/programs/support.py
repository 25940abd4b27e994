"""Runs husk in a temporary folder, as a user would."""
import contextlib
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
