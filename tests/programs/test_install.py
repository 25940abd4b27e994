"""An installed husk stands on its own."""
import math
import os
import re
import sys

from support import ROOT, HuskTest


class Install(HuskTest):
    def setUp(self):
        super().setUp()
        self.stage = self.folder / "a stage"
        self.run_command("meson", "install", "-C", os.environ["HUSK_BUILD"], "--no-rebuild",
                         "--destdir", self.stage)
        self.installed = next(self.stage.rglob("bin/husk"))

    def test_it_records_and_shows_with_its_own_files(self):
        script = self.write("print(torch.__file__, vmap(torch.neg)(torch.ones(1)))")
        done = self.run_command(self.installed, "record", "--python", sys.executable, script)
        self.assertRegex(done.stdout, r"a stage/.*/husk/front/torch/__init__.py tensor\(\[-1.\]\)")
        self.assertIn("neg", self.run_command(self.installed, "show", "script.husk").stdout)

    def test_the_libraries_export_what_the_headers_declare(self):
        headers = next(self.stage.rglob("record.h")).parent
        text = self.run_command("cc", "-E", "-P", "-I", headers.parent, "-include", "husk/husk.h",
                                headers / "record.h").stdout
        declared = set(re.findall(r'visibility\("default"\)\)\)[^(]*\b(\w+) *\(', text))
        symbols = self.run_command("nm", "--dynamic", "--defined-only", "--format=just-symbols",
                                   *self.stage.rglob("libhusk*.so")).stdout.split()
        exported = {name for name in symbols if "HUSK_PRIVATE" not in name}

        self.assertIn("husk_sin", declared)
        self.assertEqual(exported, declared | {"__asan_default_options"})

    def test_the_c_example_builds_with_pkg_config(self):
        os.symlink(self.stage, self.folder / "root")
        libraries = next(self.stage.rglob("libhusk.so")).parent
        env = dict(os.environ, LD_LIBRARY_PATH=libraries, PKG_CONFIG_PATH=libraries / "pkgconfig",
                   PKG_CONFIG_SYSROOT_DIR="root", PKG_CONFIG_ALLOW_SYSTEM_CFLAGS="1",
                   PKG_CONFIG_ALLOW_SYSTEM_LIBS="1")
        flags = self.run_command("pkg-config", "--cflags", "--libs", "husk", env=env).stdout.split()
        self.run_command("cc", "-g", "-std=c11", "-Wall", "-Wpedantic", "-Werror",
                         ROOT / "examples/per_sample_slopes.c", *flags, "-o", "slopes")

        printed = self.run_command("./slopes", env=env).stdout
        self.assertIn(f"at 2 is {math.sin(2) + 2 * math.cos(2):.6f}", printed)
        self.assertEqual(self.rows("SELECT transform FROM transforms", "slopes.husk"),
                         [("vmap",), ("grad",)])

        self.run_command(self.installed, "record", "-o", "whole.husk", "./slopes")
        for trace in "slopes.husk", "whole.husk":
            self.assertEqual(self.rows("SELECT DISTINCT file FROM events", trace),
                             [(str(ROOT / "examples/per_sample_slopes.c"),)])
