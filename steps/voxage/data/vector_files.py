"""Reading vectors that another tool made: Kaldi's scp and ark files, and NumPy's npz."""

import struct
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from io import BufferedReader
from pathlib import Path

import numpy as np

from voxage.base.errors import VoxageError, listing
from voxage.data.kaldi_files import read_pairs

Named = Iterator[tuple[str, np.ndarray]]

BINARY_MARK = b"\0B"
# Kaldi's type of each value, and its count of axes.
BINARY_TYPES = {b"FV ": ("<f4", 1), b"DV ": ("<f8", 1), b"FM ": ("<f4", 2), b"DM ": ("<f8", 2)}
MOST_VALUES = 1 << 24
LONGEST_ID = 4096


def read_vector_file(path: Path) -> dict[str, np.ndarray]:
    """Return each id's vector (d,), as float32."""
    readers = {".scp": _read_scp, ".ark": _read_ark, ".txt": _read_ark, ".npz": _read_npz}
    if path.suffix.lower() not in readers:
        raise VoxageError(f"{path} is not a Kaldi .scp or .ark, or a NumPy .npz.")
    vectors: dict[str, np.ndarray] = {}
    try:
        for name, values in readers[path.suffix.lower()](path):
            vector = _checked(name, values)
            first, size = next(((key, len(each)) for key, each in vectors.items()), (name, 0))
            if size not in (0, len(vector)):
                raise ValueError(f"{name} has {len(vector)} values, and {first} has {size}")
            if not np.array_equal(vectors.setdefault(name, vector), vector):
                raise ValueError(f"{name} is listed again, with another vector")
    except (ValueError, EOFError, struct.error, zipfile.BadZipFile) as error:
        raise VoxageError(f"{path} cannot be read: {error}.") from None
    if not vectors:
        raise VoxageError(f"{path} holds no vectors.")
    return vectors


def _checked(name: str, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind not in "fiub" or not values.size or values.squeeze().ndim > 1:
        raise ValueError(f"{name} is not one vector of numbers; its shape is {values.shape}")
    if not (np.abs(values) <= np.finfo(np.float32).max).all():
        raise ValueError(f"{name} has values that are not finite")
    return values.astype(np.float32).ravel()


def _read_npz(path: Path) -> Named:
    """An array for each id, or else one array of ids and one matrix with a row for each."""
    if path.is_file() and not zipfile.is_zipfile(path):
        raise ValueError("it is not a whole npz file")
    with np.load(path) as file:
        try:
            arrays = {name: np.asarray(file[name]) for name in file.files}
        except ValueError:
            raise ValueError(
                "it holds pickled objects; save the ids as np.array(ids, dtype=str)"
            ) from None
    matrices = [each for each in arrays.values() if each.squeeze().ndim == 2]
    if len(matrices) != 1:
        yield from arrays.items()
        return
    texts = [name for name, each in arrays.items() if each.dtype.kind in "US"]
    ids = arrays.get(texts[0] if len(texts) == 1 and "ids" not in arrays else "ids")
    if ids is None or ids.shape != matrices[0].shape[:1]:
        raise ValueError("it needs an array named ids, with an id for each row of its matrix")
    yield from zip(ids.astype(str).tolist(), matrices[0], strict=True)


def _read_scp(path: Path) -> Named:
    """An archive is sought from the current folder, as Kaldi does, and then near the scp."""
    problems: list[str] = []
    path.stat()  # read_pairs takes a missing file for an empty one
    places = read_pairs(path, _parse_place, problems)
    if problems:
        raise VoxageError(listing(f"{path} has problems:", problems))
    with ExitStack() as stack:
        files: dict[Path, BufferedReader] = {}
        for name, (archive, offset) in places.items():
            if archive not in files:
                near = [folder / archive for folder in path.absolute().parents]
                candidates = [archive, *near, path.with_name(archive.name)]
                found = next(filter(Path.is_file, candidates), archive)
                files[archive] = stack.enter_context(found.open("rb"))
            files[archive].seek(offset)
            yield name, _read_values(files[archive], name)


def _parse_place(text: str) -> tuple[Path, int]:
    archive, colon, offset = text.rpartition(":")
    if not text or text.endswith(("|", "]")):
        raise ValueError("expected FILE:OFFSET; write the vectors out with copy-vector first")
    return (Path(archive), int(offset)) if colon and offset.isdecimal() else (Path(text), 0)


def _read_ark(path: Path) -> Named:
    with path.open("rb") as file:
        while name := _read_id(file):
            yield name, _read_values(file, name)


def _read_id(file: BufferedReader) -> str:
    word = b""
    while (byte := file.read(1)) and not (byte.isspace() and word):
        word += byte.strip()
        if len(word) > LONGEST_ID or byte == b"\0":
            raise ValueError("it is not a Kaldi archive")
    return word.decode("utf-8-sig")


def _read_values(file: BufferedReader, name: str) -> np.ndarray:
    if not file.peek(1).startswith(BINARY_MARK[:1]):
        return _read_text_values(file, name)
    mark, kind = file.read(2), file.read(3)
    if mark != BINARY_MARK or kind not in BINARY_TYPES:
        raise ValueError(f"{name} is not an uncompressed vector; write it with copy-vector")
    dtype, axes = BINARY_TYPES[kind]
    shape = struct.unpack("<" + "xI" * axes, file.read(5 * axes))
    size = min(np.prod(shape, dtype=object), MOST_VALUES) * np.dtype(dtype).itemsize
    if len(data := file.read(size)) < size:
        raise ValueError(f"it ends within {name}")
    return np.frombuffer(data, dtype).reshape(shape)


def _read_text_values(file: BufferedReader, name: str) -> np.ndarray:
    lines = [file.readline().strip()]
    while lines[0].startswith(b"[") and not lines[-1].endswith(b"]") and (line := file.readline()):
        lines.append(line.strip())
    if not (lines[0].startswith(b"[") and lines[-1].endswith(b"]")):
        raise ValueError(f"no whole vector follows {name}")
    rows = [row.split() for line in lines if (row := line.strip(b"[] \t"))]
    try:
        return np.array(rows, dtype=float)
    except ValueError:
        raise ValueError(f"{name} holds something other than numbers") from None
