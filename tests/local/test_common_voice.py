import pytest

from prepare_common_voice import prepare
from voxage.base.errors import VoxageError
from voxage.data.settings import CorpusConfig

EARLY = "client_id path sentence up_votes down_votes age gender accent locale segment"
LATE = (
    "client_id path sentence_id sentence sentence_domain up_votes down_votes age gender accents "
    "variant locale segment"
)


def locale(folder, layout, rows, suffix=".mp3"):
    """Rows are a client, a clip, an age, a gender and perhaps a sentence."""
    (folder / "clips").mkdir(parents=True)
    lines = ["\t".join(layout.split())]
    for client, clip, age, gender, *sentence in rows:
        cells = {"client_id": client, "path": f"{clip}.mp3", "age": age, "gender": gender}
        cells["sentence"] = sentence[0] if sentence else '"Well, she said'
        lines.append("\t".join(cells.get(column, "") for column in layout.split()))
        if clip != "gone":
            (folder / "clips" / f"{clip}{suffix}").touch()
    (folder / "validated.tsv").write_text("\n".join(lines) + "\n")


def labels(corpus):
    return sorted((u.id, u.speaker, u.age_range, u.gender) for u in corpus.utterances)


def test_releases_and_locales_share_their_speakers(tmp_path):
    early = [
        ("a", "en1", "teens", "male"),
        ("b", "en2", "fourties", "other", '"a\t""tab"""'),
    ]
    early += [
        ("c", "en3", "", ""),
        ("c", "gone", "sixties", ""),
        ("d", "en4", "fifties", "male", "a\nb"),
    ]
    late = [("new_a", "en1", "teens", ""), ("new_a", "en5", "twenties", "male_masculine")]
    locale(tmp_path / "6.1/en", EARLY, early)
    locale(tmp_path / "7.0/en", LATE, late)
    locale(tmp_path / "7.0/fr", LATE, [("d", "fr1", "fifties", "female_feminine")], ".wav")
    (tmp_path / "7.0/again").symlink_to(tmp_path)

    corpus = prepare(tmp_path, CorpusConfig())
    assert labels(corpus) == [
        ("en1", "a", (13, 20), "m"),
        ("en2", "b", (40, 50), None),
        ("en4", "d", (50, 60), None),
        ("en5", "a", (20, 30), "m"),
        ("fr1", "d", (50, 60), None),
    ]
    assert {u.text for u in corpus.utterances} == {'"Well, she said', 'a "tab"', "a b"}
    assert +corpus.dropped == {
        "rows with no age": 1,
        "rows with no recording": 1,
        "repeated rows": 1,
    }
    for path in ("7.0/fr", "7.0/fr/validated.tsv"):
        assert labels(prepare(tmp_path / path, CorpusConfig())) == [("fr1", "d", (50, 60), "f")]


def test_the_cap_keeps_the_same_clips_in_any_order_of_rows(tmp_path):
    rows = [("a", f"a{n}", "twenties", "") for n in range(30)] + [("b", "b0", "teens", "")]
    locale(tmp_path / "forward", LATE, rows)
    locale(tmp_path / "backward", LATE, rows[::-1])
    config = CorpusConfig(data={"common_voice": {"clips_per_speaker": 3}})
    corpus = prepare(tmp_path / "forward", config)
    assert sorted(u.speaker for u in corpus.utterances) == ["a", "a", "a", "b"]
    assert corpus.dropped.total() == 27
    assert labels(prepare(tmp_path / "backward", config)) == labels(corpus)


@pytest.mark.parametrize(
    ("layout", "row", "cause"),
    [
        (EARLY, ("a", "1", "young", ""), "line 2: age 'young'"),
        (EARLY, ("a", "gone", "teens", ""), "1 rows with no recording"),
        ("client_id path sentence", ("a", "1", "", ""), "columns age, gender"),
    ],
)
def test_refusals_name_the_cause(tmp_path, layout, row, cause):
    locale(tmp_path, layout, [row])
    with pytest.raises(VoxageError, match=cause):
        prepare(tmp_path, CorpusConfig())


@pytest.mark.slow
def test_the_real_releases(shared):
    corpus = prepare(shared / "corpora/common_voice", CorpusConfig())
    assert (len(corpus.utterances), len({u.speaker for u in corpus.utterances})) == (3677, 1845)
