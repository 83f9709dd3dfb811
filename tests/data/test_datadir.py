import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from support.data_dirs import kaldi_objections, write_noise
from voxage.base.errors import VoxageError
from voxage.data.datadir import LABEL_FILES, check_disjoint, read_data_dir, write_data_dir
from voxage.data.ids import with_kaldi_ids
from voxage.data.utterance import Source, Utterance

FILES = {
    "wav.scp": "r1 /a/Jürgen 1.wav\nr2 sox /b.wav -t wav - |\n",
    "segments": "b-1 r2 0 -1 1\na-1 r1 0.5 2.25\na-2 r1 3 4.5\n",
    "utt2spk": "a-1 a\na-2\ta\n\nb-1   b \n",
    "utt2age": "a-2 8;6\n",
    "spk2age": "a 6\nb 30,5\n",
    "spk2gender": "a F\nb m",
}
EXPECTED = [
    Utterance("a-1", "a", "r1", Source("/a/Jürgen 1.wav", start=0.5, end=2.25), 6, "f"),
    Utterance("a-2", "a", "r1", Source("/a/Jürgen 1.wav", start=3, end=4.5), 8.5, "f"),
    Utterance("b-1", "b", "r2", Source("sox /b.wav -t wav -", True, 1), 30.5, "m"),
]


def make(folder, files, encoding="utf-8", newline="\n"):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding, newline=newline)
    return folder


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_reading_is_lenient(tmp_path, encoding, newline):
    assert read_data_dir(make(tmp_path, FILES, encoding, newline)) == EXPECTED


def test_all_problems_are_listed_once(tmp_path):
    faults = {
        "segments": "a-1 r1 2 1\na-2 r9 0 1\nb-1 r2 0 1\nc-1 r2 1 2\nd-1 r2 2 3\n",
        "utt2spk": "a-1 a\na-2 a\nb-1 b\nd-1 d\ne-1 e\na-2 b\n",
        "spk2age": "a 6\nb 1985\n",
    }
    with pytest.raises(VoxageError) as caught:
        read_data_dir(make(tmp_path, FILES | faults))
    lines = str(caught.value).splitlines()[1:-1]
    causes = ["segments line 1", "utt2spk line 6", "'1985'", "c-1", "d-1", "e-1"]
    assert [cause for cause, line in zip(causes, lines, strict=True) if cause not in line] == []


def test_prediction_needs_only_the_audio(tmp_path):
    make(tmp_path, {"wav.scp": "x /x.wav\n"})
    assert read_data_dir(tmp_path, need_ages=False) == [Utterance("x", "x", "x", Source("/x.wav"))]
    with pytest.raises(VoxageError, match="utt2age or spk2age"):
        read_data_dir(tmp_path)


def test_relative_paths_start_at_the_recipe(tmp_path):
    make(tmp_path / "my s5/wav", {"x.wav": ""})
    folder = make(tmp_path / "my s5/data/train", {"wav.scp": "x wav/x.wav\ny cat wav/x.wav |\n"})
    x, y = read_data_dir(folder, need_ages=False)
    assert x.source.location == f"{tmp_path}/my s5/wav/x.wav"
    assert y.source.location == f"cd '{tmp_path}/my s5' && cat wav/x.wav"


names = st.text(st.sampled_from('ab-_ é|"\n\u2028語') | st.characters(codec="utf-8"), max_size=4)
utterances = st.builds(
    Utterance,
    id=names,
    speaker=names,
    recording=names,
    source=st.builds(
        Source,
        location=names.map("/x/{}".format),
        channel=st.none() | st.integers(0, 3),
        start=st.just(0.0) | st.floats(0, 5),
        end=st.none() | st.floats(6, 9999),
    ),
    age=st.floats(0.1, 99),
    gender=st.just("f"),
)


@given(st.lists(utterances, min_size=1, max_size=8))
@example([Utterance("a", "a", "a", Source("/x/\0", start=1), 1, "f")])
def test_any_names_survive_a_round_trip_and_suit_kaldi(original):
    renamed = with_kaldi_ids(original)
    pairs = {(old.speaker, new.speaker) for old, new in zip(original, renamed, strict=True)}
    assert len(pairs) == len({old for old, _ in pairs}) == len({new for _, new in pairs})
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "data")
        write_data_dir(folder, renamed)
        assert read_data_dir(folder) == sorted(renamed, key=lambda u: u.id)
        if all(u.source.end and u.source.location.isprintable() for u in renamed):
            assert kaldi_objections(folder) == []


