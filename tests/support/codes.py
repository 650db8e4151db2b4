"""Warning codes. A test that asks about a code that does not exist could never fail, so that is an error."""

from framepath.findings.finding import WARNINGS

import warnings_page  # noqa: F401  (it imports every topic)


class Warnings(dict):
    """One field of each warning, by its code."""

    def __init__(self, warnings, field="message"):
        super().__init__({warning["code"]: warning[field] for warning in warnings})

    def __contains__(self, code):
        found = super().__contains__(code)
        if not found and code not in WARNINGS:
            raise LookupError(f"No warning has the code {code!r}.")
        return found

    def get(self, code, default=None):
        return self[code] if code in self else default  # noqa: SIM401

    def among(self, *codes):
        return {code for code in codes if code in self}
