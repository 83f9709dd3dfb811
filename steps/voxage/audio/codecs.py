"""The damage that a lossy codec does: audio is encoded and decoded again, in memory."""

import io
from typing import Any

import numpy as np
import soundfile

from voxage.audio.degradation import Codec
from voxage.audio.recording import TELEPHONE_RATE

# Each codec's rates, and how libsndfile writes it. A level of 1 is the lowest bit rate.
_CODECS: dict[Codec, tuple[tuple[int, ...], dict[str, Any]]] = {
    "mulaw": ((TELEPHONE_RATE,), {"format": "WAV", "subtype": "ULAW"}),
    "gsm": ((TELEPHONE_RATE,), {"format": "WAV", "subtype": "GSM610"}),
    "adpcm": ((8000, 16000, 48000), {"format": "WAV", "subtype": "IMA_ADPCM"}),
    "mp3": ((8000, 16000, 48000), {"format": "MP3", "compression_level": 0.8}),
    "opus": ((8000, 16000, 48000), {"format": "OGG", "subtype": "OPUS", "compression_level": 0.96}),
}
PEAK = 0.5  # leaves room for the overshoot of resampling and coding


def through_codec(samples: np.ndarray, rate: int, codec: Codec) -> np.ndarray:
    """(n,) float32 in and out, in step and at the same level."""
    peak = float(np.abs(samples).max())
    if not peak:
        return samples
    rates, options = _CODECS[codec]
    codec_rate = next((each for each in rates if each >= rate), rates[-1])
    # Some silence after the end lets out what the resampler and the codec hold back.
    padded = np.pad(samples * (PEAK / peak), (0, rate // 20))
    coded = io.BytesIO()
    soundfile.write(coded, _resample(padded, rate, codec_rate), codec_rate, **options)
    coded.seek(0)
    decoded, _ = soundfile.read(coded, dtype="float32")
    return _resample(decoded, codec_rate, rate)[: len(samples)] * (peak / PEAK)


def _resample(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    import soxr

    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)
