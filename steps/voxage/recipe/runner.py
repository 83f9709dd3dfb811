"""Run a recipe's stages in a work directory."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from voxage.base.console import say
from voxage.base.dry_run import StaleError
from voxage.base.errors import VoxageError
from voxage.base.ownership import write_own
from voxage.base.verified import sharing_verified
from voxage.data.corpus_info import stale_reason
from voxage.recipe.experiment import Experiment
from voxage.recipe.journal import Journal
from voxage.recipe.layout import Stage
from voxage.recipe.options import Options
from voxage.recipe.path_sh import write_work_dir_path_sh
from voxage.recipe.run import PREPARATION, Run, prepare_run
from voxage.recipe.stage import run_stage
from voxage.recipe.upgrade import adopt_earlier_outputs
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
        run = prepare_run(options, earlier)
        say("\n".join(run.announcement))
        with _noting(_unless_remembered(options, earlier, run)):
            _check_plugins(work, run)
            if options.stages[0].number > PREPARATION and not work.data.is_dir():
                raise VoxageError(f"There is no {work.data}. Run from --stage {PREPARATION}.")
            lock = lock or stack.enter_context(work.lock())
            stack.enter_context(sharing_verified(work.exp))
            adopt_earlier_outputs(work)
            with _remembering(work, earlier, run):
                write_work_dir_path_sh(work.folder, options.recipe.folder)
                first, *others = [*_check_earlier_stages(options, run), *options.stages]
                _run(first, options, run, lock)
        with _noting(STILL_SET if run.experiment.overrides else None):
            for stage in others:
                _run(stage, options, run, lock)


def _check_plugins(work: WorkDir, run: Run) -> None:
    """It takes a second to import them all, so only new settings are checked."""
    if not work.config.is_file() or work.config.read_bytes() != run.config_text.encode():
        from voxage.stages.feasibility import check_plugins

        check_plugins(run.config.all_variants())


def _check_earlier_stages(options: Options, run: Run) -> list[Stage]:
    """Refuse to build on stale outputs. Return the stages that have to run to gain a journal."""
    work, stages = WorkDir(options.work_dir), options.recipe.stages()
    earlier = stages[: stages.index(options.stages[0])]
    for place, stage in enumerate(earlier):
        journal = Journal(stage, work)
        try:
            if journal.path.exists():
                journal.check()
            elif stage.number <= PREPARATION:  # the data may have been made by hand
                if reason := stale_reason(work.data, run.config):
                    raise StaleError(f"{work.data} is out of date: {reason}")
            elif work.log(stage).exists():
                say(f"Stage {stage.number} left no journal, so the run starts there.")
                return earlier[place:]
            else:
                raise StaleError(f"{stage.script.name} has not run")
        except StaleError as error:
            raise VoxageError(f"{error.cause}. Rerun from --stage {stage.number}.") from None
    return []


def _run(stage: Stage, options: Options, run: Run, lock: IO[str]) -> None:
    work, corpora, stages = (
        WorkDir(options.work_dir),
        run.experiment.corpora,
        options.recipe.stages(),
    )
    journal, *later = (Journal(each, work) for each in stages[stages.index(stage) :])
    if stage.number == PREPARATION:
        work.remember(run.experiment.changed(preparation_unfinished=True))
    else:
        journal.withdraw()
    with journal.recording() as steps:
        run_stage(stage, options, corpora, lock, steps)
    for each in later:
        if each.is_opaque:
            each.withdraw()
    if stage.number == PREPARATION:
        work.remember(run.experiment.changed(prepared=corpora, preparation_unfinished=False))


@contextmanager
def _remembering(work: WorkDir, earlier: Experiment, run: Run) -> Iterator[None]:
    """Remember the run at once, so that a killed run can go on, but undo that if it fails."""
    earlier_config = work.config.read_bytes() if work.config.exists() else None
    earlier_data = work.data_stamps()
    write_own(work.config, run.config_text, "settings")
    work.remember(run.experiment)
    try:
        yield
    except VoxageError:
        if work.recall().preparation_unfinished and work.data_stamps() != earlier_data:
            earlier = earlier.changed(preparation_unfinished=True)
        with suppress(OSError):  # the stage's own message matters more
            work.remember(earlier)
            if earlier_config is not None:
                write_own(work.config, earlier_config, "settings")
        raise


def _unless_remembered(options: Options, earlier: Experiment, run: Run) -> str | None:
    given: list[object] = [*options.corpora, *options.test_corpora, *options.ubm_corpora]
    given += [*options.config, *options.overrides, *options.unset]
    return NOT_REMEMBERED if any(given) and run.experiment != earlier else None


@contextmanager
def _noting(note: str | None) -> Iterator[None]:
    try:
        yield
    except VoxageError as error:
        if note:
            error.add_note(note)
        raise
