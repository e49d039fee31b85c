"""Random formulas, each printed in plain text and in a random spelling of LaTeX, must be read as the same thing.

The printer shares nothing with the reader. The two readings are compared by their values at a point, since `a*(b/c)`
and `a*b/c` are different trees. A refusal is allowed only now and then, and a different value never.
"""

import math
import random

import numpy as np
import pytest

from symbolic.language.grammar import read_one
from symbolic.language.syntax import Source
from verify.claims.errors import ClaimFileError
from verify.claims.load import build_claim

DECLARED = [
    "a, b, alpha, L1, mumax, fstar, cbar in (0, oo)",
    "k, n in integers[1, oo)",
    "u, v, xstar in vectors",
    "A, B in matrices(dim, dim)",
    "f in differentiable",
    "x in sequences(vectors)",
    "eta in sequences(reals)",
]
SUM, PRODUCT, ATOM = range(3)


class Printer:
    """Each method gives plain text in full brackets, LaTeX, and how tightly that binds."""

    def __init__(self, seed):
        self.random, self.bound = random.Random(seed), []
        self.raised, self.bold = self.random.random() < 0.3, self.random.choice(["", r"\mathbf", r"\bm"])

    def pick(self, *choices):
        return self.random.choice(choices)

    def fence(self, left, inner, right):
        a, b = self.pick(("", ""), ("", ""), (r"\left", r"\right"), (r"\big", r"\big"), (r"\Bigl", r"\Bigr"))
        return f"{a}{left} {inner} {b}{right} "

    def at(self, level, printed):
        _, text, own = printed
        if own >= level and self.random.random() < 0.95:
            return self.pick(text, text, text, f"{{{text}}}" if own == ATOM else text)
        left, right = self.pick("()", "()", "[]", (r"\{", r"\}"))
        return self.fence(left, text, right)

    def script(self, side, text):
        return side + (text if len(text) == 1 and self.random.random() < 0.6 else f"{{{text}}}")

    def index(self):
        k = self.pick("k", "n", *self.bound, *self.bound)
        return self.pick(k, k, f"{k}+1", f"{k}-1", "0", f"2*{k}")

    def number(self, depth):
        if depth <= 0:
            k = self.index()
            low = self.script("_", k.replace("*", ""))
            return self.pick(
                *((name, name, ATOM) for name in ("a", "b", "k", "2", "13", "0.5", *self.bound)),
                ("alpha", r"\alpha ", ATOM),
                ("L1", self.pick("L_1", "L_{1}"), PRODUCT),
                ("mumax", self.pick(r"\mu_{\max}", r"\mu_\text{max}", r"\mu_{\rm max}", r"\mu_\mathrm{max}"), ATOM),
                ("fstar", self.pick("f_*", r"f_\star ", r"f_{\ast}"), ATOM),
                ("cbar", self.pick(r"\bar c", r"\overline{c}"), ATOM),
                (f"eta[{k}]", rf"\eta{low}", ATOM),
                (f"eta[{k}]^2", self.pick(rf"\eta{low}^2", rf"\eta^2{low}", rf"{{\eta{low}}}^{{2}}"), PRODUCT),
            )
        form = self.pick(*"+-+-***//^nrela|NNIIQffSSm")
        if form in "NIQf":
            return self.of_vectors(form, self.vector(depth - 1), self.vector(depth - 2))
        if form == "S":
            return self.total(depth)
        p, q = self.number(depth - 1), self.number(depth - self.pick(1, 2))
        if form in "+-":
            return f"({p[0]} {form} {q[0]})", f"{p[1]} {form} {self.at(PRODUCT, q)}", SUM
        if form == "*":
            return self.times(p, q)
        if form == "/":
            command = self.pick(r"\frac", r"\tfrac", r"\dfrac")
            slash = (f"{self.at(PRODUCT, p)}/{self.at(ATOM, q)}", SUM)
            spelt = self.pick(
                (f"{command}{{{p[1]}}}{{{q[1]}}}", PRODUCT), (rf"{{{p[1]} \over {q[1]}}}", PRODUCT), slash
            )
            return f"({p[0]}/{q[0]})", *spelt
        if form == "^":
            power = self.pick("2", "3", "-1")
            return f"({p[0]})^({power})", self.at(ATOM, p).rstrip() + " " + self.script("^", power), PRODUCT
        name, spelt = {
            "n": ("-", (f"-{self.at(PRODUCT, p)}", SUM)),
            "r": ("sqrt", (rf"\sqrt{{{p[1]}}}", ATOM)),
            "e": ("exp", (self.pick(rf"\exp{self.fence('(', p[1], ')')}", rf"\mathrm{{e}}^{{{p[1]}}}"), PRODUCT)),
            "l": ("log", (self.pick(r"\log", r"\ln") + self.fence("(", p[1], ")"), PRODUCT)),
            "a": ("abs", (self.pick(rf"\lvert {p[1]} \rvert ", self.fence("|", p[1], "|")), ATOM)),
            "|": ("abs", (f"|{p[1]}|", ATOM)),
            "m": ("max", (r"\max" + self.fence(r"\{", f"{p[1]}, {q[1]}", r"\}"), PRODUCT)),
        }[form]
        return f"({name}({p[0]}{f', {q[0]}' * (form == 'm')}))", *spelt

    def times(self, p, q):
        left, right = self.at(PRODUCT, p), self.at(PRODUCT, q)
        sign = r" \cdot " if right.lstrip("{")[0].isdigit() else self.pick(" ", " ", r"\,", r" \cdot ")
        return f"({p[0]}*{q[0]})", left + sign + right, PRODUCT

    def total(self, depth):
        i = "ijlmpq"[len(self.bound)]
        self.bound.append(i)
        body = self.number(depth - 1)
        self.bound.pop()
        ends = self.pick(
            rf"_{{{i}=1}}^n", rf"\limits_{{{i} = 1}}^{{n}}", rf"_{{1 \le {i} \leq n}}", rf"_{{{i} \in [n]}}"
        )
        return f"sum({body[0]}, {i} in integers[1, n])", rf"\sum{ends} {self.at(PRODUCT, body)}", SUM

    def of_vectors(self, form, p, q):
        if form == "N":
            bars = self.pick(
                self.fence(r"\|", p[1], r"\|"), rf"\lVert {p[1]}\rVert ", f"||{p[1]}||", rf"\norm{{{p[1]}}}"
            )
            scripts = self.pick("", "_2", "^2", "_2^2", "^2_2", "_{2}^{2}")
            return f"norm({p[0]})^{1 + ('^' in scripts)}", bars + scripts, PRODUCT
        if form == "f":
            return f"f({p[0]})", "f" + self.fence("(", p[1], ")"), ATOM
        mark = self.pick(r"^\top ", "^T ", r"^{\mathsf{T}}", r"^\intercal ")
        if form == "Q":
            return f"dot({p[0]}, A*{q[0]})", f"{self.at(ATOM, p)}{mark} A {self.at(ATOM, q)}", SUM
        return f"dot({p[0]}, {q[0]})", *self.pick(
            (self.fence(r"\langle", f"{p[1]}, {q[1]}", r"\rangle"), ATOM),
            (rf"\left< {p[1]}, {q[1]} \right>", ATOM),
            (f"{self.at(ATOM, p)}{mark}{self.at(ATOM, q)}", SUM),
            (rf"{self.at(ATOM, p)} \cdot {self.at(ATOM, q)}", SUM),
        )

    def vector(self, depth):
        def bold(letter):
            return f"{self.bold}{{{letter}}}"

        if depth <= 0:
            k = self.index()
            shown = k.replace("*", "")
            term = self.script("^", self.pick(shown, f"({shown})")) if self.raised else self.script("_", shown)
            return self.pick(
                ("u", bold("u"), ATOM),
                ("v", bold("v"), ATOM),
                ("xstar", bold("x") + self.pick("^*", r"^\star ", "_*", r"^{\ast}"), PRODUCT),
                *[(f"x[{k}]", bold("x") + term, PRODUCT if self.raised else ATOM)] * 2,
            )
        form, p, q = self.pick(*"+-*gAB"), self.vector(depth - 1), self.vector(depth - 2)
        if form in "+-":
            return f"({p[0]} {form} {q[0]})", f"{p[1]} {form} {self.at(PRODUCT, q)}", SUM
        if form == "*":
            return self.times(self.number(depth - 1), q)
        if form == "g":
            return f"grad(f, {p[0]})", r"\nabla f" + self.fence("(", p[1], ")"), ATOM
        matrix = self.pick(
            ("A", "A"), ("transpose(B)", r"B^\top"), ("inv(A)", "A^{-1}"), ("(A - 2*eye(dim))", "(A - 2I)")
        )
        return f"({matrix[0]}*{p[0]})", f"{matrix[1]} {self.at(PRODUCT, p)}", PRODUCT


