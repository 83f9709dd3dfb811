"""The children's recipe, run as users run it. Each test works on a copy of one finished run."""

import io
import shlex
import shutil
import sys

import kaldiio
import numpy as np
import pytest
import soundfile
from sklearn.datasets import load_svmlight_file

import voxage
from support.recipes import (
    CHILDREN,
    ROOT,
    SMALL,
    command,
    predictions,
    result,
    run_recipe,
    stamps,
)
from voxage.base.tsv import read_tsv
from voxage.data.datadir import read_data_dir
from voxage.embed.store import read_vectors
from voxage.evaluation.results import MEDIAN_BASELINE

pytestmark = pytest.mark.xdist_group("children")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    work = tmp_path_factory.mktemp("children") / "work dir"
    return work, run_recipe(CHILDREN, work, "--nj", 2, settings=SMALL)


@pytest.fixture
def work(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "copy")


def own_audio(work, folder):
    """Give a copied work directory audio that a test may damage."""
    paths = []
    for name in ("train", "test"):
        scp = work / f"data/{name}/wav.scp"
        pairs = [line.split(maxsplit=1) for line in scp.read_text().splitlines()]
        copies = [shutil.copy2(path.strip("'"), folder / f"{key}.wav") for key, path in pairs]
        scp.write_text("".join(f"{copy.stem} {copy}\n" for copy in copies))
        paths.append(copies)
    return paths


def test_the_demo_learns_and_says_that_it_is_synthetic(finished):
    work, output = finished
    assert result(work, "baseline", "mae") < result(work, MEDIAN_BASELINE, "mae")
    for name in ("results.tsv", "RESULTS.md", "report.html", "predictions/baseline.tsv"):
        assert "synthetic" in (work / "exp" / name).read_text()
    assert "synthetic" in output
    assert len(list(work.glob("exp/log/0[1-7]_*.log"))) == len(list(CHILDREN.glob("0*.sh")))


def test_predict_agrees_with_stage_6_from_the_model_file_alone(finished, tmp_path):
    work = finished[0]
    model = shutil.copy(work / "exp/model.h5", tmp_path)
    for by, name in (("speaker", "baseline"), ("utterance", "utterances/baseline")):
        printed = command("voxage", "predict", "--by", by, model, work / "data/test").stdout
        (tmp_path / "out.tsv").write_text(printed)
        rows, expected = read_tsv(tmp_path / "out.tsv"), predictions(work, name)
        assert {row["id"] for row in rows} == set(expected)
        for row in rows:
            scored = expected[row["id"]]
            assert float(row["age"]) == pytest.approx(float(scored["predicted_age"]), abs=0.006)
            share = f"p_{row['group']}"
            assert float(row[share]) == pytest.approx(float(scored[share]), abs=0.001)
            assert "synthetic" in row["trained_on"]


@pytest.mark.parametrize("decibels", [-12, 12])
def test_gain_leaves_the_age_unchanged(finished, decibels):
    model = voxage.load(finished[0] / "exp/model.h5")
    for utterance in read_data_dir(finished[0] / "data/test")[::4]:
        samples, rate = soundfile.read(utterance.source.location)
        changed = model.predict(samples * 10 ** (decibels / 20), rate)
        assert changed.age == pytest.approx(model.predict(samples, rate).age, abs=0.01)


def test_a_model_holds_no_ids_or_paths(finished):
    work = finished[0]
    content = (work / "exp/model.h5").read_bytes()
    private = {each.speaker for each in read_data_dir(work / "data/train")} | {work.parent.name}
    assert not [text for text in private if text.encode() in content]


def test_stage_3_reruns_without_the_features_and_with_other_jobs_to_the_same_results(work):
    features, results = stamps(work / "exp/features"), (work / "exp/results.tsv").read_text()
    before = predictions(work)
    for name in ("ubm", "embedders", "vectors", "systems", "predictions"):
        shutil.rmtree(work / "exp" / name)
    launcher = shlex.join(
        [sys.executable, f"{ROOT}/tests/support/kaldi_launcher.py", "--mem", "1G"]
    )
    run_recipe(CHILDREN, work, "--stage", 3, "--nj", 1, "--cmd", launcher)
    assert stamps(work / "exp/features") == features
    assert predictions(work) == before
    assert (work / "exp/results.tsv").read_text() == results


