"""Fetching a corpus's tar archive once: resumable, checked, cached and unpacked safely."""

import gzip
import hashlib
import os
import shutil
import tarfile
import zlib
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from filelock import FileLock

from voxage.base.console import progress, say
from voxage.base.errors import VoxageError

CHUNK_BYTES = 1 << 20
TIMEOUT_SECONDS = 60
MAX_UNPACKED_BYTES = 20 << 30


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "voxage"


def fetch_archive(url: str, sha256: str, folder: Path) -> Path:
    """Make `folder` hold the contents of a .tar.gz, unless it exists, and return it."""
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    archive, unpacking = (folder.with_name(folder.name + end) for end in (".tar.gz", ".unpacking"))
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            say(f"Downloading {url} to {folder}")
            _download(url, archive)
            _check(archive, url, sha256)
            shutil.rmtree(unpacking, ignore_errors=True)
            try:
                _unpack(archive, unpacking)
            except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
                archive.unlink()
                raise VoxageError(
                    f"the archive from {url} is damaged ({error}). Run again to fetch it afresh."
                ) from None
            unpacking.rename(folder)
            archive.unlink()
    return folder


def _download(url: str, archive: Path) -> None:
    have = archive.stat().st_size if archive.exists() else 0
    request = Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            if response.status != HTTPStatus.PARTIAL_CONTENT:
                have = 0
            total = have + int(response.headers.get("Content-Length", 0))
            with archive.open("ab" if have else "wb") as file, progress("MB", total >> 20) as done:
                while chunk := response.read1(CHUNK_BYTES):
                    have += file.write(chunk)
                    done(have >> 20)
        if have < total:
            raise ConnectionError(f"it stopped after {have} of {total} bytes")
    except (OSError, HTTPException) as error:
        if isinstance(error, HTTPError) and error.code == 416:  # no bytes are left to fetch
            return
        raise VoxageError(
            f"could not download {url} ({error}). Run again to resume, "
            "or unpack it yourself and give --corpus-dir."
        ) from None


def _check(archive: Path, url: str, sha256: str) -> None:
    with archive.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != sha256.lower():
        archive.unlink()
        raise VoxageError(
            f"the archive from {url} is damaged or is not the release: its SHA-256 checksum is "
            f"{found}, not {sha256}. Run again to fetch it afresh, or unpack a copy that you trust "
            "and give --corpus-dir."
        )


def _unpack(archive: Path, folder: Path) -> None:
    """Write plain files only, and only inside `folder`."""
    unpacked = 0
    folder.mkdir()
    with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        for member in tar:
            name = PurePosixPath(member.name)
            if name.is_absolute() or ".." in name.parts:
                raise tarfile.TarError(f"{member.name} lies outside its folder")
            if (unpacked := unpacked + member.size) > MAX_UNPACKED_BYTES:
                raise tarfile.TarError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GB")
            if member.isfile() and (content := tar.extractfile(member)):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("wb") as file:
                    shutil.copyfileobj(content, file)
        while stream.read(CHUNK_BYTES):  # gzip checks its checksum on reaching the end
            pass
