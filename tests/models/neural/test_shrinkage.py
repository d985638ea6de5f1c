import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

import evoray as er
from evoray.errors import InputError
from evoray.models import MongooseNetClassifier, ShrinkageAutoencoderClassifier
from evoray.models.neural.shrinkage import training
from evoray.models.neural.shrinkage_fitness import HeldOutLoss
from tests.models.neural.samples import genes

torch = pytest.importorskip("torch")
F = torch.nn.functional

TINY = ShrinkageAutoencoderClassifier(
    n_genes=14, channels=4, pretrain_steps=1, steps=12, learning_rate=0.05, noise=0.1, dropout=0
).set_params(n_networks=1, window=1, device="cpu")
TUNED = MongooseNetClassifier(
    TINY, {"noise": er.Real(0, 0.2)}, population=3, budget=1, folds=2, cluster="inline"
)
CANDIDATES = [{"learning_rate": 0.02, "dropout": 0.5}, {"channels": 2}, {"noise": 2.0}]


def held_out_loss(X, y, fitness="log_loss", network=TINY):
    return HeldOutLoss(network, X, y, np.arange(len(y)) // 3 % 2, fitness, set())


@parametrize_with_checks([TINY, TUNED])
def test_estimator_contract(estimator, check):
    check(estimator)


def test_a_member_equals_one_network_written_plainly():
    layout, rng = training().Layout(10, 3, 4, 3, 1), np.random.default_rng(0)
    weights = torch.tensor(rng.normal(0, 0.4, (3, len(layout.initial_weights(rng)))))
    x = torch.tensor(rng.normal(size=(6, 3, 10)))
    networks = training().Population(layout, weights, torch.ones(2, 2, 12).double(), training=True)
    code, kept = networks.encode(x)
    w = {name: part[1].view(networks.shapes[name]) for name, part in networks.parts.items()}

    def conv(name, h):
        return F.conv1d(h, w[name], w[name + "_bias"], padding="same")

    def dense(name, h):
        return F.linear(h, w[name][:, :, 0], w[name + "_bias"])

    out = stem = conv("stem", F.pad(x[:, 1:2], (0, 2)))
    for half in "0a", "0b":
        out = F.batch_norm(out, None, None, w["norm" + half], w[f"norm{half}_bias"], True)
        out = conv("conv" + half, out * F.softplus(out).tanh())
    level = out.abs().mean(dim=2)
    threshold = (level * dense("threshold0", dense("squeeze0", level).relu()).sigmoid())[..., None]
    h = stem + out - out.clamp(-threshold, threshold)
    h = h + F.scaled_dot_product_attention(*conv("attention", h).chunk(3, dim=1))
    h, first = F.max_pool1d(conv("encoder0", h), 2, return_indices=True)
    h, second = F.max_pool1d(conv("encoder1", F.mish(h)), 2, return_indices=True)
    h = F.mish(h)
    logits = F.linear(h.flatten(1) * 4 / 12**0.5, w["head"], w["head_bias"])
    for name, positions in ("decoder1", second), ("decoder0", first):
        kernel = w[name].transpose(0, 1).flip(2)
        rebuilt = F.conv_transpose1d(
            F.max_unpool1d(h, positions, 2), kernel, w[name + "_bias"], 1, 1
        )
        h = F.mish(rebuilt)
    assert torch.allclose(networks.classify(code)[1], logits)
    assert torch.allclose(networks.decode(code, kept)[:, 1], rebuilt[:, 0, :10])


def test_each_row_of_adam_equals_the_published_update():
    start, rates, decays = np.array([[1.0, -2], [3, 0.5]]), [[0.1], [0.02]], [[0.0], [0.5]]
    weights = torch.tensor(start, requires_grad=True)
    adam = training().Adam(weights, torch.tensor(np.array(rates)), torch.tensor(np.array(decays)))
    w, m, v = start, 0, 0
    for t in range(1, 6):
        adam.step((weights**3).sum())
        m, v = 0.9 * m + 0.1 * 3 * w**2, 0.999 * v + 0.001 * (3 * w**2) ** 2
        w = w - rates * (m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8) + decays * w)
    assert weights.detach().numpy() == pytest.approx(w)