def test_changed_labels_retrain_the_systems_and_nothing_before_them(work):
    before, ages = stamps(work / "exp"), work / "data/train/utt2age"
    pairs = [line.split() for line in ages.read_text().splitlines()]
    ages.write_text("".join(f"{key} {float(age) + 0.01}\n" for key, age in pairs))
    assert "--stage 5" in run_recipe(CHILDREN, work, "--stage", 6, ok=False)
    run_recipe(CHILDREN, work, "--stage", 2, "--stop-stage", 5)
    changed = {path for path, stamp in stamps(work / "exp").items() if before.get(path) != stamp}
    assert {path.relative_to(work / "exp").parts[0] for path in changed} == {"systems", "model.h5"}
    assert "--stage 6" in run_recipe(CHILDREN, work, "--stage", 7, ok=False)


@pytest.mark.parametrize(
    ("setting", "stage"),
    [
        ("data.test_fraction=0.5", 1),
        ("features.mel_bands=20", 2),
        ("ubm.iterations=3", 3),
        ("embedders.supervector.relevance_factor=4", 4),
        ("regressor.kernel=rbf", 5),
    ],
)
def test_a_changed_setting_names_the_stage_to_rerun_from(work, setting, stage):
    output = run_recipe(CHILDREN, work, "--stage", 7, "--set", setting, ok=False)
    assert f"Rerun from --stage {stage}" in output


def test_a_stage_before_its_inputs_names_the_stage_to_run(tmp_path):
    assert "--stage 1" in run_recipe(CHILDREN, tmp_path, "--stage", 4, ok=False)


def test_a_test_speaker_in_the_training_set_is_refused(work):
    for table in ("wav.scp", "utt2spk", "utt2age"):
        leaked = (work / "data/test" / table).read_text().splitlines(keepends=True)[0]
        with (work / "data/train" / table).open("a") as file:
            file.write(leaked)
    (work / "data/train/spk2utt").unlink()
    speaker = read_data_dir(work / "data/test")[0].speaker
    assert speaker in run_recipe(CHILDREN, work, "--stage", 2, ok=False)


def test_bad_recordings_are_listed_together_and_skipped_only_on_request(work, tmp_path):
    train, test = own_audio(work, tmp_path)
    missing, empty, truncated, silent = train[0], train[3], test[0], test[3]
    assert "--stage 2" in run_recipe(CHILDREN, work, "--stage", 5, ok=False)
    missing.unlink()
    empty.write_bytes(b"")
    truncated.write_bytes(truncated.read_bytes()[:20_000])
    soundfile.write(silent, np.zeros(32_000), 16_000)
    model = (work / "exp/model.h5").read_bytes()

    output = run_recipe(CHILDREN, work, "--stage", 2, ok=False)
    assert all(str(path) in output for path in (missing, empty, truncated, silent))
    assert "4 recordings" in output and "data.skip_bad_recordings=true" in output
    assert (work / "exp/model.h5").read_bytes() == model

    run_recipe(CHILDREN, work, "--stage", 2, "--set", "data.skip_bad_recordings=true")
    assert len(predictions(work, "utterances/baseline")) == len(test) - 2
    assert '"train": 2' in (work / "exp/predictions/manifest.json").read_text()
    assert "skipped" in (work / "exp/report.html").read_text().lower()


def test_variants_and_fused_embedders_share_their_work_and_one_table(work, tmp_path):
    (config := tmp_path / "variants.yaml").write_text(
        """
        variants:
          kl: {regressor: {kernel: kl, C: 1}, classifier: false}
          em: {embedders: {supervector: {adaptation: em}}, crops: {seconds: []}}
          fused:
            embedders: {prosody: {}, ivector: {rank: 5, ubm: {covariance: diagonal}}}
            regressor: {log_age: true, calibrate: true}
        """
    )
    before = stamps(work / "exp")
    run_recipe(CHILDREN, work, "--stage", 3, "--config", config)
    del before[work / "exp/model.h5"]
    assert before.items() <= stamps(work / "exp").items()
    assert len(list(work.glob("exp/ubm/*.h5"))) == 2
    assert all(
        f"| {name}" in (work / "exp/RESULTS.md").read_text() for name in ("kl", "em", "fused")
    )

    fused = voxage.load(work / "exp/systems/fused/model.h5")
    for found in fused.predict(work / "data/test", by="speaker"):
        scored = predictions(work, "fused")[found.id]
        assert found.age == pytest.approx(float(scored["predicted_age"]), abs=0.001)

    arguments = "--set folds=2 --config exp/config.yaml data/train exp/features exp/nested"
    table = command("cross_validate.py", *arguments.split(), cwd=work).stdout
    assert [line.split()[0] for line in table.splitlines()[1:5]] == [
        "baseline",
        "kl",
        "em",
        "fused",
    ]


