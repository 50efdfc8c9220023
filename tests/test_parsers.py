import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from parsers import SAMPLES, garbled

EDITS = st.lists(st.tuples(st.integers(0, 65_535), st.integers(0, 65_535)), min_size=1, max_size=8)


@pytest.mark.parametrize("parser", SAMPLES, ids=lambda parser: parser.__name__)
@settings(max_examples=30)
@given(sample=st.integers(0, 255), edits=EDITS)
def test_a_garbled_input_is_read_or_refused(parser, specs, tmp_path_factory, sample, edits):
    parser(garbled(parser, sample, edits), specs, tmp_path_factory.getbasetemp())
