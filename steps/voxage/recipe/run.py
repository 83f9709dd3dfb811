"""Decide what a run will do, and refuse it if need be, before anything is written."""

from dataclasses import dataclass
from pathlib import Path

from voxage.base.configuration.layers import flatten, read_layers, resolve
from voxage.base.configuration.parse import dump_yaml
from voxage.base.errors import VoxageError
from voxage.config import Config
from voxage.data.corpus_info import INFO_FILE
from voxage.jobs.launch import SLURM, launcher_words
from voxage.jobs.slurm import load_slurm_settings
from voxage.recipe.experiment import (
    DEMO,
    Corpora,
    CorpusChoice,
    Experiment,
    choose_corpora,
    choose_overrides,
)
from voxage.recipe.options import Options
from voxage.recipe.workdir import WorkDir

PREPARATION = 1
CONFIG_HEADING = "# The settings in force. run.sh writes this file anew, so edit conf/ instead.\n"


@dataclass(frozen=True)
class Run:
    experiment: Experiment
    config: Config
    config_text: str
    announcement: list[str]


def prepare_run(options: Options, earlier: Experiment) -> Run:
    work = WorkDir(options.work_dir)
    corpora = choose_corpora(options, earlier)
    if options.stages[0].number <= PREPARATION:
        corpora = corpora or Corpora(main=CorpusChoice(name=DEMO))
        _check_corpora(options, corpora)
        _check_not_hand_made(work, earlier)
    else:
        _check_prepared(work, corpora, earlier)
    if launcher_words(options.cmd)[0] == SLURM:
        load_slurm_settings(work.folder, options.recipe.folder)

    files = _config_files(options, earlier)
    layers = read_layers(files, search=[options.recipe.folder / "conf"])
    overrides, lapsed = choose_overrides(options, earlier, flatten(layers))
    layers += read_layers([], [override.text for override in overrides])
    config = resolve(Config, layers)
    config.all_variants()

    own_config = tuple(_within(options.recipe.folder, file) for file in files[1:] or files)
    return Run(
        experiment=earlier.changed(corpora=corpora, config=own_config, overrides=tuple(overrides)),
        config=config,
        config_text=CONFIG_HEADING + dump_yaml(config.model_dump(mode="json")),
        announcement=[
            f"{'Continuing' if earlier.corpora else 'Starting'} the experiment in {work.folder}",
            f"  corpus: {_describe(corpora)}",
            f"  config: {', '.join(map(str, own_config))}",
            *(f"  --set {override.text}" for override in overrides),
            *(f"  dropped --set {old.text}, since that key changed in the YAML" for old in lapsed),
        ],
    )


def _check_corpora(options: Options, corpora: Corpora) -> None:
    ubms = [corpora.ubm] if corpora.ubm else []
    for role, chosen in {"": corpora.training, "test-": corpora.tests, "ubm-": ubms}.items():
        for corpus in chosen:
            options.recipe.preparer(corpus.name)
            if corpus.path and not corpus.path.exists():
                raise VoxageError(
                    f"{corpus.path} is gone. Say where it is now with --{role}corpus-dir."
                )


def _check_not_hand_made(work: WorkDir, earlier: Experiment) -> None:
    """Refuse at once: a stage 1 that was begun and interrupted would bar --stage 2 as well."""
    ours = earlier.prepared or earlier.preparation_unfinished or (work.data / INFO_FILE).exists()
    if not ours and any(path.name == "wav.scp" for path in work.data_stamps()):
        raise VoxageError(
            f"{work.data} was not made by stage 1, which would overwrite it. "
            "Use it as it is with --stage 2, or choose another --work-dir."
        )


def _check_prepared(work: WorkDir, corpora: Corpora | None, earlier: Experiment) -> None:
    if earlier.preparation_unfinished:
        raise VoxageError(f"Stage 1 did not finish making {work.data}. Rerun from --stage 1.")
    if corpora and not earlier.prepared:
        raise VoxageError(f"Stage 1 has not prepared {corpora} here. Run from --stage 1.")
    if corpora != earlier.prepared:
        raise VoxageError(
            f"{work.data} was prepared from {earlier.prepared}, not from {corpora}. "
            "Rerun from --stage 1."
        )


def _config_files(options: Options, earlier: Experiment) -> list[Path]:
    default = options.recipe.default_config
    own = options.config or [options.recipe.folder / file for file in earlier.config]
    if gone := [file for file in own if not file.is_file()]:
        raise VoxageError(
            f"This experiment's settings, {gone[0]}, are gone. Name the file with --config, "
            "or go back to the recipe's with --config conf/default.yaml."
        )
    return [default, *(file for file in own if file != default)]


def _within(folder: Path, path: Path) -> Path:
    return path.relative_to(folder) if path.is_relative_to(folder) else path


def _describe(corpora: Corpora | None) -> str:
    if corpora is None:
        return "the data directories in data/"
    is_synthetic = DEMO in {corpus.name for corpus in corpora.training}
    return f"{corpora} (synthetic voices)" if is_synthetic else str(corpora)
