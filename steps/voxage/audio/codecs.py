"""The damage that a lossy codec does: audio is encoded and decoded again, in memory."""

import io
from typing import Any

import numpy as np
import soundfile

from voxage.audio.degradation import TELEPHONE_CODECS, Codec
from voxage.audio.recording import TELEPHONE_RATE

_WAV_SUBTYPES = {"mulaw": "ULAW", "gsm": "GSM610", "adpcm": "IMA_ADPCM"}
# The container, the encoder, its fastest level and the bit rate, as in a voice message.
_FFMPEG_CODECS = {"mp3": ("mp3", "mp3", "7", 24000), "opus": ("ogg", "libopus", "0", 16000)}
_WIDE_RATES = (8000, 16000, 48000)
PEAK = 0.5  # leaves room for the overshoot of resampling and coding


def through_codec(samples: np.ndarray, rate: int, codec: Codec) -> np.ndarray:
    """(n,) float32 in and out, in step and at the same level."""
    peak = float(np.abs(samples).max())
    if not peak:
        return samples
    rates = (TELEPHONE_RATE,) if codec in TELEPHONE_CODECS else _WIDE_RATES
    codec_rate = next((each for each in rates if each >= rate), rates[-1])
    # Some silence after the end lets out what the resampler and the codec hold back.
    padded = np.pad(samples * (PEAK / peak), (0, rate // 20))
    coded = _encode(_resample(padded, rate, codec_rate), codec_rate, codec)
    decoded, _ = soundfile.read(io.BytesIO(coded), dtype="float32")
    return _resample(decoded, codec_rate, rate)[: len(samples)] * (peak / PEAK)


def _encode(samples: np.ndarray, rate: int, codec: Codec) -> bytes:
    coded = io.BytesIO()
    if codec in _WAV_SUBTYPES:
        soundfile.write(coded, samples, rate, _WAV_SUBTYPES[codec], format="WAV")
        return coded.getvalue()

    import av

    container, encoder, level, bit_rate = _FFMPEG_CODECS[codec]
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate, frame.pts = rate, 0
    with av.open(coded, "w", container) as output:
        options = {"compression_level": level, "b": str(bit_rate)}
        stream: Any = output.add_stream(encoder, rate, layout="mono", options=options)
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return coded.getvalue()


def _resample(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    import soxr

    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)
