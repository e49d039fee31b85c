"""Each way of writing a formula is read as its plain text, or refused. The formulas are invented."""

import random
import re

import pytest

from symbolic.language.grammar import read_one
from symbolic.language.syntax import Source
from symbolic.language.text import surface_text
from verify.claims.errors import ClaimFileError
from verify.claims.load import build_claim

NUMBERS = ["a, b, c, tau, L, mu in (0, oo)", "k, n in integers[1, oo)"]
FUNCTIONS = [*NUMBERS, "f in smooth_convex(L)", "u, v in vectors"]
MATRICES = [
    *NUMBERS,
    "A, B in matrices(n, n)",
    "P in positive_definite(n)",
    "u, v in vectors(n)",
    "i in integers[1, n]",
]
SETS = [*FUNCTIONS, "h in convex", "C in convex_sets", "M in monotone"]
CHANCE = [*NUMBERS, "X, Y in random(reals)"]
FLOW = [*MATRICES, "t in (0, oo)"]


def read(latex, declared, **more):
    return surface_text(build_claim({"for": declared, "show": f"${latex}$", **more}).wording.show)


def same(latex, declared, plain, **more):
    assert read(latex, declared, **more) == surface_text(read_one(Source(plain)))


READ = [
    # proximal steps, sets and half steps
    (r"\mathrm{prox}_{h/L}(u) = \mathrm{prox}_{h,a}(v)", SETS, "prox(h, u, 1/L) == prox(h, v, a)"),
    (r"(I + a M)^{-1}(u) = (\mathrm{Id} + \partial h)^{-1} v", SETS, "resolvent(M, u, a) == prox(h, v, 1)"),
    (r"\partial h(u) \ni v", SETS, "v in subdiff(h, u)"),
    (r"\operatorname{dist}^2(u, C) \le (a - b)^+", SETS, "norm(u - proj(C, u))^2 <= max(a - b, 0)"),
    (r"f(u) - \min f \le a", FUNCTIONS, "f(u) - min(f(z_), z_ in vectors) <= a"),
    (r"f(x_{k+1/2}) \le f(x_{k-\frac12}) + a^{k+1/2}", FUNCTIONS, "f(xhalf[k]) <= f(xhalf[k - 1]) + a^(k + 1/2)"),
    (r"f(x) \le 1 + f(x_k)", [*FUNCTIONS, "x_ in vectors"], "f(x_) <= 1 + f(x[k])"),
    (
        r"\min_j w_j \le \sum_j w_j",
        [*NUMBERS, "w in family(n, reals)"],
        "min(w[j], j in integers[1, n]) <= sum(w[j], j in integers[1, n])",
    ),
    # blocks
    (r"\begin{bmatrix} P & A \\ * & P \end{bmatrix} \prec 0", MATRICES, "pd(-[[P, A], [transpose(A), P]])"),
    (r"\det\left(\begin{array}{cc} a & b \\ c & a \end{array}\right) = 0", NUMBERS, "det([[a, b], [c, a]]) == 0"),
    (r"a \overset{(1)}&= \operatorname{Var}(X)", CHANCE, "a == E((X - E(X))^2)"),
    # product or call
    (r"\tau(1 - \tau) f(u - v) \le 1", FUNCTIONS, "tau*(1 - tau)*f(u - v) <= 1"),
    (r"\nu_k(a - b) = 0", NUMBERS, "nu[k]*(a - b) == 0"),
    (r"g_k(u - v) = 0", [*FUNCTIONS, "g in sequences(convex)"], "g[k](u - v) == 0"),
    (r"z(k+1) = a z(k)", [*NUMBERS, "z in sequences(reals)"], "z[k + 1] == a*z[k]"),
    # superscripts
    (r"\tau^k \le 1", NUMBERS, "tau^k <= 1"),
    (r"s^k \le s^{k+1}", [*NUMBERS, "s in sequences(reals)"], "s[k] <= s[k + 1]"),
    (r"f(x^{k+1}) \le f(x^{(k)})", FUNCTIONS, "f(x[k + 1]) <= f(x[k])"),
    (r"x^{(k)\top} u = x^{*T} v", FUNCTIONS, "dot(x[k], u) == dot(xstar, v)"),
    (r"a^T \le u^T v", [*FUNCTIONS, "T in integers[1, oo)"], "a^T <= dot(u, v)"),
    (r"A^{-\top} A^k u = B^{-1} v", MATRICES, "transpose(inv(A))*A^k*u == inv(B)*v"),
    (r"u^{(i)} = u_i^2 + A_{i1}", MATRICES, "u[i] == u[i]^2 + A[i, 1]"),
    # how far a binder reaches
    (r"\sum_{j=1}^n a j + b = 0", NUMBERS, "sum(a*j, j in integers[1, n]) + b == 0"),
    (
        r"\sum_{j=1}^n j - \sum_{0 \le j < n} j = n",
        NUMBERS,
        "sum(j, j in integers[1, n]) - sum(j, j in integers[0, n)) == n",
    ),
    (r"\prod_{j=1}^n (1 - a/j) b \le 1", NUMBERS, "product(1 - a/j, j in integers[1, n])*b <= 1"),
    (
        r"\prod_{j=1}^n j \prod_{j=1}^k j = 1",
        NUMBERS,
        "product(j, j in integers[1, n])*product(j, j in integers[1, k]) == 1",
    ),
    (
        r"\prod_{j=1}^n j / \prod_{j=1}^k j = 1",
        NUMBERS,
        "product(j, j in integers[1, n])/product(j, j in integers[1, k]) == 1",
    ),
    (
        r"\max_{1 \le j \le n} s_j \cdot \sum_{j=1}^n s_j = 1",
        NUMBERS,
        "max(s[j], j in integers[1, n])*sum(s[j], j in integers[1, n]) == 1",
    ),
    (
        r"\prod_{j=1}^n j \sum_{i=1}^j i/j = 1",
        NUMBERS,
        "product(j*sum(i/j, i in integers[1, j]), j in integers[1, n]) == 1",
    ),
    (r"\prod_{j=1}^n a/j = 1", NUMBERS, "product(a/j, j in integers[1, n]) == 1"),
    (r"\inf_z f(z) + \|z - u\|^2 \le a", FUNCTIONS, "inf(f(z) + norm(z - u)^2, z in vectors) <= a"),
    (r"\inf_x \{f(x) + \|x - x_k\|\} \le a", FUNCTIONS, "inf(f(x_) + norm(x_ - x[k]), x_ in vectors) <= a"),
    (r"\lim_{t \to 0^+} t \log t = 0", NUMBERS, "limit(t*log(t), t -> 0, t in (0, oo)) == 0"),
    (r"\lim_{j \to \infty} s_j = 0", NUMBERS, "limit(s[j], j -> oo, j in integers) == 0"),
    (r"\log n \log k + \log_2 n + \sin^2 a > 0", NUMBERS, "log(n)*log(k) + log(n)/log(2) + sin(a)^2 > 0"),
    # expectations
    (r"\mathbb{E}(X - Y)^2 \le \mathbb{E}[X] \mathbb{E} Y^2", CHANCE, "E((X - Y)^2) <= E(X)*E(Y^2)"),
    (r"\Pr(|X| > a) \le b", CHANCE, "prob(abs(X) > a) <= b"),
    # fonts, and numerals below a letter
    (r"\mathbf{u} = \bm{u} + \boldsymbol{\mathit{v}}", FUNCTIONS, "u == u + v"),
    (r"\mathcal{L} \le L", [r"$L > 0$", r"$\mathcal{L} > 0$"], "Lcal <= L"),
    (r"c_4 s_0 \le s_k", [*NUMBERS, "c4 in reals"], "c4*s[0] <= s[k]"),
    (r"\mu_k \le \mu", [*NUMBERS, "mu_seq in sequences(reals)"], "mu_seq[k] <= mu"),
    (r"\bar{x_k} = \hat x_k + \tilde{x}_{k}", NUMBERS, "xbar[k] == xhat[k] + xtilde[k]"),
    # marks, notes and remarks
    (r"\overbrace{a}^{= b + c} \stackrel{(i)}{\le} b \tag{a = 1}", NUMBERS, "a <= b"),
    (r"a \le b \quad \text{(by Lemma~\ref{x})}", NUMBERS, "a <= b"),
    (r"a \le b, \quad \text{since } b \ge 2a", NUMBERS, "a <= b"),
    (r"\left< u, v \right> < 1", FUNCTIONS, "dot(u, v) < 1"),
    (r"{\color{red} a} + \textcolor{blue}{b} \leqslant {a \over b}.", NUMBERS, "a + b <= a/b"),
    # conditions
    (r"a \le k \quad \forall k \ge 1", NUMBERS, "a <= k"),
    (r"2a \le 3k, \quad k \ge 2", NUMBERS, "2 <= k implies 2*a <= 3*k"),
    (r"a \le k \qquad (k = 2, 3, \dots, n)", NUMBERS, "k in integers[2, n] implies a <= k"),
    (r"a \le b \quad \text{if } 2a \le b", NUMBERS, "2*a <= b implies a <= b"),
    (r"s_j \le 1 \text{ for all } j \ge 3", NUMBERS, "forall(s[j] <= 1, j in integers[3, oo))"),
    (r"\forall y \in C: \langle u, y \rangle \ge 0", SETS, "forall(dot(u, y) >= 0, y in C)"),
    (r"a = 1, \qquad b = 2", NUMBERS, "a == 1 and b == 2"),
    (r"a, b \ge c", NUMBERS, "a >= c and b >= c"),
    (r"a \le b \implies 2a \le 2b", NUMBERS, "a <= b implies 2*a <= 2*b"),
    # norms, matrices and oracles
    (r"\|u\|_2^2 + ||v||^2 + ||a| - |b|| \ge 0", FUNCTIONS, "norm(u)^2 + norm(v)^2 + abs(abs(a) - abs(b)) >= 0"),
    (r"\|A\|\|u\| \le \|A\|_F + \|u\|_P^2", MATRICES, "norm(A)*norm(u) <= frobenius(A) + dot(u, P*u)"),
    (r"\mu I \preceq P \prec A", MATRICES, "psd(P - mu*eye(n)) and pd(A - P)"),
    (r"\lambda_{\max}(P) \ge \det(A - a I)", MATRICES, "eig_max(P) >= det(A - a*eye(n))"),
    (r"\begin{bmatrix} P & I \\ I & A \end{bmatrix} \succeq 0", MATRICES, "psd([[P, eye(n)], [eye(n), A]])"),
    (r"\operatorname{prox}_{\tau h}(u) = \Pi_C(v)", SETS, "prox(h, u, tau) == proj(C, v)"),
    (r"0 \in \nabla f(u) + \partial h(u) + M u", SETS, "0 in grad(f, u) + subdiff(h, u) + M(u)"),
    (r"u = \arg\min_{z \in C} f(z) + h(z)", SETS, "u in minimisers(f(z) + h(z), z in C)"),
    (r"e^{-a k} \le \frac{d}{da} \sqrt[3]{a - b}", NUMBERS, "exp(-a*k) <= diff(sign(a - b)*abs(a - b)^(1/3), a)"),
    # slips are read as printed
    (r"\|u - v\| \le \frac12 \|u\|^2 + \frac1{2L}", FUNCTIONS, "norm(u - v) <= 1/2*norm(u)^2 + 1/(2*L)"),
]

