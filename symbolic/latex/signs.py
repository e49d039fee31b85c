"""What the standard commands of LaTeX are: one table for each part that a command can play in a formula."""

from symbolic.latex.words import words


def _commands(names: str) -> list[str]:
    return ["\\" + name for name in names.split()]


def _table(**spellings: str) -> dict[str, str]:
    return {command: meaning for meaning, names in spellings.items() for command in _commands(names)}


def _signs(*rows: tuple[str, str, str]) -> dict[str, str]:
    """Each row has a meaning, the characters that have it, and the commands."""
    return {spelling: meaning for meaning, signs, names in rows for spelling in (*signs, *_commands(names))}


GREEK = words(
    """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi
    psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"""
)
FONTS = _table(
    bf="mathbf bm boldsymbol pmb mathbold symbf mathbfit",
    cal="mathcal mathscr EuScript",
    bb="mathbb mathbbm mathds Bbb",
    frak="mathfrak",
    rm="mathrm mathsf mathtt mathit operatorname",
    plain="mathnormal",
)
FONT_SWITCHES = _table(bf="bf", cal="cal", rm="rm sf tt it")
TEXTS = _table(rm="text textrm textnormal textup textit textsf texttt textsc emph mbox hbox", bf="textbf")
ACCENTS = _table(
    bar="bar overline widebar",
    hat="hat widehat",
    tilde="tilde widetilde",
    check="check widecheck",
    under="underline",
    dot="dot",
    ddot="ddot",
)
FRACTIONS = _table(frac="frac tfrac dfrac cfrac nicefrac sfrac", binom="binom tbinom dbinom")
OPERATORS = frozenset(
    _commands(
        """log ln exp sin cos tan sinh cosh tanh arcsin arccos arctan cot sec csc coth det dim max min sup inf lim
        limsup liminf arg Pr Re Im argmin argmax tr Tr rank diag prox sign sgn"""
    )
)
RELATIONS = _signs(
    ("==", "=", ""),
    (":=", "≔≜", "coloneqq coloneq triangleq defeq doteq equiv"),
    ("←", "←", "gets leftarrow"),
    ("=:", "≕", "eqqcolon eqcolon"),
    ("<=", "≤⩽", "le leq leqslant leqq"),
    (">=", "≥⩾", "ge geq geqslant geqq"),
    ("<", "<", "lt"),
    (">", ">", "gt"),
    ("!=", "≠", "ne neq"),
    ("in", "∈", "in"),
    ("not in", "∉", "notin"),
    ("⪯", "⪯", "preceq preccurlyeq"),
    ("⪰", "⪰", "succeq succcurlyeq"),
    ("≺", "≺", "prec"),
    ("≻", "≻", "succ"),
    ("->", "→", "to rightarrow longrightarrow"),
    ("from above", "↓", "downarrow searrow"),
    ("from below", "↑", "uparrow nearrow"),
    ("≈", "≈", "approx simeq lesssim gtrsim propto ll gg asymp sim cong"),
    ("⊂", "⊂⊆", "subset subseteq supset supseteq"),
    ("∋", "∋", "ni"),
)
SIGNS = _signs(
    *((sign, sign, "") for sign in "+/,;.!?"),
    ("-", "-−", ""),
    (":", ":", "colon vcentcolon"),
    ("·", "·⋅", "cdot"),
    ("×", "×", "times"),
    ("⊗", "⊗", "otimes"),
    ("*", "*∗⋆", "ast star"),
    ("⊤", "⊤", "top intercal"),
    ("†", "†", "dagger dag"),
    ("'", "′", "prime"),
    ("…", "…", "dots ldots cdots dotsc dotsb dotsm vdots ddots"),
    ("|", "", "mid"),
    ("±", "±", "pm mp"),
    ("∞", "∞", "infty"),
    ("∇", "∇", "nabla"),
    ("∂", "∂", "partial"),
    ("∑", "∑", "sum"),
    ("∏", "∏", "prod"),
    ("∫", "∫", "int"),
    ("∀", "∀", "forall"),
    ("∃", "∃", "exists"),
    ("⇒", "⇒⟹", "implies Rightarrow Longrightarrow therefore"),
    ("⇐", "⇐", "impliedby Leftarrow Longleftarrow"),
    ("⇔", "⇔⟺", "iff Leftrightarrow Longleftrightarrow"),
)
OPENINGS = _signs(
    ("(", "(", "lparen"),
    ("[", "[", "lbrack"),
    ("{", "", "{ lbrace"),
    ("⟨", "⟨", "langle"),
    ("⌊", "⌊", "lfloor"),
    ("⌈", "⌈", "lceil"),
    ("|", "", "lvert"),
    ("‖", "", "lVert"),
)
CLOSINGS = _signs(
    (")", ")", "rparen"),
    ("]", "]", "rbrack"),
    ("}", "", "} rbrace"),
    ("⟩", "⟩", "rangle"),
    ("⌋", "⌋", "rfloor"),
    ("⌉", "⌉", "rceil"),
    ("|", "", "rvert"),
    ("‖", "", "rVert"),
)
BARS = _signs(("|", "|", "vert"), ("‖", "‖", "| Vert"))
SIZES = {
    **{f"\\{size}{side}": side for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")},
    **_table(l="left mleft mathopen", r="right mright mathclose", m="middle"),
}
THIN_SPACES = frozenset(("~", "\\ ", *_commands(", ; : > thinspace medspace thickspace enspace space")))
WIDE_SPACES = frozenset(_commands("quad qquad hfill"))
UNSEEN = frozenset(
    _commands(
        """! / displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag qedhere qed relax par
        allowbreak nobreak displaybreak negthinspace negmedspace negthickspace mathstrut strut xspace protect delimsize
        tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge normalfont begingroup endgroup"""
    )
)
UNSEEN_ARGUMENT = frozenset(
    _commands("color phantom vphantom hphantom vspace footnote index noalign stepcounter refstepcounter")
)
WRAPPERS = frozenset(
    _commands("smash boxed lefteqn mathop mathrel mathbin mathord mathinner mathclap mathrlap mathllap shoveleft vec")
)
REFERENCES = frozenset(_commands("ref eqref cref Cref autoref cite citep citet"))
MATRICES = {"matrix": "", "smallmatrix": "", "array": "", "pmatrix": "()", "bmatrix": "[]", "vmatrix": "||"}
LAYOUTS = ("aligned", "split", "gathered", "alignedat", "multlined")
