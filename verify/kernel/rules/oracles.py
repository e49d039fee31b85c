"""What is known of a class's members, of sets of vectors, and of the points that optimality conditions define.

References: Rockafellar, Convex Analysis, sections 4, 23, 25, 27 and 31; Bauschke and Combettes, Convex Analysis and
Monotone Operator Theory in Hilbert Spaces, chapters 3, 16 and 23.
"""

from typing import Literal

from symbolic.language.build import (
    LINE,
    ORIGIN,
    TRUE,
    WHOLE,
    admissible,
    all_of,
    call,
    eq,
    exists,
    forall,
    implies,
    le,
    lt,
    membership,
    total,
)
from symbolic.language.classes import CLASSES
from symbolic.language.oracles import finite_at, oracle
from symbolic.language.sorts import FUNCTION, INFINITY, INT, SET, VECTOR
from symbolic.language.traversal import body_at, fresh, substitute
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel import classes
from verify.kernel.convexity import convex_domain, gradient, is_in, multiples, slope, vector_sum
from verify.kernel.goal import Goal, Rejected, Subgoals, require, rule
from verify.kernel.rules.vectors import squared

Trait = Literal["finite", "single", "convex", "slope", "subgradient"]


def contains(members: Expr, point: Expr) -> Expr:
    return call("contains", members, point)


def inside(subject: Expr, point: Expr) -> Expr:
    """That the point lies in a set, or in the domain of a function."""
    return contains(subject, point) if subject.sort == SET else finite_at(subject, point)


@rule
def class_law(
    goal: Goal, member: Expr, index: int, x: Expr, gx: Expr | None, y: Expr, gy: Expr | None, known: tuple[Expr, ...]
) -> Subgoals:
    """An inequality of the class's row holds between any two samples of a member."""
    require(all(u is None or u.sort == VECTOR for u in (x, gx, y, gy)), "a sample is made of vectors")
    p, q = classes.Sample(x, gx), classes.Sample(y, gy)
    require(0 <= index < len(classes.inequalities(classes.row_of(member))), "the class has no such inequality")
    premises = member, admissible(member.args[1]), *known, classes.premise(member, index, p, q, known)
    return *goal.needs(*premises), goal.assuming(classes.between(member, index, p, q))


@rule
def class_trait(goal: Goal, member: Expr, trait: Trait, x: Expr) -> Subgoals:
    """A member has what the flags of its row promise; `x` is a point, where the trait is about one.

    A differentiable function has no subgradient but its gradient, which is one if it is convex. A finite convex
    function has a subgradient everywhere.
    """
    row, f = classes.row_of(member), member.args[0]
    is_function = f.sort == FUNCTION
    condition: Expr = TRUE
    slopes = call("subdiff", f, x) if is_function else oracle("image", f, x)
    match trait:
        case "finite" if is_function and row.finite:
            statement = finite_at(f, x)
        case "single" if row.single:
            statement = is_in(f, "differentiable") if is_function else call("single_valued", f)
        case "convex" if row.convex:
            statement = is_in(f, "convex" if is_function else "monotone")
        case "slope" if row.single:
            g, only = fresh("g", (*f.free, *x.free), VECTOR), classes.slope_of(f, classes.Sample(x))
            condition = classes.is_single(f, (member,))
            present = contains(slopes, only) if row.convex or not is_function else TRUE
            statement = all_of(present, forall(g, call("within", slopes), eq(g, only)))
        case "subgradient" if is_function and row.finite and row.convex:
            statement = call("nonempty", slopes)
        case _:
            raise Rejected("the class does not promise this")
    return *goal.needs(member, admissible(member.args[1]), condition), goal.assuming(statement)


@rule
def characterise(goal: Goal, term: Expr) -> Subgoals:
    """A proximal point, a projection and a resolvent meet their optimality conditions; a choice lies in its set; and
    no two points of a bounded set are further apart than its diameter."""
    match term:
        case App("prox", (h, x, s)):
            premise, statement = (
                all_of(is_in(h, "convex"), lt(0, s)),
                contains(call("subdiff", h, term), (x - term) / s),
            )
        case App("resolvent", (A, x, s)):
            premise, statement = (
                all_of(is_in(A, "monotone"), lt(0, s)),
                contains(oracle("image", A, term), (x - term) / s),
            )
        case App("proj", (C, x)):
            premise, statement = is_in(C, "convex_sets"), contains(call("normal_cone", C, term), x - term)
        case App("pick", (members, _)):
            premise, statement = call("nonempty", members), contains(members, term)
        case App("diameter", (members,)):
            u, within = fresh("u", term.free, VECTOR), call("within", members)
            v = fresh("v", term.free, VECTOR)
            premise = call("bounded", members)
            statement = forall(u, within, forall(v, within, le(call("norm", u - v), term)))
        case _:
            raise Rejected("this term has no condition that defines it")
    return *goal.needs(premise), goal.assuming(statement)


