"""Reading the encoder's first layers from a folder or from Hugging Face, and no other weights."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from voxage.base.console import progress, say
from voxage.base.errors import VoxageError

FOLDER_VARIABLE = "VOXAGE_ENCODER_DIR"
TENSOR_FILE = "model.safetensors"
ENCODER_NAME = re.compile(r"(?:model\.)?encoder\.((?:layers\.(\d+)\.)?.+)")
STORED_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
LONGEST_HEADER_BYTES = 100 << 20  # The format's own limit.

# Gives a file's bytes from one offset up to another.
ReadBytes = Callable[[int, int], bytes]


@dataclass(frozen=True)
class Checkpoint:
    """A model's name on Hugging Face with a commit as `revision`, or a folder without one."""

    source: str
    revision: str | None = None

    def config(self) -> dict[str, Any]:
        with self._explained():
            if self.revision is None:
                path = Path(self.source) / "config.json"
            else:
                from huggingface_hub import hf_hub_download

                path = Path(hf_hub_download(self.source, "config.json", revision=self.revision))
            return dict(json.loads(path.read_bytes()))

    def encoder_weights(self, depth: int) -> dict[str, np.ndarray]:
        """The float32 weights up to layer `depth`, under their names within the encoder."""
        with self._explained():
            if self.revision is None:
                return _from_folder(Path(self.source), depth)
            return _from_hub(self.source, self.revision, depth)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except VoxageError:
            raise
        except Exception as error:  # The hub's client raises its HTTP library's own errors too.
            cause = str(error).partition("\n")[0] or type(error).__name__
            if self.revision is None:
                raise VoxageError(f"cannot load the encoder '{self.source}': {cause}") from error
            raise VoxageError(
                f"could not download {self.source} from Hugging Face ({cause}). Check the network, "
                f"or set {FOLDER_VARIABLE} to a folder with its config.json and {TENSOR_FILE}."
            ) from error


def checksum(weights: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(np.ascontiguousarray(weights[name]).data)
    return digest.hexdigest()


def _from_folder(folder: Path, depth: int) -> dict[str, np.ndarray]:
    weights: dict[str, np.ndarray] = {}
    for path in sorted(folder.glob("model*.safetensors")):
        read = partial(_read_file, path)
        weights |= {each.name: each.load(read) for each in _index(read, depth)}
    if weights:
        return weights
    for path in sorted(folder.glob("pytorch_model*.bin")):
        import torch

        for name, tensor in torch.load(path, "cpu", weights_only=True).items():
            if short := _short_name(name, depth):
                weights[short] = tensor.float().numpy()
    if not weights:
        raise ValueError(f"it has no {TENSOR_FILE} with Whisper's weights")
    return weights


def _from_hub(name: str, revision: str, depth: int) -> dict[str, np.ndarray]:
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError

    if isinstance(whole := hub.try_to_load_from_cache(name, TENSOR_FILE, revision=revision), str):
        return _from_folder(Path(whole).parent, depth)
    read = partial(_read_url, hub.hf_hub_url(name, TENSOR_FILE, revision=revision))
    try:
        tensors = _index(read, depth)
    except EntryNotFoundError:
        others = ["model-*.safetensors", "pytorch_model*.bin"]
        folder = hub.snapshot_download(name, revision=revision, allow_patterns=others)
        return _from_folder(Path(folder), depth)

    weights, received = {}, 0
    megabytes = sum(each.end - each.start for each in tensors) // 10**6
    say(f"Downloading the first {depth} layers of {name}: {megabytes} MB, needed only once.")
    with progress("MB", megabytes) as done:
        for tensor in tensors:
            weights[tensor.name] = tensor.load(read)
            received += tensor.end - tensor.start
            done(received // 10**6)
    return weights


@dataclass(frozen=True)
class _Tensor:
    """An entry in the header of a safetensors file."""

    name: str
    dtype: str
    shape: list[int]
    start: int
    end: int

    def load(self, read: ReadBytes) -> np.ndarray:
        if len(data := read(self.start, self.end)) != self.end - self.start:
            raise ValueError("the file of weights is cut short")
        values = np.frombuffer(data, STORED_TYPES[self.dtype]).reshape(self.shape)
        if self.dtype == "BF16":
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False)


def _index(read: ReadBytes, depth: int) -> list[_Tensor]:
    length = int.from_bytes(read(0, 8), "little")
    if not 0 < length <= LONGEST_HEADER_BYTES:
        raise ValueError("the file of weights is not in the safetensors format")
    first = 8 + length
    return [
        _Tensor(
            short, entry["dtype"], entry["shape"], *(first + at for at in entry["data_offsets"])
        )
        for name, entry in json.loads(read(8, first)).items()
        if (short := _short_name(name, depth))
    ]


def _short_name(name: str, depth: int) -> str | None:
    match = ENCODER_NAME.fullmatch(name)
    return match[1] if match and int(match[2] or 0) < depth else None


def _read_file(path: Path, start: int, end: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(end - start)


def _read_url(url: str, start: int, end: int) -> bytes:
    from huggingface_hub import constants
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, http_stream_backoff

    headers = build_hf_headers() | {"Range": f"bytes={start}-{end - 1}"}
    timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with http_stream_backoff("GET", url, headers=headers, timeout=timeout) as response:
        hf_raise_for_status(response)
        if response.status_code != 206:
            raise ValueError("the server does not send parts of files")
        return response.read()
