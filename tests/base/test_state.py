import re
import sys

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.decomposition import PCA

from support.packages import declare
from voxage.base.errors import VoxageError
from voxage.base.hdf5 import create_artifact, open_artifact
from voxage.base.values import read_value, write_value
from voxage.conformance.samples import sample_vectors
from voxage.plugins.fitted import Fitted
from voxage.plugins.registry import build_plugin

SHAPES = arrays.array_shapes(min_dims=0, min_side=0, max_side=3)
DTYPES = st.sampled_from(["f4", "f8", "i4", "u1", "?", "c8"]).map(np.dtype)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | DTYPES.flatmap(arrays.from_dtype)
    | arrays.arrays(DTYPES, SHAPES),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.sampled_from(["", ".", "a/b", "0", "1", "é", "_x"]), inner)
    ),
    max_leaves=8,
)


def round_trip(folder, value):
    with create_artifact(folder / "value.h5", "test", "", {}) as file:
        write_value(file, "value", value)
    with open_artifact(folder / "value.h5", "test") as file:
        return read_value(file, "value")


@given(VALUES)
def test_values_come_back_with_their_types(tmp_path_factory, value):
    assert repr(round_trip(tmp_path_factory.getbasetemp(), value)) == repr(value)


@pytest.mark.parametrize("dtype", [str, object])
def test_arrays_of_text(tmp_path, dtype):
    value = np.array([["f", "m"], ["Zoë", ""]], dtype=dtype)
    assert repr(round_trip(tmp_path, value)) == repr(value)


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ({"inner_": PCA()}, "value.inner_ (PCA)"),
        ([1, {"f": len}], "value[1].f (builtin_function_or_method)"),
        (np.array([None]), "value (array of object)"),
        (np.ma.masked_array([1.0]), "value (MaskedArray)"),
        ({1: 2}, "value (dict)"),
    ],
)
def test_anything_else_is_refused_by_name(tmp_path, value, named):
    with pytest.raises(VoxageError, match=re.escape(named)):
        round_trip(tmp_path, value)


@pytest.mark.parametrize(
    ("kind", "target", "method"),
    [
        ("reducer", "sklearn.decomposition:PCA", "transform"),
        ("reducer", "sklearn.cross_decomposition:PLSRegression", "transform"),
        ("classifier", "sklearn.svm:SVC", "decision_function"),
        ("classifier", "sklearn.linear_model:Ridge", "predict"),
    ],
)
def test_plain_scikit_learn_estimators_round_trip(tmp_path, monkeypatch, kind, target, method):
    declare(tmp_path, f"[voxage.{kind}s]\nplain = {target}")
    monkeypatch.syspath_prepend(tmp_path)
    vectors, ages = sample_vectors()
    fitted = build_plugin(kind, "plain", {}, seed=0).fit(vectors, np.sign(ages - 50))
    with create_artifact(tmp_path / "model.h5", "model", "", {}) as file:
        Fitted(kind, "plain", fitted).write_to(file)
    with open_artifact(tmp_path / "model.h5", "model") as file:
        read = Fitted.read_from(file)
    loaded = read.estimator
    assert (read.name, vars(loaded).keys()) == ("plain", vars(fitted).keys())
    expected = getattr(fitted, method)(vectors)
    np.testing.assert_allclose(getattr(loaded, method)(vectors), expected, atol=1e-5)

    monkeypatch.undo()
    missing = rf"needs the {kind} 'plain', which is not installed.*trial 1\.0"
    with pytest.raises(VoxageError, match=missing), open_artifact(tmp_path / "model.h5", None) as f:
        Fitted.read_from(f)


def test_a_file_cannot_name_a_module_to_import(tmp_path):
    with create_artifact(tmp_path / "model.h5", "model", "", {}) as file:
        Fitted("reducer", "pca", build_plugin("reducer", "pca", {}, seed=0)).write_to(file)
    with h5py.File(tmp_path / "model.h5", "r+") as file:
        file.attrs["plugin_name"] = "this:s"
        with pytest.raises(VoxageError, match="not installed"):
            Fitted.read_from(file)
        file["state/n_components"].attrs["type"] = "pickle"
        with pytest.raises(VoxageError, match="damaged"):
            Fitted.read_from(file)
    assert "this" not in sys.modules
