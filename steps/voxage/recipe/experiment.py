"""What a work directory remembers, and how a new command line changes that."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator

from voxage.base.configuration.layers import override_key
from voxage.base.errors import VoxageError, suggestion
from voxage.base.fingerprint import fingerprint
from voxage.base.settings import Settings
from voxage.data.names import distinct_names
from voxage.recipe.options import NO_CORPUS, Named, Options

DEMO = "demo"


class CorpusChoice(Settings):
    name: str
    path: Path | None = None

    def __str__(self) -> str:
        return f"{self.name} in {self.path}" if self.path else self.name


class Corpora(Settings):
    """All that stage 1 is told on the command line. `pooled` are the corpora after the first."""

    main: CorpusChoice
    pooled: tuple[CorpusChoice, ...] = ()
    tests: tuple[CorpusChoice, ...] = ()
    ubm: CorpusChoice | None = None

    @property
    def training(self) -> tuple[CorpusChoice, ...]:
        return self.main, *self.pooled

    def parts(self) -> dict[str, CorpusChoice]:
        """The corpora to pool, by the name that their ids will start with."""
        return _labelled(self.training, vague=("table", "kaldi")) if self.pooled else {}

    def test_sets(self) -> dict[str, CorpusChoice]:
        """The corpora to test on, by the name of their data directory."""
        return {f"test_{name}": corpus for name, corpus in _labelled(self.tests).items()}

    def __str__(self) -> str:
        text = " and ".join(map(str, self.training))
        text += f", tested on {' and '.join(map(str, self.tests))}" if self.tests else ""
        return f"{text}, with the UBM from {self.ubm}" if self.ubm else text


def _labelled(
    corpora: Sequence[CorpusChoice], vague: Sequence[str] = ()
) -> dict[str, CorpusChoice]:
    """Name each corpus after its preparer or, where that does not tell it, after its place."""
    preparers = [corpus.name for corpus in corpora]
    names = distinct_names(
        each.path
        if each.path and (each.name in vague or preparers.count(each.name) > 1)
        else each.name
        for each in corpora
    )
    return dict(zip(names, corpora, strict=True))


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
    earlier, prepared = experiment.corpora, experiment.prepared
    training = _choose(options.corpora, earlier.training if earlier else (), "--corpus")
    names = {corpus.name for corpus in training}
    held = {corpus.name for corpus in prepared.training} if prepared else {DEMO}
    if training and held != {DEMO} and not held & names:
        raise VoxageError(
            f"{options.work_dir} holds an experiment on {prepared}. "
            f"Give {training[0].name} a place of its own with --work-dir DIR."
        )
    if earlier and not names & {corpus.name for corpus in earlier.training}:
        earlier = None
    tests = _choose(options.test_corpora, earlier.tests if earlier else (), "--test-corpus")
    ubms = _choose(
        options.ubm_corpora, [earlier.ubm] if earlier and earlier.ubm else (), "--ubm-corpus"
    )
    if len(ubms) > 1:
        raise VoxageError("--ubm-corpus takes one corpus. Pool several with combine_data.py first.")
    if not (training or options.test_corpora or options.ubm_corpora):
        return None
    main, *pooled = training or [CorpusChoice(name=DEMO)]
    return Corpora(main=main, pooled=tuple(pooled), tests=tests, ubm=ubms[0] if ubms else None)


def _choose(
    given: Sequence[Named], earlier: Sequence[CorpusChoice], option: str
) -> tuple[CorpusChoice, ...]:
    """What is given replaces the earlier list, which fills in a name or a folder left out."""
    chosen = []
    for given_name, path in given:
        kinds = {corpus.name for corpus in earlier}
        name = given_name or (kinds.pop() if len(kinds) == 1 and len(given) >= len(earlier) else "")
        if path and name in ("", DEMO, NO_CORPUS):
            raise VoxageError(
                f"{option}-dir needs {option} to say what kind of corpus it holds, "
                f"such as {option} table. --help lists them."
            )
        remembered = [corpus for corpus in earlier if corpus.name == name and not path]
        if name != NO_CORPUS or option == "--corpus":
            chosen += remembered or [CorpusChoice(name=name, path=path)]
    return tuple(dict.fromkeys(chosen) if given else earlier)


def corpus_variables(corpora: Corpora | None, preparers: Mapping[str, Path]) -> dict[str, str]:
    """What enter_stage.sh makes the corpora's variables from."""
    parts, tests = (corpora.parts(), corpora.test_sets()) if corpora else ({}, {})
    single = corpora.main if corpora and not parts else None
    variables = {"VOXAGE_POOLED": " ".join(parts), "VOXAGE_TEST_CORPORA": " ".join(tests)}
    for prefix, corpus in (("", single), ("UBM_", corpora.ubm if corpora else None)):
        variables[f"VOXAGE_{prefix}PREPARER"] = str(
            preparers.get(corpus.name, "") if corpus else ""
        )
        variables[f"VOXAGE_{prefix}CORPUS_DIR"] = str(corpus.path or "" if corpus else "")
    for name, corpus in (parts | tests).items():
        variables[f"VOXAGE_PREPARER_{name}"] = str(preparers.get(corpus.name, ""))
        variables[f"VOXAGE_CORPUS_DIR_{name}"] = str(corpus.path or "")
    return variables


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
