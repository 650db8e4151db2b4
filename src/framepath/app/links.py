"""Every page lies directly under the secret, so a relative link keeps the secret without spelling it."""

import secrets
from urllib.parse import urlencode


def new_token() -> str:
    """Tells one drawing of a page from another."""
    return secrets.token_hex(8)


def link(page: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{page}?{urlencode(given, doseq=True)}" if given else page