REFUSED = [
    (r"\sum_{j=1}^n f(x_j) - f(u) \le a", FUNCTIONS, "subtracts once"),
    (r"\nu(k) = 0", NUMBERS, "not declared"),
    (r"g_k(a - b) = 0", NUMBERS, "a factor or a function"),
    (r"\tau(k) = 0", NUMBERS, "looks like a call"),
    (r"\rho^k \le 1", NUMBERS, "not declared"),
    (r"s_n^k \le 1", NUMBERS, "second index"),
    (r"s^2 \le s_k", [*NUMBERS, "s in sequences(reals)"], "an index or a power"),
    (r"A^T u = v", [*MATRICES, "T in integers[1, oo)"], "a transpose or a power"),
    (r"A^{2}_{i1} = 0", MATRICES, "entry of a power"),
    (r"\sum_{j=1}^n j + j^2 = 0", NUMBERS, "leaves open where it ends"),
    (r"\sum_{k=1}^n a + k = 0", NUMBERS, "leaves open where it ends"),
    (r"\sum_j s_j = 0", NUMBERS, "not printed in full"),
    (r"\prod_{j=1}^n j a = 0", NUMBERS, "which factors"),
    (r"\prod_{j=1}^n j / n = 0", NUMBERS, "which factors"),
    (r"\prod_{j=1}^n -j a = 0", NUMBERS, "which factors"),
    (r"a/\sum_{j=1}^n j \cdot b = 0", NUMBERS, "under the slash"),
    (r"\prod_{j=1}^n j / \prod_{i=1}^n i = 0", NUMBERS, "which factors"),
    (r"\prod_{j=1}^n j \left(\sum_{j=1}^n j\right) = 0", NUMBERS, "which factors"),
    (r"\mathbb{E}(X)(Y) = 0", CHANCE, "where the expectation ends"),
    (r"\mathbb{E}[X]^2 = 0", CHANCE, "where the expectation ends"),
    (r"\mathbb{E}[X \mid Y] = 0", CHANCE, "draws before a step"),
    (r"\mathcal{L} \le L", NUMBERS, "two fonts"),
    (r"\mathcal{L}(u - v) = u", FUNCTIONS, "looks like a call"),
    (r"\epsilon \le \varepsilon", ["epsilon in reals"], "two fonts"),
    (r"\mu_k \le \mu", NUMBERS, "is no sequence"),
    (r"\|u_{k+1} - u_k\| \le 1", FUNCTIONS, "picks an entry"),
    (r"Q_k R_k = R_k Q_k", NUMBERS, "numbers, vectors or matrices"),
    (r"r_k \cdot s_k = 0", NUMBERS, "pairs vectors"),
    (r"a < u, v > b", FUNCTIONS, "comma"),
    (r"0 < a, b < 1", NUMBERS, "comma"),
    (r"a \le k \text{ for some } k", NUMBERS, "not read"),
    (r"X \le a \quad \text{with high probability}", CHANCE, "narrow the claim"),
    (r"X \overset{\text{a.s.}}{=} a", CHANCE, "changes what the relation says"),
    (r"X \overset{d}{=} Y", CHANCE, "changes what the relation says"),
    (r"a \le b \tag{if \(a \le 1\)}", NUMBERS, "holds a condition"),
    (r"a^2 \le a, \quad a \le 1", NUMBERS, "may or may not be a condition"),
    (r"a^2 L \le a, \qquad a L \le 1", NUMBERS, "may or may not be a condition"),
    (r"s_j \le 1 \quad \forall j \in \mathbb{N}", NUMBERS, "starts at 0 or at 1"),
    (r"\|u\|_1 \le \|u\|", FUNCTIONS, "not the Euclidean norm"),
    (r"\|u\|_* \le 1", FUNCTIONS, "not the Euclidean norm"),
    (r"\langle u, v \rangle_P \le 1", MATRICES, "not the plain inner product"),
    (r"f(x^*) \le f(u)", [*FUNCTIONS, "C in convex_sets"], "may minimise over a set"),
    (r"a = 1 \pm b", NUMBERS, "two readings"),
    (r"u' v = 0", FUNCTIONS, "a derivative, a transpose"),
    (r"f^2(u) + f^{-1}(u) = 0", FUNCTIONS, "script on a function's name"),
    (r"f^*(u) = 0", [*FUNCTIONS, "fstar in reals"], "looks like a call"),
    (r"\lambda(A) \le 1", MATRICES, "not declared"),
    (r"\delta u = 0", [*FUNCTIONS, "delta in reals", "deltau in vectors"], "one name or a product"),
    (r"e^k \le 1", NUMBERS, "exponential, or a term"),
    (r"e(k + 1) \le \pi(k)", NUMBERS, "looks like a call"),
    (r"a \le 1e-3", NUMBERS, "a numeral or a product"),
    (r"a \gets a + b", NUMBERS, "is not read"),
    (r"I = a", NUMBERS, "identity"),
    (r"1/2L \le 1", NUMBERS, "under the slash"),
    (r"\log 2n \le \log n/k", NUMBERS, "where the argument ends"),
    (r"2\frac{1}{2} \le 1\,000", NUMBERS, "mixed number"),
    (r"a^10 \le 1", NUMBERS, "first digit"),
    (r"{a + b}^2 \le 1", NUMBERS, "are not printed"),
    (r"|a - b|c| - a| \le 1", NUMBERS, "paired in two ways"),
    (r"(a + b \le 1", NUMBERS, "no partner"),
    (r"(a + b] \le 1", NUMBERS, "do not match"),
    (r"a + + b \le 1", NUMBERS, "not read here"),
    (r"a = O(1/k)", NUMBERS, "O-notation"),
    (r"a + \cdots + b \approx 1", NUMBERS, "is not read"),
    (r"f(u) \le \nabla f(u)", FUNCTIONS, "cannot take"),
    (r"\unknown{a} = 1", NUMBERS, "no meaning that is known"),
]


