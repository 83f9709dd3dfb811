"""Trees of voxage's own dataclasses in HDF5: a group per record, and a member per field.

A group's `record` attribute names its class, which must be one of those listed here. Renaming one
of these classes or their fields therefore changes the file format.
"""

from dataclasses import fields
from typing import Any

import h5py

from voxage.backend.backend import Backend, BranchMap, Space
from voxage.backend.heads import AgeHead, AgeScale, GroupHead
from voxage.backend.kernels import Kernel
from voxage.backend.scorers import EstimatorScorer, KernelScorer, LinearScorer
from voxage.backend.system import System, Tier
from voxage.data.groups import AgeGroups
from voxage.embedding import Embedding
from voxage.features.settings import FeatureSettings
from voxage.gmm.model import Gmm
from voxage.model import Model, Training
from voxage.plugins.fitted import Fitted
from voxage.storage.hdf5 import damaged
from voxage.storage.state import read_plugin, read_value, write_plugin, write_value

RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (
        *(Model, Training, Embedding, FeatureSettings, Gmm, System, Tier, Backend, Space),
        *(BranchMap, Kernel, LinearScorer, KernelScorer, EstimatorScorer),
        *(AgeHead, AgeScale, GroupHead, AgeGroups),
    )
}


def write_record(parent: h5py.Group, key: str, value: Any) -> None:
    if not _holds_records(value):
        write_value(parent, key, value)
        return
    group = parent.create_group(key)
    group.attrs["record"] = type(value).__name__
    if isinstance(value, Fitted):
        write_plugin(group, value.kind, value.name, value.estimator)
        return
    for name, member in _members(value).items():
        write_record(group, name, member)


def read_record(parent: h5py.Group, key: str) -> Any:
    group = parent[key]
    if "record" not in group.attrs:
        return read_value(parent, key)
    record = str(group.attrs["record"])
    if record == Fitted.__name__:
        return Fitted(group.attrs["plugin_kind"], *read_plugin(group))
    try:
        members = {name: read_record(group, name) for name in group}
        if record == "list":
            return [members[str(index)] for index in range(len(members))]
        return members if record == "dict" else RECORDS[record](**members)
    except (KeyError, TypeError, ValueError, RecursionError):
        raise damaged(parent.file.filename, f"{group.name} is not a whole {record}") from None


def _holds_records(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_holds_records, _members(value).values()))
    return isinstance(value, (Fitted, *RECORDS.values()))


def _members(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, list):
        return {str(index): item for index, item in enumerate(value)}
    if isinstance(value, FeatureSettings):
        return value.model_dump()
    return {field.name: getattr(value, field.name) for field in fields(value)}
