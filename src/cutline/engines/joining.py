"""Rows of two sources, paired by their ids. Each row must have exactly one partner.

Both sides are parted by a hash of the id, so only one part of each is held at once. The partners are then put back in
the order of the models' rows.
"""

import tempfile
from collections import defaultdict
from collections.abc import Generator, Hashable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.progress import announce
from cutline.basics.wording import all_quoted, counted
from cutline.engines import sizes
from cutline.engines.sides import Side
from cutline.files.dtypes import as_label_type, stacked

# No file's column has such a name.
_ID, _PIECE, _ROW = "\0id", "\0piece", "\0row"
_EXAMPLES = 3


class _Shelf:
    """Frames by key: in memory at first, and then in a folder."""

    def __init__(self, folder: str) -> None:
        self._folder, self._room, self._written = folder, sizes.BYTES_JOINED, 0
        self._held: dict[Hashable, list[pl.DataFrame | Path]] = defaultdict(list)

    def put(self, key: Hashable, frame: pl.DataFrame) -> None:
        self._room -= int(frame.estimated_size())
        if self._room >= 0:
            self._held[key].append(frame)
            return
        self._written += 1
        frame.write_ipc(path := Path(self._folder, f"{self._written}.arrow"), compression="lz4")
        self._held[key].append(path)

    def take(self, key: Hashable, empty: pl.DataFrame) -> pl.DataFrame:
        frames = []
        for item in self._held.pop(key, []):
            frames.append(pl.read_ipc(item.read_bytes()) if isinstance(item, Path) else item)
            if isinstance(item, Path):
                item.unlink()
        return stacked(frames or [empty])


@dataclass
class _Ids:
    """Those that are at fault in one way: how many, and the least few."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, ids: pl.Series) -> None:
        self.count += len(ids)
        self.examples = sorted([*self.examples, *ids.bottom_k(_EXAMPLES)])[:_EXAMPLES]

    def __str__(self) -> str:
        shown = all_quoted(own.replace("\x1f", ", ") for own in self.examples)
        return f"{counted(self.count, 'id')} ({'such as ' * (self.count > _EXAMPLES)}{shown})"


def joined_frames(left: Side, right: Side, may_lack: bool, truth_beside: bool) -> Generator[pl.DataFrame, None, None]:
    """The rows of `left`, with the columns of `right`. If they `may_lack` a partner, those are then empty."""
    parts = 1 + max(left.rows, right.rows) // sizes.ROWS_JOINED
    with tempfile.TemporaryDirectory(prefix="cutline-") as folder:
        shelf, pieces = _Shelf(folder), 0
        announce("Joining")
        for ids, frame in _with_ids(left):
            shelf.put(("rows", pieces), frame)
            places = ids.with_row_index(_ROW).with_columns(pl.lit(pieces).alias(_PIECE))
            _part(shelf, "left", places, parts)
            pieces += 1
        for ids, frame in _with_ids(right):
            _part(shelf, "right", ids.hstack(frame), parts)
            no_partners = ids.hstack(frame).clear()
        twice, alone = (_Ids(), _Ids()), (_Ids(), _Ids())
        for part in range(parts):
            both = shelf.take(("left", part), places.clear()), shelf.take(("right", part), no_partners)
            for own, faults in zip(both, twice, strict=True):
                if own[_ID].n_unique() < len(own):
                    faults.add(own[_ID].filter(own[_ID].is_duplicated()).unique())
            if twice[0].count or twice[1].count:
                continue
            paired = both[0].join(both[1], on=_ID)
            for own, faults in zip(both, alone, strict=True):
                if len(paired) < len(own):
                    faults.add(own.join(paired, on=_ID, how="anti")[_ID])
            paired = both[0].join(both[1], on=_ID, how="left") if alone[0].count else paired
            for (piece,), own in paired.drop(_ID).partition_by(_PIECE, as_dict=True).items():
                shelf.put(("partners", piece), own)
        _refuse(twice, (_Ids(), alone[1]) if may_lack else alone, (left, right), truth_beside)
        for piece in range(pieces):
            rows, partners = (shelf.take((kind, piece), pl.DataFrame()) for kind in ("rows", "partners"))
            yield rows.hstack(partners.sort(_ROW).drop(_ROW, _PIECE))


def _with_ids(side: Side) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Ids are compared as trimmed text, in which 7 and 7.0 are the same."""
    start = 0
    for keys, frame in side.frames():
        texts = [as_label_type(column, pl.String()).str.strip_chars().replace("", None) for column in keys]
        ids = pl.select(pl.concat_str(map(pl.lit, texts), separator="\x1f").alias(_ID))
        if ids[_ID].has_nulls():
            where = side.origin.locate(start + ids[_ID].is_null().arg_true()[0])
            raise InputError(f"Every row needs an id to be joined by, but {all_quoted(side.on)} is empty at {where}.")
        start += len(ids)
        if len(ids):
            yield ids, frame
    if not start:
        raise InputError(f"There are no rows in {side.name}.")


def _part(shelf: _Shelf, side: str, frame: pl.DataFrame, parts: int) -> None:
    if parts == 1:
        shelf.put((side, 0), frame)
        return
    for (part,), own in frame.group_by(pl.col(_ID).hash() % parts):
        shelf.put((side, part), own)


def _refuse(twice: tuple[_Ids, _Ids], alone: tuple[_Ids, _Ids], sides: tuple[Side, Side], truth_beside: bool) -> None:
    if said := [f"{side.name} repeats {ids}" for side, ids in zip(sides, twice, strict=True) if ids.count]:
        raise InputError(
            f"A join needs each id once on each side, but {', and '.join(said)}. Remove the duplicates, or name "
            f"more columns with {option('on')}."
        )
    pairs = zip(sides, sides[::-1], alone, strict=True)
    if said := [f"{side.name} has {ids} that {other.name} lacks" for side, other, ids in pairs if ids.count]:
        fix = "Give both the same ids, spelt alike."
        if truth_beside and alone[0].count and not alone[1].count:
            fix += f" If only some rows were labelled, say {option('partly_labelled', True)}."
        raise InputError(f"Every row of a join needs a partner, but {', and '.join(said)}. {fix}")
