"""The command line that all preparers share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.command import run_step, settings_of, step_parser
from voxage.base.dry_run import DRY_RUN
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
    role = parser.add_mutually_exclusive_group().add_argument
    role("--ubm", action="store_true", help="write only DATA/ubm, which avoids the test sets")
    role("--test", metavar="NAME", help="write only DATA/test_NAME, from the whole corpus")
    role("--part", metavar="NAME", help="write DATA/corpora/NAME/{train,test}, to be combined")
    parser.add_argument("data", type=Path, metavar="DATA", help="gets train/ and test/")

    def main() -> None:
        args = parser.parse_args()
        from voxage.data.prepared import check_up_to_date
        from voxage.data.settings import CorpusConfig

        config, data_root = settings_of(args, CorpusConfig), args.data.resolve()
        own = "ubm" if args.ubm else f"test_{args.test}" if args.test else None
        out = data_root / (own or (f"corpora/{args.part}" if args.part else ""))
        if DRY_RUN.get():
            check_up_to_date(out, config, is_split=own is None)
            return

        from voxage.data.prepare import write_sets, write_test_set, write_ubm_set

        if args.corpus_dir:
            corpus_dir = args.corpus_dir.expanduser().absolute()
            if not corpus_dir.exists():
                raise VoxageError(f"{corpus_dir} does not exist. Check the corpus's path.")
        elif default_dir:
            corpus_dir = default_dir(data_root)
        else:
            option = f"--{'ubm-' if args.ubm else 'test-' if args.test else ''}corpus-dir"
            raise VoxageError(f"the corpus '{name}' needs {option}, to say where it is.")
        corpus = prepare(corpus_dir, config)
        if args.ubm:
            write_ubm_set(name, corpus, config, data_root)
        elif args.test:
            write_test_set(name, corpus, config, out)
        else:
            write_sets(name, corpus, config, out, data_root)

    run_step(main)
