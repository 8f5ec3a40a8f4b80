"""LaTeX in which users' text stays text. No character stops pdfLaTeX, whatever the document's font encoding."""

import re
import unicodedata

_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
# Greek by Unicode's names, which are LaTeX's too.
_MATHS = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
_MATHS |= {"λ": "lambda", "Δ": "Delta", "±": "pm", "→": "rightarrow", "✓": "surd", "\u00d7": "times"}
_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L"}
_COMMANDS = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\`{}", '"': "''"}
    | {"\u2018": "{`}", "\u2019": "'", "“": "{``}", "”": "''", "\u2013": "{--}", "—": "{---}", "\u2212": "$-$"}
    | {character: f"$\\{name}$" for character, name in _MATHS.items()}
    | {character: f"\\{name}{{}}" for character, name in _LETTERS.items()}
)
_LONGEST_WORD = 30


def escape(text: str) -> str:
    """A character that pdfLaTeX lacks is set as it is by XeLaTeX and LuaLaTeX, and otherwise by its `stand_in`."""
    quoted = re.sub(r'(?<![^\s(])"(?=\S)', "“", _one_line(text))
    return re.sub("-(?=-)", "-{}", "".join(_known(character) or _by_engine(character) for character in quoted))


def paragraph(text: str) -> str:
    """As `escape`, but a line may break within a word as long as a path or a hash."""
    words = (_one_line(word) for word in text.split())
    return " ".join(r"\allowbreak{}".join(map(escape, w)) if width(w) > _LONGEST_WORD else escape(w) for w in words)


def label(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9:._-]", lambda found: f"-{ord(found[0]):x}", name)


def stand_in(character: str) -> str:
    bare = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return bare if bare.isalnum() else f"(U+{ord(character):04X})"


def lacking(text: str) -> list[str]:
    """The characters for which pdfLaTeX prints a stand-in."""
    return [character for character in dict.fromkeys(_one_line(text)) if not _known(character)]


def width(text: str) -> int:
    """In characters, as pdfLaTeX prints it."""
    return sum(1 if _known(character) else len(stand_in(character)) for character in _one_line(text))


def _one_line(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _known(character: str) -> str | None:
    if character in _COMMANDS or " " <= character <= "~":
        return _COMMANDS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return None


def _by_engine(character: str) -> str:
    # A control character is refused even in a branch that TeX skips.
    is_control = unicodedata.category(character) in ("Cc", "Cs")
    shown = stand_in(character)
    return shown if is_control else rf"\ifdefined\Uchar {character}\else {shown}\fi{{}}"
