"""A snapshot is a model file with one more member, which says where the journal takes over."""

import zipfile
from typing import IO, NamedTuple

import msgspec

from nptas.models import modelfile
from nptas.models.holdings import Holdings
from nptas.serving.state import recipes
from nptas.serving.state.events import FORMAT, Recipe, check_format

_MEMBER = "serving.msgpack"


class Bookmark(msgspec.Struct):
    position: int  # of the last journal entry that the snapshot includes
    made: float  # its recipe's
    clicks_since_fit: int
    ledger: list[bytes]


class Capture(NamedTuple):
    """A state at one position."""

    recipe: Recipe
    holdings: Holdings
    bookmark: Bookmark

    def write_to(self, file: IO[bytes]) -> None:
        """The file is open for both writing and reading."""
        modelfile.write_to(file, recipes.over(self.recipe, self.holdings))
        with zipfile.ZipFile(file, "a") as archive:
            member = {"format": FORMAT, "bookmark": self.bookmark}
            archive.writestr(_MEMBER, msgspec.msgpack.encode(member))


def first_capture(recipe: Recipe, holdings: Holdings) -> Capture:
    return Capture(recipe, holdings, Bookmark(0, recipe.made, 0, []))


def read_from(file: IO[bytes], where: str) -> Capture:
    snapshot = modelfile.read_from(file, where)
    try:
        with zipfile.ZipFile(file) as archive:
            member = msgspec.msgpack.decode(archive.read(_MEMBER))
    except (KeyError, zipfile.BadZipFile) as error:
        raise modelfile.damaged(where, error) from error
    check_format(member["format"], where)
    bookmark = msgspec.convert(member["bookmark"], Bookmark)
    return Capture(recipes.recipe_of(snapshot, bookmark.made), snapshot.holdings, bookmark)
