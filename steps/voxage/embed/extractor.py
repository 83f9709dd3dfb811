"""From speech to vectors: a fitted embedder with its front end, and its UBM if it needs one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxage.base.errors import VoxageError
from voxage.base.records import stored
from voxage.embed.child_check import child_score
from voxage.embed.embeddings import Embeddings
from voxage.embed.example import Example
from voxage.embed.segments import Segment, cut, snr, speech_seconds
from voxage.features.settings import FeatureSettings
from voxage.gmm.model import Gmm
from voxage.plugins.fitted import Fitted, blaming

# Bounds the statistics that are held at once.
BATCH = 32
IMPORTED = (
    "This model was trained on imported vectors, so it cannot take audio. "
    "Score new vectors with import_vectors.py and score.py."
)


@stored("embedder", format_1="Embedding")
@dataclass(frozen=True)
class Extractor:
    """`speech_seconds` is the median of the training examples. Equal `ubm_id`s share statistics.

    With no `embedder`, it stands for another tool, whose vectors were imported.
    """

    features: FeatureSettings
    ubm: Gmm | None
    ubm_id: str
    embedder: Fitted | None
    speech_seconds: float

    @property
    def fitted(self) -> Fitted:
        if self.embedder is None:
            raise VoxageError(IMPORTED)
        return self.embedder


def embed(
    extractors: Sequence[Extractor], speech: Sequence[Segment], score_child: bool = False
) -> list[Embeddings]:
    """Embed one example with each of several extractors that have the same front end.

    A supervector grows with the speech behind it. So speech that is far longer than the training
    examples is cut to their length, and its parts' vectors are averaged. `score_child` asks for
    the child score: the built-in one, unless the embedder has a method `child_score`.
    """
    settings = extractors[0].features
    seconds = speech_seconds(speech, settings)
    count = int(seconds / extractors[0].speech_seconds)
    parts = cut(speech, sum(map(len, speech)) / count) if count > 1 else [list(speech)]
    weighted = [(part, speech_seconds(part, settings) / seconds) for part in parts]
    weighted = [(part, share) for part, share in weighted if share > 0]

    vectors: list[np.ndarray] = [np.zeros(1, np.float32)] * len(extractors)
    log_likelihoods = np.array([[0.0 if each.ubm else np.nan] for each in extractors])
    for start in range(0, len(weighted), BATCH):
        batch, shares = zip(*weighted[start : start + BATCH], strict=True)
        examples_by_ubm = {
            each.ubm_id: [Example(part, settings, each.ubm) for part in batch]
            for each in extractors
        }
        for index, extractor in enumerate(extractors):
            examples = examples_by_ubm[extractor.ubm_id]
            transformed = _transform(extractor.fitted, examples)
            vectors[index] = vectors[index] + np.array([shares], np.float32) @ transformed
            if extractor.ubm:
                statistics = [example.statistics for example in examples]
                fits = [each.log_likelihood / each.frames for each in statistics]
                log_likelihoods[index] += np.dot(shares, fits)
    child_scores = np.full((len(extractors), 1), np.nan)
    if score_child:
        own = [getattr(each.fitted.estimator, "child_score", None) for each in extractors]
        if not all(own):
            child_scores[:] = child_score(speech, settings)
        for index, score in enumerate(own):
            if score:
                child_scores[index] = score(vectors[index])
    noise = np.array([snr(speech, settings)])
    return [
        Embeddings([vector], np.array([seconds]), log_likelihood, noise, child)
        for vector, log_likelihood, child in zip(
            vectors, log_likelihoods, child_scores, strict=True
        )
    ]


def _transform(embedder: Fitted, examples: Sequence[Example]) -> np.ndarray:
    with blaming("embedder", embedder.name):
        vectors = np.asarray(embedder.estimator.transform(examples), dtype=np.float32)
        if vectors.ndim != 2 or len(vectors) != len(examples) or not np.isfinite(vectors).all():
            raise ValueError("transform must give one row of finite numbers for each example")
    return vectors
