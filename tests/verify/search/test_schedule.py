"""The loop that runs the schedule, on made-up tactics and a made-up clock."""

from collections import Counter

import pytest

from verify.claims.load import build_claim
from verify.search.core import attempt, budget
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.core.tactic import Section, Tactic
from verify.search.logic.connectives import by_introduction
from verify.search.terms.rational import identity

CLAIM = build_claim({"for": "x in reals", "show": "x + x == 2*x"}).proposition


class Bench:
    def __init__(self, monkeypatch):
        self.now, self.calls, self.monkeypatch = 0.0, Counter(), monkeypatch
        for module in (attempt, budget):
            monkeypatch.setattr(module, "process_time", lambda: self.now)

    def prove(self, seconds, *tactics):
        section = Section("made up", Tactic(by_introduction, lossless=True), *map(Tactic, tactics))
        self.monkeypatch.setattr(attempt, "schedule", lambda: section)
        return certify(CLAIM, "proved", Search.lasting(seconds))

    def fails(self, at):
        self.calls["fails"] += 1
        raise Stuck(at.goal)

    def needs_ten_seconds(self, at):
        self.calls["slow"] += 1
        for _ in range(100):
            self.now += 0.1
            at.check_time()
        identity(at)


@pytest.fixture
def bench(monkeypatch):
    return Bench(monkeypatch)


def test_a_later_round_repeats_what_ran_out_and_not_what_failed(bench):
    bench.prove(1000, bench.fails, bench.needs_ten_seconds)
    assert bench.calls == {"fails": 1, "slow": 2}


def test_a_search_in_which_nothing_ran_out_has_no_second_round(bench):
    with pytest.raises(Stuck):
        bench.prove(1000, lambda at: bench.calls.update(["does not apply"]))
    assert bench.calls == {"does not apply": 1}


@pytest.mark.parametrize("seconds", [20, 1000, 10**6])
def test_more_time_does_not_delay_a_proof(bench, seconds):
    def endless(at):
        while True:
            bench.now += 0.1
            at.check_time()

    bench.prove(seconds, endless, identity)
    assert bench.now < budget.FIRST_ROUND_SECONDS


def broken(at):
    return at.goal.hypotheses[7]


def test_an_error_in_a_tactic_fails_the_tests(bench):
    with pytest.raises(IndexError, match=r"in .*broken"):
        bench.prove(10, broken, identity)


def test_an_error_in_a_tactic_costs_a_user_only_that_tactic(bench, monkeypatch):
    monkeypatch.delenv(attempt.STRICT)
    assert bench.prove(10, broken, identity).steps[-1].rule == "combine"
