"""A note, read as the claims that it makes. There is no grammar here, only word order and a lexicon."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from afterwit.search import lexicon

MAX_TEXT = 2000
MAX_CLAIMS = 8
LABEL = "label"
LITERALS = ("path", "address", "literal", "region")
AMOUNTS = ("number", "duration", "interval", "bytes", "share", "clock", "date")

_HAN = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = rf"`[^`]+`|[{_HAN}]|\d+:\d\d(?:[ap]m)?|[#~./@]*[^\W{_HAN}](?:[^\W{_HAN}]|[-./@+#~]|:(?=[/\d]))*|[:=%,]"
_CLAUSE_END = r"[.!?;](?:\s|$)|。|\s[-–—]+\s|\b(?:but|and (?=(?:is|are|it|never|do not) ))\b"
_ASIDE = r"\s\([^()]*\)|\b(?:because|since|so that|due to|to avoid|to prevent|e\.g)\b[^;]*|, (?:so|which|as)\b[^;]*"
_SHAPES = {
    LABEL: r"#\d+|(?!utf|sha|iso|latin)[a-z]+-\d+|(?!es)[a-uw-z]{1,2}\d{3,}",
    "date": r"\d{4}-\d\d-\d\d|q[1-4]",
    "region": r"[a-z]+-(?:north|south|east|west|central)[a-z]*-?\d",
    "address": r"\w+://.+|.+@.+|.+:\d+|#.+",
    "path": r".*/.*|.*\.[a-z]\w*",
    "number": r"v?\d[\d.x]*\+?",
}


class Term(NamedTuple):
    word: str
    kind: str
    """What it is one of, such as "weekday" or "duration". Empty for a plain word."""
    phrase: str
    """The preposition that it stands under, if any."""
    in_subject: bool
    written: str

    @property
    def is_participle(self) -> bool:
        return self.written.endswith(("ed", "built", "kept", "sent", "ten", "held", "done", "made", "run", "set"))

    @property
    def is_name(self) -> bool:
        return not self.written.islower() or self.kind in LITERALS or self.word in lexicon.TOOLS


class Claim(NamedTuple):
    terms: tuple[Term, ...]
    words: frozenset[str]
    negated: bool
    rejected: frozenset[str]
    """What it turns down in passing: the npm of "use pnpm, not npm"."""
    links: frozenset[str]
    """Its copulas and prepositions."""
    article: str
    """The one after its copula: there is one "the runner", and there may be many "a runner"."""
    exclusive: bool
    """Whether it says "only", which leaves no room for a second answer."""
    optional: bool
    """Whether it says "can be", which offers one answer of several."""

    @property
    def subject(self) -> set[str]:
        return {term.word for term in self.terms if term.in_subject}

    @property
    def verbs(self) -> set[str]:
        return {term.word for term in self.terms if not term.in_subject} & lexicon.VERBS

    @property
    def has_copula(self) -> bool:
        """A colon is too weak to count: it also follows "example" and "note"."""
        return bool(self.links & lexicon.COPULAS - {":"})

    def before(self, term: Term) -> str:
        at = self.terms.index(term)
        return self.terms[at - 1].word if at else ""

    def after(self, term: Term) -> str:
        at = self.terms.index(term) + 1
        return self.terms[at].word if at < len(self.terms) else ""


@lru_cache(maxsize=512)
def claims(text: str) -> tuple[Claim, ...]:
    text = " ".join(unicodedata.normalize("NFKC", text[:MAX_TEXT]).replace("’", "'").split())
    clauses = re.split(_CLAUSE_END, re.sub(_ASIDE, "", text))[:MAX_CLAIMS]
    return tuple(claim for clause in clauses if (claim := _claim(_tokens(clause))).terms)


def _claim(tokens: list[str]) -> Claim:
    lowered = [token.lower() for token in tokens]
    subject_end = _subject_end(lowered)
    terms: list[Term] = []
    rejected: set[str] = set()
    negated = rejecting = False
    phrase = ""
    for at, word in enumerate(lowered):
        if _opens_rejection(lowered, at):
            rejecting = True
        elif word in lexicon.NEGATIONS or word == "without":
            negated = not negated
        elif word in lexicon.PREPOSITIONS or word in lexicon.COPULAS or word == ",":
            phrase = word if word in lexicon.PREPOSITIONS else ""
            rejecting = rejecting and not rejected
        elif at and re.fullmatch("[A-HJ-Z]", tokens[at]):
            terms.append(Term(word, LABEL, phrase, at < subject_end, tokens[at]))
        elif word not in lexicon.FILLERS and not (at and _is_unit(lowered[at - 1], word)):
            word, kind = _read(lowered, at, subject_end)
            if rejecting:
                rejected.add(word)
            else:
                terms.append(Term(word, kind, phrase, at < subject_end, tokens[at] if at else lowered[at]))
    words = frozenset(term.word for term in terms)
    links = (lexicon.PREPOSITIONS | lexicon.COPULAS).intersection(lowered)
    article = next((b for a, b in pairwise(lowered) if a in lexicon.COPULAS and b in lexicon.DETERMINERS), "")
    optional = ("can", "be") in pairwise(lowered)
    return Claim(tuple(terms), words, negated, frozenset(rejected) - words, links, article, "only" in lowered, optional)


def _opens_rejection(words: list[str], at: int) -> bool:
    if words[at] == "over":
        return any(word.startswith(("prefer", "favo", "choose", "use")) for word in words[:at])
    if words[at] == "from":
        return any(word.startswith(("move", "switch", "migrated", "change", "renamed")) for word in words[:at])
    if words[at] == "replaced":
        return "with" in words[at + 2 :] and lexicon.COPULAS.isdisjoint(words[:at])
    return words[at] == "insteadof"


def _subject_end(words: list[str]) -> int:
    """Where the first verb stands. An order has no subject, and nor has a clause whose verb is unknown."""
    copula = next((at for at, word in enumerate(words) if word in lexicon.COPULAS or word in lexicon.MODALS), None)
    if copula is not None and words[0] not in ("use", "not", "never", "always"):
        return copula
    return next((at for at in range(len(words)) if _is_verb(words, at)), 0)


def _is_verb(words: list[str], at: int) -> bool:
    """Most verbs are nouns too: "the build", "deploys go out", "log files live in"."""
    if _canonical(words[at]) not in lexicon.VERBS or (at and words[at - 1] in lexicon.DETERMINERS):
        return False
    return not words[at].endswith("ing" if at else ("s", "ing", "ed"))


def _is_unit(previous: str, word: str) -> bool:
    return previous[-1].isdigit() and previous[0].isdigit() and lexicon.stem(word) in lexicon.UNITS


def _read(words: list[str], at: int, subject_end: int) -> tuple[str, str]:
    """A word in its one spelling, and its kind."""
    word = _canonical(words[at].strip("`"))
    if word in lexicon.KINDS or word in lexicon.SCOPES:
        return word, lexicon.KINDS.get(word, "")
    if word.isalpha() and words[at][0] != "`":
        return word, ""
    if clock := re.fullmatch(r"(\d\d?)(?=[:ap])(?::(\d\d))?([ap]m)?", word):
        hour = int(clock[1]) % 12 + 12 * (clock[3] == "pm") if clock[3] else int(clock[1])
        return f"{hour}:{clock[2] or '00'}", "clock"
    kind = next((kind for kind, shape in _SHAPES.items() if re.fullmatch(shape, word)), "")
    if kind != "number":
        return word, kind or ("literal" if words[at][0] == "`" else "")
    following = lexicon.stem(words[at + 1]) if at + 1 < len(words) else ""
    if following in lexicon.UNITS and re.fullmatch(r"\d+(?:\.\d+)?", word):
        kind, size = lexicon.UNITS[following]
        return f"{float(word) * size:.12g}", "interval" if words[at - 1 : at] == ["every"] else kind
    return word.lstrip("v").rstrip("+"), LABEL if _identifies(words, at, subject_end) else kind


def _identifies(words: list[str], at: int, subject_end: int) -> bool:
    """Whether a number picks one thing of a series, as in "worker 3", rather than measuring it."""
    previous = _canonical(words[at - 1]) if at else ""
    if previous in lexicon.SERIES:
        return True
    if any(lexicon.KINDS.get(_canonical(word)) == "month" for word in words[at + 1 : at + 2]):
        return False
    if previous in lexicon.MEASURES or previous in lexicon.TOOLS or previous in lexicon.KINDS:
        return False
    # "Build 512 failed" opens with a noun, where "run 4 workers" opens with a verb.
    if at == 1 and words[at].isdigit() and "".join(words[2:3]).endswith("ed"):
        return True
    if at < subject_end:
        return words[at][0] == "v" or (at > 0 and words[at - 1] not in lexicon.PREPOSITIONS | lexicon.FILLERS)
    grammar = lexicon.PREPOSITIONS | lexicon.COPULAS | lexicon.FILLERS | lexicon.VERBS | lexicon.LIGHT
    after_a_noun = previous.isalpha() and not {previous, words[at - 1]} & grammar and previous != "after"
    counts = at + 1 < len(words) and words[at + 1].endswith("s") and words[at + 1] not in grammar
    return after_a_noun and words[at].isdigit() and not counts


@lru_cache(maxsize=4096)
def _canonical(word: str) -> str:
    stem = lexicon.stem(lexicon.NUMBERS.get(word, word))
    return lexicon.CANONICAL.get(stem, stem)


def _tokens(clause: str) -> list[str]:
    if not clause.isascii():
        clause = re.sub("|".join(lexicon.CJK), lambda found: f" {lexicon.CJK[found[0]]} ", clause)
    clause = re.sub(r"(?<=\d),(?=\d{3})|(?<=\d) (?=[ap]m\b)|'s\b", "", clause.strip())
    for pattern, rewording in lexicon.REWORDINGS.items():
        clause = re.sub(pattern, rewording, clause, flags=re.IGNORECASE)
    meanings = list(lexicon.PHRASES.values())
    clause = _phrases().sub(lambda found: f" {meanings[(found.lastindex or 1) - 1]} ", clause)
    clause = re.sub(lexicon.COMPOUNDS, lambda found: re.sub("[ _-]", "", found[0]), clause, flags=re.IGNORECASE)
    return [part for token in re.findall(_TOKEN, clause) for part in _parts(token.rstrip(".-")) if part]


def _parts(token: str) -> Iterator[str]:
    if amount := re.fullmatch(r"(\d[\d.]*)-?(?![ap]m|x)([A-Za-z]+)", token):
        yield from amount.groups()
    elif re.fullmatch(r"(?!non-)[A-Za-z]+(?:-[A-Za-z]+)+", token):
        yield from token.split("-")
    else:
        yield lexicon.NUMBERS.get(token.lower(), token)


@cache
def _phrases() -> re.Pattern[str]:
    """Compiled at first use, since most commands never compare notes."""
    choices = "|".join(f"({phrase})" for phrase in lexicon.PHRASES)
    return re.compile(rf"(?:(?<![\w/-])|(?=n't|,))(?:{choices})(?![\w/-])", re.IGNORECASE)
