import shutil
import subprocess
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import evoray as er
from evoray.models.clustering.blocks import ColumnBlock
from evoray.models.clustering.flow import first_flow, side_by_side
from evoray.models.clustering.markov import MarkovClustering
from tests.cluster.actor_members import actor_states, actors_end


def clusters(graph, **settings):
    return MarkovClustering(affinity="precomputed", **settings).fit_predict(graph)


def ring_of_cliques(count, size):
    graph = np.kron(np.eye(count), np.ones((size, size)))
    graph[np.arange(count) * size, np.arange(count) * size - 1] = 1
    return np.maximum(graph, graph.T)


def random_graph(nodes, density, seed):
    graph = sparse.random_array((nodes, nodes), density=density, rng=seed, format="csr")
    return graph.maximum(graph.T)


def dense(matrix):
    parts = matrix.flows, matrix.rows.astype(int), matrix.starts.astype(int)
    return sparse.csc_array(parts, shape=(len(matrix.sizes),) * 2).toarray()


@parametrize_with_checks([MarkovClustering()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@given(st.integers(1, 40), st.floats(0, 1), st.sampled_from([1.4, 2, 5]), st.integers(0, 99))
def test_rounds_equal_the_dense_formula(nodes, density, inflation, seed):
    graph = random_graph(nodes, density, seed)
    expected = graph.toarray()
    np.fill_diagonal(expected, 0)
    np.fill_diagonal(expected, np.where(expected.any(axis=0), expected.max(axis=0), 1))
    expected /= expected.sum(axis=0)
    matrix, block = first_flow(graph), ColumnBlock(0, nodes, nodes, inflation, 1e-9, nodes)
    for _ in range(2):
        matrix, expected = block.advance(matrix), (expected @ expected) ** inflation
        expected /= expected.sum(axis=0)
    np.testing.assert_allclose(dense(matrix), expected, atol=1e-4)


@given(st.integers(1, 59), st.integers(1, 70), st.integers(0, 99))
def test_blocks_change_nothing_and_columns_keep_their_largest_flows(edge, most, seed):
    start = first_flow(random_graph(60, 0.1, seed))
    whole, left, right, uncapped = (
        ColumnBlock(first, last, 60, 2, 1e-4, limit).advance(start)
        for first, last, limit in [(0, 60, most), (0, edge, most), (edge, 60, most), (0, 60, 60)]
    )
    assert (dense(side_by_side([left, right])) == dense(whole)).all()
    largest = np.sort(dense(uncapped), axis=0)[-most:]
    kept = np.sort(dense(whole), axis=0)[-most:]
    np.testing.assert_allclose(kept, largest / largest.sum(axis=0), atol=1e-4)


@pytest.mark.parametrize(
    "form", [np.array, sparse.csr_matrix, sparse.csr_array, sparse.coo_array, np.triu, np.bool_]
)
def test_a_ring_of_cliques_in_any_form(form):
    assert clusters(form(ring_of_cliques(8, 5))).tolist() == np.repeat(range(8), 5).tolist()


def test_higher_inflation_gives_finer_clusters():
    counts = [clusters(ring_of_cliques(12, 3), inflation=r).max() + 1 for r in (1.1, 2, 12)]
    assert counts[0] < counts[1] == 12 <= counts[2]


def test_a_star_of_20_000_nodes_needs_under_50_mb():
    leaves = np.arange(1, 20_000)
    star = sparse.coo_array((np.ones(len(leaves)), (0 * leaves, leaves)), shape=(20_000,) * 2)
    clusters(np.eye(2))
    tracemalloc.start()
    labels = clusters(star)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(labels) == {0}
    assert peak < 50e6


def test_a_node_between_two_clusters_joins_one_and_lone_nodes_stay_alone():
    graph = np.zeros((10, 10))
    graph[:4, :4] = graph[5:9, 5:9] = graph[4, [3, 5]] = 1
    assert np.bincount(clusters(graph)).tolist() == [5, 4, 1]


def test_a_clique_wider_than_max_entries_stays_whole():
    assert np.bincount(clusters(ring_of_cliques(3, 40), max_entries=10)).tolist() == [40] * 3


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_the_unit_of_the_weights_is_of_no_account_and_the_input_is_left_alone(unit):
    graph = random_graph(80, 0.03, 0)
    scaled = graph * unit
    assert (clusters(scaled) == clusters(graph)).all()
    assert (scaled != graph * unit).nnz == 0


@pytest.mark.parametrize(
    ("graph", "settings", "cause"),
    [
        (np.ones((2, 3)), {}, "square"),
        (-np.ones((2, 2)), {}, "Negative"),
        (np.full((2, 2), np.nan), {}, "NaN"),
        (np.eye(2), {"inflation": 1}, "inflation"),
        (np.eye(2), {"pruning": 0}, "pruning"),
        (sparse.coo_array((10**9, 10**9)), {}, "limit"),
    ],
)
def test_bad_input_is_refused(graph, settings, cause):
    with pytest.raises(er.InputError, match=cause):
        clusters(graph, **settings)


def test_identical_samples_share_a_cluster():
    labels = MarkovClustering().fit_predict(np.repeat([[0.0], [5], [9]], 40, axis=0))
    assert adjusted_rand_score(labels, np.repeat(range(3), 40)) == 1


def test_samples_in_a_pipeline_and_under_grid_search():
    X, y = make_blobs(60, 5, centers=4, random_state=0)
    found = make_pipeline(StandardScaler(), MarkovClustering()).fit_predict(X)
    assert adjusted_rand_score(y, found) == 1
    search = GridSearchCV(
        MarkovClustering(),
        {"n_neighbors": [2, 12]},
        scoring=lambda model, X, y: adjusted_rand_score(y, model.labels_),
        cv=[(np.arange(60),) * 2],
    )
    assert search.fit(X, y).best_params_ == {"n_neighbors": 12}


@pytest.mark.skipif(not shutil.which("mcl"), reason="needs the mcl program")
@pytest.mark.parametrize("name", ["collins2007.txt", "krogan2006_core.txt"])
def test_agrees_with_the_mcl_program_on_yeast(data_dir, name):
    path = data_dir / "formats" / name
    network = er.datasets.read(path)
    lines = subprocess.check_output(["mcl", path, "--abc", "-V", "all", "-o", "-"], text=True)
    theirs = {node: n for n, line in enumerate(lines.splitlines()) for node in line.split()}
    expected = [theirs[node] for node in network.nodes]
    assert adjusted_rand_score(expected, clusters(network.graph)) >= 0.99


def test_actors_give_the_inline_clusters(local_ray):
    graph, before = random_graph(2000, 0.002, 0), len(actor_states())
    assert (clusters(graph, cluster="local") == clusters(graph, cluster="inline")).all()
    assert len(actor_states()) > before
    assert actors_end()


def test_auto_moves_to_actors_when_the_rounds_grow_long(local_ray, monkeypatch):
    # At this price the first round, of 9 flows a node, is too short for actors; the second is not.
    monkeypatch.setattr("evoray.models.clustering.graph_clusters.SECONDS_PER_PRODUCT", 1e-5)
    graph, before = random_graph(2000, 0.002, 0), len(actor_states())
    clusters(graph, max_iter=1)
    assert len(actor_states()) == before
    assert (clusters(graph) == clusters(graph, cluster="inline")).all()
    assert len(actor_states()) > before
