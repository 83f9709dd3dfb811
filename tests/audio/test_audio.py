import io
import os
import shlex
import struct
import subprocess

import av
import kaldiio
import numpy as np
import pytest
import soundfile
from scipy.signal import correlate, resample_poly

from support.mock_corpora import Caller, converse, write_sphere
from voxage.audio import temporary
from voxage.audio.files import AUDIO_SUFFIXES
from voxage.audio.recording import BLOCK_SAMPLES, AudioError, Recording, conform, read_audio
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
        if codec in ("mp2", "wmav2"):
            stream.bit_rate = 64000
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


def test_mp3_inside_wav_is_read_whole(tmp_path, speech):
    samples = read(write(tmp_path / "a.wav", speech, "wav/mp3"))
    delay = correlate(samples, speech).argmax() - len(speech) + 1
    assert np.corrcoef(samples[delay:][: len(speech)], speech)[0, 1] > 0.9


@pytest.mark.parametrize(
    "kind", [*LOSSLESS, *LOSSY, "matroska/aac", "WAV/GSM610", "wav/mp3", "ogg/flac", "CAF/PCM_16"]
)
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


@pytest.mark.parametrize("size", [96001, 96016, 96044, 99000, 48000, 4096, 0x7FFFFFDB])
def test_a_wrong_data_size_loses_nothing(tmp_path, speech, size):
    path = with_data_size(write(tmp_path / "a", speech, "WAV/PCM_16"), size)
    np.testing.assert_array_equal(read(path), speech)


@pytest.mark.parametrize("kind", ["WAV/PCM_16", "WAV/FLOAT", "FLAC/PCM_16", "OGG/VORBIS"])
@pytest.mark.parametrize("tag", [b"ID3\3", b"APETAGEX", b"id3 " + struct.pack("<I", 40000)])
def test_a_picture_after_the_audio_is_not_heard(tmp_path, speech, kind, tag):
    path = write(tmp_path / "a", speech, kind)
    expected = read(path)
    path.write_bytes(path.read_bytes() + tag + np.random.default_rng(0).bytes(40000))
    np.testing.assert_array_equal(read(path), expected)


@pytest.mark.parametrize("kind", [*LOSSLESS, "MP3/MPEG_LAYER_III", "ipod/aac", "matroska/flac"])
def test_a_file_that_lacks_its_last_bytes_is_read(tmp_path, speech, kind):
    path = write(tmp_path / "a", np.tile(speech, 3), kind)
    whole = read(path)
    os.truncate(path, path.stat().st_size - 50)
    samples = read(path)
    assert len(samples) > len(whole) - 0.3 * RATE
    np.testing.assert_array_equal(samples[: 8 * RATE], whole[: 8 * RATE])


@pytest.mark.parametrize("kind", ["FLAC/PCM_16", "MP3/MPEG_LAYER_III", "ipod/aac"])
def test_a_file_that_is_half_zeros_is_refused(tmp_path, speech, kind):
    path = write(tmp_path / "a", speech, kind)
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    with pytest.raises(AudioError, match="truncated"):
        read(path)


