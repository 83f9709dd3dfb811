"""evaluate.py: the table of results for a folder of predictions."""

from pathlib import Path

from voxage.base.atomic import write_text
from voxage.base.console import say
from voxage.base.dry_run import before_work
from voxage.base.errors import VoxageError
from voxage.base.fingerprint import file_digest, fingerprint
from voxage.base.ownership import check_replaceable
from voxage.data.datadir import check_disjoint, read_data_dir
from voxage.evaluation.baselines import Baselines
from voxage.evaluation.experiment import evaluate
from voxage.evaluation.manifest import MANIFEST_NAME, Manifest
from voxage.evaluation.results import KIND, write_results
from voxage.evaluation.store import prediction_files

# A digest of all that the results were last made from, and of the results.
STAMP = ".evaluated"


def make_results(
    train_data: Path, test_data: Path, folder: Path, path: Path, seed: int
) -> Manifest:
    manifest = Manifest.read(folder / MANIFEST_NAME)
    train, test = (read_data_dir(each, need_audio=False) for each in (train_data, test_data))
    labels = fingerprint([repr(each) for each in (*train, *test)], seed)
    files, stamp = (
        [folder / MANIFEST_NAME, *prediction_files(manifest, folder), path],
        folder / STAMP,
    )

    def state() -> str:
        return fingerprint(labels, [file_digest(each) for each in files if each.is_file()])

    if stamp.is_file() and stamp.read_bytes() == state().encode():
        say(f"{path}: up to date")
        return manifest
    before_work(f"{path} is missing or out of date")
    check_replaceable([path], KIND)
    if not manifest.nested_folds:
        check_disjoint({"train": train, "test": test})
    elif train != test:
        raise VoxageError(
            f"{folder} is from cross-validation, so give its data directory as both of the sets."
        )
    results = evaluate(manifest, folder, Baselines(train, test, manifest.example, seed), seed)
    write_results(path, results, manifest.corpus_label)
    write_text(stamp, state())
    say(f"Wrote the results on {manifest.corpus_label} to {path}")
    return manifest
