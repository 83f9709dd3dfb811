import os
import shutil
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
        "classifier: false\nreducers: pca\ndimensions: 3\n"
    )
    command(ROOT / "local/prepare_demo.py", "--config", "c.yaml", "d", cwd=tmp_path)
    # Each step gets its own settings alone, and reads the others from its inputs.
    for line in [
        "make_mfcc.py --set features.cepstra=9 --nj 1 d/train d/test mfcc",
        "train_ubm.py --set ubm.components=4 d/train mfcc ubm",
        "train_embedders.py d/train mfcc ubm embedders",
        "extract_vectors.py --nj 1 --for training d/train mfcc embedders a",
        "extract_vectors.py --nj 1 --for scoring d/test mfcc embedders b",
        "train_systems.py --config c.yaml d/train embedders a systems ages.h5",
    ]:
        command(*line.split(), cwd=tmp_path)
    for line, message in [
        ("train_systems.py d/train embedders b s m", "Rerun extract_vectors.py"),
        ("train_systems.py --set ubm.components=2 d/train embedders a s m", "reads `ubm` from a"),
    ]:
        assert message in command(*line.split(), cwd=tmp_path, ok=False).stderr

    for training_input in ("d/train", "mfcc", "ubm", "embedders", "a"):
        shutil.rmtree(tmp_path / training_input)
    command("score.py", "systems", "d/test", "b", "scored", cwd=tmp_path)
    scored = [float(row["predicted_age"]) for row in read_tsv(tmp_path / "scored/pca-3.tsv")]
    found = voxage.load(tmp_path / "ages.h5").predict(tmp_path / "d/test", by="speaker")
    assert [each.age for each in found] == pytest.approx(scored, abs=0.001)
    assert voxage.load(tmp_path / "ages.h5").model.extractors[0].ubm.means.shape == (4, 18)
