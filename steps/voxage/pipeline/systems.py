"""Stage 5: every system that the configuration names, and the one that cross-validation prefers."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from voxage.backend.reduction import Reduction
from voxage.config.schema import ClassifierSettings, Config, RegressorSettings
from voxage.console import say
from voxage.data.corpus_info import read_corpus_info
from voxage.errors import VoxageError, listing
from voxage.fingerprint import fingerprint
from voxage.jobs.launch import Launch
from voxage.jobs.run import run_tasks
from voxage.model import Training
from voxage.pipeline.dataset import Dataset
from voxage.pipeline.embedders import embedder_path
from voxage.pipeline.feasibility import check_labels, check_plugins, largest_dimension
from voxage.pipeline.plan import Family, Plan
from voxage.pipeline.stale import require_fresh
from voxage.pipeline.vectors import stored_vectors
from voxage.plugins.registry import plugin_version
from voxage.storage.atomic import replacing
from voxage.storage.hdf5 import open_artifact, read_settings, stored_fingerprint
from voxage.storage.vectors import WHOLE, crop_view
from voxage.tasks.systems import (
    FamilyTask,
    TierTask,
    TrainingData,
    train_family,
    train_short_tier,
)

BACKEND_KEYS = {"group_edges", "regressor", "classifier", "gender_dependent", "folds", "seed"}
SHORT_TIERS = ".short_tiers"


class Systems:
    """What the systems' folder should hold, given the training data and its vectors."""

    def __init__(
        self, plan: Plan, dataset: Dataset, embedders: Path, vectors: Path, root: Path
    ) -> None:
        self.plan, self.dataset, self.embedders, self.root = plan, dataset, embedders, root
        self.vectors = {
            name: stored_vectors(branch, dataset, embedders, vectors)
            for name, branch in plan.branches.items()
        }
        self.corpus = read_corpus_info(dataset.path.parent)
        self.skipped: dict[str, str] = {}
        self.tier_tasks: dict[Path, TierTask] = {}
        self.family_tasks = [self._family_task(family) for family in plan.families]
        self.wanted = {
            path: wanted for task in self.family_tasks for path, wanted, _ in task.outputs.values()
        }
        if not self.wanted:
            reasons = [f"{name}: {reason}" for name, reason in self.skipped.items()]
            raise VoxageError(listing("No system can be trained:", reasons, "Lower `dimensions`."))

    def train(self, launch: Launch) -> None:
        check_plugins(self.plan)
        for name, reason in self.skipped.items():
            say(f"Skipping {name}: {reason}.")
        families = list(self._pending_families())
        names = [path.parent.name for task in families for path, _, _ in task.outputs.values()]
        say(f"{self.root}: {'training ' + ', '.join(names) if names else 'up to date'}")

        needed = {path: self.tier_tasks[path] for task in families for path in task.short_tiers}
        tiers = [task for task in needed.values() if stored_fingerprint(task.path) is None]
        run_tasks(train_short_tier, tiers, name="train_short_tiers", launch=launch)
        costs = [len(task.outputs) + 2 * task.reduction.is_per_problem for task in families]
        run_tasks(train_family, families, name="train_systems", launch=launch, costs=costs)
        require_fresh(5, self.wanted)

    def summaries(self) -> dict[Path, dict[str, Any]]:
        """Each model's settings and cross-validation results."""
        require_fresh(5, self.wanted)
        found = {}
        for path in self.wanted:
            with open_artifact(path, "model") as file:
                found[path] = read_settings(file)
        return found

    def preferred(self) -> Path:
        errors = {
            path: summary[f"cv_{self.plan.config.select_by}"]
            for path, summary in self.summaries().items()
        }
        return min(errors, key=errors.__getitem__)

    def copy_preferred(self, target: Path) -> None:
        source = self.preferred()
        if stored_fingerprint(target) != self.wanted[source]:
            with replacing(target) as partial:
                shutil.copyfile(source, partial)
        say(f"{target} is {source.parent.name}, which cross-validation prefers.")

    def _pending_families(self) -> Iterator[FamilyTask]:
        for task in self.family_tasks:
            outputs = {
                dimension: output
                for dimension, output in task.outputs.items()
                if stored_fingerprint(output[0]) != output[1]
            }
            if outputs:
                reduction = replace(task.reduction, dimensions=list(outputs))
                yield replace(task, outputs=outputs, reduction=reduction)

    def _family_task(self, family: Family) -> FamilyTask:
        config = family.config
        stored = [self.vectors[branch.name] for branch in family.branches]
        examples = stored[0].examples
        labels = self.dataset.labels(examples)
        check_labels(config, labels)
        shards = tuple(each.shards for each in stored)
        data = TrainingData(
            shards, WHOLE, config.gender_dependent, config.folds, config.seed, examples, labels
        )
        synthetic = bool(self.corpus and self.corpus.synthetic)
        inputs = fingerprint(
            [each.fingerprint for each in stored],
            [column.tolist() for column in (labels.ages, labels.speakers, labels.genders)],
            synthetic,
        )
        short_tiers = [
            self._tier_task(replace(data, view=crop_view(seconds)), config, inputs)
            for seconds in stored[0].views.crop_seconds
        ]

        outputs = {}
        span, size = largest_dimension(family, labels), max(each.dimension for each in stored)
        reducer = family.reducer.model_dump()
        reducer["version"] = plugin_version("reducer", family.reducer.name)
        for dimension in family.dimensions:
            name = family.system_name(dimension)
            if dimension and dimension >= size:
                self.skipped[name] = f"the vectors have only {size} dimensions"
            elif dimension and dimension > span:
                self.skipped[name] = f"a fold's training vectors span only {span} dimensions"
            else:
                settings = {
                    "system": name,
                    "synthetic": synthetic,
                    "embedders": [branch.plugin for branch in family.branches],
                    "reducer": reducer,
                    "dimension": dimension,
                    **_backend_settings(config),
                }
                wanted = fingerprint(inputs, settings, [path.name for path in short_tiers])
                outputs[dimension] = (self.root / name / "model.h5", wanted, settings)

        ages = labels.ages.tolist()
        return FamilyTask(
            data=data,
            config=config,
            reduction=Reduction(
                family.reducer.name, family.reducer.parameters, list(outputs), config.seed
            ),
            embedders=[embedder_path(self.embedders, branch) for branch in family.branches],
            short_tiers=short_tiers,
            groups=labels.groups(config.group_edges),
            training=Training(synthetic, labels.speaker_count, len(labels), min(ages), max(ages)),
            outputs=outputs,
        )

    def _tier_task(self, data: TrainingData, config: Config, inputs: str) -> Path:
        """Crops get linear heads on unreduced vectors, which are small and serve every reducer."""
        regressor = config.regressor and RegressorSettings()
        classifier = config.classifier and ClassifierSettings(
            strategy=config.classifier.strategy, priors=config.classifier.priors
        )
        linear = config.model_copy(update={"regressor": regressor, "classifier": classifier})
        wanted = fingerprint(inputs, data.view, _backend_settings(linear))
        path = self.root / SHORT_TIERS / f"{wanted}.h5"
        self.tier_tasks[path] = TierTask(data, linear, path, wanted)
        return path


def _backend_settings(config: Config) -> dict[str, Any]:
    settings = config.model_dump(mode="json", include=BACKEND_KEYS)
    for head in ("regressor", "classifier"):
        if settings[head]:
            settings[head]["version"] = plugin_version("classifier", settings[head]["name"])
    return settings
