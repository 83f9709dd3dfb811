"""The first layers of a pretrained speech model. Only this module imports PyTorch."""

import hashlib
from functools import cache
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch.nn.functional import gelu

from voxage.base.errors import VoxageError

WAV2VEC2_FAMILY = ("wav2vec2", "hubert", "wavlm", "unispeech-sat", "data2vec-audio")
# Used only in pretraining, so many checkpoints lack it and it comes out random.
UNUSED_WEIGHT = "masked_spec_embed"


class SpeechModel:
    """A model cut off after `depth` transformer layers, with a checksum of what is left."""

    def __init__(self, source: str, revision: str | None, depth: int) -> None:
        options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        config = transformers.AutoConfig.from_pretrained(source, **options)
        _check(source, config, depth)
        self.is_whisper = config.model_type == "whisper"
        if self.is_whisper:
            config.encoder_layers, config.decoder_layers = depth, 0
        else:
            config.num_hidden_layers = depth
        self.extractor = transformers.AutoFeatureExtractor.from_pretrained(source, **options)
        self.sample_rate: int = self.extractor.sampling_rate
        self.width: int = config.hidden_size
        model, report = transformers.AutoModel.from_pretrained(
            source, config=config, dtype=torch.float32, output_loading_info=True, **options
        )
        if missing := sorted(set(report["missing_keys"]) - {UNUSED_WEIGHT}):
            raise VoxageError(f"the weights of '{source}' lack {missing[0]}. Copy them again.")

        network = model.encoder if self.is_whisper else model
        self.checksum = _checksum(network)
        self.device, self.dtype = _fastest_arithmetic()
        # Every machine rounds the weights alike, so a model trained on one predicts on another.
        self.network = network.eval().to(torch.bfloat16).to(self.device, self.dtype)

    @torch.inference_mode()
    def states(self, waveform: np.ndarray) -> np.ndarray:
        """Return every layer's output, (depth, frames, width), for at most 30 s of audio."""
        inputs = self.extractor(
            waveform, sampling_rate=self.sample_rate, padding="do_not_pad", return_tensors="pt"
        )[self.extractor.model_input_names[0]].to(self.device, self.dtype)
        if self.is_whisper:
            states = self._whisper_states(inputs)
        else:
            states = self.network(inputs, output_hidden_states=True).hidden_states[1:]
        return torch.cat(states).float().cpu().numpy()

    def _whisper_states(self, spectrogram: torch.Tensor) -> list[torch.Tensor]:
        """The encoder's own forward pass insists on 30 s, which would mostly be padding."""
        encoder = self.network
        state = gelu(encoder.conv2(gelu(encoder.conv1(spectrogram)))).mT.contiguous()
        states = [state + encoder.embed_positions.weight[: state.shape[1]]]
        for layer in encoder.layers:
            states.append(layer(states[-1], None))
        return states[1:]


@cache
def load(source: str, revision: str | None, depth: int) -> SpeechModel:
    """Load a model from Hugging Face or from a folder, once in each process."""
    # The library would list every layer that is left out, with a progress bar in each job's log.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return SpeechModel(source, revision, depth)
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).splitlines()[0]
        raise VoxageError(f"cannot load the encoder '{source}': {cause}") from error


def _check(source: str, config: Any, depth: int) -> None:
    if config.model_type not in ("whisper", *WAV2VEC2_FAMILY):
        raise VoxageError(
            f"'{source}' is a {config.model_type} model. The encoder embedder takes whisper, "
            f"{', '.join(WAV2VEC2_FAMILY)}."
        )
    if depth > config.num_hidden_layers:
        raise VoxageError(
            f"the encoder's layers include {depth}, but '{source}' has only "
            f"{config.num_hidden_layers}. Set layers to numbers from 1 to that."
        )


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
