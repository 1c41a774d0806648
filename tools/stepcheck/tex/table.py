"""The closed table of everything that a formula may contain. Anything else is refused."""

from dataclasses import dataclass
from string import ascii_letters

from stepcheck.tex.tree import Kind


@dataclass(frozen=True)
class Symbol:
    kind: Kind
    glyph: str


def _pairs(listing: str) -> dict[str, str]:
    words = listing.split()
    return dict(zip(words[::2], words[1::2], strict=True))


def _words(listing: str) -> dict[str, str]:
    return {"\\" + word: word for word in listing.split()}


# Each of these signs is known by the LaTeX that draws it.
INDEPENDENT, NEGATED = r"\perp\!\!\!\perp", r"\not"

_GLYPHS = {
    Kind.LETTER: {letter: letter for letter in ascii_letters}
    | _pairs(r"""
        \alpha α  \beta β  \gamma γ  \delta δ  \epsilon ϵ  \varepsilon ε  \zeta ζ  \eta η
        \theta θ  \vartheta ϑ  \iota ι  \kappa κ  \varkappa ϰ  \lambda λ  \mu μ  \nu ν  \xi ξ
        \pi π  \varpi ϖ  \rho ρ  \varrho ϱ  \sigma σ  \varsigma ς  \tau τ  \upsilon υ  \phi ϕ
        \varphi φ  \chi χ  \psi ψ  \omega ω  \ell ℓ  \hbar ℏ  \Re ℜ  \Im ℑ
        \Gamma Γ  \Delta Δ  \Theta Θ  \Lambda Λ  \Xi Ξ  \Pi Π  \Sigma Σ  \Upsilon Υ  \Phi Φ
        \Psi Ψ  \Omega Ω  \varGamma 𝛤  \varDelta 𝛥  \varTheta 𝛩  \varLambda 𝛬  \varXi 𝛯
        \varPi 𝛱  \varSigma 𝛴  \varUpsilon 𝛶  \varPhi 𝛷  \varPsi 𝛹  \varOmega 𝛺
    """),
    Kind.SYMBOL: _pairs(r"""
        \infty ∞  \partial ∂  \nabla ∇  \prime ′  \top ⊤  \dagger †  ! !  ? ?  . .  \# #  \% %
        \& &  \ldots …  \cdots ⋯  \vdots ⋮  \ddots ⋱  \forall ∀  \exists ∃  \neg ¬  \emptyset ∅
        \square □  \blacksquare ■  \angle ∠  \therefore ∴  \because ∵
    """),
    Kind.BINARY: _pairs(r"""
        + +  - −  / /  * ∗  \cdot ⋅  \times ×  \div ÷  \pm ±  \mp ∓  \star ⋆  \setminus ∖
        \circ ∘  \bullet ∙  \odot ⊙  \otimes ⊗  \oplus ⊕  \cup ∪  \cap ∩  \wedge ∧  \vee ∨
        \bmod mod
    """),
    Kind.RELATION: _pairs(r"""
        = =  < <  > >  \le ≤  \ge ≥  \ne ≠  \equiv ≡  \coloneqq ≔  \triangleq ≜  \simeq ≃
        \approx ≈  \cong ≅  \sim ∼  \propto ∝  \ll ≪  \gg ≫  \lesssim ≲  \gtrsim ≳  \in ∈
        \notin ∉  \ni ∋  \subset ⊂  \subseteq ⊆  \supset ⊃  \supseteq ⊇  \succ ≻  \succeq ⪰
        \prec ≺  \preceq ⪯  \perp ⟂  \to →  \leftarrow ←  \leftrightarrow ↔  \mapsto ↦
        \uparrow ↑  \downarrow ↓  \nearrow ↗  \searrow ↘  \Rightarrow ⇒  \Leftarrow ⇐  \iff ⟺
    """)
    | {INDEPENDENT: "⫫", NEGATED + INDEPENDENT: "⫫\u0338", NEGATED + r"\perp": "⟂\u0338"},
    Kind.OPEN: _pairs(r"( (  [ [  \{ {  \lvert |  \lVert ‖  \lfloor ⌊  \lceil ⌈  \langle ⟨"),
    Kind.CLOSE: _pairs(r") )  ] ]  \} }  \rvert |  \rVert ‖  \rfloor ⌋  \rceil ⌉  \rangle ⟩"),
    Kind.BAR: _pairs(r"| |  \| ‖  \mid ∣"),
    Kind.PUNCTUATION: _pairs(", ,  ; ;  : :"),
    Kind.LARGE: _words("lim max min sup inf")
    | {r"\liminf": "lim inf", r"\limsup": "lim sup"}
    | _pairs(r"\sum ∑  \prod ∏  \int ∫  \iint ∬  \iiint ∭  \oint ∮  \bigcup ⋃  \bigcap ⋂")
    | _pairs(r"\bigwedge ⋀  \bigvee ⋁  \bigoplus ⨁  \bigotimes ⨂"),
    Kind.FUNCTION: _words("""
        exp ln log det sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan
        arg deg dim gcd ker Pr
    """),
    Kind.SPACE: dict.fromkeys([r"\!", r"\,", r"\:", r"\;", "\\ ", r"\quad", r"\qquad"], ""),
}
SYMBOLS = {
    text: Symbol(kind, glyph) for kind, glyphs in _GLYPHS.items() for text, glyph in glyphs.items()
}

