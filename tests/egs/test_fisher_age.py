import json

import pytest

from support.recipes import FISHER, SMALL, command, predictions, result, run_recipe, stamps
from voxage.data.datadir import read_data_dir

SETTINGS = SMALL | {"data.demo.speakers": 48, "data.demo.utterances": 2, "dimensions": "[3, 6, 99]"}


def test_the_demo_sweep_then_one_more_reducer(tmp_path):
    output = run_recipe(FISHER, tmp_path, settings=SETTINGS)
    reducers = ("pca", "spca", "wppca", "anchors")
    systems = {"baseline", *(f"{name}-{size}" for name in reducers for size in (3, 6))}
    assert {path.parent.name for path in tmp_path.glob("exp/systems/*/model.h5")} == systems
    assert "Skipping wppca-99" in output
    assert result(tmp_path, "baseline", "gender_accuracy", "inferred_gender") > 0.8

    listed = json.loads((tmp_path / "exp/predictions/manifest.json").read_text())["systems"]
    best = min(listed, key=lambda system: system["cv_eer"])["name"]
    model = tmp_path / "exp/model.h5"
    assert model.read_bytes() == (tmp_path / f"exp/systems/{best}/model.h5").read_bytes()

    utterance = read_data_dir(tmp_path / "data/test")[0]
    wppca = tmp_path / "exp/systems/wppca-6/model.h5"
    printed = command("voxage", "predict", "--format", "json", wppca, utterance.source.location)
    (row,) = json.loads(printed.stdout)
    scored = predictions(tmp_path, "inferred_gender/wppca-6")[utterance.recording]
    assert row["gender"] == scored["predicted_gender"]
    for group in ("<26", "26..54", "55+"):
        assert row[f"p_{group}"] == pytest.approx(float(scored[f"p_{group}"]), abs=1e-3)

    before = stamps(tmp_path / "exp/systems")
    more = {"reducers": f"[none, {', '.join(reducers)}, kernel_wppca]"}
    run_recipe(FISHER, tmp_path, "--stage", 5, "--stop-stage", 5, settings=more)
    new = stamps(tmp_path / "exp/systems").items() - before.items()
    assert {path.parent.name for path, _ in new} == {"kernel_wppca-3", "kernel_wppca-6"}
