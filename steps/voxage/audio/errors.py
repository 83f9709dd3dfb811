"""What can be wrong with a recording, and the limits on one."""

from voxage.base.errors import VoxageError

MAX_HOURS = 12
MAX_RATE = 768_000
MAX_CHANNELS = 64
# Headers are often a little wrong, and codecs trim their padding.
TOLERATED_SHARE, TOLERATED_SECONDS = 0.05, 0.25


class AudioError(VoxageError):
    """A recording cannot be used. The text gives the cause and the fix, but not the file."""


def truncated() -> AudioError:
    return AudioError("truncated or damaged: it holds less audio than it claims; copy it again")


def lacks_much(held_seconds: float, claimed_seconds: float) -> bool:
    missing = claimed_seconds - held_seconds
    return missing > max(TOLERATED_SHARE * claimed_seconds, TOLERATED_SECONDS)


def check_limits(frames: float, rate: float, channels: int) -> None:
    if not 0 < rate <= MAX_RATE or channels > MAX_CHANNELS:
        raise AudioError(
            f"it claims {channels} channels at {rate} Hz, and the limits are {MAX_CHANNELS} and "
            f"{MAX_RATE} Hz; export it again"
        )
    if frames > MAX_HOURS * 3600 * rate:
        raise AudioError(
            f"it claims {frames / rate / 3600:.3g} hours, and the limit is {MAX_HOURS}; "
            "export it again, or split it"
        )
    if not frames:
        raise AudioError("it holds no samples; record or copy it again")
