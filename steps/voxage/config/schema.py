"""Every setting of an experiment. docs/configuration.md explains them."""

import re
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    SerializerFunctionWrapHandler,
    field_serializer,
    field_validator,
    model_validator,
)

from voxage.config.merge import merge
from voxage.config.validate import validate
from voxage.data.settings import DataSettings
from voxage.features.settings import FeatureSettings
from voxage.gmm.settings import UbmSettings
from voxage.settings import Settings

BASE_VARIANT = "default"
# Systems are compared example by example, so they must share their data and their groups.
FIXED_ACROSS_VARIANTS = ("data", "group_edges", "select_by", "variants")


class PluginSettings(Settings):
    """Keys beyond the declared ones are the plugin's own parameters."""

    model_config = ConfigDict(extra="allow")

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class EmbedderSettings(PluginSettings):
    plugin: str | None = None
    ubm: dict[str, Any] = Field(default_factory=dict)


class ReducerSettings(PluginSettings):
    name: str
    n_components: PositiveInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class HeadSettings(PluginSettings):
    name: str
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)

    def with_default_plugin(self) -> Self:
        """The same use of the head, with the default plugin and its linear kernel."""
        return type(self)(**self.model_dump(exclude={"name", "grid", *self.parameters}))


class RegressorSettings(HeadSettings):
    name: str = "svr"
    log_age: bool = False
    calibrate: bool = False


class ClassifierSettings(HeadSettings):
    name: str = "svm"
    strategy: Literal["one_against_all", "one_against_one"] = "one_against_all"
    priors: Literal["training", "equal"] = "training"


class CropSettings(Settings):
    seconds: tuple[Annotated[float, Field(ge=1)], ...] = (3.0, 12.0, 48.0)
    count: PositiveInt = 1500


class Config(Settings):
    seed: int = Field(0, ge=0, lt=2**32)
    data: DataSettings = Field(default_factory=DataSettings)
    group_edges: list[PositiveFloat] = Field([7.0, 8.0, 9.0, 11.0], min_length=1)
    features: FeatureSettings = Field(default_factory=FeatureSettings)
    ubm: UbmSettings = Field(default_factory=UbmSettings)
    embedders: dict[str, EmbedderSettings] = Field(
        default_factory=lambda: {"supervector": EmbedderSettings()}, min_length=1
    )
    crops: CropSettings = Field(default_factory=CropSettings)
    reducers: list[ReducerSettings] = Field(
        default_factory=lambda: [ReducerSettings(name="none")], min_length=1
    )
    dimensions: list[PositiveInt] = Field([20], min_length=1)
    regressor: RegressorSettings | None = Field(default_factory=RegressorSettings)
    classifier: ClassifierSettings | None = Field(default_factory=ClassifierSettings)
    gender_dependent: bool = False
    folds: int = Field(5, ge=2, le=100)
    select_by: Literal["mae", "eer"] = "mae"
    variants: dict[str, dict[str, Any]] = Field(default_factory=dict)

    def all_variants(self) -> dict[str, "Config"]:
        """This configuration, then each variant of it with its changes applied."""
        base = self.model_dump(mode="json", exclude={"variants"})
        changed = {
            name: validate(Config, merge(base, changes), f"variant '{name}'")
            for name, changes in self.variants.items()
        }
        return {BASE_VARIANT: self, **changed}

    @field_validator("regressor", "classifier", mode="before")
    @classmethod
    def _from_short_form(cls, value: Any) -> Any:
        if value is False:
            return None
        return {"name": value} if isinstance(value, str) else value

    @field_serializer("regressor", "classifier", mode="wrap")
    def _absent_as_false(self, head: Any, serialise: SerializerFunctionWrapHandler) -> Any:
        """In YAML, null would bring the default head back."""
        return False if head is None else serialise(head)

    @field_validator("reducers", "dimensions", mode="before")
    @classmethod
    def _from_single_item(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else [value]

    @field_validator("group_edges")
    @classmethod
    def _ascending(cls, edges: list[float]) -> list[float]:
        if any(low >= high for low, high in pairwise(edges)):
            raise ValueError("must be in ascending order")
        return edges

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

    @model_validator(mode="after")
    def _has_the_head_that_selects(self) -> Self:
        needed = "regressor" if self.select_by == "mae" else "classifier"
        if getattr(self, needed) is None:
            raise ValueError(f"select_by: {self.select_by} needs a {needed}; change one of them")
        return self
