#!/usr/bin/env python3
"""Prepare speechocean762 (Zhang et al., Interspeech 2021; CC BY 4.0), with its official split.

250 Mandarin speakers, 122 of them children, each read 20 English prompts at 16 kHz. Ages are whole
years. The prompts differ by age, so a system that recognises words looks better than it is.

Without --corpus-dir, the release is downloaded once, to ~/.cache/voxage.
VOXAGE_SPEECHOCEAN762_URL names a mirror, and VOXAGE_SPEECHOCEAN762_SHA256 the checksum of one
that has packed the archive anew.

Example:
    prepare_speechocean762.py --config conf/config.yaml --corpus-dir ~/speechocean762 data
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.errors import VoxageError
from voxage.data.corpus import Corpus
from voxage.data.datadir import LABEL_FILES, read_data_dir
from voxage.data.preparer import run_preparer

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig

URL = "https://www.openslr.org/resources/101/speechocean762.tar.gz"
SHA256 = "876c34b828c2ebcc35ba2ff1ba5947d50e6b0162fc4a4af91db0942422b3bdd5"


def prepare(corpus_dir: Path, config: "CorpusConfig") -> Corpus:
    if (corpus_dir / "speechocean762").is_dir():
        corpus_dir /= "speechocean762"
    if missing := [name for name in ("WAVE", "train", "test") if not (corpus_dir / name).is_dir()]:
        raise VoxageError(
            f"{corpus_dir} has no {', '.join(missing)}. Give --corpus-dir the unpacked "
            "speechocean762 folder, or leave the option out to download it."
        )
    folders = [corpus_dir / "train", corpus_dir / "test"]
    train, test = map(read_data_dir, folders)
    if any(utterance.source.is_command for utterance in train + test):
        raise VoxageError(
            f"a wav.scp in {corpus_dir} holds commands, which the release's do not. "
            "If you wrote them, use --corpus kaldi."
        )
    label_files = [folder / name for folder in folders for name in LABEL_FILES]
    return Corpus.from_split(train, test, label_files=label_files)


def download(data_root: Path) -> Path:
    from voxage.base.download import cache_folder, fetch_archive

    url = os.environ.get("VOXAGE_SPEECHOCEAN762_URL", URL)
    sha256 = os.environ.get("VOXAGE_SPEECHOCEAN762_SHA256", SHA256)
    return fetch_archive(url, sha256, cache_folder() / "speechocean762")


if __name__ == "__main__":
    run_preparer(prepare, __doc__, default_dir=download)
