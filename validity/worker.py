"""One setting of one study, with a seed that follows from their names."""

import sys
import zlib
from importlib import import_module


def run(study, setting, runs):
    module = import_module(f"validity.{study}")
    measures = module.simulate(module.SETTINGS[setting], runs, zlib.crc32(f"{study} {setting}".encode()))
    print(
        f"{study}, {setting}:", {name: round(share, 4) for name, share in measures.items()}, file=sys.stderr, flush=True
    )
    return measures
