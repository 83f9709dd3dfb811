"""What is done to audio to make it worse, written as one word that can be stored and compared."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, Self, TypeVar
from urllib.parse import quote, unquote

import numpy as np
from pydantic import BaseModel, Field, ValidationError, model_validator

from voxage.audio.errors import AudioError
from voxage.base.fingerprint import file_digest

Noise = Literal["white", "pink", "brown", "blue", "shaped", "babble", "hum"]
Room = Literal["furnished", "diffuse"]
Codec = Literal["mulaw", "gsm", "adpcm", "mp3", "opus"]

TELEPHONE_CODECS = ("mulaw", "gsm")
MAX_ECHO_SECONDS = 2.0

_Choice = TypeVar("_Choice")


class Degradation(BaseModel, frozen=True, extra="forbid", defer_build=True):
    """An echo, then a noise, then a band limit, then a codec, as sound meets them on its way.

    A user's file is given as PATH@CHECKSUM, so that the text changes when the file does.
    """

    seed: int = Field(0, ge=0)
    room: Room | None = None
    rt60: float | None = Field(None, ge=0.05, le=MAX_ECHO_SECONDS)
    room_file: str | None = None
    noise: Noise | None = None
    noise_file: str | None = None
    snr: float | None = Field(None, ge=-20, le=100)
    band: Literal["telephone"] | None = None
    codec: Codec | None = None

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if (self.room is None) != (self.rt60 is None) or (self.room and self.room_file):
            raise ValueError("give room with rt60, or else room_file")
        if bool(self.noise) + bool(self.noise_file) != (self.snr is not None):
            raise ValueError("give snr with either noise or noise_file")
        return self

    @classmethod
    def parse(cls, text: str) -> Self:
        pairs = (part.partition("=") for part in text.split(",") if part)
        fields = {name: unquote(value, errors="surrogateescape") for name, _, value in pairs}
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
            raise AudioError(f"the degradation '{text}' is not valid ({cause})") from None

    def __str__(self) -> str:
        return ",".join(
            f"{name}={quote(str(value), '/@', errors='surrogateescape')}"
            for name, value in self
            if value is not None
        )

    @property
    def is_narrowband(self) -> bool:
        return self.band is not None or self.codec in TELEPHONE_CODECS


# Training never draws pink noise or a diffuse room, so that these test what it has not heard.
_CONDITIONS: dict[str, dict[str, object]] = {
    "noise": {"noise": "pink", "snr": 10.0},
    "echo": {"room": "diffuse", "rt60": 0.6},
    "telephone": {"band": "telephone", "codec": "mulaw"},
}
CONDITIONS = tuple(_CONDITIONS)

# The shares of training copies that get each thing. A copy that gets nothing is drawn again.
_ECHO_SHARE, _NOISE_SHARE, _TELEPHONE_SHARE, _CODEC_SHARE = 0.4, 0.55, 0.12, 0.12
_RT60_RANGE, _SNR_RANGE = (0.15, 1.0), (3.0, 25.0)
_TRAINING_NOISES = ("shaped", "shaped", "shaped", "babble", "white", "brown", "blue", "hum")
_USERS_SHARE = 0.75  # of the noises or rooms, where users give their own


def condition_degradation(name: str, seed: int) -> str:
    """One of the report's CONDITIONS."""
    return str(Degradation.model_validate({"seed": seed} | _CONDITIONS[name]))


def condition_of(degradation: str) -> str:
    """The name of the condition: one of CONDITIONS, or else "clean" or "mixed"."""
    fields = Degradation.parse(degradation).model_dump(exclude={"seed"}, exclude_none=True)
    known: dict[str, dict[str, object]] = {"clean": {}, **_CONDITIONS}
    return next((name for name in known if known[name] == fields), "mixed")


def draw_degradation(
    rng: np.random.Generator,
    noises: Sequence[Path] = (),
    impulse_responses: Sequence[Path] = (),
    telephone: bool = True,
) -> str:
    """A random degradation for a training copy. Without `telephone`, it keeps the whole band."""

    def any_of(choices: Sequence[_Choice]) -> _Choice:
        return choices[int(rng.integers(len(choices)))]

    fields: dict[str, object] = {}
    while not fields:
        if rng.random() < _ECHO_SHARE:
            if impulse_responses and rng.random() < _USERS_SHARE:
                fields["room_file"] = _with_checksum(any_of(impulse_responses))
            else:
                fields |= {"room": "furnished", "rt60": round(rng.uniform(*_RT60_RANGE), 2)}
        if rng.random() < _NOISE_SHARE:
            if noises and rng.random() < _USERS_SHARE:
                fields["noise_file"] = _with_checksum(any_of(noises))
            else:
                fields["noise"] = any_of(_TRAINING_NOISES)
            fields["snr"] = round(rng.uniform(*_SNR_RANGE), 1)
        if telephone and rng.random() < _TELEPHONE_SHARE:
            fields |= {"band": "telephone", "codec": any_of(TELEPHONE_CODECS)}
        elif rng.random() < _CODEC_SHARE:
            fields["codec"] = any_of(("mp3", "opus", "adpcm"))
    return str(Degradation.model_validate({"seed": int(rng.integers(1 << 32))} | fields))


def unchanged_file(reference: str) -> str:
    """The path in PATH@CHECKSUM, provided that the file is still the same."""
    path, _, checksum = reference.rpartition("@")
    if not path:
        return reference
    if _checksum(Path(path)) != checksum:
        raise AudioError(f"{path} has changed since it was chosen; run augment_data.py again")
    return path


def _with_checksum(path: Path) -> str:
    return f"{Path(path).absolute()}@{_checksum(Path(path))}"


def _checksum(path: Path) -> str:
    try:
        status = path.stat()
        return _content_checksum(path, status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise AudioError(f"{path} cannot be read ({error.strerror}); check its path") from None


@cache
def _content_checksum(path: Path, *_version: int) -> str:
    return file_digest(path)[:8]
