"""Settings that name a plugin."""

from typing import Any

from pydantic import ConfigDict

from voxage.base.settings import Settings


class PluginSettings(Settings):
    """Keys beyond the declared ones are the plugin's own parameters."""

    model_config = ConfigDict(extra="allow")

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.model_extra or {})
