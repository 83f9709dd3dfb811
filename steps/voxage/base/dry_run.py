"""A step that is run dry changes nothing: it ends as usual if it is up to date, or else raises."""

from contextvars import ContextVar

from voxage.base.errors import VoxageError

DRY_RUN = ContextVar("dry_run", default=False)


class StaleError(VoxageError):
    """A file is missing, damaged, or no longer matches what it was made from."""

    def __init__(self, cause: str, step: str = "the step that makes it") -> None:
        super().__init__(f"{cause}. Rerun {step}.")
        self.cause = cause


def before_work(cause: str) -> None:
    """Call this before a step computes or writes anything, with the reason that it has to."""
    if DRY_RUN.get():
        raise StaleError(cause)
