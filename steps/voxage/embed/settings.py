"""The `embedders` and `crops` sections of the configuration."""

from typing import Annotated, Any

from pydantic import (
    Field,
    PositiveInt,
)

from voxage.base.settings import Settings
from voxage.plugins.settings import PluginSettings


class EmbedderSettings(PluginSettings):
    plugin: str | None = None
    ubm: dict[str, Any] = Field(default_factory=dict)


class CropSettings(Settings):
    seconds: tuple[Annotated[float, Field(ge=1)], ...] = (3.0, 12.0, 48.0)
    count: PositiveInt = 1500
