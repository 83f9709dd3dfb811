"""Stage 5: every system that the configuration names, and the one that cross-validation prefers."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from voxage.backend.reduction import Reduction
from voxage.base.atomic import replacing
from voxage.base.console import say
from voxage.base.errors import VoxageError, listing
from voxage.base.fingerprint import fingerprint
from voxage.base.hdf5 import open_artifact, read_settings
from voxage.config import Config
from voxage.data.corpus_info import read_corpus_info
from voxage.embed.store import WHOLE, crop_view
from voxage.jobs.launch import Launch
from voxage.jobs.run import run_tasks
from voxage.model.model import Training
from voxage.plugins.registry import plugin_version
from voxage.stages.dataset import Dataset
from voxage.stages.embedders import embedder_path
from voxage.stages.feasibility import check_labels, check_plugins, largest_dimension
from voxage.stages.plan import Family, Plan
from voxage.stages.stale import require_fresh
from voxage.stages.vectors import stored_vectors
from voxage.tasks.output import Output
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
        self.family_tasks = [self._family_task(family) for family in plan.families]
        self.models = [output for task in self.family_tasks for output in task.outputs.values()]
        if not self.models:
            reasons = [f"{name}: {reason}" for name, reason in self.skipped.items()]
            raise VoxageError(listing("No system can be trained:", reasons, "Lower `dimensions`."))

    def train(self, launch: Launch) -> None:
        check_plugins(self.plan)
        for name, reason in self.skipped.items():
            say(f"Skipping {name}: {reason}.")
        families = list(self._pending_families())
        names = [each.settings["system"] for task in families for each in task.outputs.values()]
        say(f"{self.root}: {'training ' + ', '.join(names) if names else 'up to date'}")

        needed = {each.output.path: each for task in families for each in task.short_tiers}
        tiers = [task for task in needed.values() if not task.output.is_fresh]
        run_tasks(train_short_tier, tiers, name="train_short_tiers", launch=launch)
        costs = [len(task.outputs) + 2 * task.reduction.is_per_problem for task in families]
        run_tasks(train_family, families, name="train_systems", launch=launch, costs=costs)
        require_fresh(5, self.models)

    @cached_property
    def summaries(self) -> dict[Path, dict[str, Any]]:
        """Each model's settings and cross-validation results."""
        require_fresh(5, self.models)
        found = {}
        for model in self.models:
            with open_artifact(model.path, "model") as file:
                found[model.path] = read_settings(file)
        return found

    def preferred(self) -> Output:
        criterion = f"cv_{self.plan.config.select_by}"
        return min(self.models, key=lambda model: self.summaries[model.path][criterion])

    def copy_preferred(self, target: Path) -> None:
        model = self.preferred()
        if not model._replace(path=target).is_fresh:
            with replacing(target) as partial:
                shutil.copyfile(model.path, partial)
        say(f"{target} is {model.settings['system']}, which cross-validation prefers.")

    def _pending_families(self) -> Iterator[FamilyTask]:
        for task in self.family_tasks:
            outputs = {size: each for size, each in task.outputs.items() if not each.is_fresh}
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
                wanted = fingerprint(
                    inputs, settings, [each.output.fingerprint for each in short_tiers]
                )
                outputs[dimension] = Output(self.root / name / "model.h5", wanted, settings)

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

    def _tier_task(self, data: TrainingData, config: Config, inputs: str) -> TierTask:
        """Crops get linear heads on unreduced vectors, which are small and serve every reducer."""
        regressor = config.regressor and config.regressor.with_default_plugin()
        classifier = config.classifier and config.classifier.with_default_plugin()
        linear = config.model_copy(update={"regressor": regressor, "classifier": classifier})
        settings = {"view": data.view, **_backend_settings(linear)}
        wanted = fingerprint(inputs, settings)
        path = self.root / SHORT_TIERS / f"{wanted}.h5"
        return TierTask(data, linear, Output(path, wanted, settings))


def _backend_settings(config: Config) -> dict[str, Any]:
    settings = config.model_dump(mode="json", include=BACKEND_KEYS)
    for head in ("regressor", "classifier"):
        if settings[head]:
            settings[head]["version"] = plugin_version("classifier", settings[head]["name"])
    return settings
