"""One setting of one study, with a seed that follows from their names."""

import time
import zlib
from importlib import import_module


def run(study, setting, runs):
    module = import_module(f"validity.{study}")
    return module.simulate(module.SETTINGS[setting], runs, zlib.crc32(f"{study} {setting}".encode()))


def timed(study, setting, runs):
    start = time.process_time()
    return run(study, setting, runs), time.process_time() - start
