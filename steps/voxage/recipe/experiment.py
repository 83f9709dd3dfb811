"""What a work directory remembers, and how a new command line changes that."""

from pathlib import Path
from typing import Any, Self

from pydantic import field_validator

from voxage.base.configuration.layers import override_key
from voxage.base.errors import VoxageError, suggestion
from voxage.base.fingerprint import fingerprint
from voxage.base.settings import Settings
from voxage.recipe.options import NO_CORPUS, Options

DEMO = "demo"


class CorpusChoice(Settings):
    name: str
    path: Path | None = None

    def __str__(self) -> str:
        return f"{self.name} in {self.path}" if self.path else self.name


class Corpora(Settings):
    """All that stage 1 is told on the command line."""

    main: CorpusChoice
    ubm: CorpusChoice | None = None

    def __str__(self) -> str:
        return f"{self.main}, with the UBM from {self.ubm}" if self.ubm else str(self.main)


class Override(Settings):
    """A --set, with a digest of what the YAML said for its key when it was given."""

    text: str
    replaced: str

    @classmethod
    def over(cls, yaml_values: dict[str, Any], text: str) -> Self:
        value: Any = yaml_values
        for key in override_key(text):
            value = value.get(key) if isinstance(value, dict) else value
        return cls(text=text, replaced=fingerprint(value))

    def is_under(self, key: tuple[str, ...]) -> bool:
        return override_key(self.text)[: len(key)] == key


class Experiment(Settings):
    """`corpora` were last asked for, and `prepared` are what stage 1 last completed with.

    A file of `config` is relative to the recipe if it lies there, so that a recipe can be moved.
    """

    corpora: Corpora | None = None
    prepared: Corpora | None = None
    preparation_unfinished: bool = False
    config: tuple[Path, ...] = ()
    overrides: tuple[Override, ...] = ()

    @field_validator("config", mode="before")
    @classmethod
    def _from_one_file(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value or ()

    def changed(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def choose_corpora(options: Options, experiment: Experiment) -> Corpora | None:
    """Return None if no corpus was ever named here."""
    earlier = experiment.corpora
    earlier_main = earlier.main if earlier else None
    main = _choose(options.corpus, options.corpus_dir, earlier_main, "--corpus")
    if main and experiment.prepared and experiment.prepared.main.name not in (DEMO, main.name):
        raise VoxageError(
            f"{options.work_dir} holds an experiment on {experiment.prepared.main}. "
            f"Give {main.name} a place of its own with --work-dir DIR."
        )
    earlier_ubm = earlier.ubm if earlier and main and earlier.main.name == main.name else None
    ubm = _choose(options.ubm_corpus, options.ubm_corpus_dir, earlier_ubm, "--ubm-corpus")
    if not main and not ubm:
        return None
    ubm = None if ubm and ubm.name == NO_CORPUS else ubm
    return Corpora(main=main or CorpusChoice(name=DEMO), ubm=ubm)


def _choose(
    name: str | None, path: Path | None, earlier: CorpusChoice | None, option: str
) -> CorpusChoice | None:
    if name is None and earlier:
        name = earlier.name
    if path and name in (None, DEMO, NO_CORPUS):
        raise VoxageError(
            f"{option}-dir needs {option} to say what kind of corpus it holds, "
            f"such as {option} table. --help lists them."
        )
    if name is None:
        return None
    return CorpusChoice(
        name=name, path=path or (earlier.path if earlier and earlier.name == name else None)
    )


def choose_overrides(
    options: Options, experiment: Experiment, yaml_values: dict[str, Any]
) -> tuple[list[Override], list[Override]]:
    """Return the overrides in force, and those that lapse because the YAML changed their key."""
    unset = [override_key(f"{key}=") for key in options.unset]
    for key, typed in zip(unset, options.unset, strict=True):
        if not any(override.is_under(key) for override in experiment.overrides):
            known = [".".join(override_key(override.text)) for override in experiment.overrides]
            hint = suggestion(typed, known) if known else ""
            raise VoxageError(f"--unset {typed}: no such --set is remembered here. {hint}".strip())
    superseded = [*unset, *map(override_key, options.overrides)]
    earlier = [old for old in experiment.overrides if not any(map(old.is_under, superseded))]
    lapsed = [old for old in earlier if old != Override.over(yaml_values, old.text)]
    new = [Override.over(yaml_values, text) for text in options.overrides]
    return [old for old in earlier if old not in lapsed] + new, lapsed
