"""Finding a table's columns by their usual names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from nptas.clicks.reading.table import Column, Table
from nptas.errors import LogError

# Each role has ranks of names, best first. Two columns of one rank fit equally.
Names = Mapping[str, Sequence[str]]

_ITEM_IDS = (
    "itemid articleid clickarticleid productid newsid contentid storyid postid movieid trackid"
    " videoid listingid"
)
_ITEMS = "item article product sku skuid aid iid asin"
_ADDRESSES = (
    "url pageurl pagelocation pagepath pageurlpath pagepathandscreenclass pageid page path slug"
)
# How a dwell column's name may end, and how many of that unit make a second.
DWELL_UNITS = {
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1000),
    **dict.fromkeys(("min", "mins", "minutes"), 1 / 60),
}
_DWELL = " ".join(
    name + unit
    for name in ("dwell", "dwelltime", "activetime", "timeonpage", "timespent", "engagementtime")
    for unit in ("", "s", "sec", "secs", "seconds", *DWELL_UNITS)
)

LOG_NAMES: Names = {
    "session": (
        "sessionid gasessionid visitid sessionkey domainsessionid",
        "session visit usersession sid",
    ),
    "user": (
        "userpseudoid anonymousid domainuserid distinctid",
        "visitorid fullvisitorid userid clientid cookieid customerid",
        "visitor user customer uid",
    ),
    "item": (_ITEM_IDS, _ITEMS, _ADDRESSES),
    "time": (
        "timestamp eventtimestamp clicktimestamp eventtime clicktime time ts datetime clickedat"
        " viewedat occurredat unixtime epoch timestampms timems tsms timestamputc timeutc"
        " eventtimeutc datetimeutc derivedtstamp datehourandminute datehourminute",
        "createdat created timeframe collectortstamp",
        "date eventdate day",
    ),
    "date": ("date eventdate day",),
    "clock": ("timeofday clocktime clock hour",),
    "dwell": (_DWELL,),
    "event-column": ("eventtype eventname event action interactiontype behaviortype", "type"),
}
CONTEXT_NAMES: Names = {
    "device": ("device devicetype devicecategory devicegroup clickdevicegroup",),
    "os": ("os operatingsystem clickos",),
    "environment": ("environment platform clickenvironment",),
    "country": ("country countrycode geocountry clickcountry",),
    "region": ("region georegion clickregion",),
    "referrer": ("referrertype referrerhostclass clickreferrertype", "referrer referer"),
}
CATALOG_NAMES: Names = {
    "catalog-item": (_ITEM_IDS, "id", _ITEMS, _ADDRESSES, "handle"),
    "catalog-title": (
        "title headline",
        "name itemname productname itemtitle articletitle producttitle movietitle posttitle",
    ),
    "catalog-published": (
        "published publishedat publishtime publishedtime publishdate publisheddate pubdate"
        " publicationdate datepublished",
        "createdatts createdat created releasedate postdate",
        "date timestamp time",
    ),
    "catalog-category": (
        "category categories categoryid categoryids categoryname categorycode itemcategory"
        " productcategory subcategory " + " ".join(f"category{n}" for n in range(6)),
        "section sections genre genres topic topics class",
        "tag tags",
    ),
}


def simplified(name: str) -> str:
    """A name without case, spacing, punctuation or RecBole's type suffix."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.strip().casefold())


def vocabulary(*roles: Names, given: Iterable[str | None]) -> set[str]:
    """The names that mark a row as the header."""
    usual = {
        name for names in roles for ranks in names.values() for name in " ".join(ranks).split()
    }
    return usual | {simplified(name) for name in given if name and not name.isdecimal()} - {""}


@dataclass(frozen=True)
class Finder:
    """Finds columns in one table. A role's name is also its command-line option."""

    table: Table
    names: Names

    def fitting(self, role: str) -> list[Column]:
        """The columns of the best rank that has any. Whole names come before nested fields."""
        for name_of in (lambda column: column.name), _field_name:
            for rank in self.names[role]:
                found = [c for c in self.table.columns if simplified(name_of(c)) in rank.split()]
                if found:
                    return found
        return []

    def find(self, role: str, given: str | None = None) -> Column | None:
        found = self.fitting(role) if given is None else self._called(role, given)
        if len(found) > 1:
            names = " and ".join(repr(column.name) for column in found)
            raise self.error(f"{names} fit equally as the {_noun(role)} column", role)
        return found[0] if found else None

    def require(self, role: str, given: str | None = None) -> Column:
        column = self.find(role, given)
        if column is None:
            raise self.error(f"no {_noun(role)} column was found", role)
        return column

    def _called(self, role: str, given: str) -> list[Column]:
        columns = self.table.columns
        found = [column for column in columns if column.name == given]
        # A data frame whose columns are 0, 1, 2 has its own numbers.
        numbered = all(column.name.isdecimal() for column in columns)
        if not (found or numbered) and given.isdecimal() and 1 <= int(given) <= len(columns):
            found = [columns[int(given) - 1]]
        found = found or [c for c in columns if simplified(c.name) == simplified(given)]
        found = found or [c for c in columns if c.name.endswith(f".{given}")]
        if not found:
            raise self.error(f"there is no column {given!r}", role)
        return found

    def error(self, problem: str, *roles: str) -> LogError:
        table = self.table
        options = " or ".join(f"--{role}" for role in roles)
        if table.has_header:
            listed = ", ".join(column.name for column in table.columns)
            advice = f"The columns are: {listed}. Name one with {options}."
        else:
            listed = ", ".join(f"{n} = {cell!r}" for n, cell in enumerate(table.first_row, 1))
            advice = f"There is no header; the first row has {listed}. Give {options} a number."
        return LogError(f"{table.names[0]}: {problem}. {advice}")


def describe(taken: Mapping[str, Column]) -> str:
    return ", ".join(f"{_noun(role)} = {column.name}" for role, column in taken.items())


def _field_name(column: Column) -> str:
    """`author.name` is no title and `device.type` no kind of event, but `events.type` is."""
    field = column.name.rpartition(".")[2]
    in_a_list = column.unnest and column.name.count(".") == 1
    return field if in_a_list or field not in ("id", "name", "type") else ""


def _noun(role: str) -> str:
    return role.removeprefix("catalog-").removesuffix("-column")
