"""Whether a reproduction shows what its program does, going only by what PyTorch said of both."""
import re
from typing import Any

Outcome = dict[str, Any]


def gist(message: str) -> str:
    """Without numbers, the names of functions, or the traceback that the compiler appends."""
    head = re.split(r"from user code:|For more details|Developer debug context", message)[0]
    return re.sub(r"0x\w+|-?\d+|(?<=^vmap\()[^,]*|`[^`]*`", "N", head).strip()


def tensors_in(printed: str) -> list[list[str]]:
    """The elements of each tensor that was printed."""
    bodies = [re.sub(r", *\w+=.*", "", body, flags=re.S)
              for body in re.findall(r"tensor\(([^()]*)\)", printed)]
    return [re.findall(r"-?(?:nan|inf|\d[\d.]*(?:e[-+]\d+)?)", body) for body in bodies]


def non_finite_in(printed: str) -> list[str]:
    return [each for tensor in tensors_in(printed) for each in tensor if each[-1] in "nf"]


def why_unlike(kind: str, original: Outcome, repro: Outcome) -> str | None:
    """None if `repro` shows the fault."""
    said = f"{repro['raised']}: {repro['message']}" if repro["raised"] else repro["printed"]
    if kind == "wrong-rule":
        shown = (repro["raised"] in ("GradcheckError", "AssertionError")
                 and re.search("Jacobian.*mismatch|not close|'shape' do not match", said))
    elif original["raised"] or repro["raised"]:
        shown = (repro["raised"] == original["raised"]
                 and gist(repro["message"]) == gist(original["message"]))
    elif kind == "non-finite":
        # An Inf that the script shows where it is made may have become a NaN in the program.
        found = set(non_finite_in(said))
        expected = set(re.findall("-?inf|nan", original["printed"]))
        shown = bool(found) and (found <= expected or "nan" in expected)
    elif kind == "zero-gradient":
        shown = any(tensor and not any(map(float, tensor)) for tensor in tensors_in(said))
    else:
        shown = " after:" in said and tensors_in(said)[0] != tensors_in(said)[-1]
    return None if shown else f"{said}\nand the program: {original}"
