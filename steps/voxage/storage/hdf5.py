"""Versioned HDF5 artifacts: written whole or not at all, and vetted before they are read.

The root's attributes are `format`, `format_version`, `kind`, `fingerprint` and `settings` (JSON).
HDF5's file locks fail on NFS. None is needed, since a file never changes once it has its name.
"""

import io
import json
import math
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from voxage.errors import VoxageError
from voxage.storage.atomic import replacing

FORMAT = "voxage"
FORMAT_VERSION = 1
# The layout of HDF5 1.10 has checksums on groups and headers, though not on arrays or text.
LAYOUT = ("v110", "v110")


class _Sink(io.FileIO):
    """A file that keeps its first write error, and ignores all writes after it.

    HDF5 cannot close a file that refuses writes, and crashes on it when the process exits.
    """

    error: OSError | None = None
    closing = False

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        with self._recording_failure():
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        with self._recording_failure():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _recording_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error
            if not self.closing:
                raise


@contextmanager
def create_artifact(
    path: Path, kind: str, fingerprint: str, settings: dict[str, Any]
) -> Iterator[h5py.File]:
    """Yield an empty artifact, which takes the place of `path` if the block succeeds."""
    with replacing(Path(path)) as partial, _Sink(partial, "w+") as sink:
        # With no chunk cache, data is written in the caller's statement and not in a destructor.
        file = h5py.File(sink, "w", libver=LAYOUT, rdcc_nbytes=0)
        try:
            file.attrs.update(
                format=FORMAT,
                format_version=FORMAT_VERSION,
                kind=kind,
                fingerprint=fingerprint,
                settings=json.dumps(settings),
            )
            yield file
        finally:
            sink.closing = True
            file.close()
            if sink.error:
                raise VoxageError(
                    f"cannot write {path}: {sink.error.strerror}. Free some space and run again."
                ) from None


@contextmanager
def open_artifact(path: Path, kind: str | None) -> Iterator[h5py.File]:
    """Yield a vetted artifact of the given kind, or of any kind, for reading."""
    path = Path(path)
    if not path.is_file():
        raise VoxageError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    try:
        with h5py.File(path, "r", locking=False) as file:
            _check_header(file, path, kind)
            _check_contents(file, path)
            yield file
    except PermissionError:
        raise
    except Exception as error:
        # h5py reports damage as any of six built-in errors, so go by where it was raised.
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith("h5py"):
            raise
        if not h5py.is_hdf5(path):
            raise VoxageError(f"{path} is not a voxage file: it is not HDF5.") from None
        raise damaged(path, str(error)) from None


def stored_fingerprint(path: Path) -> str | None:
    """Return an artifact's fingerprint, or None if the file is absent or not whole."""
    try:
        with open_artifact(path, None) as file:
            return str(file.attrs["fingerprint"])
    except VoxageError:
        return None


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


def damaged(path: Path | str, cause: str) -> VoxageError:
    return VoxageError(
        f"{path} is damaged or incomplete: {cause}. Copy it again, or rerun the step that made it."
    )


def _check_header(file: h5py.File, path: Path, kind: str | None) -> None:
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
