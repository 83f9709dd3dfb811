"""The options of run.sh, which every recipe and every stage script shares."""

import argparse
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voxage.base.errors import VoxageError, suggestion
from voxage.jobs.launch import launcher_words
from voxage.jobs.options import add_launch_options
from voxage.recipe.layout import Recipe, Stage

NO_CORPUS = "none"
DESCRIPTION = """\
Train and evaluate systems that estimate a speaker's age. With no corpus, run a synthetic demo.

A work directory remembers its corpus, --config and --set, so a bare `./run.sh --stage 3`
continues its experiment."""

# A corpus's preparer and its place, as far as they were given.
Named = tuple[str | None, Path | None]


@dataclass(frozen=True)
class Options:
    """One command line. Its paths are absolute."""

    recipe: Recipe
    stages: list[Stage]
    work_dir: Path
    nj: int
    cmd: str
    config: list[Path]
    overrides: list[str]
    unset: list[str]
    corpora: list[Named]
    test_corpora: list[Named]
    ubm_corpora: list[Named]


def parse_options(script: Path, arguments: Sequence[str]) -> Options:
    """Parse the arguments of `script`: a recipe's run.sh, or one of its stages run alone."""
    recipe = Recipe(script.parent.resolve())
    stages = recipe.stages()
    alone = [stage for stage in stages if stage.script.name == script.name]
    parser = _parser(script.name, recipe, alone)
    args, unknown = parser.parse_known_args(arguments)
    if unknown:
        known = [word.strip("[]") for word in parser.format_usage().split() if word[:3] == "[--"]
        hint = suggestion(unknown[0].partition("=")[0], known)
        raise VoxageError(f"Unknown option '{unknown[0]}'. {hint}")
    return Options(
        recipe=recipe,
        stages=alone or _between(stages, args.stage, args.stop_stage),
        work_dir=args.work_dir.resolve() if args.work_dir else recipe.folder,
        nj=args.nj,
        cmd=_usable_anywhere(args.cmd),
        config=[_find_config(path, recipe) for path in args.config],
        overrides=args.set,
        unset=args.unset,
        corpora=_paired(args.corpus, "--corpus"),
        test_corpora=_paired(args.test_corpus, "--test-corpus"),
        ubm_corpora=_paired(args.ubm_corpus, "--ubm-corpus"),
    )


def _parser(program: str, recipe: Recipe, alone: list[Stage]) -> argparse.ArgumentParser:
    stages = "".join(f"\n  {stage.number}  {stage.summary}" for stage in alone or recipe.stages())
    parser = argparse.ArgumentParser(
        prog=program,
        description=DESCRIPTION,
        epilog=f"stages:{stages}\n\nExample: ./{program} --corpus table --corpus-dir ages.xlsx",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    if not alone:
        add("--stage", type=int, default=0, metavar="N", help="run from this stage to the end")
        add("--stop-stage", type=int, metavar="N", help="stop after this stage")
    add_launch_options(parser)
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add("--config", type=_path, **repeated, metavar="FILE", help="settings over conf/default.yaml")
    add("--set", **repeated, metavar="KEY=VALUE", help="override one setting")
    add("--unset", **repeated, metavar="KEY", help="forget an earlier --set")
    for role, purpose in (
        ("", f"one of: {', '.join(sorted(recipe.preparers()))}; repeat it to pool corpora"),
        ("test-", f"a further corpus to test on, or {NO_CORPUS}; may be repeated"),
        ("ubm-", f"another corpus to train the UBM on, or {NO_CORPUS}"),
    ):
        # Both options fill one list, whose order says which folder goes with which name.
        dest = f"{role}corpus".replace("-", "_")
        add(f"--{role}corpus", dest=dest, **repeated, metavar="NAME", help=purpose)
        place = "its folder, or a table's spreadsheet"
        add(f"--{role}corpus-dir", dest=dest, **repeated, type=_path, metavar="PATH", help=place)
    add("--work-dir", type=_path, metavar="DIR", help="where data/ and exp/ go (default: recipe)")
    return parser


def _between(stages: list[Stage], first: int, last: int | None) -> list[Stage]:
    last = stages[-1].number if last is None else last
    if chosen := [stage for stage in stages if first <= stage.number <= last]:
        return chosen
    raise VoxageError(
        f"No stage lies from --stage {first} to --stop-stage {last}. "
        f"The stages are {stages[0].number} to {stages[-1].number}."
    )


def _path(text: str) -> Path:
    if not text:  # an unset shell variable, which Path would take for the current directory
        raise argparse.ArgumentTypeError("is empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 - shells leave the ~ of --option=~/x


def _paired(words: Sequence[str | Path], option: str) -> list[Named]:
    """Pair names and folders in order or, if their numbers differ, by the name before a folder."""
    names = [word for word in words if isinstance(word, str)]
    paths = [_existing(word, f"{option}-dir") for word in words if isinstance(word, Path)]
    if len(names) == len(paths):
        return list(dict.fromkeys(zip(names, paths, strict=True)))
    pairs: list[Named] = []
    for word in words:
        if isinstance(word, str):
            pairs.append((word, None))
            continue
        name, path = pairs[-1] if pairs else (None, word)
        if path is None:
            pairs.pop()
        pairs.append((name, paths.pop(0)))
    return list(dict.fromkeys(pairs))


def _existing(path: Path, option: str) -> Path:
    if not path.exists():
        raise VoxageError(f"{option}: there is no {path.absolute()}. Check the path.")
    # A link keeps its name: a table's files lie beside the link, not beside its target.
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _find_config(path: Path, recipe: Recipe) -> Path:
    for candidate in (path, recipe.folder / path):
        if candidate.is_file():
            return candidate.parent.resolve() / candidate.name
    known = [f"conf/{file.name}" for file in recipe.folder.glob("conf/*.yaml")]
    raise VoxageError(f"--config: there is no file {path}. {suggestion(str(path), known)}")


def _usable_anywhere(cmd: str) -> str:
    """Stages run in the work directory, so the launcher's own paths are made absolute."""
    return shlex.join(
        str(Path(word).absolute()) if "/" in word and Path(word).is_file() else word
        for word in launcher_words(cmd)
    )
