from support.data_dirs import write_noise
from support.recipes import ROOT, command

MODEL = ROOT / "tests/prediction/format_1/model.h5"


def test_options_may_stand_between_the_paths(tmp_path):
    first, second = (write_noise(tmp_path / f"{n}.wav", n) for n in (1, 2))
    done = command("voxage", "predict", MODEL, "--nj", 1, first, "--gender", "f", second, ok=False)
    assert [row.split("\t")[0] for row in done.stdout.splitlines()[1:]] == [str(first), str(second)]
