"""Versioned HDF5 artifacts: written whole or not at all, and vetted before they are read.

The root's attributes are `format`, `format_version`, `kind`, `fingerprint` and `settings` (JSON).
HDF5 skips the first 512 bytes, which hold a checksum of all the others.
HDF5's file locks fail on NFS. None is needed, since a file never changes once it has its name.
"""

import io
import json
import math
import subprocess
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xxhash

from voxage.base.atomic import replacing
from voxage.base.dry_run import StaleError
from voxage.base.errors import VoxageError
from voxage.base.fingerprint import bytes_digest, file_digest
from voxage.base.ownership import set_aside
from voxage.base.verified import note_verified, was_verified

FORMAT = "voxage"
FORMAT_VERSION = 2
LAYOUT = ("v110", "v110")
SEAL_BYTES = 512
SEAL_START = b"voxage xxh3-128 "
HDF5_START = b"\x89HDF\r\n\x1a\n"
SECONDS_TO_PARSE = 10
PARSE = """import h5py, sys
def read(_, member):
    dict(member.attrs), isinstance(member, h5py.Dataset) and member.dtype == object and member[()]
with h5py.File(sys.argv[1], locking=False) as file:
    read("", file), file.visititems(read)
"""


@contextmanager
def create_artifact(
    path: Path, kind: str, fingerprint: str, settings: dict[str, Any]
) -> Iterator[h5py.File]:
    """Yield an empty artifact, which takes the place of `path` if the block succeeds."""
    # It is built in memory, since HDF5 crashes on a file that a full disk keeps it from closing.
    image = io.BytesIO()
    with h5py.File(image, "w", libver=LAYOUT, userblock_size=SEAL_BYTES) as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, kind=kind)
        file.attrs.update(fingerprint=fingerprint, settings=json.dumps(settings))
        yield file
    content = image.getbuffer()
    content[:SEAL_BYTES] = _seal(bytes_digest(content[SEAL_BYTES:]))
    set_aside_if_damaged(path)
    with replacing(path) as partial:
        partial.write_bytes(content)


@contextmanager
def open_artifact(path: Path, kind: str | None, *, verify: bool = True) -> Iterator[h5py.File]:
    """Yield a vetted artifact of the given kind, or of any kind, for reading.

    A job need not `verify` a large file that its step has verified a moment ago.
    """
    path = Path(path)
    if not path.is_file():
        raise VoxageError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    status = path.stat()
    identity = f"{status.st_ino}-{status.st_size}-{status.st_ctime_ns}"
    is_sealed = not verify or _verify(path, identity)
    if not is_sealed and kind == "model":
        _check_that_parsing_ends(path)
    try:
        with h5py.File(path, "r", locking=False) as file:
            _check_header(file, path, kind, is_sealed)
            _check_contents(file, path)
            yield file
    except PermissionError:
        raise
    except Exception as error:
        # h5py reports damage as any of six built-in errors, so go by where it was raised.
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith("h5py"):
            raise
        raise damaged(path, str(error)) from None


def set_aside_if_damaged(path: Path) -> None:
    try:
        with open_artifact(path, None):
            pass
    except VoxageError:
        if path.is_file():
            set_aside(path)


def read_settings(file: h5py.File) -> dict[str, Any]:
    """Return the settings that were given to `create_artifact`."""
    try:
        return dict(json.loads(file.attrs["settings"]))
    except (TypeError, ValueError):
        raise damaged(file.filename, "its settings are not JSON") from None


def read_array(group: h5py.Group, name: str) -> np.ndarray:
    """Read a whole dataset."""
    dataset = group.get(name)
    if not isinstance(dataset, h5py.Dataset):
        raise damaged(group.file.filename, f"{group.name} has no array '{name}'")
    return dataset[...]


def damaged(path: Path | str, cause: str) -> StaleError:
    remedy = "the step that made it, or copy it again"
    return StaleError(f"{path} is damaged or incomplete: {cause}", remedy)


def _seal(digest: str) -> bytes:
    return (SEAL_START + digest.encode() + b"\n").ljust(SEAL_BYTES, b"\0")


@lru_cache(maxsize=1 << 16)
def _verify(path: Path, identity: str) -> bool:
    """Return False for HDF5 that has no checksum, as format 1 has none."""
    with path.open("rb") as file:
        start = file.read(SEAL_BYTES)
    if start.startswith(HDF5_START):
        return False
    if not start.startswith(SEAL_START):
        raise VoxageError(f"{path} is not a voxage file, or its start is damaged.")
    # The checksum tells apart files whose file system gives them no inode of their own.
    identity += f"-{xxhash.xxh3_64_hexdigest(start)}"
    if not was_verified(identity):
        if start != _seal(file_digest(path, SEAL_BYTES)):
            raise damaged(path, "its checksum does not match")
        note_verified(identity)
    return True


def _check_that_parsing_ends(path: Path) -> None:
    """One flipped bit can send HDF5 into a loop that not even Ctrl-C ends."""
    command = [sys.executable, "-P", "-c", PARSE, str(path)]
    try:
        crashed = subprocess.run(command, capture_output=True, timeout=SECONDS_TO_PARSE).returncode
    except subprocess.TimeoutExpired:
        crashed = -1
    if crashed < 0:
        raise damaged(path, "HDF5 cannot parse it")


def _check_header(file: h5py.File, path: Path, kind: str | None, is_sealed: bool) -> None:
    if str(file.attrs.get("format")) != FORMAT:
        raise VoxageError(f"{path} is HDF5, but not a voxage file.")
    version = file.attrs["format_version"]
    if not isinstance(version, np.integer):
        raise damaged(path, "its format version is not a whole number")
    if version > FORMAT_VERSION:
        raise VoxageError(
            f"{path} has format version {version}, from a newer voxage; "
            f"this one reads up to {FORMAT_VERSION}. Upgrade voxage."
        )
    if version > 1 and not is_sealed:
        raise damaged(path, "it has lost its checksum")
    found = str(file.attrs["kind"])
    if kind is not None and found != kind:
        raise VoxageError(f"{path} is a '{found}' file, but a '{kind}' file is needed here.")


def _check_contents(file: h5py.File, path: Path) -> None:
    """Refuse whatever would make a reader open other files, loop, or allocate without bound."""
    links: list[tuple[bytes, int, int]] = []
    file.id.links.visit(lambda name, info: links.append((name, info.type, info.u)), info=True)
    unclaimed_bytes = path.stat().st_size
    addresses = set()

    def refusal(name: bytes, fault: str) -> VoxageError:
        return VoxageError(
            f"{path} is refused: {name.decode(errors='replace')!r} {fault}. "
            "voxage writes no such file; use the original."
        )

    for name, link_type, address in links:
        if link_type != h5py.h5l.TYPE_HARD:
            raise refusal(name, "is an external or soft link")
        if address in addresses:
            raise refusal(name, "is a second link to one object")
        addresses.add(address)
        member = h5py.h5o.open(file.id, name)
        if not isinstance(member, h5py.h5d.DatasetID):
            continue
        storage = member.get_create_plist()
        if storage.get_external_count() or storage.get_layout() == h5py.h5d.VIRTUAL:
            raise refusal(name, "keeps its data in external files")
        if storage.get_nfilters():
            raise refusal(name, "is compressed or filtered")
        unclaimed_bytes -= math.prod(member.shape or ()) * member.get_type().get_size()
        if unclaimed_bytes < 0:
            raise refusal(name, f"claims the shape {member.shape}, more than the file holds")
