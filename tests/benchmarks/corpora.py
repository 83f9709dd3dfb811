"""Real recordings, repeated into data directories of any length."""

import shutil
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

import soundfile

from voxage.audio.recording import AUDIO_SUFFIXES


@dataclass(frozen=True, eq=False)
class Corpora:
    """`folders` maps a sample rate to recordings at that rate."""

    folders: dict[int, Path]
    hours: float
    scratch: Path

    @cache  # noqa: B019 - there is one instance, which lives as long as the process
    def wavs(self, rate):
        """Each recording as a 16-bit WAV file, with its length in seconds."""
        folder = self.scratch / f"wav{rate}"
        folder.mkdir(parents=True, exist_ok=True)
        paths = [p for p in self.folders[rate].rglob("*") if p.suffix.lower() in AUDIO_SUFFIXES]
        found = []
        for number, path in enumerate(sorted(paths)):
            wav = folder / f"{number}.wav"
            if not wav.exists():
                soundfile.write(wav, soundfile.read(path)[0].clip(-1, 1), rate, "PCM_16")
            found.append((wav, soundfile.info(wav).duration))
        return found

    def data(self, rate, hours=None, per_speaker=1):
        """A data directory in which each repeat is a link with a name of its own."""
        hours = hours or self.hours
        folder = self.scratch / f"data-{rate}-{hours:g}-{per_speaker}"
        if (folder / "utt2spk").exists():
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "audio").mkdir(parents=True)
        names, total = [], 0
        for wav, seconds in cycle(self.wavs(rate)):
            if total >= hours * 3600:
                break
            names.append(f"s{len(names) // per_speaker:06d}-{len(names):06d}")
            (folder / f"audio/{names[-1]}.wav").hardlink_to(wav)
            total += seconds
        (folder / "wav.scp").write_text("".join(f"{n} {folder}/audio/{n}.wav\n" for n in names))
        (folder / "utt2spk").write_text("".join(f"{n} {n.split('-')[0]}\n" for n in names))
        return folder

    def empty(self, name):
        folder = self.scratch / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder
