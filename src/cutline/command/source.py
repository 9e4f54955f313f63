"""What the command passes as `data=`."""

from argparse import Namespace

from cutline.inputs.sources import Files


def source_of(options: Namespace) -> Files:
    return Files(options.files, options.engine, options.master)
