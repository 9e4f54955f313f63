"""`cutline fit`: scores a table of features, writes the scores, and says what was done."""

import json
from argparse import Namespace
from pathlib import Path

from cutline.basics.saving import check_output
from cutline.fitting import check_scores_name, fit
from cutline.views.blocks import Text
from cutline.views.terminal import render

_SAME_NAMES = (
    *("truth", "test", "folds", "cluster", "ignore", "categorical", "penalty"),
    *("one_vs_rest", "drop_missing", "missing", "sheet", "encoding"),
)


def run(options: Namespace) -> tuple[str, int]:
    # A fit can take long, so a bad output is refused first.
    check_scores_name(options.output)
    check_output(options.output, [Path("/dev/stdin" if name == "-" else name) for name in options.files])
    given = {name: value for name, value in vars(options).items() if name in _SAME_NAMES}
    scores = fit(options.files, pos_label=options.positive, random_state=options.seed, **given)
    scores.save(options.output)
    if options.json:
        facts = scores.to_dict()
        return json.dumps({"schema": facts["schema"], "output": options.output} | facts, indent=2, allow_nan=False), 0
    lead, facts_line = scores.describe(options.output)
    page = render([Text(lead, "lead"), Text(facts_line), *(Text(own.message, "finding") for own in scores.findings)])
    return f"{page}\n\nNext:\n  {scores.next_command(options.output)}", 0
