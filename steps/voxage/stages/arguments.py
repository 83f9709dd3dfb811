"""The arguments by which steps name trained systems and what they were trained on."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.config import config_of

if TYPE_CHECKING:
    from voxage.stages.systems import Systems


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("train_data", type=Path, help="data directory to train on, with ages")
    parser.add_argument("embedders", type=Path, help="folder written by train_embedders.py")
    parser.add_argument("train_vectors", type=Path, help="folder written by extract_vectors.py")


def systems_of(args: argparse.Namespace, root: Path) -> "Systems":
    from voxage.stages.dataset import Dataset
    from voxage.stages.plan import Plan
    from voxage.stages.systems import Systems

    config = config_of(args)
    dataset = Dataset(args.train_data, config.data)
    return Systems(Plan(config), dataset, args.embedders, args.train_vectors, root)
