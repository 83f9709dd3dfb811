"""train_systems.py on imported vectors: shared among jobs, and past the size of an exact kernel."""

import json

import numpy as np

from support.recipes import command
from support.vectors import generated
from voxage.base.records import read_artifact
from voxage.model.model import Model

INPUTS = ["--config", "c.yaml", "train", "embedders", "vectors"]


def import_generated(folder, count, config):
    examples, labels = generated(count, 12, signal=2, per_speaker=2)
    ids = [f"{speaker}-{number}" for number, speaker in enumerate(labels.speakers)]
    (folder / "train").mkdir()
    for name, keys, values in [
        ("utt2spk", ids, labels.speakers),
        ("utt2age", ids, labels.ages),
        ("spk2gender", labels.speakers, labels.genders),
    ]:
        lines = sorted({f"{key} {value}\n" for key, value in zip(keys, values, strict=True)})
        (folder / "train" / name).write_text("".join(lines))
    np.savez(folder / "x.npz", ids=ids, vectors=examples.branches[0])
    (folder / "c.yaml").write_text(
        "data: {example: utterance}\ngroup_edges: [26, 55]\nfolds: 3\n" + config
    )
    command("import_vectors.py", *INPUTS[:3], "x.npz", *INPUTS[3:], cwd=folder)


def test_more_jobs_than_reducers_share_the_work_and_give_the_same_models(tmp_path):
    import_generated(
        tmp_path, 600, "reducers: [none, wppca]\ndimensions: 3\ngender_dependent: true"
    )
    for jobs in "15":
        command("train_systems.py", "--nj", jobs, *INPUTS, jobs, f"{jobs}.h5", cwd=tmp_path)
    assert len(list(tmp_path.glob("5/.log/tune_systems.*.log"))) == 5
    assert not list(tmp_path.glob("5/.pieces*"))
    new, genders = generated(30, 12, seed=1)[0], np.full(30, "")
    for system in ("baseline", "wppca-3"):
        models = [read_artifact(tmp_path / jobs / system / "model.h5", Model) for jobs in "15"]
        alone, shared = (model.estimate(new, genders) for model in models)
        assert np.array_equal(alone.ages, shared.ages)
        assert np.array_equal(alone.scores, shared.scores)


def test_more_than_20000_examples_are_learnt_and_the_solver_is_named(tmp_path):
    import_generated(tmp_path, 20_002, "regressor: {C: 1, epsilon: 0.1}\nclassifier: {C: 1}")
    command("train_systems.py", "--nj", "1", *INPUTS, "systems", "model.h5", cwd=tmp_path)
    (system,) = json.loads((tmp_path / "systems/manifest.json").read_text())["systems"]
    assert "in the primal" in system["approximations"][0]
    # Column 0 gives the age with a Gaussian error of 3 years, whose mean size is 2.4.
    assert 2.2 < system["cv_mae"] < 2.5
