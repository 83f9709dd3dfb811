"""The `features` section of the configuration. Its defaults are Bocklet et al.'s front end."""

from typing import Literal, Self

from pydantic import Field, model_validator

from voxage.base.records import stored
from voxage.base.settings import Settings


@stored("front_end", format_1="FeatureSettings")
class FeatureSettings(Settings):
    """How audio becomes MFCC frames. Times are in seconds and frequencies in hertz."""

    sample_rate: int = Field(16000, ge=4000, le=96000)
    frame_length: float = Field(0.016, ge=0.005, le=0.1)
    frame_shift: float = Field(0.01, ge=0.001, le=0.1)
    remove_dc: bool = True
    preemphasis: float = Field(0.97, ge=0, le=1)
    window: Literal["hamming", "hann", "povey"] = "hamming"
    spectrum: Literal["power", "magnitude"] = "power"

    mel_bands: int = Field(18, ge=4, le=128)
    low_frequency: float = Field(20.0, ge=0)
    high_frequency: float | None = Field(None, gt=0)  # None is half the sample rate.
    band_floor: float = Field(1.0, ge=1e-12, le=1e6)  # On the scale of 16-bit samples.
    floor_follows_level: bool = True

    cepstra: int = Field(12, ge=2)  # Counting the energy term.
    lifter: float = Field(22.0, ge=0)
    energy: Literal["log_energy", "c0"] = "log_energy"
    energy_position: Literal["first", "last"] = "first"
    delta_order: int = Field(1, ge=0, le=2)
    delta_window: int = Field(2, ge=1, le=10)  # Frames on each side.

    speech_detection: Literal["energy", "none"] = "energy"
    speech_range_db: float = Field(30.0, gt=0)
    mean_normalisation: Literal["none", "energy", "all"] = "all"
    variance_normalisation: bool = False

    @property
    def dimension(self) -> int:
        return self.cepstra * (1 + self.delta_order)

    @property
    def window_samples(self) -> int:
        return _whole_samples(self.frame_length, self.sample_rate)

    @property
    def shift_samples(self) -> int:
        return _whole_samples(self.frame_shift, self.sample_rate)

    @property
    def fft_size(self) -> int:
        return 1 << (self.window_samples - 1).bit_length()

    @property
    def top_frequency(self) -> float:
        return self.high_frequency or self.sample_rate / 2

    @property
    def energy_column(self) -> int:
        return 0 if self.energy_position == "first" else self.cepstra - 1

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.frame_shift > self.frame_length:
            raise ValueError("frame_shift must not exceed frame_length (both are in seconds)")
        if self.cepstra > self.mel_bands:
            raise ValueError(f"cepstra must not exceed mel_bands ({self.mel_bands})")
        if self.top_frequency > self.sample_rate / 2:
            raise ValueError(
                f"high_frequency must not exceed half of sample_rate ({self.sample_rate / 2:g})"
            )
        if self.low_frequency >= self.top_frequency:
            raise ValueError(f"low_frequency must be below {self.top_frequency:g}")
        # The lowest band is the narrowest. It spans two of the equal steps on the mel scale.
        low, top = 700 + self.low_frequency, 700 + self.top_frequency
        narrowest = low * ((top / low) ** (2 / (self.mel_bands + 1)) - 1)
        if narrowest <= self.sample_rate / self.fft_size:
            raise ValueError(
                "the lowest mel bands are narrower than the spectrum's resolution: "
                "lower mel_bands or raise frame_length"
            )
        return self


def _whole_samples(seconds: float, sample_rate: int) -> int:
    """Round down as Kaldi and HTK do, but not for a product such as 399.99999."""
    return int(seconds * sample_rate + 1e-6)
