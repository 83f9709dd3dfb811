"""The first layers of a model of the wav2vec 2.0 family, on PyTorch."""

import hashlib
from functools import cache
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError

from voxage.base.errors import VoxageError

# Used only in pretraining, so many checkpoints lack it and it comes out random.
UNUSED_WEIGHT = "masked_spec_embed"


class Wav2Vec2:
    """A model cut off after `depth` transformer layers, with a checksum of what is left."""

    def __init__(self, source: str, revision: str | None, depth: int) -> None:
        options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        config = transformers.AutoConfig.from_pretrained(source, **options)
        config.num_hidden_layers = depth
        self.extractor = transformers.AutoFeatureExtractor.from_pretrained(source, **options)
        self.sample_rate: int = self.extractor.sampling_rate
        self.width: int = config.hidden_size
        model, report = transformers.AutoModel.from_pretrained(
            source, config=config, dtype=torch.float32, output_loading_info=True, **options
        )
        if missing := sorted(set(report["missing_keys"]) - {UNUSED_WEIGHT}):
            raise VoxageError(f"the weights of '{source}' lack {missing[0]}. Copy them again.")

        self.checksum = _checksum(model)
        self.device, self.dtype = _fastest_arithmetic()
        # Every machine rounds the weights alike, so a model trained on one predicts on another.
        self.network = model.eval().to(torch.bfloat16).to(self.device, self.dtype)

    @torch.inference_mode()
    def states(self, waveform: np.ndarray) -> np.ndarray:
        """Return every layer's output, (depth, frames, width), for at most 30 s of audio."""
        inputs = self.extractor(
            waveform, sampling_rate=self.sample_rate, padding="do_not_pad", return_tensors="pt"
        )[self.extractor.model_input_names[0]].to(self.device, self.dtype)
        states = self.network(inputs, output_hidden_states=True).hidden_states[1:]
        return torch.cat(states).float().cpu().numpy()


@cache
def load(source: str, revision: str | None, depth: int) -> Wav2Vec2:
    """Load a model from Hugging Face or from a folder, once in each process."""
    # The library would list every layer that is left out, with a progress bar in each job's log.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return Wav2Vec2(source, revision, depth)
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).splitlines()[0]
        raise VoxageError(f"cannot load the encoder '{source}': {cause}") from error


def _checksum(network: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for name, weights in sorted(network.state_dict().items()):
        if name != UNUSED_WEIGHT:
            digest.update(weights.contiguous().numpy().data)
    return digest.hexdigest()


def _fastest_arithmetic() -> tuple[str, torch.dtype]:
    """bfloat16 doubles the speed of a CPU that has instructions for it, and slows any other."""
    if torch.cuda.is_available():
        return "cuda", torch.float32
    has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")
    return "cpu", torch.bfloat16 if has_bfloat16 else torch.float32
