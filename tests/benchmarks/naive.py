"""A second interpreter of a claim's typed text, written from docs/language.md. It imports nothing of the product.

It evaluates at one point, in exact numbers, by the plainest means: names in dictionaries, definitions as closures, runs
by recursion, and expectations by trying each value of a draw when it is first read. Vectors lie on the line.
"""

import operator
import re
from dataclasses import dataclass
from functools import reduce
from math import prod

import sympy
from sympy import Matrix, MatrixBase, Rational

COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
BINDING = {"iff": 1, "implies": 2, "or": 3, "and": 4, **dict.fromkeys((*COMPARE, "in", "=", "~"), 6)}
BINDING |= {"+": 7, "-": 7, "*": 8, "/": 8, "^": 10}


class Undefined(Exception):
    pass


class Undrawn(Exception):
    """Its argument is the draw: a name, a step, and each value with its probability."""


def need(condition):
    if not condition:
        raise Undefined


def parse(text):
    """Nested tuples, each with its operator first."""
    tokens = [*re.findall(r"\d+|\w+|[<>=!]=|\S", text), ""][::-1]

    def items():
        opening, found = tokens.pop(), []
        while tokens[-1] not in ")]}":
            found.append(expression(0))
            if tokens[-1] == ",":
                tokens.pop()
        return opening + tokens.pop(), found

    def operand():
        if tokens[-1] in ("-", "not"):
            return ("neg", expression(9)) if tokens.pop() == "-" else ("not", expression(5))
        if tokens[-1] in "([{":
            node = ("group", *items())
        else:
            node = ("number", Rational(word)) if (word := tokens.pop()).isdigit() else ("name", word)
        while tokens[-1] in ("(", "["):
            node = ("call", node, *items())
        return node

    def expression(level):
        left, last = operand(), None
        while BINDING.get(tokens[-1], 0) > level:
            op = tokens.pop()
            right = expression({"^": 8, "implies": 1}.get(op, BINDING[op]))
            left = ("and", left, (op, last, right)) if op in COMPARE and last else (op, left, right)
            last = right if op in COMPARE else None
        return left

    return expression(0)


def line_of(text):
    """Of `x[k+1][j] = …`: x, the index, the name j if there is one, the sign, and the right side."""
    op, left, right = parse(text)
    (_, (_, name), _, (index,)), entry = (left[1], left[3][0][1]) if left[1][0] == "call" else (left, None)
    return name, index, entry, op, right


@dataclass(frozen=True)
class Convex:
    """a·x²/2 + p·x + Σ w·|x − b|, with the pairs (b, w) as `kinks`."""

    a: Rational
    p: Rational
    kinks: tuple = ()

    def __call__(self, x):
        return self.a * x**2 / 2 + self.p * x + sum(w * abs(x - b) for b, w in self.kinks)

    def __add__(self, other):
        return Convex(self.a + other.a, self.p + other.p, self.kinks + other.kinks)

    def __rmul__(self, c):
        return Convex(c * self.a, c * self.p, tuple((b, c * w) for b, w in self.kinks))

    def slope(self, x):
        return self.a * x + self.p + sum(w * sympy.sign(x - b) for b, w in self.kinks)

    def prox(self, x, s):
        """The best of the kinks and of the stationary point of each piece."""
        need(s > 0)
        knots = [b for b, _ in self.kinks] or [0]
        inside = [b + side * Rational(1, 1000) for b in knots for side in (-1, 1)]
        feet = [(x - s * (self.slope(y) - self.a * y)) / (1 + s * self.a) for y in inside]
        return min((*knots, *feet), key=lambda z: self(z) + (z - x) ** 2 / (2 * s))


@dataclass(frozen=True)
class Thunk:
    """What a name stands for, where that is worked out at each use."""

    value: object


def divide(a, b):
    need(b != 0)
    return a / b


def power(a, n):
    need(n.is_integer and (n >= 0 or (a.det() if isinstance(a, MatrixBase) else a) != 0))
    return a**n


