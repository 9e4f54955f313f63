"""What the command passes as `data=`."""

from argparse import Namespace
from typing import Any


def source_of(options: Namespace) -> Any:
    return options.files
