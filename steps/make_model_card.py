#!/usr/bin/env python3
"""Measure a general model on test sets, from their audio, and write the tables of its card.

They give error and coverage by age band, gender and condition, how often minors and adults are
taken for each other, and how often a child and an adult who take turns get no single age.

Example:
  make_model_card.py --degraded data/degraded exp/model.h5 data/test data/test_clinic exp/CARD.md
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser
from voxage.base.dry_run import DRY_RUN, before_work
from voxage.jobs.options import job_count

KIND = "model card"


def main() -> None:
    parser = step_parser(__doc__, config=False)
    parser.add_argument("--nj", type=job_count, metavar="N", help="threads (default: one per core)")
    parser.add_argument(
        "--degraded", type=Path, metavar="DIR", help="holds copies of the sets, under their names"
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model.h5")
    parser.add_argument("data", type=Path, nargs="+", metavar="DATA", help="labelled test sets")
    parser.add_argument("card", type=Path, metavar="CARD", help="Markdown file to write")
    args = parser.parse_args()

    import voxage
    from voxage.base.ownership import check_replaceable, write_own
    from voxage.data.datadir import read_data_dir
    from voxage.evaluation.card import card

    if DRY_RUN.get():
        if not args.card.is_file() or args.card.stat().st_mtime < args.model.stat().st_mtime:
            before_work(f"{args.card} is older than {args.model}")
        return
    check_replaceable([args.card], KIND)
    predictor = voxage.load(args.model)
    sets = {path.name: read_data_dir(path) for path in args.data}
    copies = {
        name: read_data_dir(args.degraded / name, need_ages=False)
        for name in sets
        if args.degraded and (args.degraded / name / "wav.scp").is_file()
    }
    text = card(predictor, sets, copies, args.nj)
    if predictor.model.training.synthetic:
        text = f"The voices are synthetic, so these figures say nothing of people.\n\n{text}"
    write_own(args.card, text, KIND)
    args.card.touch()
    print(text)


if __name__ == "__main__":
    run_step(main)
