"""The `ubm` section of the configuration."""

from typing import Annotated, Literal

from pydantic import Field

from voxage.base.settings import Settings


class UbmSettings(Settings):
    """The size of the universal background model, and how it is trained."""

    # "auto" is 256, halved until the speech is enough to train them well.
    components: Annotated[int, Field(ge=1, le=8192)] | Literal["auto"] = 256
    covariance: Literal["diagonal", "full"] = "diagonal"
    iterations: int = Field(10, ge=1, le=1000)  # Of EM, once the model has its final size.
    max_frames: int = Field(500_000, ge=1)  # The size of the random sample that it is trained on.
    variance_floor: float = Field(0.01, ge=1e-4, le=1)  # A share of each feature's variance.
