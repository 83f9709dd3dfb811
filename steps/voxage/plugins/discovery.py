"""List the plugins that installed packages declare, without importing any of them."""

import configparser
import functools
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import entrypoints

Kind = Literal["reducer", "classifier", "embedder"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Plugin:
    """One entry point. `target` is its `module:Class`."""

    kind: Kind
    name: str
    target: str
    distribution: str
    version: str

    @property
    def origin(self) -> str:
        return f"{self.distribution} {self.version}".strip()


class _TolerantParser(entrypoints.CaseSensitiveConfigParser):
    """Keeps one package's malformed entry_points.txt from hiding the plugins of all others."""

    def __init__(self, **options: Any) -> None:
        super().__init__(strict=False, interpolation=None, **options)

    def read(self, paths: list[str]) -> None:
        for path in paths:
            with suppress(OSError, UnicodeError, configparser.Error):
                text = Path(path).read_text(encoding="utf-8")
                if "[voxage." in text:  # parsing the others would be most of the search's time
                    self.read_string(text)


def installed_plugins(kind: Kind) -> list[Plugin]:
    """Return the plugins of one kind, sorted by name. Two with the same name are a clash."""
    return [plugin for plugin in _search(tuple(sys.path)) if plugin.kind == kind]


@functools.cache
def _search(folders: tuple[str, ...]) -> list[Plugin]:
    # An editable install is listed twice: by a dist-info, and by an egg-info with no version.
    declarations = sorted(_declarations(folders), key=lambda pair: pair[1].version is None)
    distributions = set()
    plugins: dict[tuple[str, str, str], Plugin] = {}
    for groups, distribution in declarations:
        package = re.sub(r"[-_.]+", "-", distribution.name).lower()
        if package in distributions:
            continue
        distributions.add(package)
        for kind in KINDS:
            for name, target in groups.get(f"voxage.{kind}s", {}).items():
                plugin = Plugin(kind, name, target, package, distribution.version or "")
                plugins.setdefault((kind, name, target), plugin)
    return sorted(plugins.values(), key=lambda plugin: plugin.name)


def _declarations(folders: tuple[str, ...]) -> list[tuple[dict, entrypoints.Distribution]]:
    # entrypoints gives up at the first file that its parser rejects, and has no option for this.
    strict_parser = entrypoints.CaseSensitiveConfigParser
    entrypoints.CaseSensitiveConfigParser = _TolerantParser
    try:
        found = entrypoints.iter_files_distros(list(map(str, folders)), repeated_distro="all")
        return [(dict(groups), distribution) for groups, distribution in found]
    finally:
        entrypoints.CaseSensitiveConfigParser = strict_parser
