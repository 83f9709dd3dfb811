import os
import shlex
import struct

import av
import numpy as np
import pytest
import soundfile
from scipy.signal import correlate, resample_poly

from support.mock_corpora import Caller, converse, write_sphere
from voxage.audio import files as audio_files
from voxage.audio.recording import BLOCK_SAMPLES, AudioError, Recording, conform
from voxage.data.utterance import Source
from voxage.data.voices import make_voice, speak

RATE = 16000


@pytest.fixture(scope="module")
def speech():
    rng = np.random.default_rng(0)
    return (speak(make_voice(30, "f", RATE, rng), 3, rng) / 32768).astype(np.float32)


def read(location, rate=RATE, is_command=False, **span):
    with Recording(str(location), is_command) as recording:
        return np.concatenate(list(recording.blocks(Source(str(location), **span), rate)))


def write(path, samples, kind, rate=RATE):
    container, codec = kind.split("/")
    if container.isupper():
        soundfile.write(path, samples, rate, codec, format=container)
        return path
    options = {"movflags": "faststart"} if container == "ipod" else {}
    with av.open(str(path), "w", container, options=options) as output:
        stream = output.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return path


LOSSLESS = ["WAV/PCM_16", "WAV/PCM_24", "WAV/FLOAT", "WAVEX/PCM_32", "FLAC/PCM_16", "NIST/PCM_16"]
LOSSLESS += ["AIFF/PCM_16", "RF64/PCM_16", "W64/PCM_16", "AU/PCM_16", "ipod/alac"]
LOSSY = ["WAV/PCM_U8", "WAV/ULAW", "OGG/VORBIS", "OGG/OPUS", "MP3/MPEG_LAYER_III", "ipod/aac"]
LOSSY += ["mp3/mp3", "ogg/libopus"]


@pytest.mark.parametrize("kind", LOSSLESS)
def test_lossless_formats_are_read_by_content(tmp_path, speech, kind):
    path = write(tmp_path / "Jürgen take 1.MP3", speech, kind)
    np.testing.assert_allclose(read(path), speech, atol=1 / 32768)


@pytest.mark.parametrize("kind", LOSSY)
def test_lossy_formats_keep_the_waveform_and_its_timing(tmp_path, speech, kind):
    samples = read(write(tmp_path / "a.wav", speech, kind))
    assert 0 <= len(samples) - len(speech) < 0.1 * RATE
    assert np.corrcoef(samples[: len(speech)], speech)[0, 1] > 0.9
    assert correlate(samples, speech).argmax() == len(speech) - 1


@pytest.mark.parametrize("kind", LOSSLESS + LOSSY)
def test_truncated_files_are_refused(tmp_path, speech, kind):
    path = write(tmp_path / "a", speech, kind)
    os.truncate(path, path.stat().st_size * 3 // 4)
    with pytest.raises(AudioError, match="truncated"):
        read(path)


def test_a_cut_wav_is_noticed_behind_long_metadata(tmp_path, speech):
    wav = write(tmp_path / "a", speech, "WAV/PCM_16").read_bytes()
    notes = b"".join(b"ICMT" + struct.pack("<I", 400) + b"x" * 400 for _ in range(10))
    metadata = b"LIST" + struct.pack("<I", 4 + len(notes)) + b"INFO" + notes
    body = wav[8:36] + metadata + wav[36:]
    (tmp_path / "a").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    np.testing.assert_array_equal(read(tmp_path / "a"), speech)
    os.truncate(tmp_path / "a", len(body) // 2)
    with pytest.raises(AudioError, match="truncated"):
        read(tmp_path / "a")


def with_data_size(path, size):
    wav = bytearray(path.read_bytes())
    wav[4:8], wav[40:44] = struct.pack("<I", min(size + 36, 2**32 - 1)), struct.pack("<I", size)
    path.write_bytes(wav)
    return path


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFF000])
def test_a_streamed_wav_needs_no_length(tmp_path, speech, size):
    path = with_data_size(write(tmp_path / "a", speech, "WAV/PCM_16"), size)
    np.testing.assert_array_equal(read(path), speech)


def test_absurd_headers_are_refused(tmp_path, speech):
    with pytest.raises(AudioError, match="truncated"):
        read(with_data_size(write(tmp_path / "a", speech, "WAV/PCM_16"), 0xF0000000))
    flac = bytearray(write(tmp_path / "b", speech, "FLAC/PCM_16").read_bytes())
    flac[21] |= 0x0F
    (tmp_path / "b").write_bytes(flac)
    with pytest.raises(AudioError, match="the limit is 12"):
        read(tmp_path / "b")
    write_sphere(tmp_path / "c", np.zeros((256, 1), np.int16), shorten=True)
    sphere = (tmp_path / "c").read_bytes().replace(b"count -i 256", b"count -i 99999999999")
    (tmp_path / "c").write_bytes(sphere)
    with pytest.raises(AudioError, match="limit for shorten"):
        read(tmp_path / "c")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.mkdir(), "cannot be read"),
        (os.mkfifo, "cannot be read"),
        (lambda path: path.write_text("file,age\n" * 50), "not audio"),
        (lambda path: path.write_bytes(b"RIFF\0\0"), "not audio"),
        (lambda path: write(path, np.zeros(0), "WAV/PCM_16"), "no samples"),
        (lambda path: write(path, np.array([0, np.nan]), "WAV/FLOAT"), "NaN"),
        (lambda path: write(path, np.array([0, 2e4]), "WAV/FLOAT"), "between -1 and 1"),
        (lambda path: write(path, np.zeros(9), "WAV/FLOAT", 8000), "features.sample_rate=8000"),
    ],
)
def test_faults_name_their_cause(tmp_path, make, cause):
    make(tmp_path / "a.wav")
    open_before = len(os.listdir("/dev/fd"))  # noqa: PTH208
    with pytest.raises(AudioError, match=cause):
        read(tmp_path / "a.wav")
    assert len(os.listdir("/dev/fd")) == open_before  # noqa: PTH208


