from hypothesis import given, settings
from hypothesis import strategies as st

from badgegate.formats.cutoffs import Cutoffs

words = st.sampled_from([0, 1, 2, 7, 2**31, 2**32 - 1])
tables = st.dictionaries(words, words)


@settings(max_examples=200, derandomize=True)
@given(tables, tables, words, words)
def test_a_cut_off_only_ever_rises(one, other, holder, cutoff):
    joined = Cutoffs(sorted(one.items())).joined(Cutoffs(sorted(other.items())))
    wanted = {each: max(one.get(each, 0), other.get(each, 0)) for each in one | other}
    assert joined.raised(holder, cutoff) == wanted | {holder: max(cutoff, wanted.get(holder, 0))}
    assert joined == wanted