@pytest.mark.parametrize(("latex", "declared", "plain"), READ, ids=[row[0] for row in READ])
def test_it_is_read(latex, declared, plain):
    same(latex, declared, plain)


@pytest.mark.parametrize(("latex", "declared", "words"), REFUSED, ids=[row[0] for row in REFUSED])
def test_it_is_refused(latex, declared, words):
    with pytest.raises(ClaimFileError) as refusal:
        read(latex, declared)
    assert words in refusal.value.problems[0].message


def test_a_refusal_gives_the_notation_for_each_reading():
    with pytest.raises(ClaimFileError, match=re.escape("""{ 'A^T' = "transpose(A)" } or { 'A^T' = "A^T" }""")):
        read("A^T u = v", [*MATRICES, "T in integers[1, oo)"])


def test_notation_matches_whole_symbols():
    notation = {"v(k)": "u", r"\|#1\|_*": "2*norm(#1)", "w": "x", r"\mu_{#1}": "m[#1]"}
    same(r"\|v(k) - v\|_*^2 \le \mu_{k+1} \mu", FUNCTIONS, "(2*norm(u - v))^2 <= m[k + 1]*mu", notation=notation)
    same(r"f(\bar w_k) \le f(w^*)", FUNCTIONS, "f(xbar[k]) <= f(xstar)", notation=notation)
    with pytest.raises(ClaimFileError, match="`vhat` is not declared"):
        read(r"\hat v(k) = u", FUNCTIONS, notation=notation)


