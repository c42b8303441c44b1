import pytest
from serving.programs import Redis, Server

import nptas
from nptas.models.registry import DEFAULT_MODEL, create


def _launcher(folder):
    started = []

    def launch(*arguments, **options):
        started.append(Server(folder, *arguments, **options))
        return started[-1].ready()

    yield launch
    for server in started:
        server.kill()
        server.close()
        assert "Traceback" not in server.log, server.log


@pytest.fixture
def serve(tmp_path):
    """Starts servers in one folder, so each finds the state that the last one left."""
    yield from _launcher(tmp_path)


@pytest.fixture(scope="module")
def serve_for_module(tmp_path_factory):
    yield from _launcher(tmp_path_factory.mktemp("server"))


@pytest.fixture
def redis_server(tmp_path_factory):
    server = Redis(tmp_path_factory.mktemp("redis")).start()
    yield server
    server.kill()


@pytest.fixture(scope="session")
def site():
    return nptas.simulate(1500, articles=200, days=2)


@pytest.fixture(scope="session")
def model_file(site, tmp_path_factory):
    """The default model with a ranker, fitted on the site's first 3,000 clicks."""
    path = tmp_path_factory.mktemp("model") / "site.nptas"
    create(DEFAULT_MODEL, ranker=True).fit(site.take(slice(0, 3000))).save(path)
    return path
