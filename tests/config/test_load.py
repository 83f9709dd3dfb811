import copy
from typing import Any

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from voxage.base.configuration.layers import flatten, read_layers
from voxage.base.configuration.merge import merge
from voxage.base.configuration.parse import dump_yaml, parse_yaml
from voxage.base.configuration.validate import validate
from voxage.base.errors import VoxageError
from voxage.config import Config, load_config

CLEAN = "# Réglages\nseed: 3\nubm:\n  components: 8\ngroup_edges: [7, 9.5]\n"

keys = st.text("abc", min_size=1, max_size=2)
tricky = st.sampled_from(["1e3", "010", "no", "null", "", "1:30", "- a", "#", "2020-01-01", "<<"])
leaves = st.one_of(
    st.booleans(), st.integers(), st.floats(allow_nan=False), tricky, st.text(max_size=8)
)
values = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)
trees = st.dictionaries(keys, values, max_size=4)


@pytest.fixture
def write(tmp_path):
    def write(content, name="a.yaml"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def refusal(files, overrides=()):
    with pytest.raises(VoxageError) as caught:
        load_config(files, list(overrides))
    return str(caught.value)


def leaves_of(tree, path=()) -> dict[tuple, Any]:
    if not isinstance(tree, dict):
        return {path: tree}
    return {p: v for key in tree for p, v in leaves_of(tree[key], (*path, key)).items()}


def test_nothing_gives_the_defaults(write):
    assert load_config([], []) == load_config([write("# only a comment\n")], []) == Config()


def test_mappings_merge_lists_replace_and_overrides_come_last(write):
    top = write("ubm: {iterations: 2}\ngroup_edges: [20]\nseed: 4", "top.yaml")
    config = load_config([write(CLEAN), top], ["seed=5", "seed=6"])
    assert (config.ubm.components, config.ubm.iterations) == (8, 2)
    assert (config.group_edges, config.seed) == ([20], 6)


def test_null_restores_a_default_or_drops_an_embedder(write):
    base = write(CLEAN + "embedders:\n  supervector:\n  prosody:\n")
    config = load_config([base], ["ubm.components=null", "embedders.supervector=null"])
    assert config.ubm == Config().ubm and list(config.embedders) == ["prosody"]


def test_a_section_whose_lines_are_commented_out_changes_nothing(write):
    top = write("ubm:\n  # components: 4\n", "top.yaml")
    assert load_config([write(CLEAN), top], []).ubm.components == 8


def test_a_variant_keeps_its_nulls_and_can_itself_be_dropped(write):
    file = write("variants:\n  a: {ubm: {components: null}}\n  b: {seed: 1}")
    assert load_config([file], ["variants.b=null"]).variants == {"a": {"ubm": {"components": None}}}


def test_extends_looks_beside_the_file_then_in_the_shared_folder(write, tmp_path, monkeypatch):
    (tmp_path / "shared").mkdir()
    monkeypatch.setattr(
        "voxage.base.configuration.layers.locate", lambda folder: tmp_path / "shared"
    )
    write("seed: 1", "shared/near.yaml")
    write("seed: 2", "near.yaml")
    write("folds: 3\nubm: {components: 2}", "shared/a.yaml")
    config = load_config([write("extends: [near.yaml, a.yaml]\nfolds: 4")], [])
    assert (config.seed, config.folds, config.ubm.components) == (2, 4, 2)
    assert "Did you mean 'near.yaml'?" in refusal([write("extends: naer.yaml")])


def test_a_circle_of_extends_is_refused(write):
    write("extends: a.yaml", "b.yaml")
    assert "extends itself" in refusal([write("extends: b.yaml")])


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("9.5", "95e-1").replace("8", "008"),
        "---\n" + CLEAN.replace("8", '"8"'),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(write, saved):
    assert load_config([write(saved, "saved.yaml")], []) == load_config([write(CLEAN)], [])


def test_anchors_and_merge_keys_work():
    text = "a: &base {x: 1, y: 2}\nb: {<<: *base, y: 3}"
    assert parse_yaml(text, "")[0] == yaml.safe_load(text)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("ubm:\n\tcomponents: 8", "line 2: YAML does not allow a tab"),
        ("ubm: {}\nseed: 1\nubm: {}", "line 3: ubm is already set on line 1"),
        ("seed: 1\ngroup_edges: [7,\nfolds: 3", "lines 2 to 3"),
        ("seed:1", "space after the colon"),
        ("seed:", "line 1: seed: should be a whole number, but is empty"),
        ("components: 8", "Did you mean 'ubm.components'?"),
        ("ubm.components: 8", "each part on its own line"),
        ("ubm: 8", "should be a section"),
        ("group_edges: [9, 7]", "line 1: group_edges: must be in ascending order"),
        ("group_edges:\n  - 7\n  - 8,5", "group_edges[1]: should be a number, with a point"),
        ("regressor: false", "needs a regressor"),
        (b"\x89HDF\r\n\x1a\n\0", "plain text"),
        ("a: &a [*a]", "nested too deeply"),
        ("[" * 5000, "nested too deeply"),
        ("#" * 2_000_000, "larger than 1 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_gets_its_cause(write, content, cause):
    assert cause in refusal([write(content)])


def test_aliases_cannot_expand_without_end(write):
    lines = [f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]" for n in range(12)]
    assert "too large" in refusal([write("\n".join(["k0: &k0 x", *lines]))])


def test_every_problem_is_listed_with_its_place(write):
    file = write("seed: -1\nubm:\n  componets: 8\n")
    message = refusal([file], ["folds=many", "ubm.iteratons=null"])
    assert f"{file}, line 1: seed: " in message
    assert f"{file}, line 3: ubm.componets: unknown key. Did you mean 'components'?" in message
    assert "--set folds=many: " in message and "Did you mean 'iterations'?" in message


def test_unreadable_files_and_overrides_are_listed_together(tmp_path):
    message = refusal([tmp_path / "gone.yaml"], ["seed", "seed=", "a..b=1", "seed=[1"])
    assert len(message.splitlines()) == 5 and "gone.yaml" in message


def test_validate_names_its_origin():
    with pytest.raises(VoxageError, match=r"variant 'big':\n  sead: .*'seed'"):
        validate(Config, {"sead": 1}, "variant 'big'")


@given(trees)
def test_what_is_written_reads_back(tree):
    assert parse_yaml(dump_yaml(tree).encode(), "")[0] == tree


@given(trees, trees)
def test_merge_keeps_the_overlay_and_whatever_it_does_not_touch(base, overlay):
    before = copy.deepcopy((base, overlay))
    merged = merge(base, overlay)
    assert all(leaves_of(merged)[path] == value for path, value in leaves_of(overlay).items())
    assert all(merged[key] == base[key] for key in base.keys() - overlay.keys())
    assert merge(merged, overlay) == merged and (base, overlay) == before


@given(st.lists(keys, min_size=1, max_size=3), st.integers() | st.lists(st.booleans()))
def test_an_override_sets_exactly_its_key(path, value):
    layers = read_layers([], [f"{'.'.join(path)}={value}"])
    assert leaves_of(flatten(layers)) == {tuple(path): value}


@given(st.lists(st.sampled_from([*"\n\t :-[]{},&*!?|'\"#<%", "seed", "ubm", "1", "<<"])))
def test_any_text_loads_or_is_refused_without_a_traceback(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text("".join(pieces))
    try:
        assert isinstance(load_config([path], []), Config)
    except VoxageError as error:
        assert "any.yaml" in str(error)


def test_a_null_age_survives_loading_and_the_resolved_file(tmp_path):
    path = tmp_path / "ages.yaml"
    path.write_text("data: {table: {ages: {teens: null, twenties: 25}}}")
    config = load_config([path], ["data.table.ages.unknown=null"])
    assert config.data.table.ages == {"teens": None, "twenties": 25, "unknown": None}
    path.write_text(config.model_dump_json())
    assert load_config([path], []) == config


def test_a_file_anywhere_extends_the_recipes_configs(write, tmp_path, monkeypatch):
    (tmp_path / "recipe/conf").mkdir(parents=True)
    write("seed: 5\n", "recipe/conf/best.yaml")
    mine = write("extends: [best.yaml]\nfolds: 3\n")
    expected = {"seed": 5, "folds": 3}
    assert flatten(read_layers([mine], search=[tmp_path / "recipe/conf"])) == expected
    monkeypatch.chdir(tmp_path / "recipe")
    assert flatten(read_layers([mine])) == expected
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOXAGE_RECIPE", str(tmp_path / "recipe"))
    assert flatten(read_layers([mine])) == expected
