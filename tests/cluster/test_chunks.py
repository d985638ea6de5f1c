from hypothesis import given
from hypothesis import strategies as st

from evoray.cluster.chunks import CHUNK_SECONDS, Backlog


@given(st.integers(1, 500), st.integers(1, 16), st.floats(1e-6, 1))
def test_chunks_cover_a_batch_in_even_and_short_pieces(count, workers, cost):
    backlog, chunks = Backlog(fixed_chunk=None), []
    backlog.cost = cost
    backlog.add(7, range(7, 7 + count))
    while backlog.count:
        chunks.append(backlog.take(workers))
    sizes = [len(chunk.items) for chunk in chunks]
    assert [item for chunk in chunks for item in chunk.items] == list(range(7, 7 + count))
    assert all(chunk.first == chunk.items[0] for chunk in chunks)
    assert max(sizes) - min(sizes) <= 1
    assert max(sizes) == 1 or (len(chunks) % workers == 0 and max(sizes) * cost <= CHUNK_SECONDS)


def test_chunks_shrink_when_evaluations_turn_out_slow():
    backlog = Backlog(fixed_chunk=None)
    backlog.cost = 1e-3
    backlog.add(0, range(1000))
    chunk = backlog.take(2)
    assert len(chunk.items) == 100
    assert backlog.settle(chunk, ["only one result"], seconds=1.0).items == range(1)
    assert (backlog.take(2).items, backlog.count) == (range(1, 2), 998)