@pytest.mark.parametrize("kind", ["OGG/VORBIS", "OGG/OPUS", "MP3/MPEG_LAYER_III"])
@pytest.mark.parametrize("second_rate", [RATE, 48000])
def test_joined_streams_are_all_read(tmp_path, speech, kind, second_rate):
    second = np.tile(
        resample_poly(speech, second_rate // RATE, 1)[:, None], 1 + (second_rate > RATE)
    )
    parts = [write(tmp_path / "a", speech, kind), write(tmp_path / "b", second, kind, second_rate)]
    (tmp_path / "c").write_bytes(b"".join(part.read_bytes() for part in parts))
    samples = read(tmp_path / "c")
    assert len(samples) == pytest.approx(2 * len(speech), abs=0.3 * RATE)
    match = correlate(samples[-len(speech) - RATE :], speech).max()
    assert match == pytest.approx(speech @ speech, rel=0.2)


@pytest.mark.parametrize("kind", ["WAV/ULAW", "AIFF/PCM_16", "MP3/MPEG_LAYER_III", "mp3/mp3"])
def test_a_tag_before_the_audio_and_padding_after_it_are_not_heard(tmp_path, speech, kind):
    path = write(tmp_path / "a", speech, kind)
    padded = b"ID3\3\0\0\0\0\1\2" + bytes(130) + path.read_bytes() + bytes(20000)
    samples, expected = read_audio(padded, RATE), read(path)
    assert len(samples) == pytest.approx(len(expected), abs=0.1 * RATE)
    np.testing.assert_array_equal(samples[: len(expected)], expected)


@pytest.mark.parametrize("kind", ["WAVEX/PCM_32", "OGG/OPUS", "mp3/mp3", "ipod/alac", "caf/alac"])
def test_damaged_headers_are_read_or_refused(tmp_path, speech, kind):
    rng, refused = np.random.default_rng(0), 0
    content = np.fromfile(write(tmp_path / "a", speech[:8000], kind), np.uint8)
    for _ in range(60):
        damaged = content.copy()
        damaged[rng.integers(rng.choice([60, 600]), size=3)] = rng.choice([0, 255, 77], 3)
        try:
            assert np.isfinite(read_audio(damaged.tobytes(), 8000)).all()
        except AudioError:
            refused += 1
    assert refused


def test_an_ogg_stream_needs_no_end_mark(tmp_path, speech):
    content = write(tmp_path / "a", np.tile(speech, 2), "OGG/OPUS").read_bytes()
    samples = read_audio(content[: content.rfind(b"OggS")], RATE)
    np.testing.assert_array_equal(samples[: 4 * RATE], read(tmp_path / "a")[: 4 * RATE])


@pytest.mark.parametrize(
    ("suffix", "kind"),
    [
        (".wav", "wav/mp3"),
        (".mov", "mov/aac"),
        (".mkv", "matroska/aac"),
        (".3gp", "3gp/aac"),
        (".avi", "avi/mp3"),
        (".webm", "webm/libopus"),
        (".mts", "mpegts/aac"),
        (".mpg", "mpeg/mp2"),
        (".wma", "asf/wmav2"),
    ],
)
def test_the_containers_of_phones_and_cameras_are_read(tmp_path, speech, suffix, kind):
    samples = read(write(tmp_path / "a", speech, kind))
    assert suffix in AUDIO_SUFFIXES
    assert len(samples) == pytest.approx(len(speech), abs=0.2 * RATE)
    assert correlate(samples, speech).max() == pytest.approx(speech @ speech, rel=0.2)


def test_amrs_comfort_noise_is_a_pause():
    rng = np.random.default_rng(0)
    talk = b"".join(b"\x3c" + rng.bytes(31) for _ in range(50))
    pause = (b"\x44" + bytes(5) + b"\x7c" * 7) * 10  # one description, and then no data
    samples = read_audio(b"#!AMR\n" + talk + pause + talk, 8000)
    assert len(samples) == (50 + 80 + 50) * 160
    assert not samples[50 * 160 : 130 * 160].any()
    assert samples[130 * 160 :].any()


def test_floats_tagged_as_integers_are_read_as_floats(tmp_path, speech):
    wav = bytearray(write(tmp_path / "a", speech, "WAV/FLOAT").read_bytes())
    wav[20] = 1
    np.testing.assert_array_equal(read_audio(wav, RATE), speech)


@pytest.mark.parametrize(
    "options", [{}, {"write_function": "soundfile", "write_kwargs": {"format": "flac"}}]
)
def test_entries_of_an_archive_are_read(tmp_path, speech, options):
    takes = {"a": speech[:9000], "b": speech, "c": speech[9000:]}
    entries = {name: (RATE, (take * 32768).astype(np.int16)) for name, take in takes.items()}
    kaldiio.save_ark(str(tmp_path / "wav.ark"), entries, str(tmp_path / "wav.scp"), **options)
    for name, location in map(str.split, (tmp_path / "wav.scp").read_text().splitlines()):
        np.testing.assert_array_equal(read(location), takes[name])
    with pytest.raises(AudioError, match="no audio starts at byte 9"):
        read(f"{tmp_path}/wav.ark:9")
    np.testing.assert_array_equal(read(write(tmp_path / "at 10:30", speech, "WAV/FLOAT")), speech)


@pytest.mark.parametrize("kind", ["WAV/PCM_16", "ipod/aac"])
def test_bytes_and_open_files_are_read_as_files_are(tmp_path, speech, kind):
    path = write(tmp_path / "a", speech, kind)
    just_written = io.BytesIO()
    just_written.write(path.read_bytes())
    with path.open("rb") as file, subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        for content in (path.read_bytes(), just_written, file, cat.stdout):
            np.testing.assert_array_equal(read_audio(content, 8000), read(path, 8000))
        assert not file.closed
    for content, cause in [(file, "closed"), (b"", "empty"), (io.StringIO("RIFF"), "'rb'")]:
        with pytest.raises(AudioError, match=cause):
            read_audio(content, RATE)


@pytest.mark.parametrize("offset", [0.01, -0.2])
def test_an_offset_is_removed(tmp_path, speech, offset):
    long = np.tile(speech - speech.mean(), 15) / 2
    path = write(tmp_path / "a", long + offset, "WAV/FLOAT")
    for samples in (read(path, 8000), conform(long + offset, RATE, 8000)):
        np.testing.assert_allclose(samples, conform(long, RATE, 8000), atol=1e-6)


def test_digital_silence_stays_so_with_or_without_the_offset(speech):
    speech = speech - speech.mean()
    padded = np.pad(speech, RATE)
    for samples in (padded + 0.01, np.pad(speech + 0.01, RATE)):
        np.testing.assert_allclose(conform(samples, RATE, RATE), padded, atol=1e-6)
        assert not conform(samples, RATE, RATE)[:RATE].any()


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
    with pytest.raises(AudioError, match="the limit is 12"):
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


def hiss(samples):
    return np.random.default_rng(0).standard_normal(len(samples))


@pytest.mark.parametrize(
    "other",
    [
        lambda x: x,
        lambda x: -0.9 * x,
        lambda x: 0.5 * np.roll(x, 40) + 0.2 * np.roll(x, 400),
        lambda x: 0 * x,
        lambda x: 0.01 + 1e-4 * hiss(x),
        lambda x: 10 ** (-25 / 20) * x.std() * hiss(x),
        lambda x: 2 * x.std() * np.sin(np.arange(len(x)) * 2 * np.pi * 50 / RATE),
        lambda x: 0.1 * (x + x.std() * hiss(x)),
    ],
    ids=["copy", "inverted", "far microphone", "silent", "offset", "hiss", "loud hum", "crosstalk"],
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


@pytest.mark.parametrize(
    "kind", ["WAV/PCM_16", "FLAC/PCM_16", "OGG/VORBIS", "ipod/aac", "WAV/GSM610"]
)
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
    monkeypatch.setattr(temporary, "MAX_STREAM_BYTES", 10240)
    with pytest.raises(AudioError, match="wrote over"):
        read(command, is_command=True)


def test_arrays_follow_the_rules_for_files(speech, call):
    np.testing.assert_array_equal(conform((speech * 32768).astype(np.int16), RATE, RATE), speech)
    np.testing.assert_array_equal(conform(call, 8000, 8000, channel=1) * 32768, call[:, 1])
    for samples in (call, [], [np.inf], ["a"], np.zeros((2, 2, 2))):
        with pytest.raises(AudioError):
            conform(samples, RATE, RATE)
