"""Describe a model, or any other HDF5 file that voxage wrote.

Example:
  voxage inspect exp/model.h5
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path)


def run(args: argparse.Namespace) -> int:
    import yaml

    from voxage.model.describe import describe_artifact

    print(yaml.safe_dump(describe_artifact(args.file), sort_keys=False, width=100), end="")
    return 0
