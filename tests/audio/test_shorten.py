import io
import os
import subprocess
import sys
from contextlib import suppress

import av
import desphere
import numpy as np
import pytest
import soundfile

from support import shorten as coding
from support.mock_corpora import Caller, converse
from support.shorten import MU_LAW, PCM, Bits, encode, fisher_sphere, mu_law_ranks, sphere
from voxage.audio import shorten
from voxage.audio.errors import AudioError
from voxage.audio.recording import Recording
from voxage.audio.source import Source


def make_call():
    samples = converse([Caller(1, 30, "f"), Caller(2, 50, "m")], 1)[0][:20001]
    samples[:3000] += np.random.default_rng(0).integers(-90, 40, (3000, 2), np.int16)
    return samples


@pytest.fixture(scope="module")
def call():
    return make_call()


def ours(content, channels=2):
    with Recording(content) as recording:
        sides = [recording.blocks(Source("", channel=n), 8000, as_is=True) for n in range(channels)]
        return np.transpose([np.concatenate(list(side)) for side in sides]) * 32768


def despheres(content):
    wav = io.BytesIO(desphere.transcode_bytes(content))
    return soundfile.read(wav, dtype="int16", always_2d=True)[0]


@pytest.mark.parametrize("kind", [PCM, MU_LAW])
@pytest.mark.parametrize(
    "options", [{}, {"means": 0}, {"block": 2}, {"lpc": [50, -30, 9, -4, 2]}], ids=str
)
def test_ldcs_codings_equal_despheres(call, kind, options):
    call = call[: 3001 if "block" in options else None]
    values = mu_law_ranks(call) if kind == MU_LAW else call
    content = sphere(encode(values, kind, **options), *call.shape, kind)
    np.testing.assert_array_equal(ours(content), despheres(content))
    np.testing.assert_allclose(ours(content), call, *((0.04, 8) if kind == MU_LAW else (0, 0)))


def test_every_mu_law_value_under_every_shift_equals_despheres():
    values = np.tile(np.arange(-128, 128), 13)[:, None]
    content = sphere(encode(values, MU_LAW, means=0, shifts=range(13)), len(values), 1, MU_LAW)
    np.testing.assert_array_equal(ours(content, 1), despheres(content))


@pytest.mark.parametrize("lpc", [None, [40, -12]])
@pytest.mark.parametrize("version", [1, 2])
def test_old_versions_and_means_under_a_shift_equal_ffmpegs(call, version, lpc):
    """desphere reads no version 1, and does not rescale the running mean when the shift changes."""
    values, wav = call[:5000] // 8, io.BytesIO()
    soundfile.write(wav, values, 8000, format="WAV")
    stream = encode(values, version=version, shifts=(0, 2, 2, 1), lpc=lpc, wav=wav.getvalue()[:44])
    with av.open(io.BytesIO(stream), format="shn") as container:
        expected = np.hstack([frame.to_ndarray() for frame in container.decode()]).T
    np.testing.assert_array_equal(ours(sphere(stream, *values.shape)), expected)


def test_a_long_code_and_the_extremes_are_read():
    values = np.zeros((300, 1), np.int16)
    values[[7, 200], 0] = 32767, -32768
    np.testing.assert_array_equal(ours(sphere(encode(values), 300, 1), 1), values)


def test_a_long_call_is_decoded_in_bounded_pieces(tmp_path, monkeypatch):
    values = np.random.default_rng(0).integers(-30000, 30000, (300_000, 2))
    (tmp_path / "a").write_bytes(encode(values, block=4000))
    assert (tmp_path / "a").stat().st_size > shorten.INPUT_BYTES
    for output_samples in (shorten.OUTPUT_SAMPLES, 1000):
        monkeypatch.setattr(shorten, "OUTPUT_SAMPLES", output_samples)
        with (tmp_path / "a").open("rb") as file:
            blocks = list(shorten.decode_shorten(file, 0, *values.shape))
        assert max(map(len, blocks)) < len(values) / 2
        np.testing.assert_array_equal(np.concatenate(blocks), values)


