"""`%p` and `%r` in the name of a trace, which give each process a file of its own."""
import os

_RANK_VARIABLES = "RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"


def rank() -> str | None:
    """What a launcher such as torchrun has told this process."""
    ranks = (os.environ.get(name, "") for name in _RANK_VARIABLES)
    return next((each for each in ranks if each.isdigit()), None)


def is_pattern(name: str) -> bool:
    return any("%p" in part or "%r" in part for part in name.split("%%"))


def expand(name: str, shares_rank: bool = False) -> str:
    """A child that `shares_rank` with its parent is told apart by its pid."""
    pid = str(os.getpid())
    own_rank = (rank() or "0") + (f"-{pid}" if shares_rank and "%p" not in name else "")
    return "%".join(part.replace("%p", pid).replace("%r", own_rank) for part in name.split("%%"))
