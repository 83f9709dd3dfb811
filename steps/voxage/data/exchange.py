"""Other tools' formats: Kaldi's archives and LIBSVM's text."""

import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from voxage.base.errors import VoxageError
from voxage.base.ownership import check_replaceable, write_own, writing

EXPORT = "export"


def archive_files(path: Path) -> list[Path]:
    if path.suffix == ".scp":
        raise VoxageError(f"{path} is the name of an archive's index. End the name with .ark.")
    return [path, path.with_suffix(".scp")]


def write_kaldi_archive(path: Path, arrays: Iterable[tuple[str, np.ndarray]]) -> None:
    """Write float vectors or matrices as a binary ark file, with an scp file beside it."""
    check_replaceable(archive_files(path), EXPORT)
    index = []
    with writing(path, EXPORT) as partial, partial.open("wb") as ark:
        for key, array in arrays:
            ark.write(f"{key} ".encode())
            index.append(f"{key} {path.absolute()}:{ark.tell()}\n")
            ark.write(b"\0BFM " if array.ndim == 2 else b"\0BFV ")
            ark.write(b"".join(struct.pack("<bi", 4, size) for size in array.shape))
            ark.write(array.astype("<f4").tobytes())
    write_own(path.with_suffix(".scp"), "".join(index), EXPORT)


def write_libsvm(path: Path, ids: Iterable[str], ages: np.ndarray, vectors: np.ndarray) -> None:
    """Write one line per vector, labelled with its age. The ids go into a file beside it."""
    id_file = path.with_name(f"{path.name}.ids")
    check_replaceable([path, id_file], EXPORT)
    line = " ".join(["%.9g", *(f"{index + 1}:%.9g" for index in range(vectors.shape[1]))]) + "\n"
    with writing(path, EXPORT) as partial, partial.open("w") as file:
        for age, vector in zip(ages, vectors, strict=True):
            file.write(line % (age, *vector.tolist()))
    write_own(id_file, "".join(f"{name}\n" for name in ids), EXPORT)
