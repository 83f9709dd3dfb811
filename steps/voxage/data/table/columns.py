"""Which column is which."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from voxage.data.settings import Column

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
    "set": "set split subset partition traintest",
    "channel": "channel chan side",
    "start": "start starttime starts startsec startseconds starttimes begin onset",
    "end": "end endtime ends endsec endseconds endtimes stop",
    "text": "text transcript transcription sentence prompt",
}


def find_columns(header: Sequence[str], named: Mapping[Column, str]) -> dict[Column, int]:
    """Map each column that the header has to its position. `named` overrides the spellings."""
    names = [plain_name(cell) for cell in header]
    reserved = {plain_name(name) for name in named.values()}
    columns = {}
    for column, spellings in SPELLINGS.items():
        usual = [name for name in spellings.split() if name not in reserved]
        wanted = [plain_name(named[column])] if column in named else usual
        if found := next((name for name in wanted if name and name in names), None):
            columns[column] = names.index(found)
    return columns


def plain_name(cell: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", cell).casefold())


def mapping_hint(column: Column) -> str:
    return f"--set 'data.table.columns.{column}=HEADER'"