def test_a_playlist_does_not_lead_to_other_files(tmp_path, speech, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "b.wav", speech, "WAV/PCM_16")
    (tmp_path / "a.wav").write_text("ffconcat version 1.0\nfile b.wav\n")
    with pytest.raises(AudioError, match="not audio"):
        read(tmp_path / "a.wav")


@pytest.fixture(scope="module")
def call():
    return converse([Caller(1, 30, "f"), Caller(2, 50, "m")], 1)[0]


def test_shorten_gives_each_side_exactly(tmp_path, call):
    path = tmp_path / "call.sph"
    write_sphere(path, call, shorten=True)
    for side in (0, 1):
        np.testing.assert_array_equal(read(path, 8000, channel=side) * 32768, call[:, side])
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(AudioError, match="truncated"):
        read(path, 8000, channel=0)


@pytest.mark.slow
def test_fishers_coding_equals_its_plain_form(shared):
    folder = shared / "inputs/sphere"
    plain, _ = soundfile.read(folder / "call_plain.sph", dtype="float32")
    np.testing.assert_array_equal(read(folder / "call_shorten.sph", 8000, channel=1), plain[:, 1])
    with pytest.raises(AudioError, match="different speech"):
        read(folder / "call_shorten.sph", 8000)


def test_the_sides_of_a_call_are_never_blended(tmp_path, call):
    with_echo = call + 0.1 * call[:, ::-1]
    for samples in (call, with_echo.astype(np.int16), (call * [1, 0.1]).astype(np.int16)):
        with pytest.raises(AudioError, match="different speech"):
            read(write(tmp_path / "call", samples, "WAV/PCM_16"))
    with pytest.raises(AudioError, match="no channel 2"):
        read(tmp_path / "call", channel=2)


@pytest.mark.parametrize(
    "other",
    [
        lambda x: x,
        lambda x: -0.9 * x,
        lambda x: 0.5 * np.roll(x, 40) + 0.2 * np.roll(x, 400),
        lambda x: 0 * x,
        lambda x: 0.01 + 1e-4 * np.random.default_rng(0).standard_normal(len(x)),
    ],
    ids=["copy", "inverted", "far microphone", "silent", "hiss on an offset"],
)
def test_stereo_of_one_speaker_gives_the_louder_channel(tmp_path, speech, other):
    stereo = np.stack([other(speech), speech], axis=1)
    np.testing.assert_array_equal(read(write(tmp_path / "a", stereo, "WAV/FLOAT")), speech)
    np.testing.assert_array_equal(conform(stereo.T, RATE, RATE), speech)


def test_long_files_are_resampled_in_blocks_without_seams(tmp_path):
    time = np.arange(2 * BLOCK_SAMPLES + 98) / 48000
    tone = (0.5 * np.sin(2 * np.pi * 440 * time)).astype(np.float32)
    path = write(tmp_path / "a", tone, "WAV/FLOAT", 48000)
    with Recording(str(path)) as recording:
        blocks = list(recording.blocks(Source(str(path)), RATE))
    assert max(map(len, blocks)) < BLOCK_SAMPLES / 2
    samples = np.concatenate(blocks)
    np.testing.assert_allclose(samples[99:-99], resample_poly(tone, 1, 3)[99:-99], atol=2e-3)
    np.testing.assert_allclose(conform(tone, 48000, RATE), samples, atol=1e-6)


@pytest.mark.parametrize("kind", ["WAV/PCM_16", "FLAC/PCM_16", "OGG/VORBIS", "ipod/aac"])
def test_segments_are_cut_in_any_order(tmp_path, speech, kind):
    path = str(write(tmp_path / "a", speech, kind))
    whole = read(path)
    with Recording(path) as recording:
        for start, end in [(2, 2.5), (0.25, 1), (1, 2), (2, recording.seconds + 0.4)]:
            (block,) = recording.blocks(Source(path, start=start, end=end), RATE)
            np.testing.assert_allclose(block, whole[int(start * RATE) : int(end * RATE)], atol=1e-6)
        with pytest.raises(AudioError, match="past the end"):
            list(recording.blocks(Source(path, end=recording.seconds + 0.6), RATE))


def test_commands(tmp_path, speech, monkeypatch):
    command = "cat " + shlex.quote(str(write(tmp_path / "a b", speech, "WAV/PCM_16")))
    np.testing.assert_array_equal(read(f"{command} | cat", is_command=True), speech)
    with pytest.raises(AudioError, match=r"command failed .*no disk"):
        read(f"{command}; echo no disk >&2; exit 3", is_command=True)
    with pytest.raises(AudioError, match="no such file"):
        read(f"{command} |")
    monkeypatch.setattr(audio_files, "MAX_COMMAND_BYTES", 10240)
    with pytest.raises(AudioError, match="wrote over"):
        read(command, is_command=True)


def test_arrays_follow_the_rules_for_files(speech, call):
    np.testing.assert_array_equal(conform((speech * 32768).astype(np.int16), RATE, RATE), speech)
    np.testing.assert_array_equal(conform(call, 8000, 8000, channel=1) * 32768, call[:, 1])
    for samples in (call, [], [np.inf], ["a"], np.zeros((2, 2, 2))):
        with pytest.raises(AudioError):
            conform(samples, RATE, RATE)
