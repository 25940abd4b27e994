"""Traces that cannot be trusted or written to. tests/fuzz has the cases that need no process."""
import contextlib
import os
import shutil
import sqlite3
import struct

from support import HUSK, HuskTest

TRACE = "script.husk"
NOBODY = 65534
PROGRAM = "print(vmap(torch.log)(-torch.ones(2, 3)).shape, flush=True)\n"
KILL = "import os, time; time.sleep(0.3); os.kill(os.getpid(), 9)"


class Endless(HuskTest):
    def setUp(self):
        super().setUp()
        self.record(PROGRAM)
        self.path = self.folder / TRACE

    def edit(self, sql):
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(sql)

    def complaint(self, *words):
        return self.husk(*words, status=2, env=os.environ | {"HUSK_TIME_LIMIT": "0.05"}).stderr

    def multiply_rows(self, table):
        """Puts pages above the table's only one, each of which leads to the next 50 times."""
        [(root,)] = self.rows(f"SELECT rootpage FROM sqlite_schema WHERE name = '{table}'")
        [(size,)] = self.rows("PRAGMA page_size")
        image = bytearray(self.path.read_bytes())
        image += image[(root - 1) * size:root * size]
        for _ in range(10):
            child, start = len(image) // size, size - 5 * 50
            page = struct.pack(">BHHHBI50H", 5, 0, 50, start, 0, child, *range(start, size, 5))
            image += page.ljust(start, b"\0") + struct.pack(">IB", child, 127) * 50
        image[(root - 1) * size:root * size] = image[-size:]
        image[28:32] = struct.pack(">I", len(image) // size)
        self.path.write_bytes(image)

    def test_a_quadratic_walk_is_given_up(self):
        self.edit("""WITH RECURSIVE n (i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n LIMIT 30000)
                     INSERT INTO event (id, parent, last, op, out0)
                     SELECT i, i - 1, i, op, out0 FROM n, event WHERE event.id = 1;
                     UPDATE tensor SET made_by = 30000""")
        self.assertIn("HUSK_TIME_LIMIT", self.complaint("export", TRACE, "--format", "perfetto",
                                                        "-o", "out"))
        self.assertFalse((self.folder / "out").exists())

    def test_a_table_without_end_is_given_up(self):
        self.multiply_rows("tensor")
        self.assertIn("gave up", self.complaint("info", TRACE))
        self.assertIn("gave up", self.complaint("export", TRACE, "--format", "trace", "-o", "out"))

    def test_events_that_come_again_are_damage(self):
        self.multiply_rows("event")
        self.assertIn("out of order", self.complaint("show", TRACE))

    def test_a_pipe_for_a_log_is_not_opened(self):
        os.mkfifo(f"{self.path}-wal")
        self.assertIn("not a regular file", self.complaint("info", TRACE))

    def test_a_table_without_its_key_is_refused_but_an_index_is_not(self):
        self.edit("CREATE INDEX mine ON tensor (made_by); CREATE TABLE notes (text); ANALYZE")
        self.assertIn("non-finite", self.husk("why", TRACE, "--brief").stdout)
        self.edit("DROP TABLE link; CREATE TABLE link (tensor, kind, other)")
        self.assertIn("table 'link'", self.complaint("info", TRACE))


class ReadOnly(HuskTest):
    def expect_to_read(self):
        """Root ignores modes, so it runs a copy of husk as another user."""
        husk = shutil.copy(HUSK, self.folder)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        for file in self.folder.glob("script.*"):
            file.chmod(0o444)
        self.folder.chmod(0o555)
        try:
            for words, wanted in [(["show"], "log("), (["why"], "NaN"), (["diff", TRACE], "No "),
                                  (["export", "--format", "report", "-o", "-"], "log")]:
                self.assertIn(wanted, self.run_command(husk, *words, TRACE, **user).stdout)
        finally:
            self.folder.chmod(0o700)

    def test_a_finished_trace(self):
        self.record(PROGRAM)
        self.expect_to_read()

    def test_a_killed_recording_with_and_without_its_index(self):
        self.record(PROGRAM + KILL, status=None)
        self.assertTrue((self.folder / f"{TRACE}-wal").stat().st_size)
        self.expect_to_read()
        (self.folder / f"{TRACE}-shm").unlink()
        self.expect_to_read()
