"""A policy applied to files of any size."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl

from cutline.analysis import frames
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option
from cutline.basics.progress import announce
from cutline.basics.saving import check_output, writing
from cutline.basics.threads import check_not_forked
from cutline.basics.wording import counted, percent, quoted
from cutline.files.dtypes import widened
from cutline.files.table import sources_in
from cutline.files.wanted import Wanted, folded
from cutline.files.whole import WholeRows, WholeTable
from cutline.inputs.numbers import as_numbers
from cutline.inputs.sources import Files
from cutline.policies.deciding import Decider
from cutline.policies.spec import ACTION, ACTIONS, ENOUGH_ROWS, OTHER_SCALE, Action, PolicySpec
from cutline.render.rows import JSON_LINES, format_of, opened, write_rows
from cutline.results.base import Result
from cutline.summaries.policy import AppliedSummary, PolicySummary

# In the odds of a flag: so far off that the scores may be the wrong ones.
_FAR_OFF = 10


class PolicyPage(Result):
    """What a policy prints and reports with."""

    _spec: PolicySpec

    def __init__(self, spec: PolicySpec) -> None:
        self._set(_spec=spec)

    @lazy
    def overview(self) -> PolicySummary:
        return PolicySummary(self._spec)

    @property
    def paths(self) -> tuple[Path, ...]:
        return self._spec.paths

    def table(self) -> pl.DataFrame:
        rows = []
        for name, rule, seen in self.overview.rows:
            evidence = (seen.rows, seen.flag_rate, seen.review_rate) if seen else (None, None, None)
            rows.append((name, rule.threshold, rule.review_from, *evidence))
        schema = {"group": str, "threshold": float, "review_from": float, "rows": int}
        table = frames.of_rows(rows, schema | {"flag_rate": float, "review_rate": float})
        return table.rename({"group": self.overview.each}) if self.overview.each else table.drop("group")


class Applied(Result):
    """What `Policy.apply` returns: how many rows got each of the `actions`."""

    actions: dict[Action, int]
    _summary: AppliedSummary
    _paths: tuple[Path, ...]

    def __init__(self, summary: AppliedSummary, paths: tuple[Path, ...]) -> None:
        self._set(_summary=summary, _paths=paths, actions=dict(summary.actions))

    @property
    def overview(self) -> AppliedSummary:
        return self._summary

    @property
    def paths(self) -> tuple[Path, ...]:
        return self._paths

    def table(self) -> pl.DataFrame:
        rows = [(action, count, count / self._summary.total) for action, count in self.actions.items()]
        return frames.of_rows(rows, {ACTION: str, "rows": int, "share": float})


@dataclass
class Application:
    """One run of a policy over some files."""

    policy: Decider
    scores: Sequence[str]
    by: Sequence[str]
    drop_missing: bool
    missing: Sequence[str]
    _counts: Counter[str] = field(default_factory=Counter, init=False)
    # For each column of scores.
    _ranges: dict[int, tuple[float, float]] = field(default_factory=dict, init=False)
    _flags: Counter[int] = field(default_factory=Counter, init=False)
    _dropped: int = field(default=0, init=False)

    def run(self, files: Files, output: str | os.PathLike[str], sheet: str | None, encoding: str | None) -> Applied:
        check_not_forked()
        if files.engine == "spark":
            raise InputError("Files are streamed on this machine. On Spark, use policy.sql(score, dialect='spark').")
        name, spec = os.fspath(output), self.policy.spec
        suffix = format_of(name)
        check_output(name, spec.paths)
        with ExitStack() as cleanup:
            wanted = Wanted(tuple(self.by), tuple(self.scores))
            table = WholeTable(sources_in(files.paths, encoding, cleanup), wanted, sheet)
            added = set(map(folded, spec.outputs))
            if taken := next((column for column in table.header if folded(column) in added), None):
                raise InputError(f"The rows already have a column {quoted(taken)}, which would be lost. Rename it.")
            inputs = (*table.paths, *spec.paths)
            announce("Applying the policy")
            file = cleanup.enter_context(opened(cleanup.enter_context(writing(name, inputs)), name))
            if suffix in JSON_LINES and table.keeps_objects:
                file.writelines(self._objects(table))
                defused = 0
            else:
                defused = write_rows(self._frames(table), [*table.header, *spec.outputs], file, suffix, table.typed)
        actions = {action: self._counts[action] for action in get_args(Action) if self._gives(action)}
        findings = tuple(self._findings(defused))
        return Applied(AppliedSummary(actions, self._dropped, name, findings, len(spec.by_label)), inputs)

    def _gives(self, action: Action) -> bool:
        return action in ACTIONS[self.policy.spec.kind] and (action != "review" or self.policy.spec.reviews)

    def _findings(self, defused: int) -> Iterator[Finding]:
        if (chosen := self.policy.spec.provenance) and chosen.status == "unproven":
            yield Finding("unproven-policy", f"The policy's goal was not proven: {chosen.goal}.")
        spec = self.policy.spec
        doubts = [self._doubt(place, own) for place, own in enumerate(spec.by_label or [spec]) if own.kind == "binary"]
        yield from {own.code: own for own in reversed(doubts) if own}.values()
        if defused:
            message = f"A spreadsheet would run {counted(defused, 'cell')} as a formula, so each now starts with '."
            yield Finding("formulas-defused", f"{message} Write .parquet or .jsonl to keep them as they were.")

    def _doubt(self, place: int, own: PolicySpec) -> Finding | None:
        """Whether one column of scores is unlike those that its rule was chosen on."""
        spec, seen = self.policy.spec, own.evidence
        rows, flags = self._counts.total() // len(spec.outputs), self._flags[place]
        if seen and rows >= ENOUGH_ROWS:
            # Half a row on either side keeps the odds finite.
            now, then = (flags + 0.5) / (rows + 1), (seen.flag_rate * rows + 0.5) / (rows + 1)
            if not 1 / _FAR_OFF < now * (1 - then) / (then * (1 - now)) < _FAR_OFF:
                label = f" as {quoted(spec.labels[place])}" if spec.by_label else ""
                shares = f"{percent(flags / rows)} of these rows{label}, against {percent(seen.flag_rate)}"
                message = (
                    f"The policy flags {shares} of those that it was chosen on. Are these the same model's scores?"
                )
                return Finding("flag-rate-differs", message)
        doubt = own.other_scale(*self._ranges[place], rows)
        return Finding(OTHER_SCALE, doubt) if doubt else None

    def _frames(self, table: WholeTable) -> Iterator[pl.DataFrame]:
        for rows, actions in self._decided(table):
            yield rows.stored.with_columns(actions).filter(actions[0].is_not_null())

    def _objects(self, table: WholeTable) -> Iterator[bytes]:
        """JSON Lines keep their very text."""
        for rows, actions in self._decided(table):
            assert rows.piece.objects is not None
            lines = rows.piece.objects.str.strip_suffix("}")
            for own in actions:
                lines = lines + f', {json.dumps(own.name)}: "' + own + '"'
            yield (lines + "}\n").str.join().item().encode()

    def _decided(self, table: WholeTable) -> Iterator[tuple[WholeRows, list[pl.Series]]]:
        """A dropped row has no action."""
        for rows in table:
            columns = [as_numbers(rows.wanted[name], name) for name in self.scores]
            gaps = [own.missing for own in columns if own.missing is not None]
            kept = np.flatnonzero(~np.any(gaps, axis=0)) if gaps else np.arange(len(rows.stored))
            if gaps and not self.drop_missing:
                place = rows.where(int(np.any(gaps, axis=0).argmax()))
                fix = f"Fill it in, or leave out such rows with {option('drop_missing', True)}."
                raise InputError(f"A policy needs a score to act on, but it is missing on {place}. {fix}")
            self._dropped += len(rows.stored) - len(kept)
            values = [own.values[kept] for own in columns]
            actions, each = [], self._reached(values, rows, kept)
            for column, reached in enumerate(each if len(kept) else ()):
                ends = (float(values[column].min()), float(values[column].max()), *self._ranges.get(column, ()))
                self._ranges[column] = min(ends), max(ends)
                self._flags[column] += int(np.count_nonzero(reached == 2))
            for name, reached in zip(self.policy.spec.outputs, each, strict=True):
                decided = pl.Series(ACTIONS[self.policy.spec.kind]).gather(reached)
                self._counts.update(dict(decided.value_counts().rows()))
                absent = pl.repeat(None, len(rows.stored), dtype=pl.String, eager=True)
                actions.append((absent.scatter(kept, decided) if gaps else decided).alias(name))
            yield rows, actions
        if not self._counts:
            raise InputError("No rows are left to act on: each lacks a score.")

    def _reached(self, values: list[Array], rows: WholeRows, kept: Array) -> list[Array]:
        """As `cuts_reached`, for each column of actions."""
        policy = self.policy
        if policy.by_label:
            return [own.cuts_reached(scores, 0) for own, scores in zip(policy.by_label, values, strict=True)]
        scores = values[0] if policy.spec.kind == "binary" else policy.top_probabilities(np.array(values).T)
        return [policy.cuts_reached(scores, self._places(rows, kept) if self.by else 0)]

    def _places(self, rows: WholeRows, kept: Array) -> Array:
        """Each distinct group is looked up once."""
        groups = pl.DataFrame({str(place): widened(rows.wanted[name])[kept] for place, name in enumerate(self.by)})
        ranks = groups.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy()
        firsts = np.unique(ranks, return_index=True)[1]
        places = []
        for first, values in zip(firsts, groups[firsts].rows(), strict=True):
            group = tuple(None if str(value).strip() in self.missing else value for value in values)
            try:
                places.append(self.policy.spec.place_of(group if len(group) > 1 else group[0]))
            except InputError as error:
                raise InputError(f"On {rows.where(int(kept[first]))}: {error}") from None
        return np.array(places, np.intp)[ranks - 1]
