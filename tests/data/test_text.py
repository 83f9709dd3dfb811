import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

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
