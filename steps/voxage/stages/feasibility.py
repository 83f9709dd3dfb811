"""Refusing settings that cannot work, before any time is spent on them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from voxage.backend.labels import ANY_GENDER, Labels
from voxage.backend.reduction import takes_groups
from voxage.backend.sizes import MOST_EXACT, MOST_EXAMPLES, MOST_WITHOUT_A_DUAL
from voxage.base.console import say
from voxage.base.errors import VoxageError, listing
from voxage.config import Config
from voxage.data.corpus_info import info_of
from voxage.data.datadir import check_disjoint
from voxage.data.utterance import GENDERS
from voxage.plugins.registry import build_plugin, load_plugin
from voxage.stages.dataset import Dataset
from voxage.stages.sweeps import sweeps_of

LEAST_SPEAKERS = 4
SPEAKERS_OF = {ANY_GENDER: "speakers", "f": "female speakers", "m": "male speakers"}


def check_plugins(configs: Mapping[str, Config]) -> None:
    """Try every plugin once, which refuses unknown names, parameters and values."""
    from sklearn.base import is_classifier, is_regressor

    from voxage.backend.objectives import candidates
    from voxage.conformance.values import check_candidate, check_reducer

    for variant, config in configs.items():
        for label, embedder in config.embedders.items():
            embedder.ubm_settings(label, config.ubm)
        embedders = [
            build_plugin("embedder", each.plugin or label, each.parameters, seed=config.seed)
            for label, each in config.embedders.items()
        ]
        for reducer in config.reducers:
            check_reducer(reducer)
        estimators = []
        for role, suits in (("regressor", is_regressor), ("classifier", is_classifier)):
            if head := getattr(config, role):
                grid = candidates(head, config.seed)
                estimators += [each.estimator for each in grid]
                if not suits(estimators[-1]):
                    raise VoxageError(f"{role} names '{head.name}', which is not a {role}.")
                for candidate in grid:
                    check_candidate(candidate)
        kernels = [
            each.kernel_function() for each in estimators if hasattr(each, "kernel_function")
        ]
        if any(kernel.name == "kl" for kernel in kernels) and any(
            getattr(embedder, "scaling", None) != "kl" for embedder in embedders
        ):
            raise VoxageError(
                f"The kl kernel (variant '{variant}') needs supervectors with scaling: kl."
                " Use those, or the rbf kernel."
            )

    sweeps = [sweep for item in configs.items() for sweep in sweeps_of(*item)]
    names = Counter(each.system_name(size) for each in sweeps for size in each.dimensions)
    if twice := [name for name, count in names.items() if count > 1]:
        raise VoxageError(f"Two systems would be named '{twice[0]}'. Rename the variant.")


def check_sets(config: Config, train: Dataset, ubm: Dataset, tests: Sequence[Dataset]) -> None:
    """Check that nothing is fitted on the test speakers, and that the labels can be learnt."""
    for test in tests:
        test.labels(list(test.examples))
        for fitted in dict.fromkeys([train, ubm]):
            # A preparer has already listened to the two sides of its own split.
            is_split = fitted is train and test.path.name == "test" and info_of(train.path)
            sets = {str(each.path): each.utterances for each in (fitted, test)}
            check_disjoint(sets, listen=not is_split)
    labels = train.labels(list(train.examples))
    for variant in config.all_variants().values():
        check_labels(pooled_if_needed(variant, labels), labels)


def check_labels(config: Config, labels: Labels) -> None:
    if problems := list(_problems(config, labels)):
        raise VoxageError(listing("The training data cannot support these settings:", problems))


def pooled_if_needed(config: Config, labels: Labels) -> Config:
    """Missing genders are inferred, unless too few are known to train a system for each."""
    if not (config.gender_dependent and "" in labels.genders):
        return config
    suffice = len(labels.by_gender(True)) == len(GENDERS) and not any(_problems(config, labels))
    return config if suffice else config.model_copy(update={"gender_dependent": False})


def largest_dimension(config: Config, labels: Labels) -> int:
    """What the smallest fold's training vectors span, once they are centred."""
    spans = []
    for rows in labels.by_gender(config.gender_dependent).values():
        folds = labels[rows].folds(config.folds, config.seed)
        spans.append(int(len(folds) - np.bincount(folds).max() - 1))
    return min(*spans, MOST_EXACT - 1)


def warn_of_lone_examples(configs: Mapping[str, Config], labels: Labels) -> None:
    if labels.speaker_count == len(labels):
        for name in sorted({each.name for config in configs.values() for each in config.reducers}):
            if takes_groups(load_plugin("reducer", name)):
                say(
                    f"Warning: the reducer '{name}' compares a speaker's examples, and no speaker"
                    " has two. Set data.example: utterance, if they have several utterances."
                )


def _limit_passed(config: Config, examples: int) -> str | None:
    if examples > MOST_EXAMPLES:
        return f"is {MOST_EXAMPLES:,}"
    if examples > MOST_WITHOUT_A_DUAL:
        from voxage.backend.kernel_machine import KernelMachine, has_dual

        for head in filter(None, (config.regressor, config.classifier)):
            plugin = load_plugin("classifier", head.name)
            if issubclass(plugin, KernelMachine) and not has_dual(plugin):
                return f"for '{head.name}', which has no `dual`, is {MOST_WITHOUT_A_DUAL:,}"
    return None


def _problems(config: Config, labels: Labels) -> Iterator[str]:
    pooled = " or set gender_dependent: false" if config.gender_dependent else ""
    groups = labels.groups(config.group_edges)
    for key, rows in labels.by_gender(config.gender_dependent).items():
        members, who = labels[rows], SPEAKERS_OF[key]
        youngest, oldest = members.ages.min(), members.ages.max()
        if members.speaker_count < LEAST_SPEAKERS:
            yield (
                f"it has {members.speaker_count} {who}, and cross-validation needs"
                f" {LEAST_SPEAKERS}; add more{pooled}"
            )
        elif limit := _limit_passed(config, len(members)):
            yield (
                f"its {who} give {len(members):,} examples, and the limit {limit};"
                " use fewer, or data.example: speaker"
            )
        elif youngest == oldest:
            yield f"all its {who} are aged {oldest:g}; add other ages"
        elif config.classifier:
            present = set(groups.of_labels(members.ages))
            for name in (name for index, name in enumerate(groups.names) if index not in present):
                yield (
                    f"the age group {name} has no {who} (they are aged {youngest:g} to"
                    f" {oldest:g}); change group_edges{pooled or ' or set classifier: false'}"
                )
