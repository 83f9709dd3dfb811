"""Checking a work directory before a run starts at some stage, so that nothing stale is used."""

from pathlib import Path

from voxage.config import Config
from voxage.data.corpus_info import stale_reason
from voxage.evaluation.manifest import MANIFEST_NAME, Manifest
from voxage.stages.dataset import Dataset
from voxage.stages.embedders import embedder_tasks
from voxage.stages.feasibility import check_plugins, check_sets
from voxage.stages.plan import Plan
from voxage.stages.scoring import Scoring
from voxage.stages.stale import StaleError, require_fresh
from voxage.stages.systems import Systems
from voxage.stages.ubm import ubm_tasks
from voxage.stages.vectors import Purpose, pending_vector_tasks

PURPOSES: dict[str, Purpose] = {"train": "training", "test": "scoring"}


def check_before(stage: int, last_stage: int, work_dir: Path, config: Config) -> None:
    """Go through the earlier stages in order, and name the first whose outputs are not current."""
    plan, data, exp = Plan(config), work_dir / "data", work_dir / "exp"
    features, ubms, embedders, vectors = (
        exp / name for name in ("features", "ubm", "embedders", "vectors")
    )
    if last_stage >= 4:
        check_plugins(plan)
    if stage <= 1:
        return

    if reason := stale_reason(data, config):
        raise StaleError(1, f"{data} is out of date: {reason}")
    names = [*PURPOSES, *["ubm"] * (data / "ubm").is_dir()]
    sets = {name: Dataset(data / name, config.data) for name in names}
    check_sets(plan, *sets.values())
    if stage <= 2:
        return

    for dataset in sets.values():
        for front_end in plan.front_ends:
            dataset.featured(features / front_end)
    if stage <= 3:
        return

    background = sets.get("ubm", sets["train"])
    require_fresh(3, (task.output for task in ubm_tasks(plan, background, features, ubms)))
    if stage <= 4:
        return

    tasks = embedder_tasks(plan, sets["train"], features, ubms, embedders)
    require_fresh(4, (task.output for task in tasks))
    for name, purpose in PURPOSES.items():
        if pending_vector_tasks(plan, sets[name], features, embedders, vectors / name, purpose):
            raise StaleError(4, f"The vectors in {vectors / name} are missing or out of date")
    if stage <= 5:
        return

    systems = Systems(plan, sets["train"], embedders, vectors / "train", exp / "systems")
    require_fresh(5, [systems.preferred()._replace(path=exp / "model.h5")])
    if stage <= 6:
        return

    manifest, results = exp / "predictions" / MANIFEST_NAME, exp / "results.tsv"
    if (
        not (manifest.exists() and results.exists())
        or results.stat().st_mtime < manifest.stat().st_mtime
        or Manifest.read(manifest).fingerprint
        != Scoring(systems, sets["test"], vectors / "test").fingerprint
    ):
        raise StaleError(6, f"{results} is missing or out of date")
