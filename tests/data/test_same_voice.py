"""One voice stays on one side of every split and fold, whatever ids it goes by."""

import shutil

import numpy as np
import pytest
import soundfile
import soxr

from support.data_dirs import write_lines, write_noise
from voxage.base.errors import VoxageError
from voxage.base.ownership import LEDGER
from voxage.config import load_config
from voxage.data.corpus import Corpus
from voxage.data.datadir import check_disjoint, read_data_dir, write_data_dir
from voxage.data.disjoint import heard_speakers
from voxage.data.ids import with_kaldi_ids
from voxage.data.prepare import write_sets
from voxage.data.same_voice import voices_of
from voxage.data.utterance import Source, Utterance
from voxage.data.voices import make_voice, speak
from voxage.stages.dataset import Dataset

CONFIG = load_config([], [])
PEOPLE = range(12)


def in_other_form(source, target):
    samples, rate = soundfile.read(source)
    soundfile.write(target, samples, rate, "PCM_24")


def as_tagged_mp3(source, target):
    first, second = (path.with_suffix(".wav.mp3") for path in (source, target))
    soundfile.write(first, *soundfile.read(source))
    head, tail = b"ID3\3\0\0\0\0\1\2" + bytes(130), b"TAG" + bytes(125)
    second.write_bytes(head + first.read_bytes() + tail)


def directory(folder, rows, **more):
    """Rows are (id, speaker, person, audio). Each person has an age of their own."""
    files = {
        "wav_scp": [(name, audio) for name, _, _, audio in rows],
        "utt2spk": [(name, speaker) for name, speaker, _, _ in rows],
        "utt2age": [(name, 7 + person / 20) for name, _, person, _ in rows],
    }
    return write_lines(folder, **(files | more))


def copied(folder, copy=shutil.copy, suffix=".wav", entry="{}"):
    rows = []
    for n in PEOPLE:
        first, second = write_noise(folder / f"{n}.wav", n), folder / f"copy{n}{suffix}"
        copy(first, second)
        rows += [(f"u{n}", f"a{n}", n, entry.format(first))]
        rows += [(f"v{n}", f"b{11 - n}", n, entry.format(second))]
    return directory(folder, rows)


def perturbed(folder, speaker="{0}x{1}", with_utt2uniq=True):
    rows = [
        (f"{speed}u{n}", speaker.format(speed, n), n, f"sox /{n}.wav -t wav - speed {speed} |")
        for n in PEOPLE
        for speed in ("0.9", "1.1")
    ]
    more = {"utt2uniq": [(name, name[3:]) for name, *_ in rows]} if with_utt2uniq else {}
    return directory(folder, rows, **more)


def unnamed(folder):
    rows = [(f"r{n}-{k}", f"r{n}-{k}", n, k) for n in PEOPLE for k in (1, 10)]
    segments = [(name, f"r{n}", k, k + 1) for name, _, n, k in rows]
    return directory(folder, rows, segments=segments, wav_scp=[(f"r{n}", f"/{n}") for n in PEOPLE])


MAKERS = {
    "copies": copied,
    "copies as 24-bit FLAC": lambda folder: copied(folder, in_other_form, ".flac"),
    "MP3s with other tags": lambda folder: copied(folder, as_tagged_mp3, ".wav", "{}.mp3"),
    "copies with another suffix": lambda folder: copied(folder, suffix=".bak"),
    "copies in commands": lambda folder: copied(folder, entry="cat '{}' |"),
    "utt2uniq": perturbed,
    "speed prefixes": lambda folder: perturbed(folder, "sp{0}-x{1}", with_utt2uniq=False),
    "unnamed speakers": unnamed,
}


@pytest.fixture(params=MAKERS)
def data(request, tmp_path):
    return MAKERS[request.param](tmp_path / "corpus")


def test_a_split_and_its_folds_go_by_person(data, tmp_path):
    write_sets("x", Corpus(read_data_dir(data)), CONFIG, tmp_path)
    train, test = ({u.age for u in read_data_dir(tmp_path / name)} for name in ("train", "test"))
    assert (len(train), len(test)) == (8, 4)
    for folder, people in ((data, 12), (tmp_path / "train", 8)):
        dataset = Dataset(folder, CONFIG.data)
        labels = dataset.labels(list(dataset.examples))
        assert len(labels.ages) == 2 * people == 2 * len(set(labels.speakers))
        assert len(set(zip(labels.speakers, labels.ages, strict=True))) == people


def test_sets_made_by_hand_are_refused(data):
    utterances = sorted(read_data_dir(data), key=lambda u: u.age)
    check_disjoint({"train": utterances[:12], "test": utterances[12:]})
    with pytest.raises(VoxageError, match="one voice is in both train and test"):
        check_disjoint({"train": utterances[:11], "test": utterances[11:]})


