"""The tensors of PyTorch, JAX and their kin, alone or as a list of batches. None of those libraries is imported."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError


class TwoColumns(NamedTuple):
    """Of scores that came as two columns: the place of the positive class's, and whether they were logits."""

    positive: int
    logits: bool


def is_tensor(given: object) -> bool:
    return hasattr(type(given), "__dlpack__") and hasattr(given, "ndim") and not isinstance(given, np.generic)


def is_batches(given: Any) -> bool:
    return isinstance(given, list | tuple) and len(given) > 0 and is_tensor(given[0])


def gathered(given: Any) -> Any:
    """An iterator's items as a list, which can be read twice."""
    return list(given) if isinstance(given, Iterator) and not hasattr(given, "__arrow_c_stream__") else given


def as_array(given: Any) -> Array:
    """Floats that NumPy lacks, such as bfloat16, become float32, which holds them exactly."""
    if hasattr(given, "detach"):
        given = given.detach().cpu().to_dense()
        if given.is_floating_point() and str(given.dtype).rpartition(".")[2] not in ("float16", "float64"):
            given = given.float()
    array = np.asanyarray(given)
    return array.astype(np.float32) if array.dtype.type.__module__ == "ml_dtypes" else array


def unbatched(given: Any, rows: int | None = None) -> Any:
    """A tensor, or a list of them, as one array. Vectors are rows if there is one for each of `rows`."""
    if not is_batches(given := gathered(given)):
        return as_array(given) if is_tensor(given) else given
    parts = [as_array(part) for part in given]
    shapes = {part.shape for part in parts}
    if len(parts) == rows and all(len(shape) == 1 for shape in shapes):
        return np.stack(parts) if len(shapes) == 1 else [part.tolist() for part in parts]
    if len({shape[1:] for shape in shapes}) > 1:
        one, other = min(shapes, key=lambda shape: shape[1:]), max(shapes, key=lambda shape: shape[1:])
        raise InputError(f"Batches may differ only in their rows, but these have the shapes {one} and {other}.")
    # A last batch of one row is often squeezed.
    return np.concatenate([np.atleast_1d(part) for part in parts])
