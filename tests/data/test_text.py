import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxage.base.errors import VoxageError
from voxage.data.text import read_text


@settings(max_examples=300)
@given(
    st.text("ab-/. \néüß²°語澈Тогł", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_unicode_is_never_taken_for_another_encoding(text, encoding):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "labels")
        path.write_text(text, encoding)
        assert read_text(path) == text


def test_windows_1252_is_read_and_other_code_pages_are_refused(tmp_path):
    (tmp_path / "labels").write_text("Zoë’s,Jürgen", "cp1252")
    assert read_text(tmp_path / "labels") == "Zoë’s,Jürgen"
    (tmp_path / "labels").write_text("こんにちは、世界。", "shift_jis")
    with pytest.raises(VoxageError, match="UTF-8"):
        read_text(tmp_path / "labels")
