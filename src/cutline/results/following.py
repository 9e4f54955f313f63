"""What a policy that is given as the threshold says about reading the rows, so that users need not say it again."""

from collections.abc import Mapping
from typing import Any

from cutline.analysis.comparison import Thresholds
from cutline.policies.deciding import Decider
from cutline.results.options import Options


def following(threshold: Thresholds, options: Options, roles: dict[str, Any]) -> tuple[Options, dict[str, Any]]:
    """The options and the roles, with the policy's direction, positive class and ranges where they state none."""
    given = threshold if isinstance(threshold, Mapping) else {"": threshold}
    specs = {name: own.spec for name, own in given.items() if isinstance(own, Decider) and own.spec.kind == "binary"}
    if not specs:
        return options, roles
    options, roles, first = options.copy(), roles.copy(), next(iter(specs.values()))
    if not roles["lower_is_positive"]:
        lower = [name for name, spec in specs.items() if spec.lower_is_positive]
        roles["lower_is_positive"] = lower if isinstance(threshold, Mapping) else bool(lower)
    if not isinstance(threshold, Mapping) and roles["predicted"] is None:
        roles["predicted"] = False
    if (chosen := first.provenance) and options.get("pos_label") is None and chosen.positive_label != 1:
        options["pos_label"] = chosen.positive_label
        options["one_vs_rest"] = options.get("one_vs_rest") or chosen.negative_label is None
    if ranged := [column for column in first.by if column.edges]:
        roles["edges"] = [column.edges for column in first.by]
        if options.get("missing") is None:
            options["missing"] = [code for column in ranged for code in column.missing] or None
    return options, roles
