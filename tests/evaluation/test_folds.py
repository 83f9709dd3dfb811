from dataclasses import replace

import numpy as np
import pytest

from support.experiments import CHILDREN, make_utterances, system, write_experiment
from voxage.config import load_config
from voxage.evaluation.baselines import Baselines
from voxage.evaluation.experiment import evaluate
from voxage.evaluation.folds import join_folds
from voxage.evaluation.results import Key
from voxage.evaluation.store import write_predictions
from voxage.stages.index import Variant, write_index
from voxage.stages.nested import variants_like

AGES = np.array([6, 7] * 6 + [12, 14] * 6)
EVERYONE = make_utterances("s", AGES)


@pytest.fixture
def joined(tmp_path):
    """Two folds that prefer different systems. Only the first can train the system `large`."""
    halves = EVERYONE[:12], EVERYONE[12:]
    systems = {
        "1.1": [system("a", preferred=True), system("b"), system("large")],
        "1.2": [system("a"), system("b", preferred=True)],
    }
    folds = {
        name: (write_experiment(tmp_path / name, each, train, test, CHILDREN), tmp_path / name)
        for (name, each), train, test in zip(systems.items(), halves[::-1], halves, strict=True)
    }
    return join_folds(folds, None, "", 0, "fingerprint")


def test_the_selected_system_is_each_folds_own_choice(joined):
    manifest, tables = joined
    assert [each.name for each in manifest.systems] == ["a", "b", "selected"]
    assert manifest.preferred.name == "selected"
    assert [name for name, _ in manifest.skipped_cells] == ["large"]
    a, b, selected = (tables[each.name, "whole"].predicted_age for each in manifest.systems)
    assert selected.tolist() == [*a[:12], *b[12:]] != a.tolist()


def test_the_median_is_that_of_the_other_folds(joined, tmp_path):
    write_predictions(tmp_path, *joined)
    results = evaluate(joined[0], tmp_path, Baselines(EVERYONE, EVERYONE, "speaker", 0), 0)
    assert results[Key("median_baseline", "whole", "all", "mae")].value == 6.5


def test_the_folds_take_the_settings_that_the_steps_really_used(tmp_path):
    def variants(*overrides):
        configs = load_config([], list(overrides)).all_variants()
        return {name: Variant(config) for name, config in configs.items()}

    used = variants("ubm.components=4", "variants.x.folds=2")
    used = {name: replace(each, inherited=["ubm"]) for name, each in used.items()}
    write_index(tmp_path, used, ["folds"], {name: {} for name in used})
    found = variants_like(variants("ubm.components=64"), tmp_path)
    settings = {name: (v.config.ubm.components, v.config.folds) for name, v in found.items()}
    assert settings == {"default": (4, 5), "x": (4, 2)}
