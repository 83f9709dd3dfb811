import base64
import io
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from support.experiments import (
    ADULTS,
    CHILDREN,
    idle_text,
    make_predictions,
    make_utterances,
    run_experiment,
    sweep,
    system,
    telling_text,
    write_experiment,
)
from voxage.base.errors import VoxageError
from voxage.base.locate import locate
from voxage.base.tsv import read_tsv
from voxage.data.datadir import write_data_dir
from voxage.evaluation.baselines import Baselines
from voxage.evaluation.experiment import evaluate
from voxage.evaluation.manifest import Manifest
from voxage.evaluation.predictions import Predictions
from voxage.evaluation.report.files import write_report
from voxage.evaluation.report.findings import warnings
from voxage.evaluation.report.outline import brief_report, full_report
from voxage.evaluation.report.render import print_report, to_html, to_markdown
from voxage.evaluation.report.view import View
from voxage.evaluation.results import read_results

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

CHILD_AGES = np.random.default_rng(0).integers(6, 16, (2, 50))
ADULT_AGES = np.random.default_rng(0).integers(18, 75, (2, 90))


def sets(ages, **options):
    return [make_utterances(name, each, **options) for name, each in zip("ab", ages, strict=True)]


def view_of(folder, *arguments, **changes):
    run_experiment(folder, *arguments, **changes)
    return View(Manifest.read(folder / "manifest.json"), read_results(folder / "results.tsv"))


def view_with(folder, table):
    """An experiment of one system with these predictions."""
    train, test = sets(CHILD_AGES)
    manifest = write_experiment(folder, [system("only")], train, test, CHILDREN)
    table.write(folder / "only.tsv")
    return View(manifest, evaluate(manifest, folder, Baselines(train, test, "speaker", 0), 0))


def terminal_text(view):
    console = Console(file=io.StringIO(), width=80)
    print_report(brief_report(view), console)
    return console.file.getvalue()


def plot_texts(page):
    images = map(base64.b64decode, re.findall(r'base64,([^"]+)"', page))
    return ["".join(ElementTree.fromstring(image).itertext()) for image in images]


def test_a_synthetic_sweep_has_every_part_and_says_synthetic_on_each(tmp_path):
    systems = sweep(["pca", "wppca"], [10, 40])
    skipped = [("pca_600", "too few vectors")]
    view = view_of(
        tmp_path, systems, *sets(ADULT_AGES), ADULTS, synthetic=True, skipped_cells=skipped
    )
    report = full_report(view, tmp_path)
    page, markdown, terminal = to_html(report), to_markdown(report), terminal_text(view)

    assert ["synthetic" in text for text in plot_texts(page)] == [True] * 5
    assert all("synthetic" in row["corpus"] for row in read_tsv(tmp_path / "results.tsv"))
    mae = view.get("wppca_40", "mae")
    for output in (page, markdown, terminal):
        assert "synthetic" in output
        assert "whole years" in output
        assert f"{mae.value:.2f} ({mae.low:.2f}, {mae.high:.2f})" in output
    for phrase in ("Milliseconds per vector", "too few vectors", "Inferred gender", "Female"):
        assert phrase in page
        assert phrase in markdown
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert "…" not in terminal
    assert to_html(full_report(view, tmp_path)) == page


def test_users_text_stays_text(tmp_path):
    name = r"_a<b>[red]$\x$|*c*&amp;`d`年"
    notes = ["<script>\n# x | [y](z) \x1b[2J"]
    systems = [system(name), system("other", reference=name, preferred=True)]
    view = view_of(tmp_path, systems, *sets(CHILD_AGES), CHILDREN, corpus=notes[0], notes=notes)
    report = full_report(view, tmp_path)
    page, terminal = to_html(report), terminal_text(view)
    rendered = MarkdownIt().enable("table").render(to_markdown(report))

    escaped = r"_a&lt;b&gt;[red]$\x$|*c*&amp;amp;`d`年"
    for html in (page, rendered):
        assert f">{escaped}</td>" in html
        assert not re.search("<(script|b|em|code)>|href=.z", html)
    assert name in plot_texts(page)[0]
    assert name in terminal
    assert "\x1b" not in terminal
    assert "synthetic" not in page + terminal + "".join(plot_texts(page))


@pytest.mark.parametrize(
    ("ages", "genders"), [([6, 9, 9, 12, 14], "f"), ([9], ""), ([12] * 25, "m"), ([6, 12] * 6, "")]
)
def test_tiny_test_sets_give_blanks(tmp_path, ages, genders):
    train, test = sets([CHILD_AGES[0], ages], genders=genders, text=idle_text)
    view = view_of(tmp_path, sweep(["pca"], [2, 4], []), train, test, CHILDREN)
    report = full_report(view, tmp_path)
    text = to_markdown(report) + terminal_text(view) + (tmp_path / "results.tsv").read_text()
    assert not re.search(r"\b(nan|inf|None)\b", text)
    assert f"The test speakers ({len(ages)})" in to_html(report)
    assert (view.get("none", "mae").low is None) == (len(ages) < 8)


@pytest.mark.parametrize(
    ("absent", "missing", "present"),
    [
        (("predicted_age", "age_low", "age_high"), "Pearson", "DET curves"),
        (("predicted_group", "probabilities", "scores"), "DET curves", "Pearson"),
    ],
)
def test_sections_follow_the_heads(tmp_path, absent, missing, present):
    table = replace(make_predictions(sets(CHILD_AGES)[1], CHILDREN), **dict.fromkeys(absent))
    view = view_with(tmp_path, table)
    page = to_html(full_report(view, tmp_path))
    assert present in page
    assert missing not in page
    assert "Dimension reduction" not in page
    assert "only" in terminal_text(view)


