"""The one way in which voxage compiles a hot loop."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numba.np.arrayobj
import numpy.ma  # noqa: F401 - numba would import it in every job, on seeing an array
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
}

# All compiled code needs the runtime and the array functions. Forks inherit them ready.
rtsys.initialize(cpu_target.target_context)


class _MachineCodeCache(FunctionCache):
    """Loads machine code without first importing all of the compiler, and SciPy with it.

    That saves each process 0.25 s. Code on numbers and arrays needs only numba's runtime.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return self._load_overload(sig, target_context)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use, and keep the machine code for later processes.

    Numba caches under NUMBA_CACHE_DIR, beside the source, or in the user's home. If none of them
    can be written, each process compiles for itself.
    """
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):
        dispatcher._cache = _MachineCodeCache(function)
    return dispatcher
