"""Which column is which."""

import json
import re
import shlex
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from functools import cache

from voxage.data.settings import Column

TIME_COLUMNS: tuple[Column, ...] = ("start", "end", "duration")
# A set column under one of these headers holds yes or no.
TEST_FLAGS = ("istest", "intest", "testset", "testspeaker", "heldout", "holdout")
# The seconds that a bare number counts, by the end of its header. ELAN writes ss.msec.
_UNITS = dict.fromkeys(("s", "sec", "secs", "seconds", "ssmsec", "mmss", "hhmmss", "hhmmssms"), 1.0)
_UNITS |= dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3)
_UNITS |= dict.fromkeys(("min", "mins", "minutes"), 60.0)
_TIME_STEMS = {
    "start": "start|begin|onset|segmentstart|segstart|tstart|timestart|startoffset|tmin|xmin",
    "end": "end|stop|finish|segmentend|segend|tend|timeend|endoffset|tmax|xmax",
    "duration": "duration|dur|length|len|segmentduration|segmentlength",
    "offset": "offset",
}
_TIME_HEADERS = {
    name: re.compile(rf"(?:{stems})(?:time)?(?:in)?({'|'.join(_UNITS)})?")
    for name, stems in _TIME_STEMS.items()
}

# Best first, and compared without case, spaces or punctuation. A bare "id" or "name" is not taken
# for the speaker: if it named the row, one person would end up in both sets.
SPELLINGS: dict[Column, str] = {
    "file": "file filename filepath path audio audiofile audiofilename audiopath audiofilepath wav "
    "wavfile wavpath soundfile recordingfile recording clip files",
    "speaker": "speaker speakerid spk spkid spkr speakername speakercode clientid participant "
    "participantid subject subjectid child childid patient patientid talker person personid",
    "age": "age ageyears ageinyears ageyrs ageyr agey ageyearsmonths ageym ageyymm speakerage "
    "childage ageatrecording chronologicalage years",
    "months": "agemonths ageinmonths agemonth agemos agemo agemths agem months",
    "birth_date": "birthdate dateofbirth dob birthday born",
    "recording_date": "recordingdate dateofrecording daterecorded recorddate recdate recordedon "
    "recorded testdate dateoftest sessiondate date",
    "gender": "gender sex speakergender speakersex gendermf genderfm sexmf sexfm",
    "set": "set split subset partition traintest " + " ".join(TEST_FLAGS),
    "channel": "channel chan side",
    "text": "text transcript transcription sentence prompt",
}


def find_columns(header: Sequence[str], named: Mapping[Column, str]) -> dict[Column, int]:
    """Map each column that the header has to its position.

    `named` overrides the spellings, and an empty name there means that there is no such column.
    """
    positions = {plain_name(cell): i for i, cell in reversed(list(enumerate(header)))}
    positions.pop("", None)
    columns = {c: positions.get(plain_name(name)) for c, name in named.items()}
    free = {name: i for name, i in positions.items() if i not in columns.values()}

    def timed(name: str) -> int | None:
        return min(
            (i for cell, i in free.items() if _TIME_HEADERS[name].fullmatch(cell)), default=None
        )

    usual = {
        column: next((free[name] for name in spellings.split() if name in free), None)
        for column, spellings in SPELLINGS.items()
    }
    columns = usual | {column: timed(column) for column in TIME_COLUMNS} | columns
    # An offset is where speech ends if it follows an onset, and else where a segment starts.
    offset: Column = "start" if columns["start"] is None else "end"
    is_like_nemo = offset == "start" and columns["duration"] is not None
    if columns[offset] is None and (offset not in named or is_like_nemo):
        columns[offset] = timed("offset")
    if named.get("start") == "" and "end" not in named:  # it is a time of day, as the start is
        columns["end"] = None
    return {column: index for column, index in columns.items() if index is not None}


def find_speaker_columns(header: Sequence[str], named: Mapping[Column, str]) -> dict[Column, int]:
    """As `find_columns`, for a table of speakers. There, a bare id can only be the speaker's."""
    names = [plain_name(cell) for cell in header]
    columns = find_columns(
        header, {c: n for c, n in named.items() if plain_name(n) in ("", *names)}
    )
    return {"speaker": names.index("id"), **columns} if "id" in names else columns


@cache
def header_unit(header: str) -> float | None:
    """The seconds in the unit that a time column's header ends with, if it names one."""
    for pattern in _TIME_HEADERS.values():
        if match := pattern.fullmatch(plain_name(header)):
            return _UNITS.get(match[1])
    return _UNITS.get(plain_name(re.split(r"[ _(\[]", header)[-1]))


def gives_ages(columns: Collection[Column]) -> bool:
    both_dates = "birth_date" in columns and "recording_date" in columns
    return "age" in columns or "months" in columns or both_dates


def plain_name(cell: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", cell).casefold())


def mapping_hint(column: Column, header: str = "HEADER") -> str:
    value = header if re.fullmatch(r"[^\W\d][\w ]*", header) else json.dumps(header)
    return "--set " + shlex.quote(f"data.table.columns.{column}={value}")
