"""How much is held at once. A cell is one number, or one label, of one row."""

from cutline.inputs.request import Request

# An evaluation in memory peaks at 30 to 45 bytes a cell.
CELLS_IN_MEMORY = 31_000_000
BATCH_CELLS = 2**22
RANGE_CELLS = 2**21
# Blocks of small groups that are kept at hand, so that each group's many small questions need no job of their own.
BYTES_AT_HAND = 2**27
# With more groups than this, the small ones' sorted scores are brought from a cluster to its driver.
GROUPS_WORTH_JOBS = 10
MOST_THREADS = 4
# Of partly labelled rows beyond memory, up to so many labelled ones are brought into it, where strata count.
ROWS_GATHERED = 2_000_000
# Of a join: the rows of each side that are paired at once, and the bytes that wait in memory and not on disk.
ROWS_JOINED = 2_000_000
BYTES_JOINED = 2**27

_SUMS_OF = {"weight": 2, "frequency": 1, "cost": 4, "value": 3}


def rows_in_memory(request: Request) -> int:
    # A comparison also keeps each row's influence under each model.
    scores = sum(key.role == "score" for key in request.columns)
    return int(CELLS_IN_MEMORY / (_width(request) + max(0, scores - 2) / 2))


def batch_rows(request: Request) -> int:
    # To be sorted, each score of many classes or labels becomes a row, with its truth and its column.
    stacked = bool(request.tables) or request.task == "multilabel"
    return max(1, BATCH_CELLS // (_width(request) * (1 + stacked)))


def range_rows(request: Request) -> int:
    """A range holds one model's scores, with the sums of their rows."""
    return max(1, RANGE_CELLS // (2 + sum(_SUMS_OF.get(key.role, 0) for key in request.columns)))


def _width(request: Request) -> int:
    twice = len(request.models) if request.undecided else 0
    return sum(4 if key.role in ("cost", "value") else 1 for key in request.columns) - twice