def blocks(rows):
    tables = [[b if isinstance(b, MatrixBase) else Matrix([b]) for b in row] for row in rows]
    return Matrix.vstack(*(Matrix.hstack(*row) for row in tables))


ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide, "^": power, **COMPARE}
FUNCTIONS = {
    "abs": abs,
    "norm": abs,
    "floor": sympy.floor,
    "sign": sympy.sign,
    "min": min,
    "max": max,
    "dot": operator.mul,
    "transpose": Matrix.transpose,
    "trace": Matrix.trace,
    "det": Matrix.det,
    "pinv": Matrix.pinv,
    "eye": sympy.eye,
    "rank": lambda A: Rational(A.rank()),
    "inv": lambda A: power(A, Rational(-1)),
    "kron": lambda A, B: blocks([[a * B for a in row] for row in A.tolist()]),
    "zeros": sympy.zeros,
    "grad": Convex.slope,
    "prox": Convex.prox,
    "proj": lambda C, x: min(max(x, C[0]), C[1]),
    "diameter": lambda C: C[1] - C[0],
    "bregman": lambda h, x, y: h(x) - h(y) - h.slope(y) * (x - y),
}
FOLDS = {
    "sum": lambda terms: reduce(operator.add, terms) if terms else Rational(0),
    "product": lambda terms: Rational(prod(terms)),
    "mean": lambda terms: divide(sum(terms), len(terms)),
    **dict.fromkeys(("max", "sup"), lambda terms: need(terms) or max(terms)),
    **dict.fromkeys(("min", "inf"), lambda terms: need(terms) or min(terms)),
}


