"""A paper's proofs, link by link, and the draft that `init` makes of a paper."""

import json
from pathlib import Path

import pytest

from verify.claims.load import load_files
from verify.kernel.checker import Theorem, from_displays
from verify.kernel.displays import link_propositions
from verify.kernel.goal import Rejected

CLAIMS = """tex = "paper.tex"
[context.halving]
for = "q in (0, 1)"
run = ["a[0] = 1", "a[k+1] = q*a[k]"]
[[claim]]
id = "p"
context = "halving"
for = ["k in integers[0, oo)", "t in reals"]
show = 'proof("thm")'
"""


def write(proof):
    Path("paper.tex").write_text(
        "\\begin{theorem}\\label{thm}\n\\end{theorem}\\begin{proof}\n" + proof + "\n\\end{proof}"
    )
    Path("c.toml").write_text(CLAIMS)


def checked(command, proof, *options):
    write(proof)
    return command("check", "c.toml", "--jobs", "1", "--timeout", "3", "--json", *options).claims["p"]


def verdicts(claim):
    return [(link["place"], link["verdict"]) for link in claim["links"]]


def test_a_proof_with_definitions_is_proved_and_replays(command):
    proof = "Let $d_k = a_k - a_{k+1}$ and\n\\[ r := 1 - q. \\] Then\n"
    proof += "\\begin{align*} d_k &= a_k - q a_k \\\\\n&= r a_k. \\end{align*}"
    claim = checked(command, proof, "--certificates", "p.json")
    assert (claim["verdict"], verdicts(claim)) == ("proved", [("paper.tex:5", "proved"), ("paper.tex:6", "proved")])
    replay = ("replay", "c.toml", "--jobs", "1", "--json", "--certificates", "p.json")
    assert command(*replay).claims["p"]["verdict"] == "proved"
    write(proof.replace("r a_k", "2 r a_k"))
    assert verdicts(command(*replay).claims["p"]) == [("paper.tex:5", "proved"), ("paper.tex:6", "undecided")]


def test_the_lines_after_a_false_one_are_judged_on_whether_they_follow(command):
    claim = checked(command, "\\[ t^2 \\le q \\]\n\\[ t^2 \\le 1 \\]\n\\[ q^2 \\le q \\]")
    assert (claim["verdict"], [link["verdict"] for link in claim["links"]]) == ("refuted", ["refuted", *["proved"] * 2])
    out = command("check", "c.toml", "--jobs", "1").out
    assert "\npaper.tex:3: refuted: t^2 <= q; at " in out
    assert "\npaper.tex:4: follows: " in out
    assert "paper.tex:5" not in out


def test_a_side_that_is_not_read_costs_only_itself(command):
    claim = checked(command, "\\[ q^3 < O(q^2) \\le q = 2q \\]")
    links = [(link["left"], link["relation"], link["right"], link["verdict"]) for link in claim["links"]]
    assert (links, len(claim["unread"])) == ([("q^3", "<", "q", "proved"), ("q", "==", "2*q", "refuted")], 1)


def test_a_display_that_is_not_read_costs_only_itself(command):
    claim = checked(
        command,
        "\\[ a_k = O(q^k) \\]\n\\[ b_k \\le 1 \\]\n\\[ q \\le \\begin{pmatrix} q \\\\ 1 \\end{pmatrix} \\]\n"
        "\\[ q^2 < q \\]",
    )
    assert (claim["verdict"], verdicts(claim)) == ("undecided", [("paper.tex:6", "proved")])
    assert [each["place"] for each in claim["unread"]] == ["paper.tex:3", "paper.tex:4", "paper.tex:5"]
    assert claim["unread"][1]["reason"] == "`b` is not declared"


@pytest.mark.parametrize(
    ("proof", "verdict"),
    [
        (r"If $t \ge 1$, then \[ t^2 \ge t. \]", "proved"),
        (r"If $t \ge 1$, then \[ t^2 \ge 2t. \]", "refuted"),
        (r"We have \[ t^2 \ge t \] whenever $t \ge 1$.", "proved"),
        (r"Case 1: $t \ge 1$. Then \[ t^2 \ge t. \] Case 2: $t < 1$. Now \[ t^2 \ge t. \]", "refuted"),
        (r"If $t \ge 1$, then \[ t^2 \ge t. \] So \[ t^3 \ge t. \]", "undecided"),
        (r"If $t \ge 1$, then \[ t^2 \ge t. \] So \[ t^3 \ge 2t. \]", "refuted"),
        (r"If $t < 0$ we are done, and if $t \ge 0$ then \[ t^2 \ge t. \]", "refuted"),
        (r"So \[ t \le t^2 \] when $t \ge 1$, and \[ t^2 \le 0 \] when $t < 1$.", "refuted"),
        (r"The case $k = 0$ is clear. Assume that it holds for some $k$. Then \[ a_k = 1. \]", "refuted"),
        (r"Let $k = 0$. Then \[ q < 1. \] So \[ a_k = 1. \]", "undecided"),
        (r"Suppose, for a contradiction, that \[ t^2 \ge t. \]", "undecided"),
        (r"\begin{align*} t &= t \intertext{For $t \ge 1$,} t^3 &\ge t^2 \end{align*}", "proved"),
        (r"For $k \ge 0$, since $t \ge 1$, \[ t^2 \ge t. \]", "refuted"),
        (r"We have \[ t^2 \ge t. \] If $t \ge 1$ we are done.", "refuted"),
    ],
)
def test_a_display_is_judged_under_what_the_prose_supposes(command, proof, verdict):
    assert checked(command, proof)["verdict"] == verdict


