#!/usr/bin/env python3
"""Prepare existing Kaldi data directories, which need utt2age or spk2age.

--corpus-dir is a folder with train/ and test/, whose split is kept, or one data directory, which
is split by speaker. Commands in its wav.scp will be run, so use only directories that you trust.

Example:
    prepare_kaldi.py --config conf/config.yaml --corpus-dir ~/kaldi/egs/mine/s5/data data
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.errors import VoxageError
from voxage.data.corpus import Corpus
from voxage.data.datadir import LABEL_FILES, read_data_dir
from voxage.data.disjoint import check_speakers_named
from voxage.data.names import title_of
from voxage.data.preparer import run_preparer

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig


def prepare(corpus_dir: Path, config: "CorpusConfig") -> Corpus:
    layouts = [[corpus_dir]]
    layouts += [[root / "train", root / "test"] for root in (corpus_dir, corpus_dir / "data")]
    for folders in layouts:
        if all((folder / "wav.scp").is_file() for folder in folders):
            train, *test = map(read_data_dir, folders)
            check_speakers_named(train, folders[0], config.data.table.one_speaker_per_file)
            label_files = [folder / name for folder in folders for name in LABEL_FILES]
            corpus = Corpus.from_split(train, test[0]) if test else Corpus(train)
            return replace(corpus, label_files=label_files, title=title_of(corpus_dir))
    raise VoxageError(
        f"{corpus_dir} has no wav.scp, and not both train/wav.scp and test/wav.scp. "
        "Give --corpus-dir a data directory, or the folder that holds those two."
    )


if __name__ == "__main__":
    run_preparer(prepare, __doc__)
