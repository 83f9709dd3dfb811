"""The command line that all preparers share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.cli.step import config_of, run_main, step_parser
from voxage.data.corpus import Corpus
from voxage.errors import VoxageError

if TYPE_CHECKING:
    from voxage.config import Config


def run_preparer(
    prepare: Callable[[Path, "Config"], Corpus],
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
        config = config_of(args)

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

    run_main(main)
