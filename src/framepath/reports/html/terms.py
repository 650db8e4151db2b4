"""Links a page's terms to their meanings."""

import re

from markupsafe import Markup, escape

from framepath.reports.text import printable
from framepath.reports.wording.answer import Answer
from framepath.reports.wording.glossary import GLOSSARY, Term, glossary_for

_ANY_TERM = re.compile(
    "|".join(rf"(?P<t{place}>(?:{term.pattern})\w*)" for place, term in enumerate(GLOSSARY)), re.IGNORECASE
)
_NOT_WORDS = re.compile(r"<script.*?</script>|<[^>]*>", re.DOTALL)


class Terms:
    """One page's. Only a term's first use is a link, so that sentences stay easy to read."""

    def __init__(self, answer: Answer) -> None:
        self._known = glossary_for(answer)
        self._linked: set[Term] = set()

    def __call__(self, text: str) -> Markup:
        text, parts, done = printable(text), [], 0
        for found in _ANY_TERM.finditer(text):
            term = GLOSSARY[int(str(found.lastgroup)[1:])]
            if term in self._known and term not in self._linked:
                self._linked.add(term)
                link = Markup('<a class="term" href="#{}">{}</a>').format(anchor_of(term), found[0])
                parts += [escape(text[done : found.start()]), link]
                done = found.end()
        return Markup().join([*parts, escape(text[done:])])

    def used_in(self, page: str) -> list[Term]:
        words = " ".join(dict.fromkeys(_NOT_WORDS.split(page)))
        return [t for t in self._known if t in self._linked or re.search(t.pattern, words, re.IGNORECASE)]


def anchor_of(term: Term) -> str:
    return f"term-{GLOSSARY.index(term)}"


def meaning_of(name: str) -> str:
    return next((term.meaning for term in GLOSSARY if term.name == name), "")
