import subprocess
import sys

import pytest

from support.packages import declare
from voxage.base.errors import VoxageError
from voxage.plugins.discovery import installed_plugins
from voxage.plugins.registry import build_plugin, load_plugin, plugin_parameters, plugin_version

PLAIN = "[voxage.reducers]\nplain = sklearn.decomposition:PCA\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def test_parameters_and_seeding():
    assert plugin_parameters("reducer", "anchors") == {"n_components": 2, "random_state": 0}
    assert plugin_parameters("reducer", "none") == {}
    assert build_plugin("reducer", "anchors", {}, seed=7).random_state == 7
    assert build_plugin("reducer", "anchors", {"random_state": 3}, seed=7).random_state == 3
    assert build_plugin("reducer", "wppca", {"beta": 50}, seed=7).beta == 50


def test_unknown_names_get_the_nearest():
    with pytest.raises(VoxageError, match=r"no reducer named 'wpcca'\. Did you mean 'wppca'"):
        load_plugin("reducer", "wpcca")
    with pytest.raises(VoxageError, match=r"(?s)'betta'\. Did you mean 'beta'.*'zzz'"):
        build_plugin("reducer", "wppca", {"betta": 1, "zzz": 2}, seed=0)


def test_a_clash_names_both_packages_and_spares_other_plugins(site):
    declare(site, "[voxage.reducers]\npca = sklearn.decomposition:PCA")
    with pytest.raises(VoxageError, match=r"(?s)2 packages.*trial 1\.0.*voxage "):
        load_plugin("reducer", "pca")
    assert load_plugin("reducer", "wppca").__name__ == "WPPCA"


def test_an_editable_install_listed_twice_is_one_plugin(site, monkeypatch):
    declare(site, PLAIN, "my_plugin-2.0.dist-info")
    declare(site / "checkout", PLAIN.replace("PCA", "KernelPCA"), "My.Plugin.egg-info")
    monkeypatch.syspath_prepend(site / "checkout")
    (plugin,) = [plugin for plugin in installed_plugins("reducer") if plugin.name == "plain"]
    assert (plugin.origin, plugin.target) == ("my-plugin 2.0", "sklearn.decomposition:PCA")


@pytest.mark.parametrize(
    "text",
    [
        "[console_scripts]\na = b:c\na = b:d\n",
        "[console_scripts]\na = b:c\na = b:d\n[voxage.reducers]\nother = 100%\n",
        "no section\n[voxage.reducers]\n",
        "[voxage.reducers]\nno equals sign\n",
    ],
)
def test_another_packages_malformed_metadata_is_harmless(site, text):
    declare(site, text, "another-1.0.dist-info")
    declare(site, PLAIN)
    assert load_plugin("reducer", "plain").__name__ == "PCA"


@pytest.mark.parametrize(
    ("target", "source", "cause"),
    [
        ("broken_a:X", "import absent_library", "No module named 'absent_library'"),
        ("broken_b:X", "def (", "SyntaxError"),
        ("broken_c:X", "raise SystemExit(0)", "SystemExit"),
        ("broken_d:X", "", "has no attribute 'X'"),
        ("broken_e:X", "class X: pass", "must be a class with fit and transform"),
        ("broken f:X", "", "BadEntryPoint"),
    ],
)
def test_a_broken_plugin_fails_alone(site, target, source, cause):
    (site / f"{target[:-2]}.py").write_text(source)
    declare(site, f"{PLAIN}broken = {target}")
    with pytest.raises(VoxageError, match=f"'broken'.*trial 1.0.*{cause}"):
        load_plugin("reducer", "broken")
    assert load_plugin("reducer", "plain").__name__ == "PCA"


@pytest.mark.parametrize("target", ["edited.method:X", "edited:X"])
def test_the_version_follows_the_source_without_importing_it(site, target):
    (site / "edited").mkdir()
    (site / "edited/__init__.py").write_text("from edited.method import X")
    (site / "edited/method.py").write_text("X = 1")
    declare(site, f"[voxage.reducers]\nedited = {target}")
    before = plugin_version("reducer", "edited")
    assert before.startswith("1.0+")
    assert plugin_version("reducer", "edited") == before
    (site / "edited/method.py").write_text("X = 2")
    assert plugin_version("reducer", "edited") != before
    assert "edited" not in sys.modules


def test_looking_up_a_plugin_imports_nothing_heavy():
    code = (
        "import sys, voxage.cli.plugins, voxage.plugins.registry as registry;"
        "registry.plugin_version('classifier', 'svm');"
        "sys.exit(' '.join({'numpy', 'sklearn', 'libsvm'} & sys.modules.keys()) or 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
