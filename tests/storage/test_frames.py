import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from evoray.storage.frames import find_records, framed

HEADERS = st.sampled_from([b"{}", b'{"a": 1}', b'{"a": 2}', b'{"a": {"b": "{"}}'])
BODIES = st.binary(max_size=40) | st.just(framed(b"{}", b"")[:8] + b'abcd{"' * 3)
RECORDS = st.lists(st.tuples(HEADERS, BODIES), min_size=1, max_size=12)


def found_in(content):
    return find_records(np.frombuffer(bytearray(content), np.uint8))


@given(RECORDS, st.data())
def test_a_changed_byte_costs_its_record_and_no_other(records, data):
    frames = [bytearray(framed(*record)) for record in records]
    assert list(found_in(b"".join(frames)).pairs()) == records
    damaged = data.draw(st.sets(st.sampled_from(range(len(frames)))))
    for index in damaged:
        place = data.draw(st.sampled_from(range(len(frames[index]))))
        frames[index][place] ^= data.draw(st.integers(1, 255))
    whole = [record for index, record in enumerate(records) if index not in damaged]
    found = found_in(b"".join(frames))
    assert list(found.pairs()) == whole
    texts, codes = found.distinct_headers()
    assert [texts[code] for code in codes] == [header for header, _ in whole]
    assert len(texts) == len(set(texts))


@given(st.lists(st.text("ab", min_size=14, max_size=14), min_size=1, max_size=5))
def test_many_headers_of_one_length_are_told_apart(names):
    headers = [b'{"worker": "%b"}' % name.encode() for name in names] * 50
    texts, codes = found_in(b"".join(framed(header, b"") for header in headers)).distinct_headers()
    assert [texts[code] for code in codes] == headers and len(texts) == len(set(names))


def test_a_record_inside_a_body_is_not_one_of_the_journal():
    records = [(b"{}", framed(b"{}", b"inner")), (b"{}", framed(b"{}", b"inner") * 2 + b"x")] * 2
    assert list(found_in(b"".join(framed(*record) for record in records)).pairs()) == records
