"""A tiny encoder with random weights, for demos and tests that must not download anything."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from voxage.whisper.weights import Checkpoint

UNTRAINED = "untrained"
WIDTH, HEADS, BANDS, POSITIONS = 32, 2, 80, 1500


@dataclass(frozen=True)
class Untrained(Checkpoint):
    source: str = UNTRAINED
    seed: int = 0

    def config(self) -> dict[str, Any]:
        return {"model_type": "whisper", "encoder_attention_heads": HEADS}

    def encoder_weights(self, depth: int) -> dict[str, np.ndarray]:
        shapes: dict[str, tuple[int, ...]] = {
            "conv1": (WIDTH, BANDS, 3),
            "conv2": (WIDTH, WIDTH, 3),
            "embed_positions": (POSITIONS, WIDTH),
            "layer_norm": (WIDTH,),
        }
        layer = {f"self_attn.{part}_proj": (WIDTH, WIDTH) for part in ("q", "k", "v", "out")}
        layer |= {"fc1": (2 * WIDTH, WIDTH), "fc2": (WIDTH, 2 * WIDTH)}
        for index in range(depth):
            norms = dict.fromkeys(("self_attn_layer_norm", "final_layer_norm"), (WIDTH,))
            shapes |= {f"layers.{index}.{name}": shape for name, shape in (layer | norms).items()}

        rng, weights = np.random.default_rng(self.seed), {}
        for name, shape in shapes.items():
            weights[f"{name}.weight"] = rng.normal(size=shape) / np.sqrt(np.prod(shape[1:]))
            if not name.endswith(("k_proj", "positions")):
                weights[f"{name}.bias"] = rng.normal(scale=0.1, size=shape[0])
        return {name: values.astype(np.float32) for name, values in weights.items()}