def test_kaldi_accepts_calls_and_unknown_genders_and_nothing_is_lost(tmp_path):
    call = str(write_noise(tmp_path / "it's a call.wav", 0, channels=2))
    sides = [
        Utterance("t1", "a", "call", Source(call, channel=0, end=0.1), 30, "f", "a\x07 b"),
        Utterance("t2", "a", "call", Source(call, channel=0, start=0.1), 30, "f"),
        Utterance("t3", "b", "call", Source(call, channel=1), 25, None, age_range=(20, 30)),
        Utterance("t4", "c", "piped", Source("cat /x.wav", True, 1, 0, 2), 9, "m", original="t0"),
        Utterance("t5", "d", "old", Source("/x.sph", False, 1, 0, 2), 9, "m", corpus="fisher"),
    ]
    renamed = with_kaldi_ids(sides)
    write_data_dir(tmp_path / "data", renamed)
    assert kaldi_objections(tmp_path / "data") == []
    assert read_data_dir(tmp_path / "data") == [replace(renamed[0], text="a b"), *renamed[1:]]
    write_data_dir(tmp_path / "as named", sides)
    assert kaldi_objections(tmp_path / "as named") == []
    assert [u.source for u in read_data_dir(tmp_path / "as named")] == [u.source for u in sides]
    assert "old sph2pipe -f wav -p -c 2 /x.sph |" in (tmp_path / "data/wav.scp").read_text()
    assert "b-t3 20-29" in (tmp_path / "data/utt2age").read_text()


def test_an_archive_is_found_from_the_recipe(tmp_path):
    make(tmp_path / "s5/audio", {"wav.ark": "x"})
    folder = make(tmp_path / "s5/data/train", {"wav.scp": "x audio/wav.ark:12\n"})
    (read,) = read_data_dir(folder, need_ages=False)
    assert read.source == Source(f"{tmp_path}/s5/audio/wav.ark:12")


@pytest.mark.parametrize("encoding", ["gbk", "shift_jis", "cp1251", "utf-16-be", "euc_kr"])
def test_transcripts_in_any_encoding_stop_nothing(tmp_path, encoding):
    make(tmp_path, FILES)
    (tmp_path / "text").write_text("a-1 Ѓ語、 да\na-2 ЃЏ\n", encoding, errors="ignore")
    assert [replace(u, text=None) for u in read_data_dir(tmp_path)] == EXPECTED


def test_labels_can_be_read_with_no_audio(tmp_path):
    make(tmp_path, {"utt2spk": "x a\n", "spk2age": "a twenties\n"})
    expected = Utterance("x", "a", "x", Source(""), 25, age_range=(20, 30))
    assert read_data_dir(tmp_path, need_audio=False) == [expected]
    with pytest.raises(VoxageError, match=r"wav\.scp"):
        read_data_dir(tmp_path)


def test_ids_stay_readable_distinct_and_in_speaker_order():
    speakers = ["Jürgen K", "Jurgen_K", "a", "a-b"]
    renamed = with_kaldi_ids([Utterance("z", s, s, Source(f"/{s}")) for s in speakers])
    assert [u.id for u in renamed] == ["Jurgen_K_2-z", "Jurgen_K-z", "a-z", "a_b-z"]
    assert with_kaldi_ids(EXPECTED) == EXPECTED


@given(
    st.sampled_from(LABEL_FILES), st.binary(max_size=30) | st.text('ab-12r |"\n').map(str.encode)
)
def test_a_damaged_file_gives_utterances_or_a_message(name, content):
    with tempfile.TemporaryDirectory() as scratch:
        (make(Path(scratch), FILES) / name).write_bytes(content)
        try:
            assert [u.id for u in read_data_dir(Path(scratch))] == ["a-1", "a-2", "b-1"]
        except VoxageError as error:
            assert scratch in str(error)


def test_sets_may_share_a_file_but_no_speaker_or_stretch_of_it(tmp_path):
    (tmp_path / "call").touch()
    (tmp_path / "link").symlink_to("call")

    def said(speaker, file, **where):
        return [Utterance(f"{speaker}1", speaker, file, Source(str(tmp_path / file), **where))]

    train = said("a", "call", channel=0, end=5)
    check_disjoint(
        {"train": train, "test": said("b", "call", channel=1) + said("c", "call", start=5)}
    )
    for test, cause in [
        (said("a", "other"), "speaker a is"),
        (said("b", "link", start=4), "voice is"),
    ]:
        with pytest.raises(VoxageError, match=f"{cause} in both train and test"):
            check_disjoint({"train": train, "test": test})