def test_an_installed_plugin_joins_the_table_and_gives_a_usable_model(work, tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    env = {"PYTHONPATH": str(site)}
    shutil.copy(next((ROOT / "plugins/example").glob("*.py")), site)
    # The packaging tests install it with pip. This is the metadata that pip writes.
    (site / "example-1.dist-info").mkdir()
    (site / "example-1.dist-info/entry_points.txt").write_text(
        "[voxage.reducers]\npls = voxage_pls:PLS\n[voxage.classifiers]\n"
        "ridge = sklearn.linear_model:Ridge\nlogistic = sklearn.linear_model:LogisticRegression\n"
    )
    settings = {"reducers": "[pls]", "dimensions": "[2, 500]"}
    settings |= {
        "regressor": "{name: ridge, grid: {alpha: [0.1, 1]}}",
        "classifier.name": "logistic",
    }
    run_recipe(CHILDREN, work, "--stage", 5, settings=settings, env=env)
    assert "pls-500" in (work / "exp/report.html").read_text()
    arguments = ["voxage", "predict", "--by", "speaker", work / "exp/model.h5", work / "data/test"]
    first = command(*arguments, env=env).stdout.splitlines()[1].split("\t")
    expected = float(predictions(work, "pls-2")[first[0]]["predicted_age"])
    assert float(first[1]) == pytest.approx(expected, abs=0.006)
    assert "not installed" in command(*arguments, ok=False).stderr

    with next(site.glob("*.py")).open("a") as source:
        source.write("# edited\n")
    assert "--stage 5" in run_recipe(CHILDREN, work, "--stage", 6, ok=False, env=env)


def test_features_and_vectors_export_to_other_tools(work):
    config = ["--config", "exp/config.yaml", "data/test"]
    command("export_features.py", *config, "exp/features", "feats.ark", cwd=work)
    for name in ("vectors.ark", "vectors.svm"):
        command("export_vectors.py", *config, "exp/embedders", "exp/vectors/test", name, cwd=work)

    utterances = read_data_dir(work / "data/test")
    frames, marks = (kaldiio.load_scp(str(work / name)) for name in ("feats.scp", "feats_vad.scp"))
    for utterance in utterances:
        samples = soundfile.info(utterance.source.location).frames
        assert frames[utterance.id].shape == (1 + (samples - 256) // 160, 24)
        assert len(marks[utterance.id]) == len(frames[utterance.id])

    stored = read_vectors([sorted(work.glob("exp/vectors/test/supervector*/*.h5"))], "whole")
    archive = dict(kaldiio.load_ark(str(work / "vectors.ark")))
    text, ages = load_svmlight_file(io.BytesIO((work / "vectors.svm").read_bytes()))
    assert list(archive) == stored.ids
    assert np.array_equal(list(archive.values()), stored.embedded.branches[0])
    assert np.array_equal(text.toarray().astype(np.float32), stored.embedded.branches[0])
    assert ages == pytest.approx([float(predictions(work)[name]["age"]) for name in stored.ids])


def test_inspect_describes_every_kind_of_file(finished):
    folders = {"features": "features", "ubm": "ubm", "embedders": "embedder", "vectors": "vectors"}
    for folder, kind in folders.items():
        path = next((finished[0] / "exp" / folder).rglob("*.h5"))
        assert f"kind: {kind}\n" in command("voxage", "inspect", path).stdout
    assert "synthetic" in command("voxage", "inspect", finished[0] / "exp/model.h5").stdout
