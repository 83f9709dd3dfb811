"""The commands of docs/walkthroughs.md, as they stand there, on small synthetic corpora."""

import re
import shlex
import shutil

import numpy as np
import pytest
import soundfile

import voxage
from support.packages import declare
from support.recipes import CHILDREN, FISHER, ROOT, command, overrides, predictions, run_recipe
from voxage.base.tsv import read_tsv
from voxage.data.voices import make_voice, speak
from voxage.evaluation.results import Key, read_results

SMALL = {"ubm.components": 4, "crops.seconds": "[]", "folds": 3}
RATE = 16000


def follow(heading, folder, blocks=slice(None), settings=SMALL, **variables):
    """Run a section's commands in a folder whose recipes are the real ones, made smaller."""
    section = (
        (ROOT / "docs/walkthroughs.md").read_text().split(f"## {heading}")[1].split("\n## ")[0]
    )
    for recipe in (CHILDREN, FISHER):
        script = folder / "egs" / recipe.name / "run.sh"
        script.parent.mkdir(parents=True, exist_ok=True)
        words = shlex.join([str(recipe / "run.sh"), *overrides(settings)])
        script.write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        script.chmod(0o755)
    commands = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[blocks])
    # The packaging tests cover pip itself.
    return command("bash", "-euc", f"pip() {{ :; }}\n{commands}", cwd=folder, env=variables).stdout


def write_table(path, ages, labels=None):
    """One recording of a synthetic voice for each age."""
    rows = ["file,speaker,age,gender"]
    for number, (age, label) in enumerate(
        zip(ages, ages if labels is None else labels, strict=True)
    ):
        rng, gender = np.random.default_rng([len(ages), number]), "fm"[number % 2]
        name = f"{path.stem}{number}"
        samples = speak(make_voice(age, gender, RATE, rng), 4, rng)
        soundfile.write(path.with_name(f"{name}.wav"), samples, RATE)
        rows.append(f"{name}.wav,{name},{label:.2f},{gender}")
    path.write_text("\n".join(rows))
    return str(path)


def overall(path, system, metric, condition="whole"):
    return read_results(path / "results.tsv")[Key(system, condition, "all", metric)]


def test_a_clinic_gets_a_model_and_an_error_from_all_its_children(tmp_path):
    # The one child under 7 leaves an outer fold with an empty age group.
    ages = [6, *np.linspace(7, 14, 35)]
    tables = {
        "clinic": write_table(tmp_path / "old.csv", ages),
        "new_children": write_table(tmp_path / "new.csv", np.linspace(6, 14, 10)),
    }
    printed = follow("A clinic's model", tmp_path, **tables)

    exp = tmp_path / "clinic/exp"
    assert voxage.load(exp / "model.h5").model.training.speakers == 36
    rows = predictions(exp.parent)
    assert len(rows) == 36
    assert {row["fold"] for row in rows.values()} == {"1.1", "1.2", "1.3"}
    assert overall(exp, "baseline", "mae_minus_median").is_clearly_negative
    assert overall(exp, "baseline", "answered", "noise").examples == 36
    assert "nested cross-validation" in (exp / "report.html").read_text()
    assert "Age estimation on new" in printed
    median = overall(tmp_path / "clinic_check", "median_baseline", "mae").value
    assert median == pytest.approx(
        np.abs(np.linspace(6, 14, 10) - np.median(ages)).mean(), abs=0.01
    )


def test_shuffled_ages_give_chance_level_nested_error(tmp_path):
    """WPPCA learns from the labels, so a fold that saw its held-out speakers would beat chance."""
    ages = np.linspace(6, 14, 36)
    table = write_table(tmp_path / "old.csv", ages, np.random.default_rng(0).permutation(ages))
    settings = SMALL | {"reducers": "[none, wppca]", "augmentation.enabled": "false"}
    follow("A clinic's model", tmp_path, slice(1), settings, clinic=table)
    for system in ("baseline", "wppca-10", "selected"):
        median = overall(tmp_path / "clinic/exp", "median_baseline", "mae").value
        assert overall(tmp_path / "clinic/exp", system, "mae").value > 0.9 * median
        assert not overall(tmp_path / "clinic/exp", system, "regressor_pearson").is_clearly_positive


