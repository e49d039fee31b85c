"""A quick slice of the hunt."""

import pytest
from constructed import FAMILIES
from hunt import examine, is_wrong


@pytest.mark.parametrize("seed", range(2 * len(FAMILIES)))
def test_no_constructed_claim_gets_a_wrong_verdict(seed):
    outcomes = examine(1.5, seed)
    assert not [(entry, accepted) for _, entry, right, accepted in outcomes if is_wrong(right, accepted)]
    assert any(accepted for *_, accepted in outcomes)
