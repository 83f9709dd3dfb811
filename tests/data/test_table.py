import csv
import io
import shutil
import tempfile
from datetime import date
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P

from voxage.base.errors import VoxageError
from voxage.data.settings import DataSettings
from voxage.data.table import find_table, read_table, read_table_corpus

FILES = ["04 first.wav", "Zoë.WAV", "class 2/09.flac"]
LABELS = [("04", 5.5, "m"), ("05", 8.25, "f"), ("09", 11.83, "f")]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "class 2").mkdir()
    for name in FILES:
        (tmp_path / name).touch()
    return tmp_path


def read(folder, text, need_ages=True, encoding="utf-8", **options):
    (folder / "t.csv").write_bytes(text.encode(encoding))
    return read_table(folder / "t.csv", DataSettings(table=options), need_ages=need_ages)


def labels(utterances):
    return [(u.speaker, round(u.age, 2), u.gender) for u in utterances]


TABLES = {
    "semicolons": "Spring;;;\r\n;;;\r\nFile;Child ID;Age;Sex\r\n04 first.wav;04;5,5;Male\r\n"
    'Zoë.WAV;05;"8;3";Female\r\nclass 2\\09.flac;09;11,83;female\r\n;;;\r\nMean;;8,5;\r\n',
    "years;months": "File name, Speaker ID, Age, Gender\n04 first, 04, 5;6, boy\n\n"
    "zoe\u0308.wav, 05, 8;3, girl\nclass 2/09.flac, 09, 11;10, girl\n# checked\n",
    "months": "path\tspeaker\tAge (months)\tsex\r04 first.wav\t04\t66\tM\r"
    "Zoë.WAV\t05\t99\tF\rclass 2/09.flac\t09\t142\tF",
    "two columns": 'sep=|\nfile|speaker|years|months|sex\n04 first.wav|="04"|5|6|m|\n'
    "Zoë.WAV|'05|8|3|f|\nclass 2/09.flac|09|11|10|f|\n",
    "dates": "file,speaker,DOB,date,sex\n04 first.wav,04,1/2/2015,7/3/2020,m\n"
    "Zoë.WAV,05,1/20/2012,4/20/2020,f\nclass 2/09.flac,09,2008-06-01,1 Apr 2020,f\n",
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", TABLES)
def test_tables_as_people_save_them(folder, kind, encoding):
    utterances = read(folder, TABLES[kind], encoding=encoding)
    assert labels(utterances) == LABELS
    assert [u.source.location for u in utterances] == [str(folder / name) for name in FILES]


def test_workbooks(folder):
    book = openpyxl.Workbook()
    book.active.append(["About these recordings"])
    sheet = book.create_sheet("data")
    for row in [["Clinic"], [], ["File", "Speaker", "Born", "Recorded"]]:
        sheet.append(row)
    sheet.append([FILES[1], 5, date(2012, 3, 4), date(2020, 3, 4)])
    book.save(folder / "t.xlsx")
    assert labels(read_table(folder / "t.xlsx", DataSettings())) == [("5", 8, None)]
    sheet.append([FILES[0], 4, "soon", date(2020, 3, 4)])
    book.copy_worksheet(sheet)
    book.save(folder / "t.xlsx")
    with pytest.raises(VoxageError, match=r"data\.table\.sheet=data"):
        read_table(folder / "t.xlsx", DataSettings())
    with pytest.raises(VoxageError, match="row 5: 'soon' is not a date"):
        read_table(folder / "t.xlsx", DataSettings(table={"sheet": "data"}))

    document, table = OpenDocumentSpreadsheet(), Table(name="data")
    for texts in [["file", "speaker", "age"], [FILES[1], "05", "8;3"]]:
        table.addElement(row := TableRow())
        for text in texts:
            row.addElement(cell := TableCell(valuetype="string"))
            cell.addElement(P(text=text))
    document.spreadsheet.addElement(table)
    document.save(str(folder / "t.ods"))
    assert labels(read_table(folder / "t.ods", DataSettings())) == [("05", 8.25, None)]


HEADER = "file,speaker,age"
A, B = FILES[:2]


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        (
            f"{HEADER}\n{A},a,7;14\n\n{B},b,2018\nx.wav,,-3",
            ["row 2: age '7;14'", "row 4: age '2018'"],
        ),
        (f"{HEADER}\nx.wav,,-3\n{A},a,5", ["no file 'x.wav'", "row 2: no speaker", "age '-3'"]),
        (f"{HEADER}\n{A},a,7,5\n{B},b,8", ["row 2: more cells"]),
        (f"{HEADER},notes\n{A},a,7,5,\n{B},b,8,", ["row 2: more cells"]),
        (f'{HEADER},text\n{A},a,7,"so\n{B},b,8,yes', ["row 2: a quote"]),
        (f"{HEADER}\n{A},a,7.10\n{B},b,7.3", ["row 2", "years.months"]),
        (f"{HEADER}\n{A},a,\n{B},b,8", ["row 2", "skip_unlabelled=true"]),
        (f"{HEADER}\n{A},a,adult", ["""'data.table.ages={"adult": YEARS}'"""]),
        (f"{HEADER},set\n{A},a,7,train\n{B},a,8,Test", ["rows 2, 3: speaker a is in both"]),
        (f"{HEADER},sex\n{A},a,7,f\n{B},a,8,m", ["speaker a is both f and m"]),
        (f"{HEADER},sex\n{A},a,7,1", ["gender '1'"]),
        (f"{HEADER}\n{A},007,7\n{B},7,8", ["look like one person"]),
        (f"{HEADER}\n{A},a,7\n./{A},b,7", ["rows 2, 3", "listed twice"]),
        (f"{HEADER},channel\n{A},a,7,1", ["from 0 or from 1"]),
        (f"{HEADER},start,end\n{A},a,7,3,2", ["not a stretch of time"]),
        (f"{HEADER},start,dur\n{A},a,7,3,0", ["start '3' with dur '0' is not a stretch"]),
        (f'{HEADER},start,end\n{A},a,7,0.5,"1,250"', ["end '1,250' may have a thousands"]),
        (f"{HEADER},start,end_sample\n{A},a,7,1,9000", ["but 'end_sample' is not"]),
        (f"{HEADER},start\n{A},a,7,soon", ["start 'soon' is not in seconds"]),
        (f"{HEADER},start_time\n{A},a,7,09:30", ["'start_time' may hold times of day"]),
        (f"{HEADER},Start,End\n{A},a,7,14:05:10,14:20:00", ["'Start' may hold times of day"]),
        (f"{HEADER},start,duration\n{A},a,7,9:30,600", ["'start' may hold times of day"]),
        (f"{HEADER},set\n{A},a,7,dev\n{B},a,8,test", ["speaker a is in both dev and test"]),
        (f"{HEADER},set\n{A},a,7,train\n{B},b,8,", ["row 3: no set"]),
        (f"{HEADER},set\n{A},a,7,pilot", ["set 'pilot'"]),
        (f"{HEADER},age\n{A},a,7,8", ["two columns named 'age'"]),
        (f"file,id,Alter\n{A},a,7", ["data.table.columns.age", "one_speaker_per_file=true"]),
        (f"file,speaker,dob,date\n{A},a,04/03/2018,05/06/2024", ["date_order=day_first"]),
        (f"Datei;Alter\n{A};7", ["['Datei', 'Alter']", "data.table.columns.file"]),
        (HEADER, ["no rows"]),
        ("", ["empty"]),
    ],
)
def test_refusals_name_the_rows_the_cause_and_the_fix(folder, text, causes):
    with pytest.raises(VoxageError) as caught:
        read(folder, text)
    assert [cause for cause in causes if cause not in str(caught.value)] == []


