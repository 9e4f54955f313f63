"""`cutline fit`: scores a table of features, writes the scores, and says what was done."""

import json
from argparse import Namespace
from pathlib import Path

import cutline as cl
from cutline.basics.saving import check_output

_SAME_NAMES = (
    *("truth", "test", "folds", "cluster", "ignore", "categorical", "penalty"),
    *("one_vs_rest", "drop_missing", "missing", "sheet", "encoding"),
)


def run(options: Namespace) -> tuple[str, int]:
    # A fit can take long, so a bad output is refused first.
    cl.FittedScores.check_name(options.output)
    check_output(options.output, [Path("/dev/stdin" if name == "-" else name) for name in options.files])
    given = {name: value for name, value in vars(options).items() if name in _SAME_NAMES}
    given["missing"] = options.missing or None
    scores = cl.fit(options.files, pos_label=options.positive, random_state=options.seed, **given)
    scores.save(options.output)
    if options.json:
        facts = scores.to_dict()
        return json.dumps({"schema": facts["schema"], "output": options.output} | facts, indent=2, allow_nan=False), 0
    return f"{scores.to_text(options.output)}\n\nNext:\n  {scores.next_command(options.output)}", 0
