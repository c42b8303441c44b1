"""A simulated news site: topics, stories, articles that age, dwell times and mis-clicks."""

import numpy as np
from numpy.typing import NDArray

from nptas.clicks.catalog import Item
from nptas.clicks.log import UNTIL_NEXT_CLICK, Clicks, Indices, Seconds, renumber
from nptas.errors import NptasError

TOPICS = ("Politics", "Football", "Business", "Science", "Culture", "Health", "Travel", "Weather")
DEVICES = ("phone", "desktop")
START = 1_704_067_200.0  # 2024-01-01T00:00Z
ARTICLES_A_STORY = 4

_HOUR, _DAY = 3600.0, 86_400.0
_LIFETIME = 8 * _HOUR
_GOES_ON, _FOLLOWS_STORY, _KEEPS_TOPIC = 0.7, 0.4, 0.4
_LONGEST_SESSION = 30


def simulate(
    sessions: int = 20_000,
    *,
    articles: int = 1200,
    days: float = 7,
    misclicks: float = 0.2,
    seed: int = 0,
) -> Clicks:
    """A simulated log with its catalogue. `misclicks` is the share of clicks made by mistake.

    A visitor follows the story or the topic of the last article that they meant to read, or picks
    from the front page. A mistake is a front-page article, left within seconds.
    """
    if min(sessions, articles) < 1 or days <= 0 or not 0 <= misclicks <= 1:
        raise NptasError("sessions, articles and days are above 0, and misclicks is from 0 to 1")
    random = np.random.default_rng(seed)
    site = _Site(random, articles, days)
    starts = random.uniform(0, days * _DAY, sessions)
    starts = np.sort(starts + 2 * _HOUR * np.sin(starts * 2 * np.pi / _DAY))  # busy by day
    steps = []
    for hour in np.split(np.arange(sessions), np.flatnonzero(np.diff(starts // _HOUR)) + 1):
        steps += _browse(random, site, hour, starts[hour], misclicks)
    visitor, article, time = map(np.concatenate, zip(*steps, strict=True))
    # Nobody reads an article twice.
    rows = np.unique(visitor * articles + article, return_index=True)[1]
    rows = rows[np.argsort(time[rows], kind="stable")]
    session, visitors = renumber(visitor[rows])
    item, clicked = renumber(article[rows])
    context, devices = renumber(random.integers(len(DEVICES), size=sessions)[visitor[rows]])
    return Clicks(
        session=session,
        item=item,
        time=START + time[rows].round(3),
        dwell=np.full(len(rows), UNTIL_NEXT_CLICK),
        context=context,
        session_ids=[f"visit-{number}" for number in visitors.tolist()],
        item_ids=[f"a{number}" for number in clicked.tolist()],
        contexts=[{"device": DEVICES[device]} for device in devices],
        catalog=site.catalog(),
        notes=("This log is simulated.",),
    )


class _Site:
    """Articles are numbered so that each story, and each topic, is one run of numbers."""

    def __init__(self, random: np.random.Generator, articles: int, days: float) -> None:
        self.story = np.arange(articles) // ARTICLES_A_STORY
        stories = int(self.story[-1]) + 1
        self.topic = self.story * len(TOPICS) // stories
        breaks = random.uniform(-_DAY, days * _DAY, stories)[self.story]
        self.published = breaks + np.arange(articles) % ARTICLES_A_STORY * _HOUR
        self.published[0] = -_DAY  # so that the front page is never empty
        self.appeal = random.lognormal(0, 0.8, articles)

    def front_page(self, time: float) -> NDArray[np.float64]:
        """The running total of the articles' pull, from 0."""
        age = time - self.published
        pull = self.appeal * (age >= 0) / (1 + (age / _LIFETIME) ** 2)
        return np.concatenate([[0], np.cumsum(pull)])

    def catalog(self) -> dict[str, Item]:
        columns = self.topic.tolist(), self.story.tolist(), self.published.tolist()
        return {
            f"a{number}": Item(
                f"{TOPICS[topic]}: story {story}, part {number % ARTICLES_A_STORY + 1}",
                (TOPICS[topic],),
                round(START + published),
            )
            for number, (topic, story, published) in enumerate(zip(*columns, strict=True))
        }


def _browse(
    random: np.random.Generator, site: _Site, visitor: Indices, time: Seconds, misclicks: float
) -> list[tuple[Indices, Indices, Seconds]]:
    """The clicks of the sessions that begin in one hour, a step at a time."""
    pull = site.front_page(time[0])
    meant = np.full(len(visitor), -1)
    steps = []
    for _ in range(_LONGEST_SESSION):
        count = len(visitor)
        mistake, mood = random.random(count) < misclicks, random.random(count)
        low, high = np.zeros(count, np.int64), np.full(count, len(site.story))
        for group, chance in (
            (site.topic, _FOLLOWS_STORY + _KEEPS_TOPIC),
            (site.story, _FOLLOWS_STORY),
        ):
            stays = (mood < chance) & (meant >= 0) & ~mistake
            low[stays] = np.searchsorted(group, group[meant[stays]])
            high[stays] = np.searchsorted(group, group[meant[stays]], side="right")
        article = np.searchsorted(pull, random.uniform(pull[low], pull[high]), side="right") - 1
        article = np.minimum(article, high - 1)
        steps.append((visitor, article, time))
        dwell = np.where(mistake, random.uniform(1, 6, count), random.lognormal(4.3, 0.6, count))
        goes_on = mistake | (random.random(count) < _GOES_ON)
        meant = np.where(mistake, meant, article)[goes_on]
        visitor, time = visitor[goes_on], (time + dwell)[goes_on]
    return steps
