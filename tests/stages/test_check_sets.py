import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from voxage.base.locate import locate


def check(monkeypatch):
    """The step's exit status, or its message."""
    line = "check_sets.py --set classifier=false --record passed train test"
    monkeypatch.setattr(sys, "argv", line.split())
    with pytest.raises(SystemExit) as ending:
        runpy.run_path(str(locate("steps") / "check_sets.py"), run_name="__main__")
    return ending.value.code


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: shutil.copyfile("a.wav", "e.wav"), "one voice is in both"),
        (lambda: Path("test/utt2spk").write_text("e-1 a\n"), "speaker a is in both"),
        (lambda: Path("train/utt2age").write_text("a-1 7\nb-1 7\nc-1 7\nd-1 7\n"), "are aged 7"),
    ],
)
def test_sets_that_passed_are_checked_again_only_after_a_change(
    tmp_path, monkeypatch, change, cause
):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for name, speakers in {"train": "abcd", "test": "e"}.items():
        Path(name).mkdir()
        for age, speaker in enumerate(speakers, start=6):
            audio = tmp_path / f"{speaker}.wav"
            soundfile.write(audio, rng.uniform(-1, 1, 8000), 16000)
            for table, value in {"wav.scp": audio, "utt2spk": speaker, "utt2age": age}.items():
                with Path(name, table).open("a") as file:
                    print(f"{speaker}-1 {value}", file=file)
    assert check(monkeypatch) is None
    with monkeypatch.context() as patch:
        patch.setattr("voxage.stages.feasibility.check_sets", None)
        assert check(monkeypatch) is None
    change()
    assert cause in check(monkeypatch)