def test_options_settle_what_a_table_leaves_open(folder):
    text = f"Datei;Geburt;date\n{B};04/03/2018;04/09/2024"
    columns = {"file": "datei", "birth_date": "Geburt"}
    options = {"columns": columns, "date_order": "day_first", "one_speaker_per_file": True}
    assert labels(read(folder, text, encoding="cp1252", **options)) == [(B, 6.5, None)]


def test_ages_that_are_ranges(folder):
    rows = zip(FILES, "abc", ["Twenties", "10-12", "adult"], strict=True)
    utterances = read(folder, "\n".join([HEADER, *map(",".join, rows)]), ages={"adult": "18+"})
    assert [u.age_range for u in utterances] == [(20, 30), (10, 13), (18, 120)]
    assert [u.age for u in utterances] == [25, 11.5, 49]


def test_settings_are_recorded_as_voxage_0_1_recorded_them():
    recorded = {"columns": {}, "sheet": None, "date_order": None, "ages": {"teens": 15.0}}
    recorded |= {"one_speaker_per_file": False, "skip_unlabelled": False}
    assert DataSettings(table={"ages": {"teens": 15}}).model_dump(mode="json")["table"] == recorded
    assert DataSettings(table={"audio_dir": "wavs"}).model_dump()["table"]["audio_dir"] == "wavs"


