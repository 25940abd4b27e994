"""The commands that the docs show after `$` print what is shown, and their links lead somewhere.

A line `...` stands for any lines. With HUSK_UPDATE_DOCS set, outputs without one are written anew.
"""
import os
import re
import shlex
import shutil
import sys

from support import HERE, HUSK, ROOT, HuskTest

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PROMPT = re.compile(r"^\(husk\) (.*\n)", re.MULTILINE)
VARYING = re.compile(r"^(Trace|Recorded|Source) {2,}.*\n", re.MULTILINE)


def pattern_of(shown):
    lines = VARYING.sub("", PROMPT.sub("", shown)).splitlines(keepends=True)
    return "".join(r"(?:.*\n)*" if line.strip() == "..." else re.escape(line) for line in lines)


class Docs(HuskTest):
    def lay_out_programs(self):
        shutil.rmtree(self.folder)
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        for program in HERE.glob("faults/*.py"):
            unmarked = re.sub("  # blame: .*", "", program.read_text())
            (self.folder / program.name).write_text(unmarked)

    def output_of(self, command, shown):
        """A trace that no command has made yet comes from the script of its name."""
        words = shlex.split(command, comments=True)
        for trace in words if "record" not in words else ():
            script = (self.folder / trace).with_suffix(".py") if trace.endswith(".husk") else None
            if script and script.exists() and not (self.folder / trace).exists():
                self.husk("record", script.name, status=None)
        if words[:2] in (["husk", "record"], ["husk", "run"]):
            words[2:2] = "--python", sys.executable
        words[0] = {"husk": HUSK}.get(words[0], words[0])
        done = self.run_command(*words, status=None, input="".join(PROMPT.findall(shown)))
        self.assertNotEqual(done.returncode, 2, f"{command}: {done.stderr}")
        return (done.stdout + done.stderr).replace(str(self.folder), "/src")

    def checked(self, command):
        output = self.output_of(command[1], command[2])
        is_plain = not re.search(r"^ *\.\.\.$|^\(husk\)", command[2], re.MULTILINE)
        if "HUSK_UPDATE_DOCS" in os.environ and is_plain and not VARYING.search(output):
            return f"$ {command[1]}\n{output}"
        if not re.fullmatch(pattern_of(command[2]), VARYING.sub("", output)):
            self.assertEqual(command[2], output, command[1])
        return command[0]

    def follow(self, block):
        """A block of Python is the script that the line or two before it name."""
        lead = block.string[:block.start()].rstrip().rpartition("\n\n")[2]
        names = re.findall(r"`(\w+\.py)`", lead)
        if block[1] == "python" and names:
            (self.folder / names[-1]).write_text(block[2])
        return f"```{block[1]}\n{COMMAND.sub(self.checked, block[2])}```"

    def test_commands_print_what_is_shown(self):
        for page in PAGES:
            with self.subTest(page.name):
                self.lay_out_programs()
                text = FENCE.sub(self.follow, page.read_text())
                if text != page.read_text():
                    page.write_text(text)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for link in re.findall(r"\]\(([^):]*)\)", FENCE.sub("", page.read_text())):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                with self.subTest(page.name, link=link):
                    self.assertTrue(target.exists())
                    headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
                    self.assertIn(anchor, [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))
                                           for heading in headings])
