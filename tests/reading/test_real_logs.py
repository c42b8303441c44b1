import numpy as np
import pytest

from nptas.clicks.reader import read_clicks
from nptas.clicks.times import parse_time


@pytest.fixture(scope="module")
def globo(real_data):
    folder = real_data / "globo"
    return read_clicks(folder / "clicks.parquet", preset="globo", catalog=folder / "articles.csv")


def test_globo_has_the_published_counts(globo):
    assert (len(globo), len(globo.session_ids), len(globo.item_ids)) == (2947481, 1095762, 45580)
    assert len(set(globo.session_ids)) == len(globo.session_ids)
    assert all(globo.catalog[item].categories for item in globo.item_ids)


def test_globo_folds(globo):
    day = (globo.session_start - parse_time("2017-10-01T03:00Z")) // 86400
    training = [np.count_nonzero((day >= first) & (day < first + 3)) for first in (0, 4, 8, 12)]
    assert training == [251059, 189759, 279335, 134710]
    assert [np.count_nonzero(day == test) for test in (3, 7, 11, 15)] == [
        82161,
        42132,
        44915,
        70518,
    ]
    assert np.count_nonzero((day >= 4) & (day < 16)) == 761369


def test_globos_made_up_gaps_are_unknown(globo):
    assert not globo.has_dwell_column
    assert np.mean(globo.dwell_times() == 30) < 0.001
    assert set(globo.contexts[0]) == {
        "device",
        "os",
        "environment",
        "country",
        "region",
        "referrer",
    }


def test_globos_hourly_files_as_published(real_data):
    hours = real_data / "globo" / "hours"
    rows = sum(len(file.read_text().splitlines()) - 1 for file in hours.iterdir())
    clicks = read_clicks(hours, preset="globo")
    assert len(clicks) + clicks.dropped["in sessions of one click"] == rows


def test_rsc15(real_data):
    path = real_data / "rsc15" / "train.tsv"
    rows = [line.split("\t") for line in path.read_text().splitlines()[1:]]
    expected = sorted(((s, int(i), float(t)) for s, i, t in rows), key=lambda row: row[2])
    assert [click[:3] for click in read_clicks(path)] == expected
