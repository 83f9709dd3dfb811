"""How far a score can be trusted: noise, amount of speech, and distance from the training audio."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voxage.backend.kernels import squared_norms
from voxage.backend.labels import Labels
from voxage.base.records import stored
from voxage.embed.embeddings import Embeddings

BLOCK = 1024
# Of each kind, clean and degraded. They are easy to tell apart, so a sample is enough.
DETECTOR_EXAMPLES = 400
SMALLEST_DEVIATION = 1e-3
# The columns of `_measures`.
DETECTOR, SNR, LOG_LIKELIHOOD, LOG_SECONDS, LOG_LENGTH = range(5)


@dataclass(frozen=True)
class Evidence:
    """What is known of n examples' audio. A measure that is missing is 0.

    `degraded` (n,) is the probability of noise, echo or a poor channel. `snr` and
    `log_seconds` are standardised. `misfit` is how much worse the UBM fits the audio than
    the clean training audio, and `distance` is how far from that it is in any way. Both are in
    standard deviations.
    """

    degraded: np.ndarray
    snr: np.ndarray
    log_seconds: np.ndarray
    misfit: np.ndarray
    distance: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


@stored("evidence_meter")
@dataclass(frozen=True)
class EvidenceMeter:
    """Measures examples against the training audio of one duration.

    `means`, `scales` and `directions` have an entry for each branch: its centre, the factor that
    gives it its share of unit variance, and the direction in which degradation moves it.
    `all_audio` (4, 5) has the mean, deviation, least and greatest of each measure, and
    `clean_audio` (2, 5) the mean and deviation without the degraded copies. `gate` (3,) is a
    logistic regression on the detector's score and the SNR. `overfit` is how much better the UBM
    fits its own frames than new speech.
    """

    means: list[np.ndarray]
    scales: list[float]
    directions: list[np.ndarray]
    growth: float
    all_audio: np.ndarray
    clean_audio: np.ndarray
    gate: np.ndarray | None
    overfit: float = 0.0

    @classmethod
    def fit(
        cls, examples: Embeddings, labels: Labels, folds: np.ndarray, seed: int
    ) -> tuple[Self, Evidence]:
        """Also return the evidence of these examples, with the detector's scores out of fold."""
        rows = _detector_rows(labels, seed)
        degraded, sample = labels.degraded[rows], examples[rows].branches
        means = [branch[~degraded].mean(axis=0) for branch in sample]
        centred = [branch - mean for branch, mean in zip(sample, means, strict=True)]
        variances = [float(squared_norms(branch[~degraded]).mean()) for branch in centred]
        scales = [(len(sample) * variance or 1.0) ** -0.5 for variance in variances]
        joined = np.hstack([branch * scale for branch, scale in zip(centred, scales, strict=True)])
        weights = _detectors(joined, degraded, folds[rows], folds.max() + 1)
        directions = np.split(weights, np.cumsum([len(mean) for mean in means])[:-1])

        scores, lengths = _project(examples, means, scales, directions)
        held_out, clean = scores[np.arange(len(folds)), folds], ~labels.degraded
        growth = _growth(examples.speech_seconds[clean], lengths[clean])
        measures = _measures(examples, held_out, lengths, growth)
        known = np.nan_to_num(measures)
        meter = cls(
            means,
            scales,
            [each[:, -1:] for each in directions],
            growth,
            np.stack([*_moments(measures), known.min(axis=0), known.max(axis=0)]),
            np.stack(_moments(measures[clean])),
            gate=None,
        )
        if degraded.any():
            meter = replace(meter, gate=_gate(meter._standardised(measures)[rows], degraded))
        return meter, meter._evidence(measures)

    def measure(self, examples: Embeddings) -> Evidence:
        scores, lengths = _project(examples, self.means, self.scales, self.directions)
        measures = _measures(examples, scores[:, 0], lengths, self.growth)
        measures[:, LOG_LIKELIHOOD] += self.overfit
        return self._evidence(measures)

    def _standardised(self, measures: np.ndarray) -> np.ndarray:
        """Nothing was learnt beyond the training range, so the measures stop at its ends."""
        mean, deviation, least, greatest = self.all_audio
        return np.nan_to_num((measures.clip(least, greatest) - mean) / deviation)

    def _evidence(self, measures: np.ndarray) -> Evidence:
        standard, degraded = self._standardised(measures), np.zeros(len(measures))
        if self.gate is not None:
            log_odds = standard[:, [DETECTOR, SNR]] @ self.gate[:2] + self.gate[2]
            degraded = np.exp(-np.logaddexp(0, -log_odds))
        mean, deviation = self.clean_audio
        off = np.nan_to_num((measures - mean) / deviation)
        distance = np.maximum(np.abs(off[:, LOG_LIKELIHOOD]), off[:, LOG_LENGTH])
        snr, log_seconds = standard[:, [SNR, LOG_SECONDS]].T
        return Evidence(degraded, snr, log_seconds, -off[:, LOG_LIKELIHOOD], distance)


