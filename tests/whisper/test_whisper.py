import hashlib
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import onnx
import pytest
from scipy.special import erf, softmax

from support.numerics import babble
from support.recipes import command
from support.whisper import random_weights, write_random_whisper
from voxage.base.errors import VoxageError
from voxage.whisper import encoder
from voxage.whisper.graph import build
from voxage.whisper.spectrogram import log_mel
from voxage.whisper.weights import FOLDER_VARIABLE, Checkpoint, checksum

RATE, COMMIT = 16000, "a" * 40


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    encoder._load.cache_clear()
    return write_random_whisper(tmp_path / "whisper")


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """A stand-in for Hugging Face on loopback, which counts the bytes that it sends."""

    class Files(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.rpartition("/")[2]
            data, wanted = (folder / name).read_bytes(), self.headers.get("Range")
            if wanted := server.sends_ranges and wanted:
                start, last = map(int, wanted.removeprefix("bytes=").split("-"))
                data = data[start : last + 1]
            self.send_response(206 if wanted else 200)
            self.send_header("Content-Length", str(len(data)))
            self.send_header("ETag", hashlib.sha1(name.encode()).hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            return data

        def do_GET(self):
            server.sent += len(data := self.do_HEAD())
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Files)
    server.sent, server.sends_ranges = 0, True
    template = (
        f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
    )
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def forward(weights, mel, depth, heads):
    """Radford et al.'s encoder, written out in NumPy."""

    def gelu(x):
        return x * (1 + erf(x / np.sqrt(2))) / 2

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def norm(x, name):
        scores = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return scores * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    state, states = mel, []
    for name, stride in (("conv1", 1), ("conv2", 2)):
        taps = np.lib.stride_tricks.sliding_window_view(np.pad(state, ((1, 1), (0, 0))), 3, 0)
        product = np.einsum("tik,oik->to", taps[::stride], weights[f"{name}.weight"])
        state = gelu(product + weights[f"{name}.bias"])
    state = state + weights["embed_positions.weight"][: len(state)]
    for layer in (f"layers.{index}." for index in range(depth)):
        x = norm(state, f"{layer}self_attn_layer_norm")
        q, k, v = (
            linear(x, f"{layer}self_attn.{n}_proj").reshape(len(x), heads, -1) for n in "qkv"
        )
        attention = softmax(np.einsum("thd,shd->hts", q, k) / np.sqrt(q.shape[-1]), axis=-1)
        mixed = np.einsum("hts,shd->thd", attention, v).reshape(x.shape)
        state = state + linear(mixed, f"{layer}self_attn.out_proj")
        hidden = gelu(linear(norm(state, f"{layer}final_layer_norm"), f"{layer}fc1"))
        states.append(state := state + linear(hidden, f"{layer}fc2"))
    return np.array(states)


@pytest.mark.parametrize("samples", [RATE, RATE + 160, 1600])
@pytest.mark.parametrize(("quantised", "tolerance"), [(False, 1e-4), (True, 0.03)])
def test_the_graph_is_whispers_encoder(samples, quantised, tolerance):
    weights, waveform = random_weights(), babble(RATE, 2)[:samples]
    expected = forward(weights, log_mel(waveform, 80), 3, 2)
    found = encoder.Whisper(build(weights, 3, 2, quantised)).states(waveform)
    assert np.std(found - expected) < tolerance * expected.std()


def test_two_products_fit_in_16_bits_as_cpus_without_vnni_need():
    graph = onnx.load_from_string(build(random_weights(), 1, 2, quantised=True)).graph
    arrays = map(onnx.numpy_helper.to_array, graph.initializer)
    largest = max(np.abs(each.astype(int)).max() for each in arrays if each.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def test_only_the_layers_needed_are_downloaded_and_only_once(hub, folder, capsys):
    wanted = {name: values for name, values in random_weights().items() if "layers.2" not in name}
    checkpoint = Checkpoint("someone/whisper", COMMIT)
    encoder.load(checkpoint, 2, checksum(wanted))
    assert 0 < hub.sent - sum(each.nbytes for each in wanted.values()) < 10_000
    assert "Downloading the first 2 layers" in capsys.readouterr().err

    hub.sent = 0
    encoder._load.cache_clear()
    encoder.load(checkpoint, 2, checksum(wanted))
    assert hub.sent == 0


def test_a_failed_download_says_how_to_work_offline(hub):
    hub.sends_ranges = False
    with pytest.raises(VoxageError, match=FOLDER_VARIABLE):
        encoder.load(Checkpoint("someone/whisper", COMMIT), 2, "0" * 64)


def test_onnx_runtime_keeps_no_device_id_or_telemetry(folder, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = (
        "import sys; from voxage.whisper import encoder, weights;"
        "source = weights.Checkpoint(sys.argv[1]);"
        "encoder.load(source, 3, encoder.register(source, 3))"
    )
    command(sys.executable, "-c", script, folder)
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["voxage"]


def test_other_weights_are_refused_and_not_kept(folder):
    digest = checksum(random_weights(seed=1))
    with pytest.raises(VoxageError, match="checksum"):
        encoder.load(Checkpoint(str(folder)), 3, digest)
    assert not encoder.is_cached(digest)


def test_a_damaged_graph_is_built_again_and_a_whole_one_needs_no_weights(folder, tmp_path):
    checkpoint, waveform = Checkpoint(str(folder)), babble(RATE, 1)
    digest = encoder.register(checkpoint, 3)
    expected = encoder.load(checkpoint, 3, digest).states(waveform)
    (graph,) = (tmp_path / "cache").rglob("*.onnx")
    whole = graph.read_bytes()
    graph.write_bytes(whole[:20000] + bytes(1000) + whole[21000:])
    for _ in range(2):
        encoder._load.cache_clear()
        assert np.array_equal(encoder.load(checkpoint, 3, digest).states(waveform), expected)
        shutil.rmtree(folder, ignore_errors=True)


def test_a_cache_that_cannot_be_written_only_warns(folder, tmp_path, capsys):
    (tmp_path / "cache").write_text("a file, and not a folder")
    assert encoder.load(Checkpoint(str(folder)), 3, checksum(random_weights())).width == 32
    assert "XDG_CACHE_HOME" in capsys.readouterr().err


def test_half_precision_is_read_and_a_cut_file_refused(tmp_path):
    folder = write_random_whisper(tmp_path / "half", dtype="F16")
    found = Checkpoint(str(folder)).encoder_weights(1)["conv1.weight"]
    np.testing.assert_allclose(found, random_weights()["conv1.weight"], atol=1e-3)
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:30000])
    with pytest.raises(VoxageError, match="cut short"):
        Checkpoint(str(folder)).encoder_weights(1)


@pytest.mark.slow
def test_thirty_seconds_match_the_transformers_library():
    transformers = pytest.importorskip("transformers")
    name, waveform = "openai/whisper-tiny", np.resize(babble(RATE), 30 * RATE)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
    inputs = extractor(waveform, sampling_rate=RATE, return_tensors="pt").input_features
    np.testing.assert_allclose(log_mel(waveform, 80).T, inputs[0], atol=1e-3)

    reference = transformers.WhisperModel.from_pretrained(name).encoder.requires_grad_(False)
    expected = np.concatenate(reference(inputs, output_hidden_states=True).hidden_states[1:3])
    graph = build(Checkpoint(name, "main").encoder_weights(2), 2, 6, quantised=False)
    assert np.std(encoder.Whisper(graph).states(waveform) - expected) < 1e-3 * expected.std()
