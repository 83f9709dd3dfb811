"""train_systems.py: every system that the settings name, and the one that is preferred."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from voxage.backend.reduction import Reduction
from voxage.backend.settings import BackendConfig
from voxage.base.console import say
from voxage.base.dry_run import StaleError
from voxage.base.errors import VoxageError, listing
from voxage.base.fingerprint import file_digest, fingerprint
from voxage.base.hdf5 import set_aside_if_damaged
from voxage.base.ownership import was_own, writing
from voxage.base.records import read_artifact
from voxage.config import BASE_VARIANT, Config
from voxage.data.corpus_info import info_of
from voxage.embed.extractor import Extractor
from voxage.embed.store import WHOLE, crop_unit
from voxage.evaluation.manifest import MANIFEST_NAME, Manifest, SetSize, SystemInfo
from voxage.jobs.launch import Launch
from voxage.model.model import Training
from voxage.plugins.registry import plugin_version
from voxage.stages.copies import Copies
from voxage.stages.dataset import Dataset
from voxage.stages.describe import describe_setup, describe_solvers, describe_tuning
from voxage.stages.feasibility import (
    check_labels,
    check_plugins,
    largest_dimension,
    pooled_if_needed,
    warn_of_lone_examples,
)
from voxage.stages.index import Variants, write_index
from voxage.stages.output import Output, existing
from voxage.stages.pieces import train_in_jobs, within_memory
from voxage.stages.sweeps import (
    BASELINE,
    BandTask,
    LabelledShards,
    Sweep,
    SweepTask,
    TrainingData,
    sweeps_of,
)
from voxage.stages.vectors import STEP as VECTOR_STEP
from voxage.stages.vectors import StoredVectors, stored_vectors

STEP = "train_systems.py"
BACKEND_KEYS = {
    "group_edges",
    "regressor",
    "classifier",
    "gender_dependent",
    "train_on_degraded",
    "folds",
    "seed",
}
SHORT_BANDS = ".short_audio"


def model_path(root: Path, system: str) -> Path:
    return root / system / "model.h5"


class Systems:
    """What the systems' folder should hold, given the training data and its vectors."""

    def __init__(
        self,
        variants: Variants,
        data: Path | Dataset,
        embedders: Path,
        vectors: Path,
        root: Path,
        degraded: tuple[Path | Dataset, Path] | None = None,
    ) -> None:
        """`degraded` is a data directory of copies, and the folder of its vectors."""
        self.variants, self.dataset, self.vectors = stored_vectors(variants, data, vectors)
        self.embedders, self.root = embedders, root
        for each in self.vectors.values():
            embedder = existing(embedders / each.embedder_file, "train_embedders.py")
            if embedder.fingerprint != each.embedder:
                raise StaleError(f"{vectors} was not made with {embedder.path}", VECTOR_STEP)
        self.copies = Copies(variants, self.dataset, *degraded) if degraded else None
        labels = self.dataset.labels(list(self.dataset.examples))
        self.configs = {
            name: pooled_if_needed(variant.config, labels)
            for name, variant in self.variants.items()
        }
        if any(self.configs[name] is not each.config for name, each in self.variants.items()):
            say("Too few speakers have a gender for a system each, so the genders are pooled.")
        self.corpus = info_of(self.dataset.path)
        self.skipped: dict[str, str] = {}
        sweeps = [sweep for item in self.configs.items() for sweep in sweeps_of(*item)]
        self.tasks = [(sweep, self._sweep_task(sweep)) for sweep in sweeps]
        if not any(task.outputs for _, task in self.tasks):
            reasons = [f"{name}: {reason}" for name, reason in self.skipped.items()]
            raise VoxageError(listing("No system can be trained:", reasons, "Lower `dimensions`."))

    def train(self, launch: Launch) -> Manifest:
        """Train what is missing, and list all the systems in the folder's manifest."""
        for name, reason in self.skipped.items():
            say(f"Skipping {name}: {reason}.")
        sweeps = list(self._pending_sweeps())
        if sweeps:
            check_plugins(self.configs)
            warn_of_lone_examples(self.configs, sweeps[0].data.originals.labels)
        names = [each.settings["system"] for task in sweeps for each in task.outputs.values()]
        say(f"{self.root}: {'training ' + ', '.join(names) if names else 'up to date'}")
        needed = {each.output.path: each for task in sweeps for each in task.short_bands}
        bands = [task for task in needed.values() if task.output.is_pending()]
        if sweeps:
            sizes = [sum(each.dimension for each in self._vectors_of(v)) for v in self.variants]
            launch = within_memory(launch, len(self.dataset.examples), max(sizes))
            train_in_jobs(bands, sweeps, self.root, launch)

        manifest = self._manifest()
        manifest.write(self.root / MANIFEST_NAME)
        files = {name: variant.files for name, variant in self.variants.items()}
        write_index(self.root, self.variants, BackendConfig.model_fields, files)
        return manifest

    def _pending_sweeps(self) -> Iterator[SweepTask]:
        for _, task in self.tasks:
            if outputs := {size: each for size, each in task.outputs.items() if each.is_pending()}:
                reduction = replace(task.reduction, dimensions=list(outputs))
                yield replace(task, outputs=outputs, reduction=reduction)

    def _vectors_of(self, variant: str) -> list[StoredVectors]:
        return [self.vectors[name] for name in self.variants[variant].files.values()]

    def _embedder_plugins(self, variant: str) -> list[str]:
        """Imported vectors have a label that the settings lack."""
        plugins = {label: each.plugin for label, each in self.configs[variant].embedders.items()}
        return [plugins.get(label) or label for label in self.variants[variant].files]

    def _sweep_task(self, sweep: Sweep) -> SweepTask:
        config = sweep.config
        stored = self._vectors_of(sweep.variant)
        examples = stored[0].examples
        labels = self.dataset.labels(examples)
        check_labels(config, labels)
        originals = LabelledShards(tuple(each.shards for each in stored), examples, labels)
        copied = self.copies.vectors_like(stored) if self.copies else []
        data = TrainingData(
            originals,
            self.copies.labelled(copied, originals) if self.copies else None,
            WHOLE,
            config.gender_dependent,
            config.train_on_degraded,
            config.folds,
            config.seed,
        )
        synthetic = bool(self.corpus and self.corpus.synthetic)
        inputs = fingerprint(
            [each.fingerprint for each in (*stored, *copied)],
            [column.tolist() for column in (labels.ages, labels.speakers, labels.genders)],
            labels.ranges[~labels.exact].tolist(),
            np.flatnonzero(labels.exact).tolist(),
            synthetic,
        )
        short_bands = [
            self._band_task(replace(data, unit=crop_unit(seconds)), config, inputs)
            for seconds in stored[0].segmentation.crop_seconds
        ]

        outputs = {}
        span, size = largest_dimension(config, labels), max(each.dimension for each in stored)
        reducer = sweep.reducer.model_dump()
        reducer["version"] = plugin_version("reducer", sweep.reducer.name)
        for dimension in sweep.dimensions:
            name = sweep.system_name(dimension)
            if dimension and dimension >= size:
                self.skipped[name] = f"the vectors have only {size} dimensions"
            elif dimension and dimension > span:
                self.skipped[name] = f"a fold's training vectors span only {span} dimensions"
            else:
                settings = {
                    "system": name,
                    "synthetic": synthetic,
                    "embedders": self._embedder_plugins(sweep.variant),
                    "extractors": [each.embedder for each in stored],
                    "reducer": reducer,
                    "dimension": dimension,
                    **_backend_settings(config),
                }
                wanted = fingerprint(
                    inputs, settings, [each.output.fingerprint for each in short_bands]
                )
                outputs[dimension] = Output(model_path(self.root, name), wanted, settings)

        percentiles = np.percentile(labels.ages, [5, 50, 95]).tolist()
        return SweepTask(
            data=data,
            config=config,
            reduction=Reduction(
                sweep.reducer.name, sweep.reducer.parameters, list(outputs), config.seed
            ),
            embedders=[self.embedders / each.embedder_file for each in stored],
            short_bands=short_bands,
            groups=labels.groups(config.group_edges),
            training=Training(
                synthetic, labels.speaker_count, len(labels), *labels.span, percentiles
            ),
            outputs=outputs,
        )

    def _band_task(self, data: TrainingData, config: Config, inputs: str) -> BandTask:
        """Crops get linear heads on unreduced vectors, which are small and serve every reducer."""
        regressor = config.regressor and config.regressor.with_default_plugin()
        classifier = config.classifier and config.classifier.with_default_plugin()
        linear = config.model_copy(update={"regressor": regressor, "classifier": classifier})
        settings = {"unit": data.unit, **_backend_settings(linear)}
        wanted = fingerprint(inputs, settings)
        path = self.root / SHORT_BANDS / f"{wanted}.h5"
        return BandTask(data, linear, Output(path, wanted, settings))

    def _manifest(self) -> Manifest:
        systems = [
            self._info(sweep, dimension, existing(output.path, STEP).settings)
            for sweep, task in self.tasks
            for dimension, output in task.outputs.items()
        ]
        config, task, corpus = self.configs[BASE_VARIANT], self.tasks[0][1], self.corpus
        best = min(systems, key=lambda system: getattr(system, f"cv_{config.select_by}"))
        skipped = self._vectors_of(BASE_VARIANT)[0].skipped
        return Manifest(
            corpus=corpus.name if corpus else "data directories",
            synthetic=task.training.synthetic,
            notes=corpus.notes if corpus else [],
            dropped=corpus.dropped if corpus else {},
            group_edges=config.group_edges,
            whole_years=task.groups.whole_years,
            systems=[replace(system, preferred=system is best) for system in systems],
            sets={
                "train": SetSize(speakers=task.training.speakers, examples=task.training.examples)
            },
            skipped_recordings={"train": skipped} if skipped else {},
            setup=describe_setup(self.configs, read_artifact(task.embedders[0], Extractor)),
            skipped_cells=list(self.skipped.items()),
        )

    def _info(self, sweep: Sweep, dimension: int | None, summary: dict[str, Any]) -> SystemInfo:
        """A reducer is compared with no reducer, and a variant with the base configuration."""
        names = {each.system_name(size) for each, task in self.tasks for size in task.outputs}
        rivals = [sweep.system_name(None)] * bool(dimension)
        rivals += [BASELINE] * (sweep.variant != BASE_VARIANT)
        return SystemInfo(
            name=sweep.system_name(dimension),
            variant=sweep.variant,
            embedders=" + ".join(self.variants[sweep.variant].files),
            reducer=sweep.label,
            dimension=dimension,
            input_dimension=sum(each.dimension for each in self._vectors_of(sweep.variant)),
            gender_dependent=sweep.config.gender_dependent,
            reference=next((rival for rival in rivals if rival in names), None),
            cv_mae=summary["cv_mae"],
            cv_eer=summary["cv_eer"],
            settings=describe_tuning(summary),
            approximations=describe_solvers(summary),
        )


def copy_model(source: Path, target: Path) -> None:
    if target.is_file() and file_digest(target) == file_digest(source):
        return
    if was_own(target, "model"):
        set_aside_if_damaged(target)
    with writing(target, "model") as partial:
        shutil.copyfile(source, partial)


def _backend_settings(config: Config) -> dict[str, Any]:
    settings = config.model_dump(mode="json", include=BACKEND_KEYS)
    for head in ("regressor", "classifier"):
        if settings[head]:
            settings[head]["version"] = plugin_version("classifier", settings[head]["name"])
    return settings