@pytest.mark.parametrize("text", [telling_text, idle_text, None])
def test_only_telling_words_get_a_warning(tmp_path, text):
    view = view_of(tmp_path, [system("only")], *sets(CHILD_AGES, text=text), CHILDREN)
    assert ("Transcripts only" in terminal_text(view)) == (text is not None)
    expected = ["Words alone predict age here"] if text is telling_text else []
    assert [warning.split(".")[0] for warning in warnings(view)] == expected


def test_a_useless_and_overconfident_system_gets_warnings(tmp_path):
    table = make_predictions(sets(CHILD_AGES)[1], CHILDREN)
    guesses = table.predicted_age[::-1]
    table = replace(table, predicted_age=guesses, age_low=guesses - 1, age_high=guesses + 1)
    useless, overconfident = warnings(view_with(tmp_path, table))
    assert "is clearly worse than always answering the training median" in useless
    assert "intervals hold only" in overconfident


def test_stale_results_are_refused(tmp_path):
    view = view_of(tmp_path, [system("old")], *sets(CHILD_AGES), CHILDREN)
    with pytest.raises(VoxageError, match="no results for new"):
        View(replace(view.manifest, systems=[system("new")]), view.results)
    make_predictions(sets(CHILD_AGES)[1], CHILDREN, seed=1).write(tmp_path / "old.tsv")
    with pytest.raises(VoxageError, match="of other predictions"):
        full_report(view, tmp_path)


def test_the_two_steps_chain_by_hand(tmp_path):
    def run(step, *arguments):
        command = [sys.executable, locate("steps") / step, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    train, test = sets(CHILD_AGES, text=telling_text)
    write_data_dir(tmp_path / "train", train)
    write_data_dir(tmp_path / "test", test)
    write_experiment(tmp_path / "predictions", [system("only")], train, test, CHILDREN)
    report = ("make_report.py", "predictions", "results.tsv", "out/report.html")

    early = run(*report)
    assert early.returncode == 1
    assert early.stderr == "error: results.tsv is missing. Run evaluate.py to make it.\n"
    assert run("evaluate.py", "test", "test", "predictions", "results.tsv").returncode == 1
    evaluated = run("evaluate.py", "train", "test", "predictions", "results.tsv")
    assert evaluated.returncode == 0, evaluated.stderr
    assert "Words alone predict age" in run(*report).stdout
    assert {path.name for path in (tmp_path / "out").iterdir()} >= {"report.html", "RESULTS.md"}


def test_conditions_show_error_coverage_and_withheld_ages(tmp_path):
    train, test = sets(CHILD_AGES)
    systems = [system("only", conditions=["noise"], approximations=["a shortcut was taken"])]
    manifest = write_experiment(tmp_path, systems, train, test, CHILDREN)
    clean = Predictions.read(tmp_path / "only.tsv", CHILDREN.names)
    kept = np.arange(50) >= 7
    noisy = replace(clean, predicted_age=clean.age + 9, withheld=np.where(kept, "", "adult"))
    noisy.answering(kept).write(tmp_path / "noise/only.tsv")
    view = View(manifest, evaluate(manifest, tmp_path, Baselines(train, test, "speaker", 0), 0))

    text = to_markdown(full_report(view, tmp_path))
    change = 9 - np.abs(clean.predicted_age - clean.age)[kept].mean()
    median = np.abs(clean.age[kept] - np.median(CHILD_AGES[0])).mean()
    covered = np.mean(((clean.age_low <= clean.age) & (clean.age <= clean.age_high))[kept])
    row = rf"\| Noise \| 50 \| 7 \| 86.0% \| 9.00 \| \+{change:.2f} "
    assert re.search(rf"{row}.*\| {median:.2f} \| {covered:.1%} ", text)
    assert "is clearly worse than the training median on: noise" in text
    assert "For every system, a shortcut was taken." in text


def test_a_model_that_withholds_every_age_still_gets_a_report(tmp_path):
    table = make_predictions(sets(CHILD_AGES)[1], CHILDREN)
    table = replace(table.answering(np.full(50, False)), withheld=np.full(50, "child"))
    view = view_with(tmp_path, table)
    text = to_markdown(full_report(view, tmp_path)) + terminal_text(view)
    assert "withheld the ages of 50 of 50 examples" in text
    assert not re.search(r"\b(nan|inf|None)\b", text)


def test_an_edited_report_is_kept_and_figures_are_vector_files(tmp_path):
    view = view_of(tmp_path, [system("only")], *sets(CHILD_AGES), CHILDREN)
    page = tmp_path / "out/report.html"
    write_report(view, tmp_path, page)
    (tmp_path / "out/figures/mine.svg").write_text("mine")
    write_report(view, tmp_path, page, "pdf")
    figures = {path.name: path.read_bytes() for path in (tmp_path / "out/figures").glob("[a-z]*")}
    assert figures.pop("mine.svg") == b"mine"
    assert len(figures) == page.read_text().count("<figure") == 4
    assert all(
        each.startswith(b"%PDF") and b"/Subtype /Image" not in each for each in figures.values()
    )

    page.with_name("RESULTS.md").write_text("my notes")
    with pytest.raises(VoxageError, match=r"RESULTS\.md"):
        write_report(view, tmp_path, page)
    assert page.with_name("RESULTS.md").read_text() == "my notes"
    assert (tmp_path / "out/figures/det.pdf").is_file()
