import pytest

from verify.claims.load import build_claim
from verify.kernel.checker import check
from verify.kernel.goal import Rejected
from verify.search.core.attempt import Search
from verify.search.core.certify import certify


@pytest.fixture
def proves():
    """Proves `show` with the right constant in its `{}`, and sees the certificate rejected for the wrong one."""

    def run(variables, assumed, show, right, wrong):
        true, false = (
            build_claim({"for": variables, "assume": assumed, "show": show.format(c)}).proposition
            for c in (right, wrong)
        )
        certificate = certify(true, "proved", Search.lasting(60))
        assert check(true, certificate).verdict == "proved"
        with pytest.raises(Rejected):
            check(false, certificate)

    return run
