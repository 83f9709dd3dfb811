import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxage.data.voices import make_voice, speak
from voxage.embed.example import Example
from voxage.embed.segments import Segment, crops, cut
from voxage.features.frontend import Features, extract
from voxage.features.settings import FeatureSettings

SETTINGS = FeatureSettings()


def numbered(lengths, speech=True):
    """Passages whose frames hold their own position."""
    frames = np.split(np.arange(sum(lengths), dtype=np.float32)[:, None], np.cumsum(lengths)[:-1])
    return [Segment("", Features(each, np.full(len(each), speech)), None) for each in frames]


def positions(segments):
    return np.concatenate([segment.features.frames[:, 0] for segment in segments]).tolist()


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=12), st.integers(50, 2000))
def test_cutting_keeps_every_frame_in_order_and_near_the_length(lengths, frames):
    stretches = cut(numbered(lengths), frames)
    assert [at for stretch in stretches for at in positions(stretch)] == list(range(sum(lengths)))
    assert all(0.75 * frames <= len(positions(each)) <= 2.3 * frames for each in stretches[:-1])


def test_crops_are_spread_over_the_example():
    found = crops(numbered([3000]), 3, 2, SETTINGS)
    assert [(positions(crop)[0], len(positions(crop))) for crop in found] == [
        (600, 300),
        (2100, 300),
    ]


def test_an_example_too_short_to_crop_is_its_own_crop():
    segments = numbered([100])
    assert crops(segments, 3, 5, SETTINGS) == [segments]


def test_a_parts_audio_gives_that_parts_frames():
    rng = np.random.default_rng(0)
    samples = speak(make_voice(9, "f", 16000, rng), 4, rng) / np.float32(32768)
    part = Segment.of_waveform(samples, extract([samples], SETTINGS), 16000).split(3)[1]
    again = extract([part.waveform(SETTINGS)], SETTINGS)
    assert again.frames[:, :12] == pytest.approx(part.features.frames[:, :12], abs=0.02)


def test_an_examples_audio_comes_in_pieces_of_at_most_thirty_seconds():
    rng = np.random.default_rng(0)
    samples = np.tile(speak(make_voice(9, "f", 16000, rng), 3, rng) / np.float32(32768), 25)
    lengths = [len(piece) for piece in Example.from_waveform(samples, SETTINGS, None).audio()]
    assert max(lengths) <= 30 * 16000
    assert sum(lengths) == pytest.approx(len(samples), rel=0.001)
