"""The `embedders` and `crops` sections of the configuration."""

from typing import Annotated, Any

from pydantic import (
    Field,
    PositiveInt,
)

from voxage.base.configuration.merge import merge
from voxage.base.configuration.validate import validate
from voxage.base.settings import Settings
from voxage.gmm.settings import UbmSettings
from voxage.plugins.registry import load_plugin
from voxage.plugins.settings import PluginSettings


class EmbedderSettings(PluginSettings):
    plugin: str | None = None
    ubm: dict[str, Any] = Field(default_factory=dict)

    def ubm_settings(self, label: str, shared: UbmSettings) -> UbmSettings:
        return validate(UbmSettings, merge(shared.model_dump(), self.ubm), f"embedders.{label}.ubm")

    def needs_ubm(self, label: str) -> bool:
        return getattr(load_plugin("embedder", self.plugin or label), "needs_ubm", True)


class CropSettings(Settings):
    seconds: tuple[Annotated[float, Field(ge=1)], ...] = (3.0, 12.0, 48.0)
    count: PositiveInt = 1500
