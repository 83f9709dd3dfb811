"""Put the steps, preparers and recipe templates into the wheel, under voxage/share."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# An allow-list, because a checkout's recipes also hold a user's data/ and exp/.
SHIPPED = (
    "steps/*.py",
    "steps/*.sh",
    "local/*.py",
    "conf/*.yaml",
    "egs/*/*.sh",
    "egs/*/conf/*.yaml",
)


class ShareHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        for pattern in SHIPPED:
            for path in Path(self.root).glob(pattern):
                build_data["force_include"][str(path)] = (
                    f"voxage/share/{path.relative_to(self.root)}"
                )