def test_common_voice(tmp_path):
    (tmp_path / "clips").mkdir()
    rows = ["client_id\tpath\tsentence\tage\tgender"]
    for n, age in enumerate(["twenties", "", "teens", "Sixties"]):
        (tmp_path / f"clips/{n}.mp3").touch()
        rows.append(f'c{n}\t{n}.mp3\t"Well, she said\t{age}\tfemale_feminine')
    (tmp_path / "validated.tsv").write_text("\n".join(rows))
    table = {"ages": {"teens": None, "twenties": 25, "sixties": 65}, "skip_unlabelled": True}
    corpus = read_table_corpus(tmp_path / "validated.tsv", DataSettings(table=table))
    assert labels(corpus.utterances) == [("c0", 25, "f"), ("c3", 65, "f")]
    assert +corpus.dropped == {"rows with no age": 2}


@pytest.mark.parametrize("channels", [("A", "b"), ("0", "1"), ("1", "2"), ("left", "right")])
def test_sides_and_segments(folder, channels):
    rows = f"{A},a,7,{channels[0]},,1:02.5\n{A},b,8,{channels[1]},3,"
    a, b = read(folder, f"{HEADER},channel,start,end\n{rows}")
    assert [(s.channel, s.start, s.end) for s in (a.source, b.source)] == [
        (0, 0, 62.5),
        (1, 3, None),
    ]
    assert a.id != b.id and a.recording != b.recording


@pytest.mark.parametrize(
    ("header", "cells", "span"),
    [
        ("offset,duration", "0.5,1.2", (0.5, 1.7)),
        ("start,duration", "0.5,1.2", (0.5, 1.7)),
        ("onset,offset", "0.5,1.7", (0.5, 1.7)),
        ("start,end,duration", "0.5,1.7,300", (0.5, 1.7)),
        ("start,end,length", "0.5,,1.2", (0.5, 1.7)),
        ("start_ms,Duration (ms)", "500,1200", (0.5, 1.7)),
        ("Begin Time - ss.msec,End Time - msec", "0.5,1700", (0.5, 1.7)),
        ("tmin,tmax", "0.5,1.7", (0.5, 1.7)),
        ("start,end", "0 days 00:00:00.500000,0 days 00:00:01.700000", (0.5, 1.7)),
        ("start,end", "0 days,NaT", (0, None)),
        ("start,end", "500 ms,1m 2.5s", (0.5, 62.5)),
        ("start,end", "P0DT0H0M0.5S,PT1H", (0.5, 3600)),
        ("start,end", "1:30,2:00", (90, 120)),
        ("start (mm:ss),end", "09:30,09:45", (570, 585)),
        ("start_time,end_time", "9:30 AM,9:45 AM", (0, None)),
        ("start,duration", "2024-03-01 09:30:00,12", (0, None)),
        ("start_time,offset,duration", "2024-03-01T09:30Z,0.5,1.2", (0.5, 1.7)),
        ("start_time,onset,offset", "9h30,0.5,1.7", (0.5, 1.7)),
        ("duration", "12", (0, None)),
    ],
)
def test_spans_as_other_tools_write_them(folder, header, cells, span):
    (utterance,) = read(folder, f"file,{header}\n{A},{cells}", need_ages=False)
    assert (utterance.source.start, utterance.source.end) == span


def test_a_setting_or_a_second_segment_settles_what_09_30_is(folder):
    def spans(rows, **columns):
        utterances = read(folder, f"file,start,end\n{rows}", need_ages=False, columns=columns)
        return [(u.source.start, u.source.end) for u in utterances]

    assert spans(f"{A},09:30,09:45", start="") == [(0, None)]
    assert spans(f"{A},09:30,09:45", start="start") == [(570, 585)]
    assert spans(f"{A},09:30,09:45\n{A},10:00,") == [(570, 585), (600, None)]


def test_paths_from_another_computer(folder):
    cells = [rf"C:\lab\{A}", r"\\server\share\Class 2\09.flac", f"/Volumes/gone/{B}"]
    utterances = read(folder, "\n".join(["file", *cells]), need_ages=False)
    assert [u.source.location for u in utterances] == [str(folder / FILES[n]) for n in (0, 2, 1)]
    (found,) = read(folder, f"{HEADER}\nD:\\09.flac,a,7", audio_dir="class 2")
    assert found.source.location == str(folder / FILES[2])
    with pytest.raises(VoxageError, match=r"(?s)row 2: there is no file.*row 3: there is no file"):
        read(folder, f"{HEADER}\nC:\\anna\\{A},a,7\nC:\\ben\\{A},b,8")


