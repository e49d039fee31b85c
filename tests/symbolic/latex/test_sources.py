"""Finding formulas in a paper's files: macros, dead text, layouts, labels and limits."""

import pytest

from symbolic.language.text import surface_text
from verify.claims.load import ClaimFileError, load_text

DECLARED = '["a, b, c in (0, oo)", "k in integers[0, oo)"]'


@pytest.fixture
def read(tmp_path):
    """Writes the paper, and gives the claim's statement as it was read."""

    def reading(paper, show='equation("x")', more="", **files):
        for name, text in {"paper.tex": paper, **files}.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_text(text)
        text = f"tex = 'paper.tex'\n[[claim]]\nid = 'c'\nfor = {DECLARED}\nshow = '{show}'\n{more}"
        return surface_text(load_text(text, str(tmp_path / "in" / "c.toml")).claims[0].wording.show)

    return reading


def labelled(formula, environment="equation"):
    return rf"\begin{{{environment}}}\label{{x}} {formula} \end{{{environment}}}"


@pytest.mark.parametrize(
    ("preamble", "formula", "plain"),
    [
        (r"\newcommand{\br}[1]{\left(#1\right)}", r"\br{a+b}c = 1", "(a + b)*c == 1"),
        (r"\newcommand\s[2][a]{#1_{#2}}", r"\s[y]{k} = \s[z]0", "y[k] == z[0]"),
        (r"\global\long\def\len#1{|#1|}\let\size\len\def\len{b}", r"\size a = \len", "abs(a) == b"),
        (r"\def\two{ab}", r"\frac\two c = 1", "a*b/c == 1"),
        (r"\renewcommand{\le}{\geqslant}", r"a \le b", "a >= b"),
        (
            r"\DeclareMathOperator{\sgn}{sgn}\DeclarePairedDelimiter\ab{\lvert}{\rvert}",
            r"\sgn a = \ab*{b}",
            "sign(a) == abs(b)",
        ),
        (r"\def\p{a}{\def\p{b}}\begin{figure}\renewcommand\p{c}\end{figure}", r"\p = 1", "a == 1"),
        (r"\def\p{a}{\gdef\p{b}}\providecommand\p{c}", r"\p = 1", "b == 1"),
        (r"\newif\iflong\longtrue\iflong\def\p{a}\else\def\p{b}\fi", r"\p = 1", "a == 1"),
        (r"\newif\iflong\def\p{a}\iflong\iftrue\fi\def\p{b}\fi", r"\p = \iffalse 2 \else 1 \fi", "a == 1"),
        ("\\def\\p{a} % \\def\\p{b}\n\\verb|\\def\\p{c}|", "\\p = 1 % + 2\n", "a == 1"),
        (r"\def\d#1{\expandafter\def\csname v#1\endcsname{2#1}}\d a", r"\va = 1", "2*a == 1"),
        (r"\renewcommand{\stackrel}[2]{\kern1pt #1}", r"a \stackrel{(1)}{=} b", "a == b"),
        (r"\makeatletter\def\p@q{b}\makeatother\def\p{a}", r"\p = 1", "a == 1"),
    ],
)
def test_macros(read, preamble, formula, plain):
    assert read(preamble + labelled(formula)) == plain


def test_a_macro_whose_meaning_only_tex_can_tell_is_refused(read):
    for preamble in (r"\ifnum\n>1 \def\p{a}\else\def\p{b}\fi", r"\def\p{a}\ifthenelse{\x}{\renewcommand\p{b}}{}"):
        with pytest.raises(ClaimFileError, match="no meaning that is known"):
            read(preamble + labelled(r"\p = 1"))


def test_a_typed_formula_has_the_papers_macros_unless_they_change(read):
    paper = r"\def\p{a}\def\q{a} $\p\q$ \def\q{b} $\q$"
    assert read(paper, r"$\p = 1$") == "a == 1"
    with pytest.raises(ClaimFileError, match="no meaning that is known"):
        read(paper, r"$\q = 1$")


def test_notation_is_spelt_as_in_the_source(read):
    paper = r"\def\dist{a}\def\twice{2\dist}" + labelled(r"\dist + a = \twice")
    assert read(paper, more="""notation = { '\\dist' = "b" }""") == "b + a == 2*b"


def test_included_files_and_styles(read):
    files = {
        "defs.sty": r"\def\p{a}\endinput\def\p{b}",
        "parts/one.tex": r"\input parts/two ",
        "parts/two.tex": labelled(r"\p = 1"),
    }
    paper = r"\usepackage{amsmath,defs}\begin{document}\include{parts/one}\end{document}" + labelled("b = 2")
    assert read(paper, **files) == "a == 1"


def test_an_error_points_into_the_paper(read):
    with pytest.raises(ClaimFileError, match=r'part\.tex:3:5: error in claim "c": `z` is not declared'):
        read(r"\input{part}", **{"part.tex": "text\n\\begin{equation}\\label{x}\na = z\n\\end{equation}"})


