"""Any text as LaTeX that prints it, and the room that it takes."""

import re
import unicodedata
from itertools import groupby
from math import ceil
from string import ascii_letters, ascii_uppercase, digits

from knoblab_analysis.report.formatting import MINUS

GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa mu nu xi pi rho sigma tau phi chi psi omega"
COMMANDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    MINUS: "$-$",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",  # at the start of a row, this and the next would be read as part of the line break before
    "*": "{*}",
    "±": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "†": r"$\dagger$",
    "◊": r"$\diamond$",
    "⊂": r"$\subset$",
    "⊙": r"$\odot$",
    "≪": r"$\ll$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "△": r"$\bigtriangleup$",
    "▽": r"$\bigtriangledown$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "→": r"$\rightarrow$",
} | {mark: f"\\{mark}" for mark in "&%$#_{}"}
GREEK_LETTERS = {unicodedata.lookup(f"GREEK SMALL LETTER {name}"): f"$\\{name}$" for name in GREEK.split()}
GREEK_LETTERS["λ"] = r"$\lambda$"  # which Unicode spells "lamda"

# What pdfLaTeX prints with its default fonts, beyond ASCII.
ACCENTED = "ÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÑÒÓÔÕÖÙÚÛÜÝĀĂĆČĎĒĖĚĞĪİŃŇŌŐŘŚŞŠŤŪŮŰŸŹŻŽȘȚ"
PRINTABLE = set(ACCENTED + ACCENTED.lower() + "ßæÆœŒøØłŁ¡¿§°£€“”…\u0131\u2018\u2019\u2013\u2014") - {"\u0307"}

# XeLaTeX and LuaLaTeX print other text as it is. pdfLaTeX would stop at it, so there it is marked and warned of.
UNICODE = r"\unicodetext"
UNICODE_DEFINITION = (
    rf"\providecommand{{{UNICODE}}}[1]{{\ifdefined\Umathchar#1\else{{[?]}}"
    r"\GenericWarning{}{LaTeX Warning: Some text needs XeLaTeX or LuaLaTeX}\fi}"
)

CONTROL = re.compile(r"[\x00-\x1f\x7f-\xa0\u2028\u2029]")  # TeX stops at most of them
LIGATURE = re.compile(r"-(?=-)|[!?](?=`)")  # TeX would print -- as a dash, and !` as an inverted mark
JOINT = re.compile(r"(?<=[-_/=+])")  # where a long name breaks best
SHORTEST_PIECE = 3  # characters

# In em, and no less than in Computer Modern, which is wider than Times.
WIDTHS = (
    dict.fromkeys(ascii_letters, 0.56)
    | dict.fromkeys(ascii_uppercase, 0.79)
    | dict.fromkeys(digits + "_?/", 0.5)
    | dict.fromkeys("frst()", 0.4)
    | dict.fromkeys("ijl.,:;'[]- ", 0.34)
    | dict.fromkeys(f"mw%+=<>±{MINUS}", 0.84)
)
OTHER_WIDTH = 1.06
BOLD = 1.16  # times as wide


def escaped(text: str) -> str:
    parts = []
    cleaned = CONTROL.sub(" ", unicodedata.normalize("NFC", text))
    for is_plain, characters in groupby(cleaned, _is_plain):
        if is_plain:
            parts += [COMMANDS.get(character, character) for character in characters]
        else:
            parts.append(_beyond_latin("".join(characters)))
    return LIGATURE.sub(r"\g<0>{}", "".join(parts))


def breakable(text: str, line: float) -> str:
    """Escaped, for lines of this width: a word that is longer may break."""
    words = []
    for word in CONTROL.sub(" ", text).split(" "):
        words.append(r"\allowbreak{}".join(map(escaped, _pieces(word, line))))
    return " ".join(words)


def width(text: str) -> float:
    return sum(WIDTHS.get(character, OTHER_WIDTH) for character in text)


def wrapped(text: str, line: float) -> list[str]:
    """The lines that it is expected to fill, with every space kept."""
    lines = [""]
    for word in re.findall(r"\S+|\s", text):
        for piece in _pieces(word, line):
            if not piece.isspace() and width(lines[-1] + piece) > line:
                lines.append("")
            lines[-1] += piece
    return lines


def rounded_up(em: float) -> float:
    return ceil(em * 10) / 10


def _pieces(word: str, line: float) -> list[str]:
    """Between which a line may break."""
    if width(word) <= line:
        return [word]
    pieces = []
    for part in JOINT.split(word):
        if width(part) > line:
            pieces += [part[start : start + SHORTEST_PIECE] for start in range(0, len(part), SHORTEST_PIECE)]
        elif part:
            pieces.append(part)
    return pieces


def _is_plain(character: str) -> bool:
    return character.isascii() or character in COMMANDS or character in PRINTABLE


def _beyond_latin(text: str) -> str:
    """A Greek letter that stands alone is a symbol."""
    return GREEK_LETTERS.get(text, f"{UNICODE}{{{text}}}")
