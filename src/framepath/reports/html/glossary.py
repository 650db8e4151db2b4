"""Links the terms of a page's first screen to their meanings."""

import re

from markupsafe import Markup, escape

from framepath.findings import action_of
from framepath.reports.page import Page, Term
from framepath.reports.text import printable

_NOT_WORDS = re.compile(r"<script.*?</script>|<[^>]*>", re.DOTALL)


class Glossary:
    """Only a term's first use is a link, so that sentences stay easy to read."""

    def __init__(self, page: Page, *, hints: bool) -> None:
        self._hints = hints
        self._page = page
        self._unlinked = set(page.terms)
        # A name matches first, so that no part of it is taken for a term.
        names = sorted((printable(name) for name in page.names if name), key=len, reverse=True)
        patterns = [rf"(?<!\w)(?i:{re.escape(name[0])}){re.escape(name[1:])}(?!\w)" for name in names]
        patterns += [rf"(?P<t{place}>{term.whole})" for place, term in enumerate(page.terms)]
        self._pattern = re.compile("|".join(patterns))

    def __call__(self, text: str) -> Markup:
        # A hint holds a command, whose words are no terms.
        action = action_of(text) if self._hints else None
        hint = f" {printable(action.hint)}".rstrip() if action else ""
        text, parts, done = printable(text), [], 0
        for found in self._pattern.finditer(text) if self._unlinked else ():
            if found.lastgroup and (term := self._page.terms[int(found.lastgroup[1:])]) in self._unlinked:
                self._unlinked.remove(term)
                link = Markup('<a class="term" href="#{}">{}</a>').format(self.anchor(term), found[0])
                parts += [escape(text[done : found.start()]), link]
                done = found.end()
        return Markup().join([*parts, escape(text[done:] + hint)])

    def stop_linking(self) -> str:
        self._unlinked.clear()
        return ""

    def anchor(self, term: Term) -> str:
        return f"term-{self._page.terms.index(term)}"

    def used_in(self, markup: str) -> list[Term]:
        used = self._page.terms_in(" ".join(dict.fromkeys(_NOT_WORDS.split(markup))))
        return [term for term in self._page.terms if term in used or f'"#{self.anchor(term)}"' in markup]