def test_a_subscript_on_a_definition_is_its_first_argument():
    lets = [r"$V_k := k f(x_k)$", r"$D_f(p, q) = f(p) - f(q)$", "g(j, t) = $j t^2$"]
    same(r"V_{k+1} \le D_f(u, v) + g_n(a)", FUNCTIONS, "V(k + 1) <= Df(u, v) + g(n, a)", let=lets)


def test_an_assumption_keeps_its_quantifier():
    claim = build_claim(
        {
            "for": FUNCTIONS,
            "assume": [r"$s_k \le 1 \quad \forall k \ge 0$", r"$f(u) \ge 0 \ \forall u$"],
            "show": "s[0] <= 1",
        }
    )
    assert list(map(surface_text, claim.wording.assumptions)) == [
        "forall(s[k] <= 1, k in integers[0, oo))",
        "forall(f(u) >= 0, u in vectors)",
    ]


def test_declarations():
    lines = [
        r"$0 < \mu \le L$",
        r"$k \in \mathbb{N}, \ x, y \in \mathbb{R}^d$",
        r"t in $[0, \infty)$",
        r"$\beta_1$ in reals",
    ]
    lines += [r"$n \in \{2, 3, \dots\}$", r"$A \in \mathbb{R}^{n \times n}$", r"$P \in \mathbb{S}^n_{++}$"]
    declarations = build_claim({"for": lines, "show": "true"}).wording.declarations
    assert "; ".join(surface_text(item) for items in declarations for item in items) == (
        "mu in (0, oo); L in [mu, oo); k in integers[0, oo); x in vectors; y in vectors; t in [0, oo); beta1 in reals; "
        "n in integers[2, oo); A in matrices(n, n); P in positive_definite(n)"
    )
    with pytest.raises(ClaimFileError, match="an integer or a real number"):
        build_claim({"for": r"$n \ge 1$", "show": "n >= 1"})


