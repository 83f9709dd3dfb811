"""corpus.json: where a work directory's data came from, and whether it still holds."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voxage.base.errors import VoxageError

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig

INFO_FILE = "corpus.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class CorpusInfo:
    """What a preparer did.

    `dropped` counts what was left out; each reason names its unit, as in "call sides with no age".
    `settings` maps the dotted keys that shaped the data to their values, and `label_files` maps
    the corpus's own label files to digests of their contents.
    """

    name: str
    synthetic: bool = False
    dropped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    label_files: dict[str, str | None] = field(default_factory=dict)
    preparer: str = ""


def format_corpus_info(info: CorpusInfo) -> bytes:
    return (
        json.dumps({"format_version": FORMAT_VERSION, **asdict(info)}, indent=2) + "\n"
    ).encode()


def info_of(data_dir: Path) -> CorpusInfo | None:
    """A data directory's own corpus.json, or for train and test the one beside them."""
    is_part = data_dir.name in ("train", "test")
    return read_corpus_info(data_dir) or (read_corpus_info(data_dir.parent) if is_part else None)


def read_corpus_info(data_root: Path) -> CorpusInfo | None:
    """Return None if the data directories were made by hand."""
    path = Path(data_root) / INFO_FILE
    if not path.is_file():
        return None
    try:
        fields = dict(json.loads(path.read_bytes()))
        if fields.pop("format_version", None) == FORMAT_VERSION:
            # voxage 0.1 named every corpus after its preparer.
            fields.setdefault("preparer", fields.get("name"))
            return CorpusInfo(**fields)
        cause = "is from another version of voxage"
    except (ValueError, TypeError):
        cause = "is damaged"
    raise VoxageError(f"{path} {cause}. Delete it, and prepare the data again.")


def stale_reason(folder: Path, config: "CorpusConfig") -> str | None:
    """Say which setting or label file has changed since a folder was prepared, if any has."""
    if not (info := read_corpus_info(folder)):
        return None
    if key := changed_setting(info, config):
        return f"the setting {key} has changed since the data was prepared"
    for name, digest in file_digests(map(Path, info.label_files)).items():
        if digest != info.label_files[name]:
            return f"{name} has {'changed' if digest else 'gone'} since the data was prepared"
    return None


def changed_setting(info: CorpusInfo, config: "CorpusConfig") -> str | None:
    """A key that a section has gained since then counts as having had its default."""
    defaults = setting_values(type(config)(), info.settings)
    for key, value in setting_values(config, info.settings).items():
        earlier = info.settings[key]
        if isinstance(earlier, dict) and isinstance(defaults[key], dict):
            earlier = defaults[key] | earlier
        if value != earlier:
            return key
    return None


def setting_values(config: "CorpusConfig", keys: Iterable[str]) -> dict[str, Any]:
    tree = config.model_dump(mode="json")
    return {key: reduce(getitem, key.split("."), tree) for key in sorted(keys)}


def file_digests(paths: Iterable[Path]) -> dict[str, str | None]:
    """An absent file gets None, so that its arrival counts as a change too."""
    return {
        str(path): hashlib.sha256(path.read_bytes()).hexdigest()[:16] if path.is_file() else None
        for path in paths
    }
