"""Stage 4, first half: every embedder that the configuration names, fitted."""

from pathlib import Path

from voxage.base.fingerprint import fingerprint
from voxage.jobs.launch import Launch
from voxage.jobs.run import run_tasks
from voxage.plugins.registry import plugin_version
from voxage.stages.dataset import Dataset
from voxage.stages.plan import BranchPlan, Plan, front_end_name
from voxage.stages.stale import existing_fingerprint, require_fresh
from voxage.stages.ubm import ubm_path
from voxage.tasks.embedders import EmbedderTask, train_embedder
from voxage.tasks.output import Output


def embedder_path(root: Path, branch: BranchPlan) -> Path:
    return root / f"{branch.name}.h5"


def train_embedders(
    plan: Plan, dataset: Dataset, features: Path, ubms: Path, root: Path, launch: Launch
) -> None:
    tasks = embedder_tasks(plan, dataset, features, ubms, root)
    pending = [task for task in tasks if not task.output.is_fresh]
    run_tasks(train_embedder, pending, name="train_embedders", launch=launch)
    require_fresh(4, (task.output for task in pending))


def embedder_tasks(
    plan: Plan, dataset: Dataset, features: Path, ubms: Path, root: Path
) -> list[EmbedderTask]:
    tasks = []
    for branch in plan.branches.values():
        featured = dataset.featured(features / front_end_name(branch.ubm.features))
        ubm_id = existing_fingerprint(3, ubm_path(ubms, branch.ubm))
        settings = {
            "plugin": branch.plugin,
            "version": plugin_version("embedder", branch.plugin),
            "parameters": branch.parameters,
            "seed": branch.ubm.seed,
        }
        wanted = fingerprint(settings, ubm_id, dataset.audio_fingerprint, len(featured.problems))
        tasks.append(
            EmbedderTask(
                examples=list(featured.examples.values()),
                features=branch.ubm.features,
                ubm_path=ubm_path(ubms, branch.ubm),
                ubm_id=ubm_id,
                plugin=branch.plugin,
                parameters=branch.parameters,
                seed=branch.ubm.seed,
                output=Output(embedder_path(root, branch), wanted, settings),
            )
        )
    return tasks
