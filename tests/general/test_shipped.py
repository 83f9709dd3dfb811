"""The model in the package, against the figures of its card."""

import sys

import numpy as np
import pytest

import voxage
from support.recipes import ROOT, command
from voxage.data.datadir import read_data_dir
from voxage.data.examples import group_examples
from voxage.evaluation.card import SAMPLE_STEP, Answers

pytestmark = pytest.mark.slow


def in_card(test_set, speakers):
    lines = (ROOT / "egs/open_age/README.md").read_text().splitlines()
    start = f"| {test_set} | {speakers} |"
    line = next(line for line in lines if line.startswith(start))
    return [cell.strip() for cell in line.removeprefix(start).split("|")[:-1]]


def assert_as_in_card(answers, test_set, speakers):
    """Other CPUs round otherwise, which may take a speaker or two across a line."""
    for found, stated in zip(answers.measures(), in_card(test_set, speakers), strict=True):
        tolerance = 200 / len(answers.pairs) + 0.1 if "%" in stated else 0.25
        found, stated = (float(cell.rstrip("%") or 0) for cell in (found, stated))
        assert found == pytest.approx(stated, abs=tolerance)


def speakers_of(preparer, corpus, data, folder, *options):
    script = ROOT / f"local/prepare_{preparer}.py"
    config = ROOT / "egs/open_age/conf/default.yaml"
    command(sys.executable, script, "--config", config, "--corpus-dir", corpus, *options, data)
    return list(group_examples(read_data_dir(data / folder), "speaker").values())


def test_the_accent_archive(shared, tmp_path):
    corpus, name = shared / "corpora/accent_archive", "accent_archive"
    speakers = speakers_of(name, corpus, tmp_path, f"test_{name}", "--test", name)
    answers = Answers.to(voxage.load(), speakers[::SAMPLE_STEP], None)
    assert_as_in_card(answers, "Accent archive", f"every {SAMPLE_STEP}th")


def test_hillenbrand(shared, tmp_path):
    table = shared / "corpora/hillenbrand/speakers.csv"
    speakers = speakers_of("table", table, tmp_path, "test_table", "--test", "table")
    subsets = dict(Answers.to(voxage.load(), speakers, None).subsets())
    for band in ("under 13", "18 or older"):
        assert_as_in_card(subsets[band], "Hillenbrand", band)


def test_speechocean762(shared, tmp_path):
    command(sys.executable, shared / "corpora/unpack_speechocean762.py", tmp_path / "corpus")
    speakers = speakers_of("speechocean762", tmp_path / "corpus", tmp_path / "data", "test")
    subsets = dict(Answers.to(voxage.load(), speakers, None).subsets())
    for band in ("under 13", "under 18", "18 or older"):
        assert_as_in_card(subsets[band], "speechocean762", band)


def test_a_child_and_an_adult_who_take_turns_get_a_timeline(shared):
    import soundfile

    model, folder = voxage.load(), shared / "corpora/hillenbrand"
    (child, rate), (adult, _) = (soundfile.read(folder / f"{name}.ogg") for name in ("g02", "m01"))
    both = np.concatenate([child, adult, child, adult])
    found = model.predict(both, rate)
    assert found.age is None and found.withheld and "--by window" in found.note
    first, *_, last = model.predict(both, rate, by="window")
    assert first.age < 18 < last.age
