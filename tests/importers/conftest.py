import pytest

from framepath.session.importing import import_capture

from support.captures import text


@pytest.fixture
def imported(tmp_path):
    """Imports a log given as rows of cells, text or bytes."""

    def run(log, **options):
        log = text(log) if isinstance(log, list) else log
        path = tmp_path / "game.csv"
        path.write_bytes(log.encode() if isinstance(log, str) else log)
        return import_capture(path, **options)

    return run
