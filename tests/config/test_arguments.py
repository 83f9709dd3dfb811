from typing import Literal

import pytest

from voxage.base.configuration.arguments import typed_arguments
from voxage.base.errors import VoxageError
from voxage.plugins.registry import build_plugin


class Annotated:
    def __init__(
        self,
        rank: "int | None" = None,
        whiten: bool = True,
        gamma: float | Literal["auto"] = "auto",
        layers: tuple[int, ...] = (),
        label: str = "",
    ): ...


class Bare:
    def __init__(self, rank=1, whiten=True, gamma=0.5, layers=(), label=""): ...


@pytest.mark.parametrize("target", [Annotated, Bare])
def test_quoted_values_take_their_parameters_types(target):
    given = {"rank": "3", "whiten": "false", "gamma": "auto", "label": "007"}
    assert typed_arguments(target, given) == given | {"rank": 3, "whiten": False}
    assert typed_arguments(target, {"gamma": "1e-2"}) == {"gamma": 0.01}


def test_quoted_items_of_a_list():
    assert typed_arguments(Annotated, {"layers": ["4", 6]}) == {"layers": (4, 6)}


def test_a_plugin_gets_a_number_or_is_refused_before_it_is_fitted():
    assert build_plugin("classifier", "svr", {"epsilon": "0.05"}, seed=0).epsilon == 0.05
    with pytest.raises(VoxageError, match=r"epsilon should be a number.*'0,05'"):
        build_plugin("classifier", "svr", {"epsilon": "0,05"}, seed=0)
