"""Other tools' formats: Kaldi's archives and LIBSVM's text."""

import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from voxage.base.atomic import replacing, write_text


def write_kaldi_archive(path: Path, arrays: Iterable[tuple[str, np.ndarray]]) -> None:
    """Write float vectors or matrices as a binary ark file, with an scp file beside it."""
    index = []
    with replacing(path) as partial, partial.open("wb") as ark:
        for key, array in arrays:
            ark.write(f"{key} ".encode())
            index.append(f"{key} {path.absolute()}:{ark.tell()}\n")
            ark.write(b"\0BFM " if array.ndim == 2 else b"\0BFV ")
            ark.write(b"".join(struct.pack("<bi", 4, size) for size in array.shape))
            ark.write(array.astype("<f4").tobytes())
    write_text(path.with_suffix(".scp"), "".join(index))


def write_libsvm(path: Path, ids: Iterable[str], ages: np.ndarray, vectors: np.ndarray) -> None:
    """Write one line per vector, labelled with its age. The ids go into a file beside it."""
    line = " ".join(["%.9g", *(f"{index + 1}:%.9g" for index in range(vectors.shape[1]))]) + "\n"
    with replacing(path) as partial, partial.open("w") as file:
        for age, vector in zip(ages, vectors, strict=True):
            file.write(line % (age, *vector.tolist()))
    write_text(path.with_name(f"{path.name}.ids"), "".join(f"{name}\n" for name in ids))
