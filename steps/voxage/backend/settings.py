"""The settings of reducers, heads and cross-validation."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PositiveInt,
    SerializerFunctionWrapHandler,
    field_serializer,
    field_validator,
    model_validator,
)

from voxage.data.settings import ExperimentConfig
from voxage.plugins.settings import PluginSettings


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


class BackendConfig(ExperimentConfig):
    """The top-level keys that the back end reads."""

    reducers: list[ReducerSettings] = Field(
        default_factory=lambda: [ReducerSettings(name="none")], min_length=1
    )
    dimensions: list[PositiveInt] = Field([20], min_length=1)
    regressor: RegressorSettings | None = Field(default_factory=RegressorSettings)
    classifier: ClassifierSettings | None = Field(default_factory=ClassifierSettings)
    gender_dependent: bool = False
    train_on_degraded: bool = False
    folds: int = Field(5, ge=2, le=100)
    select_by: Literal["mae", "eer"] = "mae"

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

    @model_validator(mode="after")
    def _has_the_head_that_selects(self) -> Self:
        needed = "regressor" if self.select_by == "mae" else "classifier"
        if getattr(self, needed) is None:
            raise ValueError(f"select_by: {self.select_by} needs a {needed}; change one of them")
        return self
