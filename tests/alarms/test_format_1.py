"""Drift models that the first release saved, with what that release made of some new rows."""

import json
from pathlib import Path

import numpy as np
import pytest

import regimes

KEPT = Path(__file__).parents[1] / "models" / "kept" / "v1" / "drift"


@pytest.mark.parametrize("name", ["wide", "rhythm", "paper", "unwatched"])
def test_a_model_opens_with_its_alarms_and_raises_them_as_it_did(name, tmp_path):
    with np.load(KEPT / "results.npz") as stored:
        rows, weights, held, raised = (stored[f"{name}_{part}"] for part in ("rows", "weights", "alarms", "applied"))
    rows, raised = rows.astype(np.float32), json.loads(raised.item())
    regimes.load(KEPT / f"{name}.regimes").save(tmp_path / "again")
    model = regimes.load(tmp_path / "again")
    fields = [[each.began, each.certain, each.source, each.new, each.channel] for each in model.alarms_]
    assert fields == json.loads(held.item())
    assert len(model.alarms_table_) == len(fields)
    np.testing.assert_allclose(model.transform(rows)[::20], weights, atol=1e-3)
    applied = model.apply(rows).alarms
    assert [each.channel for each in applied] == [channel for _, channel in raised]
    np.testing.assert_allclose([each.certain for each in applied], [row for row, _ in raised], atol=2)
    if raised:
        assert [each.certain for each in model.monitor().update(rows)] == [each.certain for each in applied]
        assert model.accept(rows).apply(rows).alarms == ()
