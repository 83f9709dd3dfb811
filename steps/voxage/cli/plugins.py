"""List the installed plugins, or check that one keeps its contract.

Example: voxage plugins check wppca
"""

import argparse

from voxage.base.errors import VoxageError, suggestion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="[check NAME]")
    check = actions.add_parser("check", help="run the conformance check on one plugin")
    check.add_argument("name", metavar="NAME", help="a reducer, classifier or embedder")


def run(args: argparse.Namespace) -> int:
    return _check(args.name) if args.action == "check" else _list()


def _list() -> int:
    from voxage.plugins.discovery import KINDS, installed_plugins
    from voxage.plugins.registry import plugin_parameters

    for kind in KINDS:
        plugins = installed_plugins(kind)
        name_width = max((len(plugin.name) for plugin in plugins), default=0)
        origin_width = max((len(plugin.origin) for plugin in plugins), default=0)
        print(f"{kind}s")
        for plugin in plugins:
            try:
                parameters = plugin_parameters(kind, plugin.name)
                details = ", ".join(f"{key}={value!r}" for key, value in parameters.items())
            except VoxageError as error:
                details = "unusable: " + " ".join(str(error).split())
            print(
                f"  {plugin.name:{name_width}}  {plugin.origin:{origin_width}}  {details}".rstrip()
            )
    return 0


def _check(name: str) -> int:
    from voxage.conformance.checks import check_plugin
    from voxage.plugins.discovery import KINDS, installed_plugins

    names = {kind: {plugin.name for plugin in installed_plugins(kind)} for kind in KINDS}
    kinds = [kind for kind in KINDS if name in names[kind]]
    if not kinds:
        advice = suggestion(name, set().union(*names.values()))
        raise VoxageError(f"there is no plugin named '{name}'. {advice}")
    failed = False
    for kind in kinds:
        print(f"{kind} {name}")
        for title, fault in check_plugin(kind, name):
            print(f"  ok      {title}" if fault is None else f"  FAILED  {title}: {fault}")
            failed |= fault is not None
    return int(failed)
