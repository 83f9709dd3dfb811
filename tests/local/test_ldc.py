import numpy as np
import pytest
import soundfile

import prepare_fisher
import prepare_switchboard
from support.mock_corpora import Caller, converse, paired_callers, write_fisher, write_switchboard
from voxage.audio.recording import Recording
from voxage.base.errors import VoxageError
from voxage.config import load_config
from voxage.data.datadir import read_data_dir
from voxage.data.prepare import write_sets, write_ubm_set

CONFIG = load_config(
    [], ["group_edges=[26,55]", "data.example=recording", "data.set_sizes={f: [1,1,1], m: [1,1,1]}"]
)
ANN, BOB = Caller(2602, 23, "f"), Caller(57, 61, "m")


def sides(corpus):
    return {u.recording: (u.speaker, u.age, u.gender, u.source.channel) for u in corpus.utterances}


def test_fisher_joins_its_tables_and_counts_what_it_drops(tmp_path):
    others = (Caller(3000, None, "f"), Caller(3001, 40, "m", audited="f"))
    write_fisher(tmp_path, [(ANN, BOB), others, (ANN, BOB), (ANN, BOB)], first_call=444)
    write_fisher(tmp_path / "elsewhere", [(BOB, ANN)], first_call=5851, part=2, transcripts=False)
    next(tmp_path.rglob("fe_03_00447.sph")).unlink()
    with next(tmp_path.glob("*/data/trans/*/fe_03_00444.txt")).open("a") as transcript:
        transcript.write("1.00 234.06 A: a slip\n90 91 A: too late\n0.1 0.3 B: [noise] (( ))\n")

    corpus = prepare_fisher.prepare(tmp_path, CONFIG)
    assert sides(corpus) == {
        "fe_03_00444-A": ("fe_02602", 23, "f", 0),
        "fe_03_00444-B": ("fe_00057", 61, "m", 1),
        "fe_03_05851-A": ("fe_00057", 61, "m", 0),
        "fe_03_05851-B": ("fe_02602", 23, "f", 1),
    }
    assert [u.text for u in corpus.utterances] == ["so um yes"] * 4 + [None] * 2
    assert +corpus.dropped == {
        "call sides with no age": 1,
        "call sides whose audited sex is not the PIN's": 1,
        "call sides known to have bad audio": 2,
        "call sides with no audio": 2,
        "turns with a wrong time mark": 2,
    }


@pytest.mark.parametrize("form", ["shorten", "wav"])
def test_a_fisher_turn_is_its_speakers_audio(tmp_path, form):
    write_fisher(tmp_path / "volumes", [(ANN, BOB)], shorten=True)
    samples, _ = converse((ANN, BOB), 1)
    if form == "wav":
        sphere = next(tmp_path.rglob("*.sph"))
        soundfile.write(sphere.with_name("FE_03_00001.WAV"), samples, 8000)
        sphere.unlink()
    (tmp_path / "root").mkdir()
    (tmp_path / "root/link").symlink_to(tmp_path)
    source = prepare_fisher.prepare(tmp_path / "root", CONFIG).utterances[-1].source
    with Recording(source.location) as recording:
        (turn,) = recording.blocks(source, 8000)
    assert len(turn) > 6000 and turn.std() > 0.01
    np.testing.assert_array_equal(
        turn * 32768, samples[round(source.start * 8000) :, 1][: len(turn)]
    )


@pytest.mark.parametrize("transcripts", [False, True])
def test_switchboard(tmp_path, transcripts):
    write_switchboard(tmp_path, [(ANN, BOB)] * 3, first_call=2166, transcripts=transcripts)
    table = tmp_path / "tables/conv_tab.csv"
    table.write_text('"UNK"'.join(table.read_text().rsplit('"910304"', 1)))
    corpus = prepare_switchboard.prepare(tmp_path, CONFIG)
    assert sides(corpus) == {
        "sw02166-A": ("sw_2602", 23, "f", 0),
        "sw02166-B": ("sw_57", 61, "m", 1),
        "sw02167-A": ("sw_2602", 23, "f", 0),
    }
    assert len(corpus.utterances) == (6 if transcripts else 3)
    assert +corpus.dropped == {"call sides known to have bad audio": 1, "call sides with no age": 2}


def test_fishers_sets_with_switchboards_ubm(tmp_path):
    fisher = prepare_fisher.prepare(write_fisher(tmp_path / "f", paired_callers(9)), CONFIG)
    write_sets("fisher", fisher, CONFIG, tmp_path / "data")
    root = write_switchboard(tmp_path / "s", paired_callers(3, ages=(21, 41, 61)))
    write_ubm_set(
        "switchboard", prepare_switchboard.prepare(root, CONFIG), CONFIG, tmp_path / "data"
    )
    for name in ("train", "test", "ubm"):
        assert len({u.recording for u in read_data_dir(tmp_path / "data" / name)}) == 6


def test_missing_parts_are_named(tmp_path):
    with pytest.raises(VoxageError, match=r"fe_03_00001\.sph.*calldata.*pindata"):
        prepare_fisher.prepare(tmp_path, CONFIG)
    with pytest.raises(VoxageError, match=r"caller_tab.*conv_tab.*sw02001"):
        prepare_switchboard.prepare(tmp_path, CONFIG)