def test_pretraining_learns_to_reconstruct():
    X = np.cumsum(np.random.default_rng(0).normal(0, 0.3, (40, 16)), axis=1)
    layout, member = TINY.layout(16, 2), TINY.member(X, np.arange(40) % 2, 0)
    weights, statistics = training().train(
        layout, [member], training().Schedule(60, 0, 32, 0), "cpu"
    )
    networks = training().Population(
        layout, torch.tensor(weights), torch.tensor(statistics[0]), False
    )
    rebuilt = networks.decode(*networks.encode(torch.tensor(X[:, None]).float()))
    assert ((rebuilt[:, 0].numpy() - X) ** 2).mean() < 0.2 * X.var()


def test_a_batch_of_candidates_scores_as_they_do_one_by_one():
    loss = held_out_loss(*genes())
    alone = [loss.of_one(settings) for settings in CANDIDATES]
    assert len(set(alone)) == 3
    assert loss.of_batch(CANDIDATES) == pytest.approx(alone, rel=0.02)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_scores_as_the_cpu_does():
    on_gpu = held_out_loss(*genes(), network=clone(TINY).set_params(device="cuda"))
    quiet = [{"noise": 0, "learning_rate": rate} for rate in (0.005, 0.02)]
    assert on_gpu.of_batch(quiet) == pytest.approx(
        held_out_loss(*genes()).of_batch(quiet), rel=0.05
    )


def test_fitness_on_noise_is_chance_because_genes_are_picked_inside_the_folds():
    X, y = np.random.default_rng(0).normal(size=(90, 2000)), np.arange(90) % 2
    assert held_out_loss(X, y, "error_rate").of_one({"steps": 30}) > 0.35


def test_the_search_finds_what_matters_and_the_model_survives_saving(tmp_path):
    X, y = genes()
    X[0, :5] = X[:, 9] = np.nan
    space = {"n_genes": er.Choice([1, 30]), "steps": er.Choice([1, 25])}
    before = torch.get_rng_state(), torch.get_num_threads()
    model = clone(TUNED).set_params(space=space, budget=4).fit(X, y, groups=np.arange(60) // 3)
    assert torch.equal(before[0], torch.get_rng_state()) and before[1] == torch.get_num_threads()
    assert model.best_params_ == {"n_genes": 30, "steps": 25}
    assert model.score(*genes(1)) > 0.9
    er.models.save(model, tmp_path / "model")
    assert np.array_equal(
        er.models.load(tmp_path / "model").predict_proba(X), model.predict_proba(X)
    )


def test_grid_search_reaches_the_inner_network():
    search = GridSearchCV(TUNED, {"network__learning_rate": [0, 0.05]}, cv=2).fit(*genes())
    assert search.best_params_ == {"network__learning_rate": 0.05}


@pytest.mark.parametrize(
    "setting",
    [
        {"network__kernel_size": 4},
        {"network__dropout": 1},
        {"device": "tpu"},
        {"fitness": "auc"},
        {"space": {"depth": er.Integer(1, 3)}},
        {"network": "resnet"},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting)).rpartition("__")[2]):
        clone(TUNED).set_params(**setting).fit(*genes())


def test_without_torch_the_models_import_and_fit_names_the_extra():
    script = """
import sys
class NoTorch:
    def find_spec(self, name, path, target=None):
        if name == "torch":
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, NoTorch())
from evoray import errors, models
for model in models.ShrinkageAutoencoderClassifier(), models.MongooseNetClassifier():
    try:
        model.fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    except errors.MissingExtraError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.count("[torch]") == 2, done.stderr


def test_ray_gives_the_inline_result(local_ray):
    X, y = genes()
    inline, on_ray = (
        clone(TUNED).set_params(budget=7, space=None, cluster=where).fit(X, y)
        for where in ("inline", "local")
    )
    assert inline.best_params_ == on_ray.best_params_
    assert np.array_equal(inline.predict_proba(X), on_ray.predict_proba(X))