def test_two_corpora_are_pooled_and_a_third_is_tested(tmp_path):
    tables = {}
    for name, count in {"north": 14, "south": 16, "west": 10}.items():
        (tmp_path / name).mkdir()
        # The same file name gives every school the same speaker ids.
        tables[name] = write_table(tmp_path / name / "ages.csv", np.linspace(6, 14, count))
    follow("Two corpora", tmp_path, settings=SMALL | {"augmentation.max_examples": 10}, **tables)

    exp = tmp_path / "schools/exp"
    assert voxage.load(exp / "model.h5").model.training.speakers == 30
    within = read_results(exp / "results.tsv")
    for name, count in {"north_ages": 14, "south_ages": 16}.items():
        assert within[Key("baseline", "whole", f"corpus={name}", "mae")].examples == count
    third = overall(exp / "test_table", "baseline", "mae")
    assert third.examples == 10
    assert third.value < overall(exp / "test_table", "median_baseline", "mae").value
    assert (exp / "test_table/report.html").is_file()

    def prepare(*words, ok=True):
        return run_recipe(CHILDREN, exp.parent, "--stop-stage", 1, *words, ok=ok)

    assert "one voice is in both" in prepare("--test-corpus-dir", tables["south"], ok=False)
    prepare("--test-corpus", "none")
    assert not (exp.parent / "data/test_table").exists()


@pytest.mark.slow
def test_a_new_reducer_meets_wppca_over_five_seeds(tmp_path):
    declare(tmp_path / "site", "[voxage.reducers]\npls = voxage_pls:PLS\n")
    shutil.copy(ROOT / "plugins/example/voxage_pls.py", tmp_path / "site")
    table = write_table(tmp_path / "adults.csv", np.repeat([20, 23, 35, 50, 60, 75], 8))
    settings = SMALL | {"dimensions": "[3]", "augmentation.enabled": "false"}
    variables = {"adults": table, "PYTHONPATH": str(tmp_path / "site")}
    printed = follow("A new reducer", tmp_path, settings=settings, **variables)

    runs = [tmp_path / f"seed{seed}/exp" for seed in range(5)]
    errors = np.array(
        [[overall(run, s, "mae").value for s in ("pls-3", "wppca-3")] for run in runs]
    )
    assert len(set(errors[:, 0])) == 5
    (row,) = [line for line in printed.split("means of 5 runs")[1].splitlines() if "pls-3" in line]
    assert f"| {errors[:, 0].mean():.2f} (" in row
    assert f"| {(errors[:, 0] - errors[:, 1]).mean():+z.2f} (" in row
    assert (runs[0] / "figures/det.svg").is_file()


def test_a_signal_planted_in_imported_vectors_is_found(tmp_path):
    import kaldiio

    rng = np.random.default_rng(0)
    ages = dict(zip((f"s{number}" for number in range(90)), rng.integers(18, 75, 90), strict=True))
    direction = rng.normal(size=24)
    vectors = {
        f"{speaker}-{take}": (rng.normal(size=24) + direction * age / 30).astype(np.float32)
        for speaker, age in ages.items()
        for take in range(2)
    }
    kaldiio.save_ark(str(tmp_path / "xvector.ark"), vectors, scp=str(tmp_path / "xvector.scp"))
    for name, speakers in (("all", [*ages]), ("train", [*ages][:60]), ("test", [*ages][60:])):
        (folder := tmp_path / "data" / name).mkdir(parents=True)
        (folder / "spk2age").write_text("".join(f"{s} {ages[s]}\n" for s in speakers))
        (folder / "utt2spk").write_text("".join(f"{s}-{t} {s}\n" for s in speakers for t in (0, 1)))
    printed = follow("Your own vectors", tmp_path)

    for folder, count in ((tmp_path / "exp/nested", 90), (tmp_path / "exp", 30)):
        median = overall(folder, "median_baseline", "mae").value
        for system in ("baseline", "wppca-5"):
            assert overall(folder, system, "mae").value < 0.5 * median
            assert overall(folder, system, "mean_eer").value < 0.25
            assert len(read_tsv(folder / f"predictions/{system}.tsv")) == count
        assert "imported" in (folder / "RESULTS.md").read_text()
        assert "MFCC" not in (folder / "RESULTS.md").read_text()
    assert printed.startswith("system\tmae\tmae_low\tmae_high\tchange\t")
    with pytest.raises(voxage.VoxageError, match="imported vectors"):
        voxage.load(tmp_path / "exp/model.h5").predict(np.zeros(RATE), RATE)
