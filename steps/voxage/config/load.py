"""Load the configuration."""

from pathlib import Path

from voxage.config.layers import read_layers, resolve
from voxage.config.schema import Config


def load_config(files: list[Path], overrides: list[str]) -> Config:
    """Lay each file over the one before, then each `key.path=value`, and validate the result.

    Mappings merge, lists replace, and `null` removes a key. A file's `extends: [file, ...]` are
    laid down before it; they are looked for beside it, then in the shared conf/.
    """
    return resolve(Config, read_layers(files, overrides))
