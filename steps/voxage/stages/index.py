"""index.json, by which a step's folder says what it holds for each variant, and with what settings.

A step takes the settings of earlier steps from its input's index, never from the configuration.
Files are named after a digest of their settings, so variants share whatever they agree on.
"""

import argparse
import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from voxage.base.configuration.layers import override_key
from voxage.base.configuration.validate import validate
from voxage.base.dry_run import StaleError, before_work
from voxage.base.errors import VoxageError
from voxage.base.ownership import adopt, is_changed, was_own, write_record
from voxage.config import BASE_VARIANT, Config, config_of
from voxage.data.settings import DataSettings

INDEX = "index.json"
KIND = "index"


@dataclass(frozen=True)
class Variant:
    """One variant's settings, as a step sees them.

    `changed` are the sections in which it departs from the base, and `typed` those that the step's
    own --set names. `inherited` are the sections that came from an input, which holds `files`.
    """

    config: Config
    changed: Collection[str] = ()
    typed: Collection[str] = ()
    inherited: Collection[str] = ()
    files: Mapping[str, str] = field(default_factory=dict)


Variants = dict[str, Variant]


def variants_of(args: argparse.Namespace) -> Variants:
    """The variants that a step's --config and --set give."""
    config, keys = config_of(args), [override_key(text) for text in args.set]
    typed = {key[2] if key[0] == "variants" and key[2:] else key[0] for key in keys}
    return {
        name: Variant(each, config.variants.get(name, ()), typed)
        for name, each in config.all_variants().items()
    }


def data_settings(variants: Variants) -> DataSettings:
    return variants[BASE_VARIANT].config.data


def inherit(variants: Variants, folder: Path, step: str) -> Variants:
    """Lay the settings that `step` recorded in `folder` over each variant's own."""
    if not (entries := _read_entries(folder / INDEX)):
        raise StaleError(f"{folder / INDEX} is missing or damaged", step)
    found = {}
    for name in variants | entries:
        own = variants.get(name) or Variant(variants[BASE_VARIANT].config)
        entry = entries.get(name, entries[BASE_VARIANT])
        settings, wanted = entry["settings"], own.config.model_dump(mode="json")
        if name not in entries and settings.keys() & own.changed:
            raise StaleError(f"{folder} has nothing for the variant '{name}'", step)
        for section in settings.keys() & own.typed:
            if settings[section] != wanted[section]:
                raise VoxageError(
                    f"This step reads `{section}` from {folder}, which was made with other values."
                    " Give that --set to the step that uses it, or to run.sh."
                )
        config = validate(Config, wanted | settings, str(folder / INDEX))
        found[name] = Variant(config, own.changed, own.typed, list(settings), entry["files"])
    return found


def write_index(
    folder: Path, variants: Variants, sections: Collection[str], files: Mapping[str, Mapping]
) -> None:
    """Record each variant's files, with the `sections` that the step read and those inherited.

    A variant that only later steps tell from the base is left out, so adding one redoes nothing.
    """
    entries: dict[str, Any] = {}
    for name, variant in variants.items():
        settings = variant.config.model_dump(mode="json", include={*sections, *variant.inherited})
        entry = {"settings": settings, "files": files[name]}
        if entry != entries.get(BASE_VARIANT) or settings.keys() & variant.changed:
            entries[name] = entry
    path, text = folder / INDEX, json.dumps(entries, indent=2) + "\n"
    if not path.is_file() or path.read_bytes() != text.encode():
        before_work(f"{folder} was not made with these settings")
        if not was_own(path, KIND) and _read_entries(path):  # copied without its ledger
            adopt(path, KIND)
        write_record(path, text, KIND)


def _read_entries(path: Path) -> dict[str, dict] | None:
    with suppress(FileNotFoundError, AttributeError, ValueError):
        entries = json.loads(path.read_bytes())
        is_whole = all(entry.keys() == {"settings", "files"} for entry in entries.values())
        if is_whole and BASE_VARIANT in entries and not is_changed(path, KIND):
            return dict(entries)
    return None
