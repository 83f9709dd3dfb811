"""Load and build plugins by name. A plugin is imported only when used, so it fails alone."""

import hashlib
import importlib.util
import inspect
from collections.abc import Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import entrypoints

from voxage.base.configuration.arguments import typed_arguments
from voxage.base.errors import VoxageError, listing, suggestion
from voxage.plugins.discovery import Kind as Kind
from voxage.plugins.discovery import Plugin, installed_plugins

REQUIRED_METHODS = {
    "reducer": ("fit", "transform"),
    "classifier": ("fit", "predict"),
    "embedder": ("fit", "transform"),
}


def find_plugin(kind: Kind, name: str) -> Plugin:
    """Return the one installed plugin with this name."""
    installed = installed_plugins(kind)
    matches = [plugin for plugin in installed if plugin.name == name]
    if not matches:
        names = {plugin.name for plugin in installed}
        raise VoxageError(f"there is no {kind} named '{name}'. {suggestion(name, names)}")
    if len(matches) > 1:
        raise VoxageError(
            listing(
                f"{len(matches)} packages provide a {kind} named '{name}':",
                [f"{plugin.origin} ({plugin.target})" for plugin in matches],
                "Uninstall one of them, or rename its entry point.",
            )
        )
    return matches[0]


def load_plugin(kind: Kind, name: str) -> type:
    """Import a plugin's class."""
    plugin = find_plugin(kind, name)
    described = f"the {kind} '{name}' ({plugin.target}, from {plugin.origin})"
    try:
        loaded = entrypoints.EntryPoint.from_string(plugin.target, name).load()
    except (Exception, SystemExit) as error:  # importing runs the plugin's own code
        raise VoxageError(
            f"{described} cannot be loaded: {type(error).__name__}: {error}. "
            "Repair or reinstall that package."
        ) from error
    methods = REQUIRED_METHODS[kind]
    if not isinstance(loaded, type) or not all(hasattr(loaded, method) for method in methods):
        raise VoxageError(f"{described} must be a class with {' and '.join(methods)} methods.")
    return loaded


def plugin_parameters(kind: Kind, name: str) -> dict[str, Any]:
    """Return a plugin's parameters and their defaults, with None where there is no default."""
    return {
        parameter.name: None if parameter.default is parameter.empty else parameter.default
        for parameter in inspect.signature(load_plugin(kind, name)).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def build_plugin(kind: Kind, name: str, params: Mapping[str, Any], *, seed: int) -> Any:
    """Make an unfitted plugin. `seed` is its `random_state`, unless `params` gives one."""
    known = plugin_parameters(kind, name)
    unknown = [
        f"'{key}'. {suggestion(str(key), known) if known else 'It takes none.'}"
        for key in params
        if key not in known
    ]
    if unknown:
        raise VoxageError(listing(f"the {kind} '{name}' has no such parameter:", unknown))
    seeded = {"random_state": seed} if "random_state" in known else {}
    plugin_class = load_plugin(kind, name)
    try:
        return plugin_class(**seeded | typed_arguments(plugin_class, params))
    except (TypeError, ValueError) as error:
        raise VoxageError(f"cannot make the {kind} '{name}': {error}") from error


def plugin_version(kind: Kind, name: str) -> str:
    """Return the package's version and a digest of the plugin's source, without importing it.

    The digest is there because an editable install changes while its version does not.
    """
    plugin = find_plugin(kind, name)
    digest = hashlib.blake2b(plugin.target.encode(), digest_size=6)
    for path in _source_files(plugin.target.partition(":")[0].strip()):
        digest.update(path.read_bytes())
    return f"{plugin.version}+{digest.hexdigest()}"


def _source_files(module: str) -> list[Path]:
    """Return a module's file, or all of a package's, since its class may be in any of them."""
    top, *inner = module.split(".")
    # Given a dotted name, find_spec would import the parents.
    spec = importlib.util.find_spec(top) if top else None
    for part in inner:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or []))
    if spec is None or spec.origin is None:
        return []
    origin = Path(spec.origin)
    files = sorted(origin.parent.rglob("*.py")) if spec.submodule_search_locations else [origin]
    return [path for path in files if path.is_file()]
