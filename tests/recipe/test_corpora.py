"""How run.sh pairs, names and remembers its corpora."""

from pathlib import Path

import pytest

from support.recipes import CHILDREN
from voxage.base.errors import VoxageError
from voxage.recipe.experiment import Experiment, choose_corpora
from voxage.recipe.options import parse_options


@pytest.fixture(autouse=True)
def places(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a/data", "b", "Köln 2"):
        Path(name).mkdir(parents=True)
        Path(name, "ages.csv").touch()


def chosen(*words, earlier=None):
    options = parse_options(
        CHILDREN / "run.sh", [word for each in words for word in each.split(",")]
    )
    return choose_corpora(options, Experiment(corpora=earlier, prepared=earlier))


@pytest.mark.parametrize(
    "line",
    [
        "--corpus,kaldi,--corpus-dir,a/data,--corpus,fisher,--corpus-dir,b",
        "--corpus-dir,a/data,--corpus,kaldi,--corpus-dir,b,--corpus,fisher",
        "--corpus,kaldi,--corpus,fisher,--corpus-dir,a/data,--corpus-dir,b",
    ],
)
def test_names_and_folders_pair_in_order(line):
    parts = {name: (each.name, each.path.name) for name, each in chosen(line).parts().items()}
    assert parts == {"a": ("kaldi", "data"), "fisher": ("fisher", "b")}


def test_corpora_of_one_kind_are_named_by_their_places():
    corpora = chosen(
        "--corpus,speechocean762,--corpus,table,--corpus-dir,b/ages.csv",
        "--test-corpus,table,--test-corpus-dir,a/data/ages.csv,--test-corpus-dir,Köln 2/ages.csv",
    )
    assert list(corpora.parts()) == ["speechocean762", "ages"]
    assert list(corpora.test_sets()) == ["test_a_ages", "test_Koln_2_ages"]


def test_the_lists_are_remembered_and_replaced():
    first = chosen("--corpus,table,--corpus-dir,a,--test-corpus,kaldi,--test-corpus-dir,b")
    assert chosen(earlier=first) == first
    grown = chosen("--corpus,table,--corpus,speechocean762", earlier=first)
    assert (grown.main, grown.tests, len(grown.pooled)) == (first.main, first.tests, 1)
    assert chosen("--test-corpus,none", earlier=grown) == grown.model_copy(update={"tests": ()})
    with pytest.raises(VoxageError, match="--corpus-dir needs --corpus"):
        chosen("--corpus-dir,b", earlier=grown)
