"""Where the steps, preparers, shared settings and recipe templates are installed."""

from pathlib import Path
from typing import Literal


def locate(folder: Literal["steps", "local", "conf", "egs"]) -> Path:
    """Return one of the checkout's top-level folders, or the wheel's copy of it."""
    package = Path(__file__).resolve().parents[1]
    share = package / "share"
    return (share if share.is_dir() else package.parents[1]) / folder
