"""A quick slice of each hunt."""

import pytest
import readings
from constructed import FAMILIES
from hunt import examine, is_wrong

from symbolic.language import binders, declared


@pytest.mark.parametrize("family", FAMILIES)
def test_no_constructed_claim_gets_a_wrong_verdict(family):
    outcomes = [outcome for seed in (0, 1) for outcome in examine(1, seed, (family,))]
    assert not [(entry, accepted) for _, entry, right, accepted in outcomes if is_wrong(right, accepted)]
    assert any(accepted for *_, accepted in outcomes)


@pytest.mark.parametrize("first", range(len(readings.DIALECTS)), ids=list(readings.DIALECTS))
def test_the_reader_agrees_with_the_naive_interpreter(first):
    found = [readings.examine(first + i * len(readings.DIALECTS)) for i in range(30)]
    assert not [claim for _, claim, outcome in found if outcome == "DIFFER"]
    assert sum(outcome == "agree" for *_, outcome in found) >= 15


def test_the_naive_interpreter_finds_a_planted_fault(monkeypatch):
    """A mean that divides by one too many."""
    monkeypatch.setattr(binders, "length", lambda interval: declared.length(interval) + 1)
    assert any(readings.examine(seed)[2] == "DIFFER" for seed in range(400))
