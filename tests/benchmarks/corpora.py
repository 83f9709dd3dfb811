"""Real recordings, repeated into corpora of any length. What is made is kept for later runs."""

import csv
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import soundfile
import soxr

SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")
# For each rate, the recipe that works at it, and invented ages that fill its groups.
RECIPES = {8000: "fisher_age", 16000: "children_age"}
AGES = {8000: range(18, 80, 3), 16000: range(6, 13)}
FILES_PER_SPEAKER = {8000: 1, 16000: 20}


@dataclass(frozen=True, eq=False)
class Corpora:
    """`folders` maps a sample rate to recordings at that rate."""

    folders: dict[int, Path]
    hours: float
    scratch: Path

    @cache  # noqa: B019 - there is one instance, which lives as long as the process
    def files(self, rate, hours=None, suffix=".wav"):
        """So many hours of files. Each repeat is 1% slower than the last, so no two are copies."""
        paths = sorted(p for p in self.folders[rate].rglob("*") if p.suffix.lower() in SUFFIXES)
        folder = self.scratch / f"{suffix[1:]}{rate}"
        folder.mkdir(parents=True, exist_ok=True)
        files, seconds = [], 0
        while seconds < (hours or self.hours) * 3600:
            number = len(files)
            files.append(folder / f"{number:06d}{suffix}")
            if not files[-1].exists():
                repeat, index = divmod(number, len(paths))
                samples = soundfile.read(paths[index], dtype="float32")[0]
                if repeat:
                    samples = soxr.resample(samples, rate, rate * (1 + repeat / 100))
                partial = folder / f"partial{suffix}"
                soundfile.write(partial, samples.clip(-1, 1), rate)
                partial.replace(files[-1])
            seconds += soundfile.info(files[-1]).duration
        return files

    def table(self, rate, hours=None, suffix=".wav"):
        """A spreadsheet of those files, with invented labels."""
        path = self.scratch / f"{suffix[1:]}{rate}-{hours or self.hours:g}.csv"
        with path.open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["file", "speaker", "age", "gender"])
            for number, audio in enumerate(self.files(rate, hours, suffix)):
                speaker, ages = number // FILES_PER_SPEAKER[rate], AGES[rate]
                table.writerow([audio, f"s{speaker}", ages[speaker % len(ages)], "fm"[speaker % 2]])
        return path

    def data(self, rate, hours=None):
        """A data directory of those files, each with a speaker of its own."""
        folder = self.empty(f"data{rate}-{hours or self.hours:g}")
        files = self.files(rate, hours)
        (folder / "wav.scp").write_text("".join(f"u{it.stem} {it}\n" for it in files))
        (folder / "utt2spk").write_text("".join(f"u{it.stem} u{it.stem}\n" for it in files))
        return folder

    def empty(self, name):
        folder = self.scratch / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder
