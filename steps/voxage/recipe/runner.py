"""Run a recipe's stages in a work directory."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from voxage.base.atomic import write_text
from voxage.base.console import say
from voxage.base.errors import VoxageError
from voxage.recipe.experiment import Experiment
from voxage.recipe.layout import Stage
from voxage.recipe.options import Options
from voxage.recipe.path_sh import write_work_dir_path_sh
from voxage.recipe.plan import PREPARATION, Plan, check_inputs, make_plan
from voxage.recipe.stage import run_stage
from voxage.recipe.workdir import WorkDir

NOT_REMEMBERED = "This command's corpus and settings were not remembered, so give them again."
STILL_SET = "Each --set stays in force until you give its key another value, or --unset it."


def run_recipe(options: Options) -> None:
    work = WorkDir(options.work_dir)
    with ExitStack() as stack:
        # A command that is refused leaves no new work directory behind.
        lock = stack.enter_context(work.lock()) if work.exp.is_dir() else None
        if lock:
            work.remove_leftovers()  # first, since they may be what fills the disk
        earlier = work.recall()
        plan = make_plan(options, earlier)
        say("\n".join(plan.announcement))
        with _noting(_unless_remembered(options, earlier, plan)):
            check_inputs(options, plan.config)
            lock = lock or stack.enter_context(work.lock())
            write_work_dir_path_sh(work.folder, options.recipe.folder)
            with _remembering(work, earlier, plan):
                _run(options.stages[0], options, plan, lock)
        with _noting(STILL_SET if plan.memory.overrides else None):
            for stage in options.stages[1:]:
                _run(stage, options, plan, lock)


def _run(stage: Stage, options: Options, plan: Plan, lock: IO[str]) -> None:
    work, corpora = WorkDir(options.work_dir), plan.memory.corpora
    if stage.number != PREPARATION:
        run_stage(stage, options, corpora, lock)
        return
    work.remember(plan.memory.changed(preparation_unfinished=True))
    run_stage(stage, options, corpora, lock)
    work.remember(plan.memory.changed(prepared=corpora, preparation_unfinished=False))


@contextmanager
def _remembering(work: WorkDir, earlier: Experiment, plan: Plan) -> Iterator[None]:
    """Remember the plan at once, so that a killed run can go on, but undo that if it fails."""
    earlier_config = work.config.read_text(encoding="utf-8") if work.config.exists() else None
    earlier_data = work.data_stamps()
    work.remember(plan.memory)
    write_text(work.config, plan.config_text)
    try:
        yield
    except VoxageError:
        if work.recall().preparation_unfinished and work.data_stamps() != earlier_data:
            earlier = earlier.changed(preparation_unfinished=True)
        with suppress(OSError):  # the stage's own message matters more
            work.remember(earlier)
            if earlier_config is not None:
                write_text(work.config, earlier_config)
        raise


def _unless_remembered(options: Options, earlier: Experiment, plan: Plan) -> str | None:
    given = [options.corpus, options.corpus_dir, options.ubm_corpus, options.ubm_corpus_dir]
    given += [options.config, *options.overrides, *options.unset]
    return NOT_REMEMBERED if any(given) and plan.memory != earlier else None


@contextmanager
def _noting(note: str | None) -> Iterator[None]:
    try:
        yield
    except VoxageError as error:
        if note:
            error.add_note(note)
        raise
