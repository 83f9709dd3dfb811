"""Running the encoder, from a graph that is built once and kept in the user's cache."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np
import xxhash

from voxage.base.atomic import replacing
from voxage.base.console import say
from voxage.base.download import cache_folder
from voxage.base.errors import VoxageError
from voxage.whisper.spectrogram import SAMPLE_RATE, log_mel
from voxage.whisper.weights import FOLDER_VARIABLE, Checkpoint, checksum

GRAPH_VERSION = 1  # Raise it with any change to graph.py, so that cached graphs are built again.
WINDOW_LEVEL = 0.05  # The root mean square at which the encoder hears every window.

_loading = Lock()


class Whisper:
    """One thread runs each window, so many can run at once."""

    sample_rate = SAMPLE_RATE

    def __init__(self, graph: bytes) -> None:
        # Its official builds report to Microsoft, unless they are told not to before they load.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._bands: int = self._session.get_inputs()[0].shape[-1]
        self.width: int = self._session.get_outputs()[0].shape[-1]

    def states(self, waveform: np.ndarray) -> np.ndarray:
        """Return every layer's output, (depth, frames, width), for at most 30 s of audio."""
        return np.concatenate(
            self._session.run(None, {"mel": log_mel(waveform, self._bands)[None]})
        )


def levelled(waveform: np.ndarray) -> np.ndarray:
    return (waveform - waveform.mean()) * (WINDOW_LEVEL / (waveform.std() or 1))


def is_cached(digest: str, quantised: bool = True) -> bool:
    return any(_cache().glob(f"{_stem(digest, quantised)}.*.onnx"))


def load(checkpoint: Checkpoint, depth: int, digest: str, quantised: bool = True) -> Whisper:
    """The encoder whose weights have the checksum `digest`. Only its first use needs them."""
    with _loading:
        return _load(checkpoint, depth, digest, quantised)


def register(checkpoint: Checkpoint, depth: int) -> str:
    """Build the graph for weights that are not known yet, and return their checksum."""
    weights = checkpoint.encoder_weights(depth)
    if not is_cached(digest := checksum(weights)):
        _keep(_build(checkpoint, weights, depth, quantised=True), _stem(digest, quantised=True))
    return digest


@cache
def _load(checkpoint: Checkpoint, depth: int, digest: str, quantised: bool) -> Whisper:
    stem = _stem(digest, quantised)
    if graph := _cached(stem):
        return Whisper(graph)

    from filelock import FileLock

    lock = FileLock(_cache() / f"{stem}.lock")
    with suppress(OSError):  # Without a cache to share, each process fetches its own.
        lock.acquire()
    try:
        if not (graph := _cached(stem)):
            weights = checkpoint.encoder_weights(depth)
            if (found := checksum(weights)) != digest:
                raise VoxageError(
                    f"this model needs an encoder with checksum {digest[:12]}, but "
                    f"{checkpoint.source} has {found[:12]}. Set {FOLDER_VARIABLE} to a folder with "
                    "the weights that it was trained with."
                )
            _keep(graph := _build(checkpoint, weights, depth, quantised), stem)
    finally:
        lock.release()
    return Whisper(graph)


def _build(
    checkpoint: Checkpoint, weights: Mapping[str, np.ndarray], depth: int, quantised: bool
) -> bytes:
    from voxage.whisper.graph import build

    if not quantised:
        weights = {name: _as_bfloat16(values) for name, values in weights.items()}
    try:
        return build(weights, depth, checkpoint.config()["encoder_attention_heads"], quantised)
    except KeyError as error:
        raise VoxageError(f"'{checkpoint.source}' lacks {error}. Copy it again.") from None


def _as_bfloat16(values: np.ndarray) -> np.ndarray:
    """Round to the nearest even, as the weights were for models of format 1."""
    bits = values.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


def _cached(stem: str) -> bytes | None:
    """A graph's name ends in the hash of its bytes, so a damaged one is seen and built again."""
    for path in _cache().glob(f"{stem}.*.onnx"):
        with suppress(OSError):
            if path.name == _name(stem, graph := path.read_bytes()):
                return graph
    return None


def _keep(graph: bytes, stem: str) -> None:
    try:
        with replacing(_cache() / _name(stem, graph)) as partial:
            partial.write_bytes(graph)
    except OSError as error:
        say(
            f"warning: could not keep the encoder in {_cache()} ({error.strerror}), so it will be "
            "fetched again next time. Set XDG_CACHE_HOME to a folder that you can write in."
        )


def _cache() -> Path:
    return cache_folder() / "whisper"


def _stem(digest: str, quantised: bool) -> str:
    return xxhash.xxh3_64_hexdigest(f"{digest} {quantised} {GRAPH_VERSION}".encode())


def _name(stem: str, graph: bytes) -> str:
    return f"{stem}.{xxhash.xxh3_64_hexdigest(graph)}.onnx"
