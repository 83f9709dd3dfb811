import subprocess

import numpy as np
import pytest
import soundfile

import prepare_accent_archive
from support.mock_corpora import RATE, Caller, write_fisher, write_switchboard
from voxage.base.locate import locate
from voxage.config import load_config
from voxage.data.corpus_info import read_corpus_info
from voxage.data.datadir import read_data_dir


@pytest.mark.slow
def test_the_recipe_runs_on_mock_ldc_trees_of_real_speech(shared, tmp_path):
    archive = prepare_accent_archive.prepare(shared / "corpora/accent_archive", load_config([], []))

    def callers(gender, low, high):
        for number, u in enumerate(archive.utterances, 1000):
            if u.gender == gender and low <= u.age < high:
                samples, _ = soundfile.read(u.source.location, 8 * RATE, dtype="int16")
                yield Caller(number, int(u.age), gender, np.array_split(samples, 2))

    fisher, switchboard = [], []
    for group in [(18, 26), (26, 55), (55, 81)]:
        calls = zip(callers("f", *group), callers("m", *group), strict=False)
        fisher += [next(calls) for _ in range(12)]
        switchboard += [next(calls) for _ in range(3)]
    write_fisher(tmp_path / "fisher", fisher, shorten=True)
    write_switchboard(tmp_path / "swb", switchboard, transcripts=True)

    work = tmp_path / "work"
    command = [locate("egs") / "fisher_age/run.sh", "--work-dir", work, "--nj", "2"]
    command += ["--corpus", "fisher", "--corpus-dir", tmp_path / "fisher"]
    command += ["--ubm-corpus", "switchboard", "--ubm-corpus-dir", tmp_path / "swb"]
    command += ["--set", "ubm.components=16", "--set", "dimensions=[5]"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr

    assert "scaled down" in read_corpus_info(work / "data").notes[-1]
    sides = {u.recording for u in read_data_dir(work / "data/test")}
    assert len(sides) == 36
    predictions = "".join(path.read_text() for path in (work / "exp/predictions").glob("*.tsv"))
    assert all(side in predictions for side in sides)
    assert (work / "exp/report.html").is_file()