def test_labels_in_a_second_table_of_speakers(folder):
    files = f"file,speaker,date\n{A},04,2020-03-01\n{B},Ben,2020-03-01"
    speakers = "ID;DOB;sex\n4;2014-03-01;f\nben;2012-03-01;m\n9;;\n"
    (folder / "people.csv").write_text(speakers)
    assert labels(read(folder, files)) == [("04", 6, "f"), ("Ben", 8, "m")]
    corpus = read_table_corpus(find_table(folder, DataSettings().table), DataSettings())
    assert corpus.label_files == [folder / "t.csv", folder / "people.csv"]
    assert "people.csv" in corpus.notes[1]
    with pytest.raises(VoxageError, match=r"row 3: no age for speaker Bob in people\.csv"):
        read(folder, files.replace("Ben", "Bob"))

    (folder / "later.csv").write_text(speakers + "4;2015-03-01;f")
    with pytest.raises(VoxageError, match=r"data\.table\.speakers=later\.csv"):
        read(folder, files)
    with pytest.raises(VoxageError, match="row 2: speaker 04 has rows that differ"):
        read(folder, files, speakers="later.csv")


def test_labels_on_a_second_sheet(folder):
    book = openpyxl.Workbook()
    people = book.create_sheet("people")
    for row in [["Child", "Alter", "Sex"], [5, "6;", "f"]]:
        people.append(row)
    for row in [["File", "Child"], [A, 5]]:
        book.active.append(row)
    book.save(folder / "t.xlsx")
    settings = DataSettings(table={"columns": {"age": "Alter"}})
    assert labels(read_table(folder / "t.xlsx", settings)) == [("5", 6, "f")]


@pytest.mark.parametrize(
    ("header", "marks", "speakers", "tested", "note"),
    [
        ("set", ["test", "", "dev"], "abc", {"a"}, "1 marked dev and 1 whose set is blank"),
        ("set", ["", "test-clean", ""], "aab", {"a"}, "1 whose set is blank"),
        ("split", ["train", "Validation", "train"], "abc", {"b"}, "dev are the test set"),
        ("is_test", ["", "x", "no"], "abc", {"b"}, "set from 'is_test'"),
        ("set", ["train"] * 3, "abc", None, "not used"),
    ],
)
def test_sets_that_are_partly_marked(folder, header, marks, speakers, tested, note):
    rows = map(",".join, zip(FILES, speakers, "777", marks, strict=True))
    (folder / "t.csv").write_text("\n".join([f"{HEADER},{header}", *rows]))
    corpus = read_table_corpus(folder / "t.csv", DataSettings())
    assert corpus.test_speakers == tested
    assert note in corpus.notes[-1]


def test_prediction_needs_only_files_and_never_runs_them(folder):
    utterances = read(folder, "file\nzoë.wav\ngone, too.wav\nrm x |\n", need_ages=False)
    assert [u.id for u in utterances] == ["zoë.wav", "gone, too.wav", "rm x |"]
    assert not any(u.source.is_command for u in utterances)
    assert read(folder, "file,age\nx.wav,old", need_ages=False)[0].age is None


@given(
    st.lists(
        st.tuples(st.text("abäéñß0;,|\"' ", max_size=6), st.integers(13, 1000)),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["{}", "{};{}", "{},{}"]),
    st.permutations(range(3)),
)
def test_any_dialect_gives_what_was_written(people, separator, encoding, age_form, order):
    rows, expected = [["File", "Speaker", "Age"]], []
    for n, (name, months) in enumerate(people):
        parts = divmod(months, 12) if ";" in age_form else (months / 12,)
        if "," in age_form:
            parts = str(months / 12).split(".")
        rows.append([f"{n}.wav", f"s{n}{name}x", age_form.format(*parts)])
        expected.append((" ".join(f"s{n}{name}x".split()), pytest.approx(months / 12, abs=1e-5)))
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([row[i] for i in order] for row in rows)
    with tempfile.TemporaryDirectory() as scratch:
        utterances = read(Path(scratch), text.getvalue(), False, encoding)
    assert [(u.speaker, u.age) for u in utterances] == expected


@given(st.text('a7.,;:/~-"\t\n\0', max_size=40))
def test_any_rows_give_utterances_or_a_message(body):
    with tempfile.TemporaryDirectory() as scratch:
        try:
            assert read(Path(scratch), f"file,age,dob,date,channel,start\n{body}", False)
        except VoxageError as error:
            assert "row" in str(error)


@pytest.mark.slow
def test_sample_tables(shared, tmp_path):
    shutil.copytree(shared / "inputs/tables", tmp_path / "t")
    folder = tmp_path / "t"
    folder.chmod(0o755)
    tables = sorted(folder.iterdir())
    (folder / "group b").mkdir()
    for name in ["007 take 1.wav", "007 take 2.wav", "Jürgen.WAV", "group b/012.flac"]:
        (folder / name).touch()
    expected = labels(read_table(folder / "clean.csv", DataSettings()))
    for table in tables:
        if table.name.startswith("refuse_"):
            with pytest.raises(VoxageError, match="row"):
                read_table(table, DataSettings())
        else:
            assert labels(read_table(table, DataSettings())) == expected
