"""A recipe's work directory, run and timed through run.sh."""

import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpora import RECIPES
from benchmarks.timing import cheapest, timed
from voxage.base.locate import locate

# Only the recordings themselves are embedded, as the peers do.
PLAIN = ("crops.seconds=[]", "augmentation.enabled=false")
OUTPUTS = {2: ["features"], 3: ["ubm"], 4: ["embedders", "vectors"]}


@dataclass(frozen=True)
class Experiment:
    recipe: str
    folder: Path

    @classmethod
    def start(cls, recipe, folder, corpus, corpus_dir, settings=(), stop_stage=1):
        experiment = cls(recipe, folder)
        options = ["--corpus", corpus, "--corpus-dir", corpus_dir, "--stop-stage", stop_stage]
        experiment.run(*options, *(f"--set={setting}" for setting in settings))
        return experiment

    @classmethod
    def on_table(cls, corpora, rate, hours=None, settings=PLAIN, stop_stage=1, suffix=".wav"):
        table, folder = corpora.table(rate, hours, suffix), corpora.empty("experiment")
        return cls.start(RECIPES[rate], folder, "table", table, settings, stop_stage)

    def run(self, *options):
        command = [locate("egs") / self.recipe / "run.sh", "--work-dir", self.folder, *options]
        return timed(shlex.join(map(str, command)))

    def stage(self, *numbers, nj=1, runs=1):
        """The cost of one run.sh from the first stage to the last, with those named still to do."""

        def afresh():
            for name in (name for number in numbers for name in OUTPUTS.get(number, [])):
                shutil.rmtree(self.folder / "exp" / name, ignore_errors=True)
            return self.run("--stage", numbers[0], "--stop-stage", numbers[-1], "--nj", nj)

        return cheapest(afresh() for _ in range(runs))

    def megabytes(self):
        return sum(path.stat().st_size for path in self.folder.rglob("*") if path.is_file()) / 1e6
