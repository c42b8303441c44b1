import pytest

from nptas.clicks.reader import read_clicks


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file, exactly as given."""

    def write(content, name="log.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def rows():
    """Read a log as (session, item, time) rows, with ids as text."""

    def rows(source, **options):
        clicks = read_clicks(source, **options)
        return [(click.session, str(click.item), click.time) for click in clicks]

    return rows
