"""The set-up and the tuned settings in words, for the report."""

from collections.abc import Mapping
from typing import Any

from voxage.backend.settings import HeadSettings
from voxage.config import BASE_VARIANT, Config
from voxage.embed.extractor import Extractor
from voxage.evaluation.manifest import EXAMPLE_MEANINGS
from voxage.gmm.model import Gmm

HEAD_NAMES = {"age": "regressor", "group": "classifier"}
SOLVERS = {
    "primal": "the large-scale solver (L-BFGS, in the primal) took the place of LIBSVM",
    "nystrom": "the large-scale solver (L-BFGS, on a Nyström approximation of the kernel) took "
    "the place of LIBSVM",
}


def describe_setup(configs: Mapping[str, Config], extractor: Extractor) -> list[tuple[str, str]]:
    config = configs[BASE_VARIANT]
    setup = [
        ("Example", EXAMPLE_MEANINGS[config.data.example]),
        *(_front_end(config, extractor.ubm) if extractor.embedder else [("Vectors", "imported")]),
        ("Regressor", _head(config.regressor)),
        ("Classifier", _head(config.classifier)),
        ("Gender", "a system for each" if config.gender_dependent else "one system for all"),
        ("Tuning", f"{config.folds} folds of training speakers, seed {config.seed}"),
    ]
    base, *others = (
        each.model_dump(mode="json", exclude={"variants"}) for each in configs.values()
    )
    changes = zip(list(configs)[1:], (_changes(base, each) for each in others), strict=True)
    return setup + [(f"Variant {name}", _listed(each)) for name, each in changes]


def describe_tuning(summary: dict[str, Any]) -> str:
    """Such as "f: regressor (C=1), classifier (C=3); m: ..."."""
    lines = []
    for gender, heads in summary["chosen"].items():
        parts = [_named(HEAD_NAMES[head], choice) for head, choice in heads.items() if choice]
        if len(weights := summary["fusion_weights"][gender]) > 1:
            parts.append(f"weights ({', '.join(f'{weight:.2f}' for weight in weights)})")
        lines.append(f"{gender}: " * (len(summary["chosen"]) > 1) + ", ".join(parts))
    return "; ".join(lines)


def describe_solvers(summary: dict[str, Any]) -> list[str]:
    return [text for name, text in SOLVERS.items() if name in summary.get("solver", {}).values()]


def _front_end(config: Config, ubm: Gmm | None) -> list[tuple[str, str]]:
    features, covariance = config.features, "full" if ubm and ubm.is_full else "diagonal"
    embedders = [_named(label, each.parameters) for label, each in config.embedders.items()]
    return [
        (
            "Features",
            f"{features.dimension} MFCC values at {features.sample_rate / 1000:g} kHz,"
            f" {features.frame_length * 1000:g} ms window, {features.mel_bands} bands",
        ),
        ("UBM", f"{ubm.components} Gaussians, {covariance} covariances" if ubm else "none"),
        ("Embedders", "; ".join(embedders)),
    ]


def _changes(base: Any, changed: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changed, dict)):
        return changed
    differing = [key for key in base | changed if base.get(key) != changed.get(key)]
    return {key: _changes(base.get(key), changed.get(key)) for key in differing}


def _head(head: HeadSettings | None) -> str:
    if head is None:
        return "none"
    return _named(head.name, head.model_dump(exclude={"name", "grid"}))


def _named(name: str, parameters: dict[str, Any]) -> str:
    return f"{name} ({_listed(parameters)})" if parameters else name


def _listed(values: dict[str, Any]) -> str:
    return ", ".join(
        _named(key, value) if isinstance(value, dict) else f"{key}={value}"
        for key, value in values.items()
    )