def test_the_kernel_joins_only_the_proofs_of_all_the_links(command):
    write(r"\[ a_{k+1} \le a_k \] \[ a_{k+2} \le a_k \]")
    whole = load_files(["c.toml"])[0].claims[0].proposition
    first, second = link_propositions(whole)
    assert (first.givens, [given.statement.op for given in second.givens]) == ((), ["le", "forall"])
    theorems = [Theorem("proved", each.statement, each) for each in (first, second)]
    assert from_displays(whole, theorems).verdict == "proved"
    for wrong in (theorems[1:], theorems[::-1], [Theorem("refuted", first.statement, first), theorems[1]]):
        with pytest.raises(Rejected):
            from_displays(whole, wrong)


def test_a_proof_is_found_by_its_title(command):
    Path("c.toml").write_text(CLAIMS)
    Path("paper.tex").write_text(
        r"\begin{theorem}\label{thm}\end{theorem}\begin{lemma}\label{lem}\end{lemma}\begin{proof}\[ t = 1 \]\end{proof}"
        r"\begin{proof}[Proof of Theorem~\ref{thm}, using Lemma~\ref{lem}]\[ t = 2 \]\end{proof}"
    )
    assert load_files(["c.toml"])[0].claims[0].wording.show.children[1].label == "2"


def test_a_proof_with_no_end_stops_at_the_next_section(command):
    Path("c.toml").write_text(CLAIMS)
    Path("paper.tex").write_text(r"\begin{lemma}\label{thm}\end{lemma}\proof{So \[ t = 1 \]} \section{A} \[ t = 2 \]")
    assert [link.children[1].label for link in load_files(["c.toml"])[0].claims[0].wording.links] == ["1"]


def test_a_proof_may_stand_inside_its_theorem(command):
    Path("note.tex").write_text(r"\begin{lemma} \[ 1 < 2 \] \begin{proof} \[ 2 < 3 \] \end{proof} \end{lemma}")
    assert "2 claims" in command("init", "note.tex").out
    claims = load_files(["note.claims.toml"])[0].claims
    assert [claim.wording.show.children[1].label for claim in claims] == ["2", "3"]


def test_a_draft_gives_no_verdict_until_its_guesses_are_confirmed(command):
    Path("note.tex").write_text(
        r"Let $0 < q < 1$ and $a_{k+1} = q a_k$. \begin{lemma}\label{l} For $k \ge 0$, \[ a_{k+1}^2 \le a_k^2 \] "
        r"and \[ a_k \approx 0. \] \end{lemma} \begin{proof} \[ q^2 \le q^3 \] \end{proof}"
    )
    assert "2 claims; 4 guessed lines to confirm; 1 more" in command("init", "note.tex").out
    draft, check = Path("note.claims.toml"), ("check", "note.claims.toml", "--jobs", "1", "--json")
    before = command(*check).claims
    assert {claim["verdict"] for claim in before.values()} == {"undecided"}
    assert before["l-proof"]["guesses"] == ["q in (0, 1)"]
    draft.write_text(draft.read_text().replace("guess: ", ""))
    assert {name: claim["verdict"] for name, claim in command(*check).claims.items()} == {
        "l-1": "proved",
        "l-proof": "refuted",
    }
    assert command("init", "note.tex").status == 2


def test_a_name_that_a_proof_defines_is_not_guessed(command):
    Path("note.tex").write_text(r"\begin{lemma}\end{lemma}\begin{proof}\[ r := c + 1 \] So \[ r > c. \]\end{proof}")
    command("init", "note.tex")
    assert load_files(["note.claims.toml"])[0].claims[0].guesses == ("c in (0, oo)",)


def test_a_paper_that_cannot_be_read_leaves_no_draft(command):
    assert (command("init", "missing.tex").status, list(Path().iterdir())) == (2, [])


def test_ask_takes_latex(command):
    answer = command("ask", r"$\frac{x}{1+x} \le \log(1+x)$", "--for", "$x > -1$", "--jobs", "1", "--json")
    assert json.loads(answer.out)["claims"][0]["verdict"] == "proved"


def test_an_open_line_is_searched_again_only_when_something_changes(command):
    def searches(power, timeout):
        write(rf"\[ \sum_{{j=1}}^\infty 2^{{-j}}/j^{{t^2 + {power}}} \ne 1/\pi. \]")
        options = "--jobs", "1", "--timeout", timeout, "--certificates", "p.json", "--json"
        assert command("check", "c.toml", *options).claims["p"]["verdict"] in ("checked", "undecided")
        return json.loads(Path("p.json").read_text())["certificates"]["p"]["open"]

    first = searches(3, "0.3")
    assert searches(3, "0.3") == first
    assert len({*first, *searches(3, "0.4"), *searches(4, "0.4")}) == 3
    assert "0 of 0 stored" in command("replay", "c.toml", "--jobs", "1", "--certificates", "p.json").out


def test_a_false_line_after_an_open_one_is_told(command):
    write(r"\[ \sum_{j=1}^\infty \sin(tj^2)/2^j \ne \pi/4 \] \[ t^2 \le 1 \]")
    link = command("check", "c.toml", "--jobs", "1", "--timeout", "1.5", "--json").claims["p"]["links"][1]
    assert link["verdict"] == "refuted" or "false by itself" in link["reason"]
