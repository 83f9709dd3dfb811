"""A plugin's instance, with the name under which a model file finds its class again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import h5py

from voxage.base.errors import VoxageError
from voxage.base.hdf5 import damaged
from voxage.base.records import stored
from voxage.base.values import read_value, write_value
from voxage.plugins.discovery import KINDS, Kind, installed_plugins
from voxage.plugins.registry import find_plugin, load_plugin


@stored("plugin", format_1="Fitted")
@dataclass(frozen=True)
class Fitted:
    kind: Kind
    name: str
    estimator: Any

    def write_to(self, group: h5py.Group) -> None:
        """Store the plugin's name, its origin and all of `vars(estimator)`."""
        origin = find_plugin(self.kind, self.name).origin
        group.attrs.update(plugin_kind=self.kind, plugin_name=self.name, plugin_origin=origin)
        label = f"the {self.kind} '{self.name}': {type(self.estimator).__name__}"
        write_value(group, "state", vars(self.estimator), label)

    @classmethod
    def read_from(cls, group: h5py.Group) -> Self:
        """Only an installed plugin is loaded: the file cannot name code to import."""
        name = str(group.attrs["plugin_name"])
        kind = next((kind for kind in KINDS if kind == str(group.attrs["plugin_kind"])), None)
        state = read_value(group, "state")
        if kind is None or not isinstance(state, dict):
            raise damaged(group.file.filename, f"{group.name} is not a plugin")
        if all(plugin.name != name for plugin in installed_plugins(kind)):
            raise VoxageError(
                f"{group.file.filename} needs the {kind} '{name}', which is not installed. "
                f"Install the package that provides it ({group.attrs['plugin_origin']})."
            )
        plugin_class: Any = load_plugin(kind, name)
        estimator = plugin_class.__new__(plugin_class)
        vars(estimator).update(state)
        return cls(kind, name, estimator)


@contextmanager
def blaming(kind: Kind, name: str) -> Iterator[None]:
    """Turn the errors by which estimators refuse parameters or data into ones that name them."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise VoxageError(f"The {kind} '{name}' failed: {error}") from error