class Point:
    """A claim at values of its variables. `free(name, k)` gives a term that no line does, or a draw outside every E.

    A variable of `random` is given by a list of equally likely values. Outside every E it has the first.
    """

    def __init__(self, claim, values, free):
        self.free, self.drawn, self.fixed_before = free, {}, sympy.oo
        self.lines = [line_of(text) for text in claim.get("run", ())]
        self.names = {name: self.variable(value) for name, value in values.items()}
        for _, left, body in map(parse, claim.get("let", ())):
            name, parameters = (left[1], None) if left[0] == "name" else (left[1][1], [x for _, x in left[3]])
            self.names = self.names | {name: self.definition(parameters, body, self.names)}

    def variable(self, value):
        if not isinstance(value, list):
            return value
        law = tuple((i, Rational(1, len(value))) for i in range(len(value)))
        return Thunk(lambda: value[0 if self.fixed_before == sympy.oo else self.draw(("outcome", 0, law))])

    def definition(self, parameters, body, names):
        if parameters is None:
            return Thunk(lambda: self.value(body, names))
        return lambda *args: self.value(body, names | dict(zip(parameters, args, strict=True)))

    def truth(self, text, is_assumed=False):
        """True, False, or None where it has no value."""
        return self.tried(parse(text), self.names, is_assumed)

    def tried(self, node, names, is_assumed=False):
        if is_assumed and node[0] == "or":
            return any(self.tried(part, names, True) for part in node[1:])
        try:
            return bool(self.value(node, names))
        except Undefined:
            return None

    def draw(self, draw):
        if draw in self.drawn:
            return self.drawn[draw]
        if self.fixed_before == sympy.oo or draw[1] < self.fixed_before:
            return self.free(*draw[:2])
        raise Undrawn(draw)

    def mean(self, compute, step):
        """The draws before the step stay, or are left to an outer mean to make."""
        outer = self.drawn, self.fixed_before

        def branch(drawn):
            self.drawn, self.fixed_before = drawn, min(outer[1], step)
            try:
                return compute()
            except Undrawn as missing:
                if (draw := missing.args[0])[1] < step:
                    raise
            return sum(chance * branch(drawn | {draw: value}) for value, chance in draw[2])

        try:
            return branch({draw: value for draw, value in self.drawn.items() if draw[1] < step})
        finally:
            self.drawn, self.fixed_before = outer

    def term(self, name, n):
        """A line at a numeral comes before the general one, whose counter starts at 0."""
        need(n.is_integer)
        fitting = []
        for own, index, entry, op, right in self.lines:
            counter = "".join(re.findall(r"'name', '(\w+)'", repr(index)))
            k = n - self.value(index, {counter: 0})
            if own == name and (k >= 0 if counter else k == 0):
                fitting.append((counter, op, right, self.names | {counter: k}, entry))
        if not fitting:
            return self.free(name, n)
        _, op, right, names, entry = min(fitting, key=operator.itemgetter(0))
        if op == "=":
            return self.value(right, names) if not entry else lambda j: self.value(right, names | {entry: j})
        a, *b = (self.value(each, names) for each in right[3])
        law = (
            [(Rational(i), 1 / (b[0] - a + 1)) for i in range(a, b[0] + 1)]
            if b
            else [(sympy.S.One, a), (sympy.S.Zero, 1 - a)]
        )
        return self.draw((name, n, tuple(law)))

    def members(self, domain, names):
        if domain[0] == "group":
            return [self.value(each, names) for each in domain[2]]
        (low, high), brackets = (self.value(end, names) for end in domain[3]), domain[2]
        inside = map(Rational, range(sympy.ceiling(low), sympy.floor(high) + 1))
        return [i for i in inside if (i != low or brackets[0] == "[") and (i != high or brackets[1] == "]")]

    def ranged(self, op, body, ranges, names):
        if not ranges:
            return self.value(body, names)
        (_, (_, x), domain), *inner = ranges
        cases = [lambda v=v: self.ranged(op, body, inner, names | {x: v}) for v in self.members(domain, names)]
        if op in FOLDS:
            return FOLDS[op]([case() for case in cases])
        truths = [self.tried(("name", ""), {"": Thunk(case)}) for case in cases]
        need((op == "exists") in truths or None not in truths)
        return any(truths) if op == "exists" else False not in truths

    def value(self, node, names):
        def of(each):
            return self.value(each, names)

        match node:
            case ("number", n):
                return n
            case ("name", x):
                found = names[x] if x in names else FUNCTIONS.get(x) or (lambda k: self.term(x, k))
                return found.value() if isinstance(found, Thunk) else found
            case ("group", "()", [inner]):
                return of(inner)
            case ("group", "[]", rows):
                return blocks([map(of, row[2]) for row in rows])
            case ("call", ("name", "E" | "prob" as op), _, [body, *step]):
                compute = (lambda: of(body)) if op == "E" else lambda: Rational(int(bool(of(body))))
                return self.mean(compute, of(step[0]) if step else 0)
            case ("call", ("name", op), "()", [body, *ranges]) if ranges and ranges[-1][0] == "in":
                return self.ranged(op, body, ranges, names)
            case ("call", head, _, args):
                f, args = of(head), [of(each) for each in args]
                if not isinstance(f, MatrixBase):
                    return f(*args)
                need(all(i.is_integer and 1 <= i <= n for i, n in zip(args, f.shape, strict=True)))
                return f[args[0] - 1, args[1] - 1]
            case ("in", a, ("group", brackets, [low, high])) if brackets != "{}":
                left, right = ("<=" if bracket in "[]" else "<" for bracket in brackets)
                return of(("and", (left, low, a), (right, a, high)))
            case ("neg", a):
                return -of(a)
            case ("not", a):
                return not of(a)
            case ("and", a, b):
                return bool(of(a) and of(b))
            case ("or", a, b):
                return bool(of(a) or of(b))
            case ("implies", a, b):
                return bool(not of(a) or of(b))
            case ("iff", a, b):
                return bool(of(a)) == bool(of(b))
        a, b = of(node[1]), of(node[2])
        return b.__rmul__(a) if isinstance(b, Convex) and node[0] == "*" else ARITHMETIC[node[0]](a, b)
