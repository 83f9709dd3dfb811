"""What users wait for at the prompt."""

from functools import cache

from benchmarks.corpora import RECIPES
from benchmarks.experiment import Experiment
from benchmarks.timing import best_of, timed, workload


def demos(corpora):
    for rate, recipe in RECIPES.items():
        yield f"{recipe}: {_demo(corpora, rate)[1]}"


def predict(corpora):
    """With the models of the recipes' demos."""
    yield f"voxage --help: {best_of(3, 'voxage --help').wall:.2f} s"
    for rate, recipe in RECIPES.items():
        model, _ = _demo(corpora, rate)
        cold = best_of(3, f"voxage predict {model} {corpora.files(rate)[0]}").cpu
        loaded = float(timed(workload("predict", model, *corpora.files(rate, 1))).output)
        yield f"{recipe}: one file {cold:.2f} s cold; loaded, {loaded:.0f}x real time"
        for hours in (1, corpora.hours):
            cost = timed(f"voxage predict {model} {corpora.data(rate, hours)} || true")
            yield f"{recipe}, {hours:g} h: {cost}"


def evaluate(corpora):
    model, _ = _demo(corpora, 16000)
    for hours in (0.25, corpora.hours):
        table, out = corpora.table(16000, hours), corpora.empty("evaluate")
        yield f"{hours:g} h: {timed(f'voxage evaluate {model} {table} {out}')}"


def validate(corpora):
    data = corpora.empty("validate")
    names = [f"s{number // 100:04d}-{number:06d}" for number in range(100_000)]
    wav = corpora.files(16000)[0]
    (data / "wav.scp").write_text("".join(f"{name} {wav}\n" for name in names))
    (data / "utt2spk").write_text("".join(f"{name} {name[:5]}\n" for name in names))
    (data / "utt2age").write_text("".join(f"{name} 9\n" for name in names))
    yield f"100,000 utterances: {best_of(2, f'validate_data.py {data}').cpu:.1f} s"


@cache
def _demo(corpora, rate):
    """The demo's model, and what it cost."""
    folder = corpora.empty(RECIPES[rate])
    return folder / "exp/model.h5", Experiment(RECIPES[rate], folder).run()
