import json

import pandas as pd
import polars as pl
import pytest

from nptas.clicks.catalog import Item
from nptas.clicks.reader import read_catalog, read_clicks
from nptas.errors import LogError

DAY = 1710374400  # 2024-03-14
ITEMS = {"007": Item("Bond, again", ("film", "spies"), DAY), "7": Item()}
COLUMNS = {
    "id": ["007", "7"],
    "title": ["Bond, again", None],
    "categories": [["film", "spies"], []],
    "published": [DAY, None],
}


@pytest.mark.parametrize(
    "text",
    [
        'item_id,title,category,published\n007,"Bond, again",film|spies,2024-03-14\n7,,,\n,,,\n',
        "Items\n\nSKU;Name;Tags;Publish date\n007;Bond, again;film, spies;14.03.2024\n7;;;n/a\n",
        "id\ttitle\tcategory1\tcategory2\tdate\n007\tBond, again\tfilm\tspies\t45365\n7\n",
        "id;title;genres;created\n007;Bond, again;['film', 'spies'];20240314\n7;;[];\n",
        "id;title;category;created\n007;Bond, again;film;\n7;;;\n007;;spies;1710374400000\n",
        "item_id:token;title:token_seq;class:token_seq;date:float\n"
        f"007;Bond, again;film spies;{DAY}\n7;;;\n",
        "ID;post_title;categories;post_date\n007;Bond, again;{film,spies};2024-03-14\n"
        "7;NULL;NULL;0000-00-00 00:00:00\n",
        "id;title;category_id;category_name;date\n007;Bond, again;1|2;film|spies;45365\n7\n",
        f"```\nid;title;tags;date\n007;Bond, again;film|spies;{DAY}\n7\nExported today\n```\n",
        pd.DataFrame(COLUMNS | {"categories": [[{"name": "film"}, {"name": "spies"}], []]}).to_json(
            orient="records"
        ),
        pd.DataFrame(COLUMNS).to_json(orient="records", lines=True),
        pd.DataFrame(COLUMNS).to_parquet(),
    ],
    ids=range(12),
)
def test_files(write, text):
    assert read_catalog(write(text)) == ITEMS


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame])
def test_tables(make):
    assert read_catalog(make(COLUMNS)) == ITEMS


def test_a_comma_is_part_of_a_single_category():
    catalog = read_catalog({"item": [1], "category": ["Home, Garden"]})
    assert catalog["1"].categories == ("Home, Garden",)


def test_an_authors_name_is_no_title(write):
    catalog = read_catalog(write('{"id": 1, "author": {"name": "N"}, "tags": ["a"]}'))
    assert catalog == {"1": Item(None, ("a",))}


def test_a_shops_published_flag_is_no_time():
    catalog = read_catalog({"id": [1, 2], "name": ["a", "b"], "Published": ["1", "TRUE"]})
    assert catalog == {"1": Item("a"), "2": Item("b")}


def test_a_year_alone_is_its_first_day():
    assert read_catalog({"item": [1], "published": [1971]})["1"].published == 365 * 86400


def test_without_a_header_no_row_is_lost(write):
    catalog = read_catalog(write("a,First\nb,Second\n"), item=1, title=2)
    assert catalog == {"a": Item("First"), "b": Item("Second")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("nr,title\n1,x", "nr, title.*--catalog-item"),
        ("id,rubrik\n1,x", "id, rubrik.*--catalog-title or --catalog-category"),
        ("id,published\n1,soon", "row 2: .*'soon'"),
        ("id,published\n1,01/02/2024", "day and month"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(LogError, match=message):
        read_catalog(write(text))


def test_a_log_takes_a_path_a_table_or_a_ready_catalog(write):
    log = {"session": [1, 1], "item": ["007", "8"], "time": [0, 1]}
    path = write(json.dumps(pl.DataFrame(COLUMNS).to_dicts()))
    for catalog in path, COLUMNS, ITEMS, read_catalog(path):
        clicks = read_clicks(log, catalog=catalog)
        assert clicks.catalog == ITEMS
        assert clicks.notes[-1] == "The catalogue lacks 1 of the 2 items."