FUNCTIONS = {
    "sqrt": lambda a: np.sqrt(a + 0j),
    "log": lambda a: np.log(a + 0j),
    "exp": lambda a: np.exp(a / 100),
    "abs": abs,
    "max": lambda a, b: a + b + abs(a - b),
    "norm": np.linalg.norm,
    "dot": np.dot,
    "transpose": np.transpose,
    "inv": np.linalg.inv,
    "eye": lambda n: np.eye(int(n)),
    "grad": lambda _, p: np.array([p[1] + 1, p[0] * p[1]]),
    "f": lambda p: p[0] - p[1] ** 2,
    "eta": lambda k: 1.3 + math.sin(k),
    "x": lambda k: np.array([math.cos(k), 0.4 + k]),
}
POINT = {
    "a": 0.7,
    "b": 1.9,
    "alpha": 0.31,
    "L1": 2.3,
    "mumax": 1.1,
    "fstar": 0.6,
    "cbar": 1.7,
    "k": 2,
    "n": 3,
    "dim": 2,
}
POINT |= {"u": np.array([0.3, 1.2]), "v": np.array([-1.1, 0.8]), "xstar": np.array([0.9, -0.2]), "f": None}
POINT |= {"A": np.array([[1.5, 0.2], [-0.4, 0.9]]), "B": np.array([[0.1, 1.3], [0.7, -0.6]])}