def test_only_a_call_that_lacks_much_is_refused(call):
    content = fisher_sphere(call)
    nearly = ours(content[:-60])
    assert len(call) - 600 < len(nearly) < len(call)
    np.testing.assert_array_equal(nearly, ours(content)[: len(nearly)])
    with pytest.raises(AudioError, match="truncated"):
        ours(content[: len(content) // 2])


def stream_of(header, *codes):
    bits = Bits()
    for field in header:
        bits.long(field)
    for number, low_bits in codes:
        bits.unsigned(number, low_bits)
    return b"ajkg\2" + bits.packed() + b"\xff" * 4000


SOUND_HEADER = (PCM, 1, 256, 0, 4, 0)
HOSTILE = {
    "channels": stream_of((PCM, 1 << 20, 256, 0, 4, 0)),
    "no block": stream_of((PCM, 1, 0, 0, 4, 0), (coding.ZERO, 2)),
    "huge block": stream_of((PCM, 1, 1 << 30, 0, 4, 0), (coding.ZERO, 2)),
    "means": stream_of((PCM, 1, 256, 0, 1 << 30, 0)),
    "new block": stream_of(SOUND_HEADER, (coding.BLOCK_SIZE, 2), (30, 2), (1 << 29, 30)),
    "long": stream_of(SOUND_HEADER, (coding.BLOCK_SIZE, 2), (99, 2)),
    "shift": stream_of((MU_LAW, 1, 256, 0, 4, 0), (coding.BIT_SHIFT, 2), (999, 2)),
    "command": stream_of(SOUND_HEADER, (77, 2)),
    "energy": stream_of(SOUND_HEADER, (coding.DIFF1, 2), (64, 3)),
    "order": stream_of(SOUND_HEADER, (coding.QLPC, 2), (1, 3), (999, 2)),
    "sample": stream_of(SOUND_HEADER, (coding.DIFF0, 2), (20, 3), (1 << 20, 21)),
    "mu-law": stream_of((MU_LAW, 1, 256, 0, 0, 0), (coding.DIFF0, 2), (1, 3), (900, 2)),
    "magic": b"shorten",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_numbers_out_of_bounds_are_refused(name):
    with pytest.raises(AudioError, match="damaged"):
        ours(sphere(HOSTILE[name], 256, 1), 1)


def test_another_sample_type_is_named():
    with pytest.raises(AudioError, match=r"sample type 1, .* sph2pipe"):
        ours(sphere(stream_of((1, 1, 256, 0, 4, 0)), 256, 1))


def fuzz(rounds):
    """Return how many mutated streams were read. The others must raise AudioError."""
    rng, values, read = np.random.default_rng(0), make_call()[2500:3200], 0
    streams = [encode(mu_law_ranks(values), MU_LAW, block=16, shifts=(0, 1))]
    streams += [encode(values, block=32, lpc=[40, -12], wav=b"RIFF"), *HOSTILE.values()]
    for number in range(rounds):
        which = number % 2 if number % 4 else rng.integers(len(streams))
        stream = np.frombuffer(streams[which], np.uint8).copy()
        for place in rng.integers(5, min(len(stream), rng.choice([12, 60, 9999])), size=2):
            fill = rng.choice([0, 255, rng.integers(256), stream[place] ^ 1 << rng.integers(8)])
            stream[place : place + rng.choice([1, 1, 1, 9])] = fill
        end = rng.integers(len(stream)) if number % 5 == 0 else None
        channels = 2 if which < 2 else 1
        with suppress(AudioError):
            assert len(ours(sphere(stream[:end].tobytes(), 700, channels), channels)) <= 700
            read += 1
    return read


def test_mutated_streams_are_read_or_refused():
    assert 0 < fuzz(1000) < 1000


@pytest.mark.slow
def test_mutated_streams_index_nothing_out_of_bounds(tmp_path):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    checked["PYTHONPATH"] = os.pathsep.join(sys.path)
    program = f"import runpy; runpy.run_path({__file__!r})['fuzz'](20_000)"
    subprocess.run([sys.executable, "-c", program], env=os.environ | checked, check=True)
