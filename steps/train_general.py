#!/usr/bin/env python3
"""Train a general model, of the kind that `voxage predict` uses when no model is named.

DATA needs both children and adults. WINDOWS is from extract_windows.py, and is read a shard at a
time, so it may be larger than memory.

Example:
  train_general.py --degraded data/degraded/train data/train exp/windows exp/model.h5
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("--degraded", type=Path, metavar="DATA", help="copies to train on too")
    parser.add_argument("data", type=Path, metavar="DATA", help="data directory with ages")
    parser.add_argument("windows", type=Path, metavar="WINDOWS", help="folder of window vectors")
    parser.add_argument("model", type=Path, metavar="MODEL", help="file to write")
    args = parser.parse_args()

    from voxage.config import config_of
    from voxage.stages.dataset import Dataset
    from voxage.stages.general import train_general

    config = config_of(args)
    data, copies = (path and Dataset(path, config.data) for path in (args.data, args.degraded))
    train_general(data, copies, args.windows, args.model, config.group_edges)


if __name__ == "__main__":
    run_step(main)
