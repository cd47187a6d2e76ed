"""Each setting is declared once, and Python, the command and the workbench all follow that declaration."""

import inspect

import numpy as np
import pytest

import regimes
from regimes.app.fields import fields_of, in_page_words
from regimes.cli.main import run
from regimes.methods import estimator
from regimes.settings.declaration import settings_of
from regimes.settings.methods import DRIFT, FIND, SEGMENT

ESTIMATORS = [*map(estimator, FIND), regimes.Segmenter(), regimes.DriftModel()]
NOISE = np.random.default_rng(0).normal(size=(200, 3))


@pytest.mark.parametrize("model", ESTIMATORS, ids=repr)
def test_every_parameter_is_declared_and_documented(model):
    parameters = inspect.signature(type(model)).parameters
    assert {name: each.default for name, each in settings_of(model).items()} == model.get_params()
    assert all(f"\n{name} : " in model.__doc__ for name in parameters)


@pytest.mark.parametrize(
    ("command", "methods"), [("find", FIND), ("score", FIND), ("segment", SEGMENT), ("drift", DRIFT)]
)
def test_the_help_lists_every_setting(command, methods, capsys):
    run([command, "--help"])
    words = capsys.readouterr().out.split()
    assert {f"--{name.replace('_', '-')}" for own in methods.values() for name in own} <= set(words)


@pytest.mark.parametrize("model", ESTIMATORS, ids=repr)
def test_a_value_out_of_range_is_refused_under_the_name_that_the_page_gives_it(model):
    for name, field in fields_of(settings_of(model)).items():
        if settings_of(model)[name].kind in ("count", "number", "choice") and name != "method":
            with pytest.raises(regimes.RegimesError, match=f"^{name} ") as refusal:
                type(model)(**{name: -1}).fit(NOISE)
            assert in_page_words(str(refusal.value)).startswith(f"“{field.title}” ")


def test_a_users_own_names_are_not_taken_for_settings():
    message = "min_duration is too long for 'n_regimes' in max_sources.csv. Lower min_duration."
    assert in_page_words(message) == message.replace("min_duration", "“Shortest stay”")
