"""A tiny Whisper with random weights, so that quick tests need no download."""

import json

import numpy as np

from voxage.whisper.untrained import WIDTH, Untrained

LAYERS = 3


def random_weights(seed=0):
    return Untrained(seed=seed).encoder_weights(LAYERS)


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
