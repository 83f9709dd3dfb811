"""A readable summary of any artifact."""

from pathlib import Path
from typing import Any

import h5py

from voxage.base.hdf5 import open_artifact, read_settings
from voxage.base.records import read_record
from voxage.model.model import Training

LISTED_ARRAYS = 20


def describe_artifact(path: Path) -> dict[str, Any]:
    """Its header, settings and largest arrays. This loads no plugin, so it works without them."""
    with open_artifact(path, None) as file:
        summary: dict[str, Any] = {
            "kind": str(file.attrs["kind"]),
            "format_version": int(file.attrs["format_version"]),
            "fingerprint": str(file.attrs["fingerprint"]),
        }
        if summary["kind"] == "model":
            training: Training = read_record(file["model"], "training")
            summary["trained_on"] = f"{training}; {training.speakers} speakers"
            summary["groups"] = read_record(file["model"], "groups").names
            if extractors := file["model"].get("extractors") or file["model"].get("embeddings"):
                summary["features"] = read_record(extractors["0"], "features").model_dump()
        summary["settings"] = read_settings(file)

        members: dict[str, Any] = {}
        file.visititems(members.__setitem__)
        plugins = {
            "{plugin_kind} {plugin_name} ({plugin_origin})".format_map(each.attrs)
            for each in members.values()
            if "plugin_name" in each.attrs
        }
        if plugins:
            summary["plugins"] = sorted(plugins)
        arrays = [
            each for each in members.values() if isinstance(each, h5py.Dataset) and each.shape
        ]
        summary["largest_arrays"] = {
            each.name: f"{' x '.join(map(str, each.shape))} {each.dtype}"
            for each in sorted(arrays, key=lambda each: -each.nbytes)[:LISTED_ARRAYS]
        }
        return summary