def test_silence_and_a_likeness_in_part_link_nobody(tmp_path):
    samples, rate = soundfile.read(write_noise(tmp_path / "a.wav", 0, seconds=1))
    samples[0] = 0
    for name, content in {"b": samples, "c": 0 * samples, "d": 0 * samples}.items():
        soundfile.write(tmp_path / f"{name}.wav", content, rate)
    for name in "ef":
        (tmp_path / f"{name}.wav").touch()
    utterances = [
        Utterance("u", name, name, Source(f"{tmp_path}/{name}.wav")) for name in "abcdefg"
    ]
    assert len(set(voices_of(utterances).values())) == 7


def altered(folder, suffix, rate, gain):
    """Each person under two ids, of which the second has a delayed copy in another form."""
    rows = []
    for n in PEOPLE:
        rng = np.random.default_rng(n)
        samples = speak(make_voice(8, "f", 16000, rng), 2, rng) / 32768
        soundfile.write(folder / f"{n}.wav", samples, 16000)
        copy = np.pad(gain * soxr.resample(samples, 16000, rate), (rate // 20, 0))
        soundfile.write(folder / f"copy{n}{suffix}", copy, rate)
        rows += [(f"u{n}", f"a{n}", n, folder / f"{n}.wav")]
        rows += [(f"v{n}", f"b{11 - n}", n, folder / f"copy{n}{suffix}")]
    return read_data_dir(directory(folder, rows))


@pytest.mark.parametrize("form", [(".wav", 8000, 0.3), (".mp3", 44100, 1), (".ogg", 16000, 1.5)])
def test_altered_copies_stay_with_their_originals(form, tmp_path):
    utterances = altered(tmp_path, *form)
    write_sets("x", Corpus(utterances), CONFIG, tmp_path / "data")
    train, test = (Dataset(tmp_path / "data" / name, CONFIG.data) for name in ("train", "test"))
    assert [len({u.age for u in each.utterances}) for each in (train, test)] == [8, 4]
    assert len(set(train.voices.values())) == 8
    assert set(train.examples) == set(train.voices)

    originals, copies = ([u for u in utterances if u.id[0] == kind] for kind in "uv")
    assert heard_speakers(copies, originals[:1]) == {"b11"}
    with pytest.raises(VoxageError, match="hold the same recording"):
        check_disjoint({"train": originals, "test": copies}, listen=True)


def test_a_stated_split_that_parts_altered_copies_is_kept_with_a_warning(tmp_path):
    corpus = Corpus(altered(tmp_path, ".flac", 16000, 0.5), {"a0", "a1", "b10"})
    write_sets("x", corpus, CONFIG, tmp_path / "data")
    assert {u.speaker for u in read_data_dir(tmp_path / "data/test")} == corpus.test_speakers
    assert "parts copies of one recording (1 found" in (tmp_path / "data/corpus.json").read_text()


def test_a_prompt_or_a_hum_in_common_links_nobody(tmp_path):
    rng = np.random.default_rng(0)
    voice, times = make_voice(8, "f", 8000, rng), np.arange(48000) / 8000
    prompt = speak(voice, 3, rng)[:24000] / 32768
    hum = sum(0.01 * np.sin(2 * np.pi * hertz * times) for hertz in range(50, 2000, 50))
    for n in range(3):
        own = speak(voice, 6, rng)[:48000] / 32768
        soundfile.write(tmp_path / f"prompt{n}.wav", np.append(prompt, own[24000:]), 8000)
        soundfile.write(tmp_path / f"hum{n}.wav", hum + own / 10, 8000)
    utterances = [Utterance(p.stem, p.stem, "", Source(str(p))) for p in tmp_path.iterdir()]
    assert len(set(voices_of(utterances, listen=True).values())) == 6


def test_a_stray_copy_moves_nobody_else(tmp_path):
    def tested(name, originals):
        utterances = [
            Utterance(f"s{n}-u", f"s{n}", f"r{n}", Source(f"/{originals.get(n, n)}"), 7 + n % 5)
            for n in range(90)
        ]
        write_sets("x", Corpus(utterances), CONFIG, tmp_path / name)
        return {int(u.speaker[1:]) for u in read_data_dir(tmp_path / name / "test")}

    before = tested("plain", {})
    copy, original = min(before), min(set(range(90)) - before)
    assert tested("copied", {copy: original}) == before - {copy}


def test_a_split_from_0_1_that_leaks_is_drawn_again(tmp_path):
    corpus = Corpus(with_kaldi_ids(read_data_dir(unnamed(tmp_path / "corpus"))))
    for name, first in (("train", 0), ("test", 1)):
        write_data_dir(tmp_path / name, corpus.utterances[first::2])
        (tmp_path / name / LEDGER).unlink()
    (tmp_path / "corpus.json").write_text('{"format_version": 1, "name": "x"}')
    write_sets("x", corpus, CONFIG, tmp_path)
    train, test = ({u.age for u in read_data_dir(tmp_path / name)} for name in ("train", "test"))
    assert (len(train), len(test)) == (8, 4)
