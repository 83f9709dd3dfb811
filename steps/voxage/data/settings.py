"""The `data` section of the configuration."""

from itertools import pairwise
from typing import Any, Literal

from pydantic import (
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
)

from voxage.base.settings import Settings
from voxage.data.examples import ExampleUnit
from voxage.data.utterance import Gender
from voxage.features.settings import FeatureSettings

Column = Literal[
    "file",
    "speaker",
    "age",
    "months",
    "birth_date",
    "recording_date",
    "gender",
    "set",
    "channel",
    "start",
    "end",
    "duration",
    "text",
]
DateOrder = Literal["day_first", "month_first"]


class TableSettings(Settings):
    """How to read a spreadsheet, where its headers and cells leave that open."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    columns: dict[Column, str] = Field(default_factory=dict)
    sheet: str | None = None
    date_order: DateOrder | None = None
    # Years or a range for cells that are neither, such as "adult". None leaves those rows out.
    ages: dict[str, float | str | None] = Field(default_factory=dict)
    # Both start at the table's folder.
    audio_dir: str | None = None
    speakers: str | None = None
    one_speaker_per_file: bool = False
    skip_unlabelled: bool = False

    @model_serializer(mode="wrap")
    def _without_unset_paths(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Data that voxage 0.1 prepared records no such keys, and must not look out of date."""
        unset = {"audio_dir", "speakers"} - {key for key, value in self if value}
        return {key: value for key, value in serialise(self).items() if key not in unset}


class CommonVoiceSettings(Settings):
    """A few speakers have read thousands of Common Voice's clips."""

    clips_per_speaker: PositiveInt = 10


class DemoSettings(Settings):
    """The size of the synthetic corpus. By default it has 60 children or 120 adults."""

    speakers: int | None = Field(default=None, ge=4, le=10_000)
    utterances: int = Field(default=4, ge=1, le=1000)
    seconds: float = Field(default=3.0, ge=1, le=600)


class DataSettings(Settings):
    """Which speech is used, and how it is split."""

    example: ExampleUnit = "speaker"
    age_range: tuple[float, float] = (0, 120)
    skip_bad_recordings: bool = False
    test_fraction: float = Field(default=1 / 3, ge=0, lt=1)
    # Examples per age group in each of train and test, for corpora that are too large to use whole.
    set_sizes: dict[Gender, tuple[PositiveInt, ...]] | None = None
    ubm_hours: PositiveFloat = 50
    table: TableSettings = Field(default_factory=TableSettings)
    common_voice: CommonVoiceSettings = Field(default_factory=CommonVoiceSettings)
    demo: DemoSettings = Field(default_factory=DemoSettings)

    @field_validator("age_range")
    @classmethod
    def _is_ascending(cls, ages: tuple[float, float]) -> tuple[float, float]:
        if not 0 <= ages[0] < ages[1]:
            raise ValueError("give the lowest age to keep and then the first age to leave out")
        return ages


class AugmentationSettings(Settings):
    """How many degraded copies are made, and from which noises and rooms.

    The limits hold for the training copies together, and for each condition of a test set.
    """

    enabled: bool = True
    copies: PositiveInt = 3
    max_examples: PositiveInt = 300
    max_hours: PositiveFloat = 4
    max_example_seconds: float = Field(default=240, ge=1)
    # Recordings, or folders of them.
    noises: tuple[str, ...] = ()
    impulse_responses: tuple[str, ...] = ()
    telephone: bool = True


class ExperimentConfig(Settings):
    """The top-level keys that both the split and the back end read."""

    seed: int = Field(0, ge=0, lt=2**32)
    group_edges: list[PositiveFloat] = Field([7.0, 8.0, 9.0, 11.0], min_length=1)

    @field_validator("group_edges")
    @classmethod
    def _ascending(cls, edges: list[float]) -> list[float]:
        if any(low >= high for low, high in pairwise(edges)):
            raise ValueError("must be in ascending order")
        return edges


class CorpusConfig(ExperimentConfig):
    """What the steps that write data read. It passes over the sections of later steps."""

    model_config = ConfigDict(extra="ignore")

    data: DataSettings = Field(default_factory=DataSettings)
    augmentation: AugmentationSettings = Field(default_factory=AugmentationSettings)
    features: FeatureSettings = Field(default_factory=FeatureSettings)
