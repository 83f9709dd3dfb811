"""What a recipe's folder holds: stage scripts, settings, and perhaps preparers of its own."""

import re
from dataclasses import dataclass
from pathlib import Path

from voxage.base.errors import VoxageError, suggestion
from voxage.base.locate import locate


@dataclass(frozen=True)
class Stage:
    number: int
    script: Path

    @property
    def summary(self) -> str:
        """The script's own `# Stage N: ...` comment."""
        text = self.script.read_text(encoding="utf-8", errors="replace")
        comment = re.search(r"^# Stage \d+: *(.*)", text, re.MULTILINE)
        return comment[1] if comment else self.script.stem


@dataclass(frozen=True)
class Recipe:
    folder: Path

    @property
    def default_config(self) -> Path:
        return self.folder / "conf" / "default.yaml"

    def stages(self) -> list[Stage]:
        scripts = sorted(self.folder.glob("[0-9][0-9]_*.sh"))
        if not scripts:
            raise VoxageError(f"{self.folder} is not a recipe: it has no 01_prepare_data.sh.")
        return [Stage(int(script.name[:2]), script) for script in scripts]

    def preparers(self) -> dict[str, Path]:
        """Each corpus's preparer. The recipe's own local/ wins over the shared one."""
        return {
            path.stem.removeprefix("prepare_"): path
            for folder in (locate("local"), self.folder / "local")
            for path in sorted(folder.glob("prepare_*.py"))
        }

    def preparer(self, corpus: str) -> Path:
        preparers = self.preparers()
        if corpus not in preparers:
            raise VoxageError(
                f"Unknown corpus '{corpus}': there is no local/prepare_{corpus}.py. "
                + suggestion(corpus, preparers)
            )
        return preparers[corpus]
