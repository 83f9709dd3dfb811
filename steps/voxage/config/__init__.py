"""Settings: layers of YAML and overrides, validated into one tree."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voxage.config.load import load_config
    from voxage.config.schema import Config

__all__ = ["Config", "load_config"]


def __getattr__(name: str) -> Any:
    """Import on first use: a job that only unpickles a Config should not pay for YAML."""
    if name == "Config":
        from voxage.config.schema import Config

        return Config
    if name == "load_config":
        from voxage.config.load import load_config

        return load_config
    raise AttributeError(name)