@rule
def spell_out(goal: Goal, statement: Expr) -> Subgoals:
    """A statement about a set is equivalent to its definition: the conclusion is replaced, and any other is added."""
    if statement is goal.conclusion:
        return (goal.showing(definition(statement)),)
    return *goal.needs(statement), goal.assuming(definition(statement))


def definition(statement: Expr) -> Expr:
    z = fresh("z", statement.free, VECTOR)
    if statement.op == "nonempty":
        return exists(z, call("within", statement.args[0]), TRUE)
    require(statement.op == "contains", "this is not a statement about a set")
    members, v = statement.args
    match members:
        case App("subdiff", (f, x)):
            tangent = le(oracle("value", f, x) + call("dot", v, z - x), oracle("value", f, z))
            return all_of(finite_at(f, x), forall(z, WHOLE, implies(finite_at(f, z), tangent)))
        case App("normal_cone", (C, x)):
            return all_of(contains(C, x), forall(z, call("within", C), le(call("dot", v, z - x), 0)))
        case Bind("argmins", _, (domain,)):
            return all_of(membership(v, domain), forall(z, domain, le(body_at(members, v), body_at(members, z))))
        case App("add" | "sub" as op, (a, b)) if a.sort == b.sort == SET:
            if b.op == "singleton":
                return contains(a, v - b.args[0] if op == "add" else v + b.args[0])
            first = a.args[0] if a.op == "singleton" else z
            rest = contains(b, v - first if op == "add" else first - v)
            return exists(z, call("within", a), rest) if first is z else rest
        case App("mul" | "div" | "neg" as op, parts):
            (scaled,) = (part for part in parts if part.sort == SET)
            return exists(z, call("within", scaled), eq(v, App(op, tuple(z if p is scaled else p for p in parts))))
        case App("singleton", (u,)):
            return eq(v, u)
        case App("everywhere"):
            return TRUE
        case App("span", (x, *directions)):
            steps: list[Var] = []
            for _ in directions:
                steps.append(fresh("t", (*statement.free, *steps)))
            reached = eq(v, sum((t * d for t, d in zip(steps, directions, strict=True)), x))
            for t in reversed(steps):
                reached = exists(t, LINE, reached)
            return reached
    raise Rejected("this set has no definition")


@rule
def first_order(goal: Goal, minimal: Expr, convex: tuple[Expr, ...]) -> Subgoals:
    """If p minimises s + c over a convex set, with s differentiable and c convex, then for each z in that set
    0 <= ⟨∇s(p), z − p⟩ + c(z) − c(p), and a strongly convex part of c may be left out of the bound by its modulus.

    c is made of the norms in the body, and of the values of the functions that `convex` places in convex classes. With
    no c, the gradient is 0 if the set is the whole space, and is orthogonal to the directions of a span, and so to
    the step that was taken in it.
    """
    objective, p = minimal.args if minimal.op == "contains" else (minimal, minimal)
    if not isinstance(objective, Bind) or objective.op != "argmins":
        raise Rejected("the statement does not name a minimiser")
    require(all(classes.row_of(member).convex for member in convex), "a class is not one of convex functions")
    z, (domain,) = fresh("z", minimal.free.union(*(member.free for member in convex)), VECTOR), objective.args
    rough = {member.args[0]: member for member in convex}
    conditions = [*convex, *(admissible(member.args[1]) for member in convex)]
    constraints = convex_domain(domain, z, rough, conditions)
    smooth, gains = [], []
    for factor, part in multiples(body_at(objective, z), z):
        if part.op == "norm" or (part.op == "value" and part.args[0] in rough):
            scale = slope(part.args[-1], z)
            modulus: Expr = ZERO
            if part.op == "value":
                require(
                    finite_at(*part.args) in constraints or classes.row_of(rough[part.args[0]]).finite,
                    "a value may be oo",
                )
                modulus = classes.curvature(rough[part.args[0]])[0] or ZERO
            conditions.append(le(0, factor))
            gains.append(factor * (part - substitute(part, {z: p}) - modulus / 2 * scale**2 * squared(z - p)))
        else:
            smooth.append(factor * part)
    g = substitute(gradient(total(smooth), z, conditions), {z: p})
    statement = forall(z, domain, le(0, total((call("dot", g, z - p), *gains))))
    match constraints:
        case [] if not gains:
            statement = eq(g, ORIGIN)
        case [App("contains", (App("span", (x, *directions)), _))] if not gains:
            statement = all_of(*(eq(call("dot", g, d), 0) for d in (*directions, p - x)))
    return *goal.needs(minimal, *conditions), goal.assuming(statement)


@rule
def convexity(goal: Goal, member: Expr, weights: tuple[Expr, ...], points: tuple[Expr, ...]) -> Subgoals:
    """A convex set holds the convex combinations of its points, and so does the domain of a convex function. The
    function's value there is at most the combination of its values, less m/2 times the variance of the points."""
    subject, modulus = convex_subject(member)
    require(len(weights) == len(points) and all(w.sort.is_real for w in weights), "give one real weight to each point")
    pairs = list(zip(weights, points, strict=True))
    centre = vector_sum(pairs)
    statements = [inside(subject, centre)]
    if subject.sort == FUNCTION:
        values = total(w * (oracle("value", subject, x) - modulus / 2 * squared(x - centre)) for w, x in pairs)
        statements.append(le(oracle("value", subject, centre), values))
    premises = (
        member,
        le(0, modulus),
        eq(total(weights), 1),
        *(all_of(le(0, w), inside(subject, x)) for w, x in pairs),
    )
    return *goal.needs(*premises), goal.assuming(*statements)


