"""A slice of the pin: for each tactic, the quickest claim whose proof uses it."""

from functools import cache

import pin

from verify.search.core.attempt import schedule

NAMES = {tactic.name for tactic in schedule().tactics()}
USERS = {tactic: claims[0] for tactic, claims in pin.read(pin.TACTICS).items() if claims and tactic in NAMES}
PINNED = pin.read(pin.VERDICTS)


@cache
def examined(name):
    """Budgets are time, and a collection of all that earlier tests left can use one up. So there is a second try."""
    first = pin.examine(name, PINNED[name][0], 60)
    return first if first.verdict != pin.OPEN else pin.examine_apart(name, PINNED[name][0], 60)


def test_the_slice_keeps_its_verdicts_and_its_tactics():
    """Which of two tactics closes a goal can turn on time, so a few may go unused."""
    assert {name: [examined(name).verdict] for name in USERS.values()} == {
        name: PINNED[name] for name in USERS.values()
    }
    used = frozenset().union(*(examined(name).tactics for name in USERS.values()))
    assert len(USERS.keys() - used) <= len(USERS) / 10, sorted(USERS.keys() - used)