def _detector_rows(labels: Labels, seed: int) -> np.ndarray:
    """Speakers who have copies come first, so that the voices do not tell the two kinds apart."""
    order = np.random.default_rng(seed).permutation(len(labels))
    copies, originals = order[labels.degraded[order]], order[~labels.degraded[order]]
    copies = copies[:DETECTOR_EXAMPLES]
    lacks_copies = ~np.isin(labels.speakers[originals], labels.speakers[copies])
    originals = originals[lacks_copies.argsort(kind="stable")[:DETECTOR_EXAMPLES]]
    return np.sort(np.concatenate([originals, copies]))


def _detectors(
    vectors: np.ndarray, degraded: np.ndarray, folds: np.ndarray, count: int
) -> np.ndarray:
    """Ridge regressions (d, count + 1): one without each fold, and then one on every row.

    The vectors are centred on the clean ones, whose target is 0, so no intercept is needed.
    """
    coefficients = np.zeros((len(vectors), count + 1), np.float32)
    if degraded.any():
        gram = vectors @ vectors.T + np.eye(len(vectors))
        for fold in range(count + 1):
            rows = folds != fold
            coefficients[rows, fold] = np.linalg.solve(gram[np.ix_(rows, rows)], degraded[rows])
    return vectors.T @ coefficients


def _project(
    examples: Embeddings,
    means: list[np.ndarray],
    scales: list[float],
    directions: list[np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """The joined vectors' scores along the directions (n, m), and their squared lengths (n,)."""
    scores, lengths = np.zeros((len(examples), directions[0].shape[1])), np.zeros(len(examples))
    for branch, mean, scale, direction in zip(
        examples.branches, means, scales, directions, strict=True
    ):
        for start in range(0, len(branch), BLOCK):
            rows = slice(start, start + BLOCK)
            centred = branch[rows] - mean
            scores[rows] += centred @ direction * scale
            lengths[rows] += squared_norms(centred) * scale**2
    return scores, np.maximum(lengths, 1e-12)


def _growth(seconds: np.ndarray, lengths: np.ndarray) -> float:
    """The power of the amount of speech by which a vector's squared length grows."""
    log_seconds = np.log(seconds) - np.log(seconds).mean()
    if not log_seconds.std() > SMALLEST_DEVIATION:
        return 0.0
    return float(np.clip(log_seconds @ np.log(lengths) / (log_seconds @ log_seconds), -1, 2))


def _measures(
    examples: Embeddings, scores: np.ndarray, lengths: np.ndarray, growth: float
) -> np.ndarray:
    log_seconds = np.log(examples.speech_seconds)
    log_lengths = np.log(lengths) - growth * np.nan_to_num(log_seconds)
    return np.column_stack(
        [scores, examples.snr, examples.log_likelihood, log_seconds, log_lengths]
    )


def _moments(measures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A measure that is missing or constant gets an infinite deviation, and so has no effect."""
    deviations = measures.std(axis=0)
    return measures.mean(axis=0), np.where(deviations > SMALLEST_DEVIATION, deviations, np.inf)


def _gate(standard: np.ndarray, degraded: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(class_weight="balanced", solver="newton-cholesky", tol=1e-8)
    fitted.fit(standard[:, [DETECTOR, SNR]], degraded)
    return np.append(fitted.coef_, fitted.intercept_)
