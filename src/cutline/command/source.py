"""What the command passes as `data=`."""

from argparse import Namespace

from cutline.basics.errors import InputError
from cutline.inputs.sources import Files


def source_of(options: Namespace) -> Files:
    if options.master is not None and options.engine != "spark":
        raise InputError("--master names the Spark to run on, so it goes with --engine spark.")
    return Files(options.files, options.engine, options.master)