def value(node, point):
    if node.kind in ("number", "name"):
        return np.float64(node.label) if node.kind == "number" else point[node.label]
    if node.head == "sum":
        body, (i, ends) = node.children[1], node.children[2].children
        low, high = (int(value(end, point)) for end in ends.children[1:])
        return sum(value(body, {**point, i.label: j}) for j in range(low, high + 1))
    first, *others = (value(child, point) for child in node.children[node.kind == "call" :])
    if node.kind == "call":
        return FUNCTIONS[node.head](first, *others)
    if node.kind == "pow":
        return (first + 0j) ** others[0]
    for sign, other in zip(node.label.split() if others else (), others, strict=True):
        is_matrix = np.ndim(first) and np.ndim(other)
        operation = {"+": np.add, "-": np.subtract, "*": np.matmul if is_matrix else np.multiply, "/": np.divide}[sign]
        first = operation(first, other)
    return -first if node.kind == "neg" else first


@pytest.mark.parametrize("block", range(4))
def test_random_formulas_are_read_back(block):
    refused, compared = [], 0
    for seed in range(150 * block, 150 * (block + 1)):
        plain, latex, _ = Printer(seed).number(1 + seed % 4)
        try:
            read = build_claim({"for": DECLARED, "show": f"${latex} \\le 1$"}).wording.show.children[0]
        except ClaimFileError as error:
            refused.append((latex, error.problems[0].message))
            continue
        with np.errstate(all="ignore"):
            wanted, found = value(read_one(Source(plain)), POINT), value(read, POINT)
        if np.isfinite(wanted):
            compared += 1
            assert abs(found.real - wanted.real) + abs(abs(found.imag) - abs(wanted.imag)) <= 1e-7 * (
                1 + abs(wanted)
            ), (latex, plain)
    assert compared >= 120, refused
