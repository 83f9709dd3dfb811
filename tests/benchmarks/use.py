"""What users wait for at the prompt."""

from benchmarks.timing import best_of, timed, workload
from voxage.base.locate import locate


def predict(corpora):
    """With the recipes' default models, trained on the demo."""
    yield f"voxage --help: {best_of(3, 'voxage --help').wall:.2f} s"
    for recipe, rate in (("children_age", 16000), ("fisher_age", 8000)):
        work = corpora.empty(recipe)
        demo = timed(f"{locate('egs')}/{recipe}/run.sh --work-dir {work}")
        yield f"{recipe} demo: {demo.wall:.0f} s on all cores"
        data = corpora.data(rate, 1)
        first = min(data.glob("audio/*"))
        for model in [*work.glob("exp/systems/baseline/*"), *work.glob("exp/systems/wppca-20/*")]:
            cold = best_of(3, f"voxage predict {model} {first}").wall
            loaded = float(timed(workload("predict", model, data)).output)
            folder = best_of(2, f"voxage predict {model} {data}/audio || true").wall
            yield (
                f"{recipe} {model.parent.name}: one file {cold:.2f} s cold; loaded {loaded:.0f}x"
                f" real time; an hour's folder {folder:.1f} s on all cores"
            )


def validate(corpora):
    data = corpora.empty("validate")
    names = [f"s{number // 100:04d}-{number:06d}" for number in range(100_000)]
    wav = corpora.wavs(16000)[0][0]
    (data / "wav.scp").write_text("".join(f"{name} {wav}\n" for name in names))
    (data / "utt2spk").write_text("".join(f"{name} {name[:5]}\n" for name in names))
    (data / "utt2age").write_text("".join(f"{name} 9\n" for name in names))
    yield f"100,000 utterances: {best_of(2, f'validate_data.py {data}').cpu:.1f} s"
