"""Prints husk(1), from what `husk --help` and each command's `--help` say."""
import re
import subprocess
import sys

ENDING = r""".SH ENVIRONMENT
.TP
.BR VIRTUAL_ENV ", " CONDA_PREFIX
Choose the Python, unless \-\-python does.
.TP
.BR CXX ", " XDG_CACHE_HOME
The compiler for the observer that \-\-pytorch needs, and where that is kept.
.TP
.B OMP_NUM_THREADS
The most threads that the engine's kernels use.
.TP
.B HUSK_TIME_LIMIT
The seconds after which reading a small trace is given up as damaged; 0 for no limit.
.TP
.B NO_COLOR
Turns colour off.
.SH EXIT STATUS
That of the program for record and run. Otherwise 0, or 2 for a misuse or an unreadable trace;
diff gives 1 if the runs differ.
.SH EXAMPLE
.EX
husk record train.py
husk why train.husk
husk view train.husk
.EE"""


def help_of(husk: str, *words: str) -> list[str]:
    """Its paragraphs, as roff's plain text."""
    text = subprocess.check_output([husk, *words, "--help"], text=True)
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("…", "...")
    return re.sub(r"(?m)^(?=[.'])", r"\\&", text).strip().split("\n\n")


def print_command(husk: str, name: str) -> None:
    usage, *paragraphs = help_of(husk, name)
    print(".SS", re.sub(r"\[OPTION.*?\]", "[OPTION...]", usage.splitlines()[-1].strip()))
    for paragraph in paragraphs:
        if paragraph.startswith("Application Options:"):
            for option, meaning in re.findall(r"(?m)^  (\S.*?)  +(.*)", paragraph):
                if "version" not in option:
                    print(f".TP\n.B {option}\n{meaning}")
        elif not paragraph.startswith("Help Options:"):
            print(f".PP\n.nf\n{paragraph}\n.fi" if "\n " in paragraph else f".PP\n{paragraph}")


def main(husk: str, version: str) -> None:
    usage, summary, commands, *_ = help_of(husk)
    print(f'.TH HUSK 1 "" "husk {version}"')
    print(".SH NAME\nhusk \\- a record\\-and\\-replay debugger for nested torch.func transforms")
    print(f".SH SYNOPSIS\n{usage.removeprefix('Usage: ')}")
    print(f".SH DESCRIPTION\n{summary}\n.SH COMMANDS")
    for name in re.findall(r"(?m)^  (\w+)", commands):
        print_command(husk, name)
    print(ENDING)


if __name__ == "__main__":
    main(*sys.argv[1:])