# The combining character of each accent.
ACCENTS = {
    r"\hat": "\u0302",
    r"\widehat": "\u0302",
    r"\tilde": "\u0303",
    r"\widetilde": "\u0303",
    r"\bar": "\u0304",
    r"\overline": "\u0305",
    r"\breve": "\u0306",
    r"\dot": "\u0307",
    r"\ddot": "\u0308",
    r"\check": "\u030c",
    r"\underline": "\u0332",
    r"\vec": "\u20d7",
}
FONTS = {r"\mathit": "", r"\operatorname": "op", r"\boldsymbol": "bm"} | {
    rf"\math{font}": font for font in ("rm", "bf", "cal", "bb", "sf", "frak", "tt")
}
FONT_SWITCHES = {r"\it": ""} | {"\\" + font: font for font in ("rm", "bf", "cal", "sf", "tt")}
FRACTIONS = {r"\frac": "", r"\dfrac": "display", r"\tfrac": "text"}
INFIXES = (r"\over", r"\choose")
# Each gives a size, and the side that it says its delimiter is on.
SIZES = {r"\middle": ("middle", "")} | {
    f"\\{size}{side}": (size, side)
    for size in ("big", "Big", "bigg", "Bigg")
    for side in ("", "l", "r", "m")
}
# The delimiters that each environment draws.
TABLES = {
    "matrix": (".", "."),
    "pmatrix": ("(", ")"),
    "bmatrix": ("[", "]"),
    "Bmatrix": (r"\{", r"\}"),
    "vmatrix": ("|", "|"),
    "Vmatrix": (r"\|", r"\|"),
    "cases": (r"\{", "."),
}
TABLE_SYNONYMS = {"array": "matrix", "smallmatrix": "matrix", "dcases": "cases"}
WRAPPERS = _words("""
    align aligned alignat alignedat flalign split gather gathered multline eqnarray equation
    displaymath
""").values()
INVISIBLE = _words("""
    limits nolimits displaystyle textstyle scriptstyle nonumber notag mathstrut allowbreak qedhere
    hline small footnotesize normalsize large Large LARGE huge Huge
""").keys()
# These too print nothing, and may have a number in square brackets.
HINTS = (r"\displaybreak", r"\MoveEqLeft")
# At the edge of a cell, these only indent.
PHANTOMS = (r"\phantom", r"\hphantom")
# Colours that hide nothing, and so may be dropped.
COLOURS = _words("""
    black red green blue cyan magenta brown gray olive orange purple teal violet
""").values()
CITATIONS = {r"\eqref": "({})", r"\ref": "{}"}
STRUCTURES = _words(r"""
    binom sqrt text textbf left right underbrace overbrace boxed overset underset substack not
    hspace vphantom mathop xrightarrow intertext argmin argmax tag label begin end \
""").keys()
DEFINERS = _words("newcommand renewcommand providecommand def DeclareMathOperator require").keys()

_SPELLINGS = r"""
    \le \leq \leqslant \leqq ⩽ ≦
    \ge \geq \geqslant \geqq ⩾ ≧
    \ne \neq
    < \lt
    > \gt
    \to \rightarrow \longrightarrow ⟶
    \leftarrow \gets \longleftarrow
    \Rightarrow \implies \Longrightarrow ⟹
    \Leftarrow \impliedby \Longleftarrow
    \iff \Leftrightarrow \Longleftrightarrow ⇔
    \succeq \succcurlyeq ≽
    \preceq \preccurlyeq ≼
    \perp \bot ⊥
    \top \intercal ⊺
    \dagger \dag
    \setminus \backslash \smallsetminus
    \emptyset \varnothing
    \square \Box
    \neg \lnot
    \wedge \land
    \vee \lor
    \ldots \dots \dotsc \dotso
    \cdots \dotsb \dotsm \dotsi
    \cdot · ・
    \mu µ
    \Delta ∆
    * \ast
    - –
    ' ′ ’
    : \colon
    , 、
    . 。
    | \vert
    \| \Vert \parallel ∥
    \{ \lbrace ｛
    \} \rbrace ｝
    [ \lbrack
    ] \rbrack
    \, \thinspace
    \: \> \medspace
    \; \thickspace \enspace
    \! \negthinspace
    \\ \cr \newline
    \quad \hfill
    \intertext \shortintertext
    \dfrac \cfrac
    \tfrac \nicefrac \sfrac
    \binom \dbinom \tbinom
    \boldsymbol \bm \pmb
    \mathit \mathnormal
    \mathcal \mathscr
    \mathbb \Bbb \mathbbm \mathds
    \text \textrm \mbox \textnormal \textup \textit \textsf \texttt \emph
    \overset \stackrel
    \vec \overrightarrow
    \mathop \mathord \mathbin \mathrel \ensuremath \lefteqn
    \left \mleft
    \right \mright
"""
_FULL_WIDTH = {chr(ord(plain) + 0xFEE0): plain for plain in ascii_letters + "0123456789"} | {
    chr(ord(plain) + 0xFEE0): plain for plain in "!()*+,-./:;<=>?[]|"
}
SYNONYMS = (
    {s.glyph: text for text, s in SYMBOLS.items() if not s.glyph.isascii()}
    | _FULL_WIDTH
    | {"~": "\\ ", "\\\n": "\\ ", "\\\r": "\\ ", "\\\t": "\\ "}
    | {word: line.split()[0] for line in _SPELLINGS.splitlines() for word in line.split()[1:]}
)
COMMANDS = frozenset(
    name
    for names in (SYMBOLS, SYNONYMS, ACCENTS, FONTS, FONT_SWITCHES, FRACTIONS, INFIXES, SIZES)
    for name in names
    if name.startswith("\\")
).union(INVISIBLE, HINTS, CITATIONS, STRUCTURES, DEFINERS)

# With these, what the reader sees could differ from what is checked.
DECEPTIVE = _words("""
    phantom hphantom cancel bcancel xcancel cancelto color textcolor colorbox rlap llap mathrlap
    mathllap mathclap kern mkern hskip mskip raisebox smash
""").keys()
