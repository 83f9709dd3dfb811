"""Made-up experiments in the form that score.py writes, for testing evaluation and the report."""

import zlib

import numpy as np

from voxage.data.groups import AgeGroups
from voxage.data.utterance import Source, Utterance
from voxage.evaluation.baselines import Baselines
from voxage.evaluation.experiment import evaluate
from voxage.evaluation.manifest import MANIFEST_NAME, Manifest, SetSize, SystemInfo
from voxage.evaluation.predictions import Predictions, predictions_path
from voxage.evaluation.results import write_results

CHILDREN = AgeGroups([7, 8, 9, 11], whole_years=True)
ADULTS = AgeGroups([26, 55], whole_years=True)


def make_utterances(prefix, ages, *, each=1, genders="fm", text=None):
    """`text` takes an age and a random generator, and returns a transcript."""
    generator = np.random.default_rng(len(ages))
    return [
        Utterance(
            id=f"{prefix}{speaker:04}-{take}",
            speaker=f"{prefix}{speaker:04}",
            recording=f"{prefix}{speaker:04}-{take}",
            source=Source(f"/audio/{prefix}{speaker:04}-{take}.wav"),
            age=float(age),
            gender=genders[speaker % len(genders)] if genders else None,
            text=text(age, generator) if text else None,
        )
        for speaker, age in enumerate(ages)
        for take in range(each)
    ]


def telling_text(age, generator):
    return " ".join(f"word{word:.0f}" for word in generator.normal(2 * age, 3, size=6))


def idle_text(age, generator):
    return " ".join(f"word{word}" for word in generator.integers(40, size=6))


def make_predictions(utterances, groups, *, noise=1.0, seed=0, by_speaker=True):
    """Both heads, from a noisy view of the age. Most of the noise is the same for every seed."""
    rows = {each.speaker if by_speaker else each.id: each for each in utterances}
    age = np.array([each.age for each in rows.values()])
    gender = np.array([each.gender or "" for each in rows.values()])
    common, own = np.random.default_rng(len(age)), np.random.default_rng([seed, 1])
    spread = age.std() or 1.0
    view = age + noise * spread * (common.normal(size=len(age)) + 0.25 * own.normal(size=len(age)))
    predicted = age.mean() + (view - age.mean()) / (1 + noise**2)
    deviation = spread * noise / np.sqrt(1 + noise**2)
    below = 1 / (1 + np.exp(1.7 * (predicted[:, None] - groups.boundaries) / deviation))
    probabilities = np.diff(below, prepend=0, append=1, axis=1).clip(1e-6)
    return Predictions(
        group_names=groups.names,
        id=np.array(list(rows)),
        speaker=np.array([each.speaker for each in rows.values()]),
        gender=gender,
        age=age,
        group=groups.index(age),
        speech_seconds=common.lognormal(np.log(45 if by_speaker else 3), 0.35, len(age)),
        predicted_age=predicted,
        age_low=predicted - 1.645 * deviation,
        age_high=predicted + 1.645 * deviation,
        predicted_group=probabilities.argmax(axis=1),
        probabilities=probabilities,
        scores=np.log(probabilities) + 0.1 * own.normal(size=probabilities.shape),
        predicted_gender=np.where(common.random(len(age)) < 0.96, gender, "f"),
    )


def system(name, **changes):
    defaults = {"input_dimension": 6144, "cv_mae": 1.9, "cv_eer": 0.3, "settings": "C=1"}
    return SystemInfo(name=name, **{**defaults, "reduce_ms": 0.2, "score_ms": 0.1, **changes})


def sweep(reducers, dimensions, conditions=("inferred_gender", "utterances", "crops")):
    common = {"gender_dependent": True, "input_dimension": 13312, "conditions": list(conditions)}
    return [system("none", **common)] + [
        system(
            f"{reducer}_{dimension}",
            reducer=reducer,
            dimension=dimension,
            reference="none",
            preferred=(reducer, dimension) == (reducers[-1], dimensions[-1]),
            **common,
        )
        for reducer in reducers
        for dimension in dimensions
    ]


def write_experiment(folder, systems, train, test, groups, **changes):
    """Write the manifest and each system's predictions, and return the manifest."""
    for each in systems:
        seed = zlib.crc32(each.name.encode())
        for condition in each.all_conditions:
            is_short = condition in ("utterances", "crops")
            make_predictions(
                test,
                groups,
                noise=1.5 if is_short else 0.9 + seed % 10 / 50 + 10 / (each.dimension or np.inf),
                seed=len(condition) + (0 if is_short else seed),
                by_speaker=condition != "utterances",
            ).write(predictions_path(folder, each.name, condition))
    speakers = [len({each.speaker for each in utterances}) for utterances in (train, test)]
    description = {
        "corpus": "made_up",
        "synthetic": False,
        "group_edges": list(groups.edges),
        "whole_years": groups.whole_years,
        "sets": {
            name: SetSize(speakers=count, examples=count)
            for name, count in zip(("train", "test"), speakers, strict=True)
        },
    }
    manifest = Manifest(systems=systems, **description | changes)
    manifest.write(folder / MANIFEST_NAME)
    return manifest


def run_experiment(folder, systems, train, test, groups, **changes):
    """Write and evaluate an experiment, and return its results, which go in results.tsv too."""
    manifest = write_experiment(folder, systems, train, test, groups, **changes)
    results = evaluate(manifest, folder, Baselines(train, test, "speaker", 0), 0)
    write_results(folder / "results.tsv", results, manifest.corpus_label)
    return results
