"""The one way in which voxage compiles a hot loop."""

from collections.abc import Callable
from typing import Any

import numba

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use, and keep the machine code for later processes.

    Numba caches under NUMBA_CACHE_DIR, beside the source, or in the user's home. If none of them
    can be written, each process compiles for itself.
    """
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)
