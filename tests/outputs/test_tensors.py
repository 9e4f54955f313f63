"""Real PyTorch tensors."""

import subprocess
import sys

import numpy as np
import pytest

import cutline as cl

Y, SCORES = [0, 1, 1, 0, 1, 0], [0.25, 0.75, 0.375, 0.5, 0.875, 0.125]


@pytest.fixture(scope="module")
def torch(unavailable):
    try:
        import torch
    except ImportError:
        unavailable("PyTorch is not installed")
    return torch


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16", "float8_e4m3fn"])
def test_any_float_that_needs_a_gradient(torch, dtype):
    scores = torch.tensor(SCORES, requires_grad=True).to(getattr(torch, dtype))
    result = cl.evaluate(torch.tensor(Y), scores, pos_label=torch.tensor(1), sample_weight=torch.ones(6))
    assert result.roc_auc == pytest.approx(8 / 9) and result.at(scores[3]).fp == 1
    assert cl.Policy(scores[3]).decide(scores).tolist() == ["pass", "flag", "pass", "flag", "flag", "pass"]


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_lists_of_batches(torch, size):
    y, scores = torch.tensor(Y), torch.tensor(SCORES, requires_grad=True)
    expected = cl.evaluate(Y, np.float32(SCORES), cluster=Y).to_dict()
    batches = y.split(size)
    for model in (scores, scores[:, None], torch.stack([1 - scores, scores], 1)):
        assert cl.evaluate(batches, model.split(size), cluster=batches).to_dict() == expected
        assert cl.evaluate(list(y), list(model), cluster=y).to_dict() == expected


def test_logits_of_many_classes(torch):
    torch.manual_seed(0)
    logits, y = torch.nn.Linear(5, 4)(torch.randn(50, 5)), torch.randint(4, (50,))
    y[::7] = -100
    result = cl.multiclass(y.split(8), logits.split(8), logits=True, missing=[-100], drop_missing=True)
    assert result.log_loss == pytest.approx(torch.nn.functional.cross_entropy(logits, y).item(), rel=1e-6)
    one_hot = torch.nn.functional.one_hot(y.clamp(0))
    hits = (logits.argmax(1) == y.clamp(0)).float().mean().item()
    assert cl.multiclass(one_hot, logits, labels=torch.arange(4)).accuracy == pytest.approx(hits)


def test_batches_of_other_widths_are_refused(torch):
    with pytest.raises(cl.InputError, match=r"\(2, 3\) and \(2, 4\)"):
        cl.multiclass([0, 1, 2, 0], [torch.rand(2, 3), torch.rand(2, 4)])


def test_the_library_never_imports_it():
    code = "import sys, cutline as cl; cl.evaluate([0, 1], [[0.6, 0.4], [0.1, 0.9]]); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
