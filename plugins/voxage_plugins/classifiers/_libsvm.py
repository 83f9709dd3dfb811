"""LIBSVM's solver on a precomputed kernel, without its Python loop over every value."""

import ctypes
import functools
from types import ModuleType

import numpy as np
from threadpoolctl import ThreadpoolController

NODE = np.dtype([("index", np.intc), ("value", np.double)], align=True)


def train(kernel_matrix: np.ndarray, targets: np.ndarray, options: str) -> tuple[np.ndarray, float]:
    """Return dual coefficients (n,) and the intercept. `options` are those of `svm-train`."""
    count = len(targets)
    # LIBSVM itself would accept all of these, and return nonsense or read out of bounds.
    if count == 0 or kernel_matrix.shape != (count, count):
        raise ValueError(f"a kernel matrix of shape {kernel_matrix.shape} has {count} targets")
    if not (np.isfinite(kernel_matrix).all() and np.isfinite(targets).all()):
        raise ValueError("the kernel matrix or the targets hold NaN or infinity")

    svm, openmp = _library()
    # A row is its serial number and then its kernel values. The solver reads them by position,
    # so the nodes need no indices.
    nodes = np.empty((count, count + 1), NODE)
    nodes["value"][:, 0] = np.arange(1, count + 1)
    nodes["value"][:, 1:] = kernel_matrix
    rows = nodes.ctypes.data + nodes.strides[0] * np.arange(count, dtype=np.uintp)
    labels = np.ascontiguousarray(targets, np.double)
    problem = svm.svm_problem.__new__(svm.svm_problem)
    problem.l = count
    problem.y = labels.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
    problem.x = rows.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node)))

    cache_megabytes = 1 + 4 * count * (count + 16) / 2**20  # every column, as float32
    parameters = svm.svm_parameter(f"-t 4 -m {cache_megabytes} {options}")
    svm.libsvm.svm_set_print_string_function(_discard(svm))
    # Its threads would only copy kernel values, which costs less than waking them.
    with openmp.limit(limits=1):
        model = svm.toPyModel(svm.libsvm.svm_train(problem, parameters))

    coefficients = np.zeros(count)
    support = np.array(model.sv_indices[: model.l], dtype=int) - 1
    coefficients[support] = model.sv_coef[0][: model.l]
    return coefficients, -model.rho[0]


@functools.cache
def _library() -> tuple[ModuleType, ThreadpoolController]:
    """Import LIBSVM on first use: it imports numba, which scoring should not wait for."""
    from libsvm import svm

    return svm, ThreadpoolController().select(user_api="openmp")


@functools.cache
def _discard(svm: ModuleType) -> object:
    """Return a C function that ignores a string. A Python callback would swallow Ctrl-C."""
    return ctypes.cast(ctypes.CDLL(None).strlen, svm.PRINT_STRING_FUN)
