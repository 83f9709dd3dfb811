import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import pytest

from voxage.prediction.output import RowWriter
from voxage.prediction.parallel import TASKS_AHEAD_PER_THREAD, ordered_map

STORED = Path(__file__).with_name("format_1")


def test_rows_come_before_the_end_and_ctrl_c_keeps_them(tmp_path):
    shutil.copy(STORED / "voice.flac", tmp_path)
    (tmp_path / "wav.scp").write_text(f"a {tmp_path}/voice.flac\nb sleep 600 |\nc sleep 601 |\n")
    words = ["voxage", "predict", "--format=json", "--nj=2", STORED / "model.h5", tmp_path]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, start_new_session=True) as run:
        try:
            printed = "".join(islice(run.stdout, 4))
            run.send_signal(signal.SIGINT)
            assert run.wait(60) == 130
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
        (row,) = json.loads(printed + run.stdout.read())
    assert row["id"] == "a" and row["age_low"] < row["age"] < row["age_high"]


@pytest.mark.parametrize(
    ("form", "first", "whole"),
    [
        ("tsv", b"id\nJ\xfcrgen\n", b"id\nJ\xfcrgen\nZo\xc3\xab\n"),
        (
            "json",
            b'[\n  {\n    "id": "J\\\\xfcrgen"\n',
            json.dumps([{"id": r"J\xfcrgen"}, {"id": "Zoë"}], indent=2, ensure_ascii=False).encode()
            + b"\n",
        ),
    ],
)
def test_each_row_is_written_at_once_whatever_its_name(capfdbinary, form, first, whole):
    with RowWriter(form) as rows:
        rows.write({"id": os.fsdecode(b"J\xfcrgen")})
        assert capfdbinary.readouterr().out == first
        rows.write({"id": "Zoë"})
    assert first + capfdbinary.readouterr().out == whole


def test_few_tasks_are_taken_ahead_of_their_results():
    tasks = count()
    results = ordered_map(str, tasks, threads=2)
    assert list(islice(results, 100)) == list(map(str, range(100)))
    results.close()
    assert next(tasks) <= 100 + 2 * TASKS_AHEAD_PER_THREAD
