from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clips.editing import spans
from clips.editing.spans import Span
from clips.editing.timeline import Timeline

some_spans = st.lists(
    st.builds(lambda at, length: Span(at, at + length), st.integers(0, 40), st.integers(0, 9))
)


def seconds(times):
    return {second for start, end in times for second in range(int(start), int(end))}


@given(some_spans, some_spans)
def test_span_arithmetic_agrees_with_sets(one, other):
    assert seconds(spans.merge(one + other)) == seconds(one) | seconds(other)
    assert seconds(spans.intersect(one, other)) == seconds(one) & seconds(other)
    assert seconds(spans.subtract(one, other)) == seconds(one) - seconds(other)
    assert all(first.end < second.start for first, second in pairwise(spans.subtract(one, other)))


@pytest.mark.parametrize(("gap", "count"), [(5.9, 1), (6, 2)])
def test_only_gaps_under_the_bridge_are_closed(gap, count):
    assert len(spans.merge([Span(0, 1), Span(1 + gap, 20)], bridge_s=6)) == count


@given(some_spans, some_spans)
def test_cut_time_keeps_the_length_of_what_is_kept(kept, wanted):
    timeline = Timeline(kept)
    assert timeline.cut_duration_s == len(seconds(kept))
    assert spans.total(timeline.spans_to_cut(wanted)) == len(seconds(kept) & seconds(wanted))


def test_a_removed_moment_maps_to_its_cut():
    timeline = Timeline([Span(2, 5), Span(10, 12)])
    assert [timeline.to_cut(source_s) for source_s in (0, 3, 7, 11, 99)] == [0, 1, 3, 4, 5]