@pytest.mark.parametrize(
    ("paper", "words"),
    [
        (r"\def\p{\p\p}\p", "expands to more than"),
        (r"\def\p#1{#1\p{#1}}\p a", "expands to more than"),
        (r"\input{paper}", "includes itself"),
        (r"\input{../secret}", "outside the claim file's folder"),
        (r"\input{link}", "outside the claim file's folder"),
        (r"\input{notes.txt}", "has no label"),
        (r"\[ a = 1", "never closed"),
        (labelled("(" * 100 + "a" + ")" * 100 + "= 1"), "nested more than"),
        (labelled("{" * 2000 + "a" + "}" * 2000 + "= 1"), "nested more than"),
        (labelled("a+" * 20_000 + "a = 1"), "more than 20,000 tokens"),
        (labelled(r"\log" * 3000 + " a = 1"), "nested more than"),
    ],
    ids=lambda value: value[:30],
)
def test_limits(read, tmp_path, paper, words):
    (tmp_path / "secret.tex").write_text(labelled("a = 1"))
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "link.tex").symlink_to(tmp_path / "secret.tex")
    with pytest.raises(ClaimFileError, match=words):
        read(paper, **{"notes.txt": labelled("a = 1")})


@pytest.mark.parametrize(
    ("environment", "rows", "plain"),
    [
        ("align", r"a &= b \nonumber \\ &\le c \label{x} \\ b &= 2", "a == b <= c"),
        ("align", r"a &= b \\ c &= 2 \label{x} \\ &\le 3", "c == 2 <= 3"),
        ("align", r"a &= b \label{x} \\ &\quad - c \le 2", "a == b - c <= 2"),
        ("align", r"a &= b \label{x} \\ -c &= 2", "a == b"),
        ("align", r"a &= b + \\ &\quad c = \label{x} \\ &= 2", "a == b + c == 2"),
        ("align", r"&a + b \\ &\le c \label{x}", "a + b <= c"),
        ("align", r"a &= \Big[ b \\[2pt] & + c \Big] b \label{x}", "a == (b + c)*b"),
        ("align", r"a &= \left( b \right. \\ & \left. + c \right) b \label{x}", "a == (b + c)*b"),
        ("align", r"a &= b && \text{by (3)} \label{x} \\ \intertext{So} &= c && (\text{Young})", "a == b == c"),
        ("align", r"a &= k && 1 \le k < 5 \label{x} \\ b &= 2", "1 <= k < 5 implies a == k"),
        ("align", r"a &= 1 & b &= 2 \label{x} \\ c &= \unknown", "a == 1 and b == 2"),
        ("align", r"a &\le b \\ \implies 2a &\le 2b \label{x}", "a <= b implies 2*a <= 2*b"),
        ("alignat", r"{2} a &= b \label{x}", "a == b"),
        ("eqnarray", r"a &=& b \label{x} \\ &\le& c", "a == b <= c"),
        ("gather", r"a = b \\ b = c \label{x}", "b == c"),
        ("multline", r"a = b \\ - c \le 2 \label{x}", "a == b - c <= 2"),
        ("equation", r"\label{x} \begin{split} a &= b \\ &= c \end{split}", "a == b == c"),
        ("equation", r"\label{x} \begin{aligned} a &= b, \\ c &= 2. \end{aligned}", "a == b and c == 2"),
        ("equation", r"\label{x} \begin{cases} a = b \\ c = 2 \end{cases}", "a == b and c == 2"),
    ],
)
def test_rows(read, environment, rows, plain):
    assert read(rf"\begin{{{environment}}}{rows}\end{{{environment}}}") == plain


@pytest.mark.parametrize(
    "rows",
    [
        r"&a = b \label{x} \\ &-c = 2",
        r"a &= b \label{x} \\ & (b + c)",
        r"a &= b - \label{x} \\ &- c",
        r"a &= k && k \ge 2 \label{x} \\ &= b",
        r"a &= k \label{x} \\ b &= k, \quad k \ge 2",
        r"a &= \begin{cases} b & k = 0 \\ c & k > 0 \end{cases} \label{x}",
    ],
)
def test_rows_with_two_readings_are_refused(read, rows):
    with pytest.raises(ClaimFileError):
        read(rf"\begin{{align}}{rows}\end{{align}}")


def test_labels(read):
    paper = r"\def\lab#1{\label{eq: #1}}\def\be{\begin{equation}}\def\ee{\end{equation}}\be a = 1 \lab{one}\ee"
    paper += labelled("a = 2") + r"$$ a = 3 $$ $a = 0$ \[ a = 4 \]" + labelled("a = 5")
    assert read(paper, 'equation("eq: one")') == "a == 1"
    assert read(paper, 'equation("x", 2) and display("eq: one", 3)') == "a == 5 and a == 4"
    with pytest.raises(ClaimFileError, match=r"the label `x` stands at paper\.tex:1 and at paper\.tex:1"):
        read(paper)
