import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from support.numerics import babble
from support.whisper import write_random_whisper
from voxage.base.errors import VoxageError
from voxage.base.hdf5 import create_artifact, open_artifact
from voxage.plugins.fitted import Fitted
from voxage.whisper.encoder import load
from voxage.whisper.weights import Checkpoint
from voxage_plugins.embedders import encoder
from voxage_plugins.embedders.encoder import FOLDER_VARIABLE, Encoder

RATE, TINY = 16000, "openai/whisper-tiny"
slow = pytest.mark.slow


def example(*waveforms, rate=RATE):
    return SimpleNamespace(audio=lambda: iter(waveforms), sample_rate=rate)


def distance(left, right):
    return np.sqrt(np.mean((left - right) ** 2))


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)


@pytest.fixture(scope="module")
def transformers():
    pytest.importorskip("torch")
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def training():
    return [example(babble(RATE, 4, pause=0.05 * seed, seed=seed)) for seed in range(6)]


@pytest.fixture(scope="module")
def fitted(training):
    return Encoder(TINY, layers=[1, 3]).fit(training)


@pytest.fixture
def save_random_model(transformers, tmp_path):
    def save(name, family="wav2vec2", seed=0):
        transformers.set_seed(seed)
        config = transformers.AutoConfig.for_model(
            family,
            hidden_size=32,
            num_hidden_layers=3,
            num_attention_heads=2,
            intermediate_size=32,
            conv_dim=[8] * 7,
        )
        transformers.AutoModel.from_config(config).save_pretrained(tmp_path / name)
        transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path / name)
        return tmp_path / name

    return save


def test_only_the_wav2vec2_family_needs_the_extra(monkeypatch, training, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folder = write_random_whisper(tmp_path / "whisper")
    assert Encoder(str(folder), [1, 2]).fit(training).transform(training).shape == (6, 2 * 2 * 32)

    (tmp_path / "config.json").write_text('{"model_type": "hubert"}')
    with pytest.raises(VoxageError, match="needs PyTorch"):
        Encoder(str(tmp_path)).fit(training)


def test_importing_the_plugin_does_not_import_torch():
    code = "import sys, voxage_plugins.embedders.encoder; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "parameters", [{"model": ""}, {"model": 3}, *({"layers": x} for x in ([], [0], 3, [2, 2]))]
)
def test_bad_parameters_are_refused_by_name(parameters):
    with pytest.raises(VoxageError, match=f"{next(iter(parameters))} must"):
        Encoder(**parameters)


@slow
def test_a_model_of_format_1_gives_its_vectors_without_pytorch(monkeypatch, training):
    """The file holds what voxage 0.1.0 fitted and gave, on PyTorch in float32."""
    monkeypatch.setitem(sys.modules, "torch", None)
    released = np.load(Path(__file__).with_name("encoder_format_1.npz"))
    embedder = Encoder(TINY, layers=[2])
    vars(embedder).update({key: released[key] for key in ("centre_", "scale_")})
    vars(embedder).update({key: str(released[key]) for key in ("checksum_", "revision_")})
    assert distance(embedder.transform(training[:2]), released["vectors"]) < 0.002


@slow
def test_vector_is_each_layers_mean_and_deviation(fitted):
    waveforms = [babble(RATE, 3, seed=7), babble(RATE, 6, seed=8)]
    model = load(Checkpoint(TINY, fitted.revision_), 3, fitted.checksum_)
    levelled = [(each - each.mean()) * (0.05 / float(each.std())) for each in waveforms]
    states = np.concatenate([model.states(each)[[0, 2]] for each in levelled], axis=1)
    pooled = np.concatenate([states.mean(axis=1), states.std(axis=1)]).ravel()
    expected = np.clip((pooled - fitted.centre_) * fitted.scale_, -4, 4)
    np.testing.assert_allclose(fitted.transform([example(*waveforms)])[0], expected, atol=0.01)


@slow
def test_gain_company_and_a_long_pause_change_nothing(fitted, training):
    speech = np.resize(babble(RATE, seed=9), 6 * RATE)
    paused = np.concatenate([speech, np.zeros(12 * RATE, np.float32)])
    alone = fitted.transform([example(speech)])[0]
    other, together, quiet, with_pause = fitted.transform(
        [training[0], example(speech), example(speech / 1000), example(paused)]
    )
    np.testing.assert_array_equal(together, alone)
    assert max(distance(quiet, alone), distance(with_pause, alone)) < 0.02 * distance(other, alone)


@slow
def test_any_audio_gives_a_finite_vector(fitted):
    speech = babble(8000)
    sounds = [example(each, rate=8000) for each in (speech, speech[:1], speech[:200], 0 * speech)]
    vectors = fitted.transform([example(), *sounds])
    assert (vectors.shape, vectors.dtype) == ((5, 2 * 2 * 384), np.float32)
    assert np.isfinite(vectors).all()


@slow
@pytest.mark.parametrize(
    "family", ["wav2vec2", "hubert", "wavlm", "unispeech-sat", "data2vec-audio"]
)
def test_a_folder_is_stored_without_its_path_and_found_again(
    family, save_random_model, training, tmp_path
):
    embedder = Encoder(str(save_random_model("mine", family)), layers=[1, 2]).fit(training)
    with create_artifact(tmp_path / "model.h5", "plugin", "", {}) as file:
        Fitted("embedder", "encoder", embedder).write_to(file)
    assert str(tmp_path).encode() not in (tmp_path / "model.h5").read_bytes()
    with open_artifact(tmp_path / "model.h5", "plugin") as file:
        vectors = Fitted.read_from(file).estimator.transform(training)
    np.testing.assert_array_equal(vectors, embedder.transform(training))
    np.testing.assert_allclose(vectors.std(axis=0), np.ones(2 * 2 * 32), atol=1e-3)


@slow
def test_moved_weights_are_found_by_the_variable_and_others_refused(
    save_random_model, training, tmp_path, monkeypatch
):
    embedder = Encoder(str(save_random_model("mine")), layers=[2]).fit(training)
    expected = embedder.transform(training)
    shutil.move(tmp_path / "mine", tmp_path / "moved")
    with pytest.raises(VoxageError, match=FOLDER_VARIABLE):
        embedder.transform(training)

    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "moved"))
    np.testing.assert_array_equal(embedder.transform(training), expected)

    monkeypatch.setenv(FOLDER_VARIABLE, str(save_random_model("other", seed=1)))
    with pytest.raises(VoxageError, match="checksum"):
        embedder.transform(training)


@slow
def test_unusable_models_are_refused_with_the_cause(
    transformers, save_random_model, training, tmp_path
):
    (save_random_model("cut") / "model.safetensors").write_bytes(b"cut short")
    transformers.BertConfig().save_pretrained(tmp_path / "text")
    save_random_model("shallow")
    causes = {
        "cut": "cannot load",
        "text": "is a bert model",
        "shallow": "has only 3",
        "absent": "is not a folder",
    }
    for name, cause in causes.items():
        layers = [4] if name == "shallow" else [1]
        with pytest.raises(VoxageError, match=cause):
            Encoder(str(tmp_path / name), layers).fit(training)
