"""The general model, beside the architecture of audEERING's smaller age model.

That is 6 layers of wav2vec2-large. Its weights are not free for all uses, and speed does not depend
on them, so they are random. It gets the same fused attention as voxage's own graph.
"""

import json
import os
import shutil
import time

import numpy as np
import soundfile
import soxr

from benchmarks.timing import best_of, ratio, timed

HOURS, PEER_WINDOW_SECONDS, ROUNDS = 0.02, 6, 3
CHANNELS, WIDTH, HEADS, LAYERS = 512, 1024, 16, 6
KERNELS_AND_STRIDES = [(10, 5), *[(3, 2)] * 4, *[(2, 2)] * 2]


def general(corpora):
    import voxage

    files, model, peer = corpora.files(8000, HOURS), voxage.load(), _peer()
    seconds = sum(soundfile.info(each).duration for each in files)

    def theirs():
        for path in files:
            samples = soxr.resample(*soundfile.read(path, dtype="float32"), 16000)
            for window in np.array_split(samples, len(samples) // 16000 // PEER_WINDOW_SECONDS + 1):
                peer.run(None, {"samples": window[None, None]})

    rounds = [(_cpu(lambda: model.predict(files, nj=1)), _cpu(theirs)) for _ in range(ROUNDS)]
    ours, others = np.min(rounds, axis=0)
    yield ratio(f"{seconds:.0f} s of audio", ours, "the peer's architecture", others)
    cold = best_of(3, f"voxage predict {files[0]}")
    yield f"one file of {soundfile.info(files[0]).duration:.0f} s, from a cold process: {cold}"


def without_vnni(corpora):
    """Valgrind's CPU has AVX2, and neither AVX-512 nor VNNI."""
    if not shutil.which("valgrind"):
        yield "valgrind is not on PATH"
        return
    files = " ".join(map(str, corpora.files(16000, 0.012)))
    line = f"$(command -v voxage) predict --nj 1 --format json {files} 2> /dev/null"
    ages = [
        [row["age"] for row in json.loads(timed(f"{prefix} {line}").output)]
        for prefix in ("", "valgrind --tool=none --trace-children=yes")
    ]
    gaps = np.abs(np.subtract(*ages))
    yield f"{len(gaps)} files: ages differ by {gaps.mean():.2f}, and at most {gaps.max():.2f}"


def _cpu(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def _peer():
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from onnx import TensorProto, helper

    from voxage.whisper.graph import IR_VERSION, OPSET, RUNTIME, _Graph

    rng, weights = np.random.default_rng(0), {}

    def random(*shape):
        return rng.standard_normal(shape, np.float32) / np.float32(np.prod(shape[1:]) ** 0.5)

    shapes = {f"self_attn.{name}_proj": (WIDTH, WIDTH) for name in ("q", "k", "v", "out")}
    shapes |= {"fc1": (4 * WIDTH, WIDTH), "fc2": (WIDTH, 4 * WIDTH)}
    shapes |= dict.fromkeys(("self_attn_layer_norm", "final_layer_norm"), (WIDTH,))
    for layer in range(LAYERS):
        for name, shape in shapes.items():
            weights |= {f"{layer}.{name}.weight": random(*shape)}
            weights |= {f"{layer}.{name}.bias": random(shape[0])}

    graph, state = _Graph(weights, quantised=False), "samples"

    def turned(name):
        return graph.node("Transpose", name, perm=[0, 2, 1])

    for index, (kernel, stride) in enumerate(KERNELS_AND_STRIDES):
        filters = random(CHANNELS, CHANNELS if index else 1, kernel)
        state = turned(graph.node("Conv", state, filters, strides=[stride]))
        state = graph.node("LayerNormalization", state, random(CHANNELS))
        state = turned(graph.node("Gelu", state, domain=RUNTIME))
    state = graph.node("MatMul", turned(state), random(WIDTH, CHANNELS).T.copy())
    filters = random(WIDTH, WIDTH // 16, 128)
    positions = graph.node("Conv", turned(state), filters, group=16, pads=[64, 63])
    state = graph.node("Add", state, graph.node("Gelu", turned(positions), domain=RUNTIME))
    for layer in range(LAYERS):
        state = graph.feed_forward(graph.attention(state, f"{layer}.", HEADS), f"{layer}.")

    inputs = [helper.make_tensor_value_info("samples", TensorProto.FLOAT, [1, 1, "samples"])]
    outputs = [helper.make_tensor_value_info(state, TensorProto.FLOAT, None)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "peer", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME, 1)],
        ir_version=IR_VERSION,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)
