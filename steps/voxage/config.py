"""Every setting of an experiment. docs/configuration.md explains them."""

import argparse
import re
from pathlib import Path
from typing import Any

from pydantic import (
    ConfigDict,
    Field,
    field_validator,
)

from voxage.backend.settings import BackendConfig
from voxage.base.command import settings_of
from voxage.base.configuration.merge import merge
from voxage.base.configuration.validate import validate
from voxage.data.settings import CorpusConfig
from voxage.embed.settings import CropSettings, EmbedderSettings
from voxage.general.settings import GeneralSettings
from voxage.gmm.settings import UbmSettings

BASE_VARIANT = "default"
# Systems are compared example by example, so they must share their data and their groups.
FIXED_ACROSS_VARIANTS = (
    "data",
    "augmentation",
    "group_edges",
    "select_by",
    "reference",
    "variants",
)


class Config(BackendConfig, CorpusConfig):
    model_config = ConfigDict(extra="forbid")

    ubm: UbmSettings = Field(default_factory=UbmSettings)
    embedders: dict[str, EmbedderSettings] = Field(
        default_factory=lambda: {"supervector": EmbedderSettings()}, min_length=1
    )
    crops: CropSettings = Field(default_factory=CropSettings)
    general: GeneralSettings = Field(default_factory=GeneralSettings)
    reference: str = ""
    variants: dict[str, dict[str, Any]] = Field(default_factory=dict)

    def all_variants(self) -> dict[str, "Config"]:
        """This configuration, then each variant of it with its changes applied."""
        base = self.model_dump(mode="json", exclude={"variants"})
        changed = {
            name: validate(Config, merge(base, changes), f"variant '{name}'")
            for name, changes in self.variants.items()
        }
        return {BASE_VARIANT: self, **changed}

    @field_validator("variants")
    @classmethod
    def _comparable(cls, variants: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        for name, changes in variants.items():
            if name == BASE_VARIANT or not re.fullmatch(r"\w[\w.+-]*", name):
                raise ValueError(
                    f"'{name}' cannot name a variant: use letters, digits and _ . + -,"
                    f" and not '{BASE_VARIANT}'"
                )
            if fixed := [key for key in FIXED_ACROSS_VARIANTS if key in changes]:
                raise ValueError(
                    f"'{name}' changes {fixed[0]}, which all the systems of one table share;"
                    " run that in another --work-dir"
                )
        return variants


def load_config(files: list[Path], overrides: list[str]) -> Config:
    """Lay each file over the one before, then each `key.path=value`, and validate the result.

    Mappings merge, lists replace, and `null` removes a key. A file's `extends: [file, ...]` are
    laid down before it; they are looked for beside it, then in the shared conf/.
    """
    from voxage.base.configuration.layers import read_layers, resolve

    return resolve(Config, read_layers(files, overrides))


def config_of(args: argparse.Namespace) -> Config:
    return settings_of(args, Config)
