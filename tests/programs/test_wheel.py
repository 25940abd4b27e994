"""The wheel at $HUSK_WHEEL, in an environment that is not activated. `./dev wheel` runs this."""
import os
import sys
import venv
from pathlib import Path
from zipfile import ZipFile

from support import HERE, HUSK, ROOT, HuskTest

WHEEL = Path(os.environ["HUSK_WHEEL"])


class Wheel(HuskTest):
    def pip(self, *words):
        self.run_command(sys.executable, "-m", "pip", "--python", self.python, *words)

    def install(self):
        """Installs beside a stand-in for PyTorch. Returns what the environment held before."""
        self.environment = self.folder / "an environment"
        self.python = self.environment / "bin/python"
        self.installed = self.environment / "bin/husk"
        venv.create(self.environment, symlinks=True)
        torch = next(self.environment.glob("lib/*/site-packages")) / "torch.py"
        torch.write_text("owner = 'theirs'")
        before = set(self.environment.rglob("*"))
        self.pip("install", "--no-index", WHEEL)
        return before

    def test_it_is_abi3_and_holds_only_what_runs(self):
        self.assertIn(f"-cp3{sys.version_info.minor}-abi3-linux_", WHEEL.name)
        with ZipFile(WHEEL) as wheel:
            names = [name for name in wheel.namelist() if ".dist-info/" not in name]
        self.assertEqual([name for name in names if "__pycache__" in name], [])
        self.assertCountEqual(
            [name.split(".data/")[-1] for name in names if ".data/data/lib/husk/" not in name],
            ["husk.pth", "scripts/husk", "scripts/husk-view", "data/share/man/man1/husk.1",
             "data/share/bash-completion/completions/husk"])

    def test_the_commands_work_and_uninstalling_leaves_nothing(self):
        before = self.install()
        script = self.write("import sys; print(sys.prefix, vmap(torch.neg)(torch.ones(1)))")
        link = self.folder / "husk"
        link.symlink_to(self.installed)
        env = dict(os.environ, VIRTUAL_ENV="another", CONDA_PREFIX="another")
        for command in "run", "record":
            self.assertEqual(self.run_command(link, command, script, env=env).stdout,
                             f"{self.environment} tensor([-1.])\n")
        self.assertIn("neg", self.run_command(link, "show", "script.husk").stdout)
        self.run_command(link, "export", "script.husk", "--format", "report", "-o", "report.md")
        self.assertIn("vmap", (self.folder / "report.md").read_text())
        self.run_command(ROOT / "gui/headless.sh", link, "view", "script.husk",
                         "--screenshot", "view.png")
        self.assertEqual((self.folder / "view.png").read_bytes()[:4], b"\x89PNG")

        self.pip("uninstall", "--yes", "husk")
        left = set(self.environment.rglob("*")) - before  # pip keeps the folders under share/
        self.assertEqual([path for path in left if "husk" in path.name or path.is_file()], [])

    def test_python_finds_husk_and_its_own_torch(self):
        self.install()
        done = self.run_command(self.python, "-I", "-c", """if True:
            import husk, importlib.util, torch
            print(husk.__version__, torch.owner, importlib.util.find_spec("functorch"))""")
        self.assertEqual(done.stdout.split(), [WHEEL.name.split("-")[1], "theirs", "None"])

    def test_another_python_keeps_its_own_packages(self):
        self.install()
        script = self.write("import sys; print(sys.prefix, *sys.path, sep='\\n')")
        done = self.run_command(self.installed, "run", "--python", sys.executable, script)
        self.assertEqual(done.stdout.splitlines()[0], sys.prefix)
        self.assertNotRegex(done.stdout, "an environment/.*site-packages")

    def test_it_records_a_c_program(self):
        self.install()
        engine = Path(HUSK).parent / "engine"
        self.run_command("cc", f"-I{ROOT}/engine/include", HERE / "compiled.c", f"-L{engine}",
                         "-lhusk", "-o", "program")
        self.run_command(self.installed, "record", "./program")
        self.assertIn(("sin",), self.rows("SELECT name FROM events", "program.husk"))
