import os
import sys

import pytest

import voxage
from support.recipes import ROOT, command
from voxage.base.tsv import read_tsv

STEPS = sorted(ROOT.glob("steps/*.py")) + sorted(ROOT.glob("local/prepare_*.py"))


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.name)
def test_every_step_is_executable_and_its_help_has_an_example(step):
    assert os.access(step, os.X_OK)
    assert step.name in command(sys.executable, step, "--help").stdout.partition("Example")[2]


def test_the_steps_chain_by_hand(tmp_path):
    (tmp_path / "c.yaml").write_text(
        "data: {age_range: [0, 18], demo: {speakers: 20, utterances: 1}}\n"
        "ubm: {components: 4}\nclassifier: false\nreducers: pca\ndimensions: 3\n"
    )
    command(ROOT / "local/prepare_demo.py", "--config", "c.yaml", "d", cwd=tmp_path)
    for line in [
        "make_mfcc.py --nj 1 d/train mfcc",
        "make_mfcc.py --nj 1 d/test mfcc",
        "train_ubm.py d/train mfcc ubm",
        "train_embedders.py d/train mfcc ubm embedders",
        "extract_vectors.py --nj 1 --for training d/train mfcc embedders a",
        "extract_vectors.py --nj 1 --for scoring d/test mfcc embedders b",
        "train_systems.py d/train embedders a systems ages.h5",
        "score.py d/train embedders a systems d/test b scored",
    ]:
        step, *arguments = line.split()
        command(step, "--config", "c.yaml", *arguments, cwd=tmp_path)

    scored = [float(row["predicted_age"]) for row in read_tsv(tmp_path / "scored/pca-3.tsv")]
    found = voxage.load(tmp_path / "ages.h5").predict(tmp_path / "d/test", by="speaker")
    assert [each.age for each in found] == pytest.approx(scored, abs=0.001)
    wrong = command(
        "train_systems.py",
        "--config",
        "c.yaml",
        *["d/train", "embedders", "b", "s", "m"],
        cwd=tmp_path,
        ok=False,
    )
    assert "out of date" in wrong.stderr
