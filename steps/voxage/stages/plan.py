"""What a configuration asks each stage to make.

An artifact is named after a digest of its settings, so variants that agree up to some stage share
everything up to it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from voxage.backend.settings import ReducerSettings
from voxage.base.configuration.merge import merge
from voxage.base.configuration.validate import validate
from voxage.base.fingerprint import fingerprint
from voxage.config import BASE_VARIANT, Config
from voxage.embed.settings import CropSettings
from voxage.features.settings import FeatureSettings
from voxage.gmm.settings import UbmSettings

UNREDUCED = "none"
BASELINE = "baseline"


def front_end_name(settings: FeatureSettings) -> str:
    return f"mfcc{settings.dimension}-{fingerprint(settings)[:8]}"


@dataclass(frozen=True)
class UbmPlan:
    features: FeatureSettings
    settings: UbmSettings
    seed: int

    @cached_property
    def name(self) -> str:
        digest = fingerprint(self.features, self.settings, self.seed)
        return f"{self.settings.covariance}-{self.settings.components}-{digest[:8]}"


@dataclass(frozen=True)
class BranchPlan:
    """An embedder, and the crops that it embeds besides the whole examples."""

    plugin: str
    parameters: dict[str, Any]
    ubm: UbmPlan
    crops: CropSettings

    @cached_property
    def name(self) -> str:
        return f"{self.plugin}-{fingerprint(self.parameters, self.ubm.name, self.crops)[:8]}"


@dataclass(frozen=True)
class Family:
    """The systems that differ only in their reducer's dimension, and are trained together."""

    variant: str
    config: Config
    branches: list[BranchPlan]
    reducer: ReducerSettings
    label: str

    @property
    def dimensions(self) -> list[int | None]:
        if self.reducer.name == UNREDUCED:
            return [None]
        own = self.reducer.n_components
        return [own] if own else [*sorted(set(self.config.dimensions))]

    def system_name(self, dimension: int | None) -> str:
        variant = [] if self.variant == BASE_VARIANT else [self.variant]
        reducer = [] if dimension is None else [self.label, str(dimension)]
        return "-".join(variant + reducer) or BASELINE


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.families = [
            family
            for name, variant in config.all_variants().items()
            for family in _families(name, variant)
        ]
        self.branches = {each.name: each for family in self.families for each in family.branches}
        self.ubms = {branch.ubm.name: branch.ubm for branch in self.branches.values()}
        self.front_ends = {front_end_name(ubm.features): ubm.features for ubm in self.ubms.values()}


def _families(variant: str, config: Config) -> Iterator[Family]:
    branches = []
    for label, embedder in config.embedders.items():
        changed = merge(config.ubm.model_dump(), embedder.ubm)
        settings = validate(UbmSettings, changed, f"embedders.{label}.ubm")
        ubm = UbmPlan(config.features, settings, config.seed)
        branches.append(
            BranchPlan(embedder.plugin or label, embedder.parameters, ubm, config.crops)
        )

    reducers = list({fingerprint(reducer): reducer for reducer in config.reducers}.values())
    for reducer in reducers:
        namesakes = [other for other in reducers if other.name == reducer.name]
        label = reducer.name
        if len(namesakes) > 1:
            label += f".{namesakes.index(reducer) + 1}"
        yield Family(variant, config, branches, reducer, label)