def test_lines_of_a_run():
    lines = [r"$u^{k+1} = u^k - a \nabla f(u^k)$", r"$s_j = s_{j-1}/2, \quad j \ge 1$"]
    claim = build_claim({"for": FUNCTIONS, "run": lines, "show": r"$f(u^k) \le f(u) + s_k$"})
    assert [*map(surface_text, claim.wording.run), surface_text(claim.wording.show)] == [
        "u_seq[k + 1] = u_seq[k] - a*grad(f, u_seq[k])",
        "s[j + 1] = s[j + 1 - 1]/2",
        "f(u_seq[k]) <= f(u) + s[k]",
    ]


def test_a_part_of_a_formula_sees_the_variables_around_it():
    claim = build_claim({"for": NUMBERS, "show": r"2*$a + b$ <= sum($\tau^j$, j in integers[1, n])"})
    assert surface_text(claim.wording.show) == "2*(a + b) <= sum(tau^j, j in integers[1, n])"


def test_damaged_formulas_are_read_or_refused_and_never_crash():
    chance, pieces = random.Random(1), [(re.findall(r"\\[a-zA-Z]+ ?|\\.|.", row[0]), row[1]) for row in READ + REFUSED]
    outcomes = set()
    for _ in range(800):
        tokens, declared = chance.choice(pieces)
        at, other = chance.randrange(len(tokens)), chance.choice(pieces)[0]
        start = chance.randrange(len(other))
        damaged = [*tokens[:at], *other[start : start + chance.randrange(3)], *tokens[at + chance.randrange(3) :]]
        try:
            outcomes.add(bool(read("".join(damaged), declared)))
        except ClaimFileError:
            outcomes.add(False)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"\dot x = \frac{dx}{dt}", "x'(t) == x'(t)"),
        (r"\frac{d x_t}{dt} = Ax", "x'(t) == A*x(t)"),
        (r"\dot V(x) \le \dot W", "diff(V(x(t)), t) <= diff(W, t)"),
        (r"\lim_{t \to \infty} \|x_t\| = 0", "limit(norm(x(t)), t -> oo) == 0"),
        (r"\sup_{s > 0} G_s = 1", "sup(G(s), s in (0, oo)) == 1"),
    ],
)
def test_a_solution_is_at_the_time_t_unless_another_is_printed(latex, plain):
    definitions = ["V(z) = dot(z, P*z)", "W = norm(x(t))^2", "G(r) = 1/(1 + r)"]
    same(latex, FLOW, plain, run=r"$\dot x = Ax$", let=definitions)


def test_the_habits_of_control_are_read_once_they_are_declared():
    latex, notation = "A'PA - P < 0", {"'": "transpose", "<": "≺"}
    same(latex, MATRICES, "pd(-(transpose(A)*P*A - P))", notation=notation)
    same("u'v < a", MATRICES, "transpose(u)*v < a", notation=notation)
    for key in notation:
        with pytest.raises(ClaimFileError):
            read(latex, MATRICES, notation={key: notation[key]})


def test_an_expectation_over_the_draw_of_a_step_is_given_the_steps_before_it():
    run = ["w[k] ~ noise(a)", "s[k+1] = s[k] + w[k]"]
    same(r"\mathbb{E}_{w_k}[s_{k+1}] = s_k", NUMBERS, "E(s[k + 1], k) == s[k]", run=run)
    with pytest.raises(ClaimFileError):
        read(r"\mathbb{E}_{w_k}[s_{k+1}] = s_k", NUMBERS, run=[*run, "y[k] ~ noise(a)"])
