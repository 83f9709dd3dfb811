"""A tiny Whisper with random weights, so that quick tests need no download."""

import json

import numpy as np

WIDTH, BANDS, LAYERS = 32, 80, 3


def random_weights(seed=0, width=WIDTH, layers=LAYERS):
    shapes = {
        "conv1": (width, BANDS, 3),
        "conv2": (width, width, 3),
        "embed_positions": (1500, width),
        "layer_norm": (width,),
    }
    for layer in range(layers):
        parts = {f"self_attn.{name}_proj": (width, width) for name in ("q", "k", "v", "out")}
        parts |= {"fc1": (2 * width, width), "fc2": (width, 2 * width)}
        parts |= dict.fromkeys(("self_attn_layer_norm", "final_layer_norm"), (width,))
        shapes |= {f"layers.{layer}.{name}": shape for name, shape in parts.items()}

    rng, weights = np.random.default_rng(seed), {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = rng.normal(size=shape) / np.sqrt(np.prod(shape[1:]))
        if not name.endswith(("k_proj", "positions")):
            weights[f"{name}.bias"] = rng.normal(scale=0.1, size=shape[0])
    return {name: values.astype(np.float32) for name, values in weights.items()}


def write_random_whisper(folder, seed=0, dtype="F32"):
    """Write config.json and model.safetensors, with a decoder that nothing should read."""
    tensors = {f"model.encoder.{name}": values for name, values in random_weights(seed).items()}
    tensors["model.decoder.embed_tokens.weight"] = np.zeros((20000, WIDTH), np.float32)
    header, body = {}, b""
    for name, values in tensors.items():
        data = values.astype({"F32": "<f4", "F16": "<f2"}[dtype]).tobytes()
        offsets = [len(body), len(body) + len(data)]
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": offsets}
        body += data
    text = json.dumps(header).encode()
    folder.mkdir(parents=True)
    (folder / "model.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + body)
    config = {"model_type": "whisper", "encoder_layers": LAYERS, "encoder_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config))
    return folder
