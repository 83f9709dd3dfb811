"""Small trees in the layouts of LDC's releases, and SPHERE files to put in them."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile

from support.shorten import encode
from voxage.data.voices import make_voice, speak

RATE = 8000
CALLDATA_HEADER = (
    "CALL_ID,DATE_TIME,TOPICID,SIG_GRADE,CNV_GRADE,"
    "APIN,ASX.DL,APHNUM,APHSET,APHTYP,BPIN,BSX.DL,BPHNUM,BPHSET,BPHTYP"
)


@dataclass
class Caller:
    """`turns` are int16 arrays at 8 kHz, or else synthetic. `audited` is the sex that was heard."""

    number: int
    age: int | None
    gender: str
    turns: list | None = None
    audited: str | None = None

    def speech(self, seconds):
        if self.turns:
            return self.turns
        rng = np.random.default_rng(self.number)
        voice = make_voice(self.age or 40, self.gender, RATE, rng)
        return [speak(voice, seconds, rng) for _ in range(2)]


def paired_callers(count, ages=(20, 40, 60)):
    """Calls between a woman and a man, even over the age groups."""
    return [
        tuple(Caller(1000 + 2 * n + side, ages[n % 3] + n % 5, "fm"[side]) for side in (0, 1))
        for n in range(count)
    ]


def converse(callers, seconds):
    """Return (n, 2) samples in which the callers take turns, and each (start, end, side)."""
    pieces, marks, position = [], [], 0
    for turns in zip(*(caller.speech(seconds) for caller in callers), strict=False):
        for side, turn in enumerate(turns):
            pieces.append(np.outer(turn, np.eye(2, dtype=np.int16)[side]))
            marks.append((position / RATE, (position + len(turn)) / RATE, "AB"[side]))
            position += len(turn)
    return np.concatenate(pieces), marks


def write_sphere(path, samples, *, shorten=False):
    """Write (n, channels) int16 samples as mu-law, or as PCM compressed by shorten."""
    if shorten:
        coding, width, order, body = "pcm,embedded-shorten-v2.00", 2, "01", encode(samples)
    else:
        raw = io.BytesIO()
        soundfile.write(raw, samples, RATE, "ULAW", format="RAW")
        coding, width, order, body = "ulaw", 1, "1", raw.getvalue()
    header = (
        f"NIST_1A\n   1024\nsample_count -i {len(samples)}\nsample_n_bytes -i {width}\n"
        f"channel_count -i {samples.shape[1]}\nsample_byte_format -s{len(order)} {order}\n"
        f"sample_rate -i {RATE}\nsample_coding -s{len(coding)} {coding}\nend_head\n"
    )
    _write(path, header.ljust(1024).encode() + body)


def write_fisher(root, calls, *, first_call=1, part=1, transcripts=True, shorten=False, seconds=1):
    """Write one part of Fisher. `calls` holds a pair of Callers for each call."""
    text_root = root / f"fe_03_p{part}_tran"
    call_rows, pin_rows = [CALLDATA_HEADER], {}
    for number, callers in enumerate(calls, first_call):
        name, folder = f"fe_03_{number:05d}", f"{number // 100:03d}"
        samples, marks = converse(callers, seconds)
        audio = root / f"fe_03_p{part}_sph1/audio/{folder}/{name}.sph"
        write_sphere(audio, samples, shorten=shorten)
        if transcripts:
            turns = [f"{start:.2f} {end:.2f} {side}: so um yes\n" for start, end, side in marks]
            _write_lines(text_root / f"data/trans/{folder}/{name}.txt", [f"# {name}.sph", *turns])
            _write_lines(text_root / f"data/bbn_orig/{folder}/{name}.txt", ["0.1 0.2 A: not this"])
        sides = [f"{c.number},{c.audited or c.gender}.a,,," for c in callers]
        call_rows.append(f"{number:05d},20021216_171543,ENG01,4,4,{','.join(sides)}")
        for c in callers:
            pin_rows[c.number] = f"{c.number},{c.gender.upper()},{c.age or 'NA'},16,English,PA,1,"
    _write_lines(text_root / f"doc/fe_03_p{part}_calldata.tbl", call_rows)
    _write_lines(text_root / "doc/fe_03_pindata.tbl", ["PIN,SEX,AGE,,,,,", *pin_rows.values()])
    return root


def write_switchboard(root, calls, *, first_call=2001, transcripts=False, seconds=1):
    call_rows, caller_rows = [], {}
    for number, callers in enumerate(calls, first_call):
        samples, marks = converse(callers, seconds)
        name = f"sw0{number}.sph"
        write_sphere(root / "swb1_d1/data" / (name.upper() if number % 2 else name), samples)
        for side in "AB" if transcripts else "":
            stem = f"sw{number}{side}-ms98-a"
            lines = [
                f"{stem}-{n:04d} {start:.6f} {end:.6f} {'well yes' if who == side else '[silence]'}"
                for n, (start, end, who) in enumerate(marks, 1)
            ]
            _write_lines(root / f"swb_ms98_transcriptions/{number}/{stem}-trans.text", lines)
        a, b = (caller.number for caller in callers)
        call_rows.append(f'{number}, "Y", {a}, {b}, 303, 1, "910304", 1218, 1222, 1, 2, "a, b"')
        for c in callers:
            sex = "FEMALE" if c.gender == "f" else "MALE"
            born = 1991 - c.age if c.age else ""
            caller_rows[c.number] = f'{c.number}, 32, "N", "{sex}", {born}, "WESTERN", 2, 0, "CASH"'
    _write_lines(root / "tables/conv_tab.csv", call_rows)
    _write_lines(root / "tables/caller_tab.csv", caller_rows.values())
    return root


def _write_lines(path, lines):
    _write(path, "".join(f"{line}\n" for line in lines).encode())


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
