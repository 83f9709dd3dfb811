"""The command line that all preparers share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.command import run_step, settings_of, step_parser
from voxage.base.dry_run import DRY_RUN, StaleError
from voxage.base.errors import VoxageError
from voxage.data.corpus import Corpus

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig


def run_preparer(
    prepare: Callable[[Path, "CorpusConfig"], Corpus],
    description: str | None,
    *,
    default_dir: Callable[[Path], Path] | None = None,
) -> None:
    """Run `prepare` from a local/prepare_NAME.py, and write its corpus as data directories.

    `default_dir` maps the output folder to the corpus's, if --corpus-dir may be left out.
    """
    name = Path(inspect.getfile(prepare)).stem.removeprefix("prepare_")
    parser = step_parser(description)
    parser.add_argument("--corpus-dir", type=Path, metavar="PATH", help="where the corpus is")
    parser.add_argument(
        "--ubm", action="store_true", help="write only DATA/ubm, which avoids DATA/test"
    )
    parser.add_argument("data", type=Path, metavar="DATA", help="gets train/ and test/")

    def main() -> None:
        args = parser.parse_args()
        from voxage.data.corpus_info import stale_reason
        from voxage.data.settings import CorpusConfig

        config = settings_of(args, CorpusConfig)
        if DRY_RUN.get():
            if reason := stale_reason(args.data, config):
                raise StaleError(f"{args.data} is out of date: {reason}")
            return

        from voxage.data.prepare import write_sets, write_ubm_set

        data_root = args.data.resolve()
        if args.corpus_dir:
            corpus_dir = args.corpus_dir.expanduser().absolute()
            if not corpus_dir.exists():
                raise VoxageError(f"{corpus_dir} does not exist. Check the corpus's path.")
        elif default_dir:
            corpus_dir = default_dir(data_root)
        else:
            option = "--ubm-corpus-dir" if args.ubm else "--corpus-dir"
            raise VoxageError(f"the corpus '{name}' needs {option}, to say where it is.")
        write = write_ubm_set if args.ubm else write_sets
        write(name, prepare(corpus_dir, config), config, data_root)

    run_step(main)