@rule
def jensen(goal: Goal, member: Expr, scale: Expr, points: Bind, weight: Expr, point: Expr) -> Subgoals:
    """The same for c·Σ wᵢxᵢ over a finite range, where c·wᵢ >= 0 and c·Σ wᵢ = 1; the variance is left out.

    `points` is the sum of the wᵢxᵢ. Its variable stands for i in `weight` and `point` too.
    """
    subject, modulus = convex_subject(member)
    require(points.op == "sum" and scale.sort.is_real and weight.sort.is_real, "this is not a weighted sum")
    (i,), (indices,) = points.variables, points.args
    require(all(end.sort != INFINITY for end in indices.args), "the range is not finite")
    require(i not in member.free | scale.free, "the name of the index is taken")
    same = TRUE if points.body is weight * point else eq(points.body, weight * point)
    each = forall(i, indices, all_of(same, le(0, scale * weight), inside(subject, point)))
    centre = scale * points
    statements = [inside(subject, centre)]
    if subject.sort == FUNCTION:
        values = Bind("sum", (i,), (indices,), weight * oracle("value", subject, point))
        statements.append(le(oracle("value", subject, centre), scale * values))
    mass = eq(scale * Bind("sum", (i,), (indices,), weight), ONE)
    return *goal.needs(member, le(0, modulus), each, mass), goal.assuming(*statements)


def convex_subject(member: Expr) -> tuple[Expr, Expr]:
    """The set or function of a membership that makes it convex, and a modulus."""
    if member.op == "member" and member.args[1].op == "convex_sets":
        return member.args[0], ZERO
    require(
        classes.row_of(member).convex and member.args[0].sort == FUNCTION, "the class is not one of convex functions"
    )
    return member.args[0], classes.curvature(member)[0] or ZERO


@rule
def inherit(goal: Goal) -> Subgoals:
    """Sums and multiples of differentiable functions are differentiable. A positive multiple of a closed convex
    function is one, and so is a sum of two that is finite somewhere. A closed convex set is not empty, and where it is
    bounded a differentiable term has a minimiser on it. Some classes hold the means of their members."""
    match goal.conclusion:
        case App("member", (App("div", (Bind("sum", (i,), (App("[]") as indices,), each), count)), kind)) if (
            kind.op in CLASSES and CLASSES[kind.op].averages and i.sort == INT and i not in kind.free
        ):
            require(all(end.sort == INT for end in indices.args), "the range is not one of integers")
            members = forall(i, indices, call("member", each, kind))
            return goal.needs(members, eq(count, indices.args[1] - indices.args[0] + 1), lt(0, count))
        case App("member", (App("add" | "sub" | "neg" | "mul" | "div", parts), App("differentiable"))):
            return goal.needs(*(is_in(f, "differentiable") for f in parts if f.sort == FUNCTION))
        case App("member", (App("mul" | "div", parts), App("convex" | "monotone" as name))):
            return goal.needs(*(lt(0, part) if part.sort.is_real else is_in(part, name) for part in parts))
        case App("member", (App("add", parts) as f, App("convex"))):
            z = fresh("z", f.free, VECTOR)
            anywhere = (is_in(part, "differentiable") for part in parts)
            proper = call("or", *anywhere, exists(z, WHOLE, finite_at(f, z)))
            return goal.needs(*(is_in(part, "convex") for part in parts), proper)
        case App("nonempty", (Bind("argmins", (x,), (App("within", (C,)),)) as objective,)):
            z, conditions = fresh(x.name, objective.free, VECTOR), [is_in(C, "convex_sets"), call("bounded", C)]
            gradient(body_at(objective, z), z, conditions)
            return goal.needs(*conditions)
        case App("nonempty", (members,)):
            return goal.needs(is_in(members, "convex_sets"))
    raise Rejected("the conclusion is not inherited from parts")


@rule
def coercive(goal: Goal, member: Expr) -> Subgoals:
    """A finite function that is strongly convex has a minimiser on a span, which is closed, convex and not empty."""
    (f, modulus), objective = (
        convex_subject(member),
        goal.conclusion.args[0] if goal.conclusion.op == "nonempty" else TRUE,
    )
    match objective:
        case Bind("argmins", (z,), (App("within", (App("span"),)),), App("value", (g, point))) if point is z:
            require(g is f and z not in f.free, "it is another function that is minimised")
            require(classes.row_of(member).finite, "a value may be oo")
            return goal.needs(member, admissible(member.args[1]), lt(0, modulus))
    raise Rejected("the conclusion is not that a line search has a result")
