"""Turn a text file into a C string: embed.py SYMBOL INPUT OUTPUT."""

import sys
from pathlib import Path

symbol, source, target = sys.argv[1:]
characters = ",".join(map(str, Path(source).read_bytes()))
Path(target).write_text(f"const char {symbol}[] = {{{characters},0}};\n")
