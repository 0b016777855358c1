"""Reads a view as the browser shows it, and works its figures out from the folder's tables."""

import html
import re
from statistics import fmean
from urllib.parse import parse_qsl

import pytest

from coablate_flows.report.browsing.parts import study_parts
from support.browser import check_wide_and_narrow, unfolded, unpacked_text
from support.pipeline import where

PARTS = "#view .view-parts"
_KINDS = ("concept", "trait", "route", "rule", "edit", "relation", "paradigm", "item")


def shown_tables(page):
    """The view's tables in order, each with its caption and its body's rows by their headings."""
    return page.eval_on_selector_all(
        f"{PARTS} table",
        """tables => tables.map(table => {
          const texts = row => [...row.cells].map(cell => cell.textContent.trim());
          const caption = table.parentElement.previousElementSibling?.textContent ?? "";
          const rows = [...table.tBodies].flatMap(body => [...body.rows]);
          return [caption, texts(table.rows[0]), rows.map(texts)];
        })""",
    )


def shown(page, caption, number=0):
    """The rows of a table whose caption has this text, as dictionaries."""
    header, rows = [table[1:] for table in shown_tables(page) if caption in table[0]][number]
    return [dict(zip(header, row, strict=True)) for row in rows]


def word_rows(page):
    """The first table of surprisals: each word with its figures. The sums are `in all`."""
    return page.locator("table.surprisals").first.evaluate(
        """table => [...table.tBodies].map(body => [...body.rows].map(row =>
          [...row.querySelectorAll("td")].map(cell => cell.textContent)))"""
    )


def mean_of(table, column, **wanted):
    return fmean(row[column] for row in where(table, **wanted))


def rounds(text, value):
    """Whether a figure is the value, to as many decimals as it has."""
    return float(text) == pytest.approx(value, abs=0.51 * 10 ** -len(text.partition(".")[2]))


def assert_lists(rows, table, word, figure, arms, **wanted):
    """Each arm's column has the words and the figures of rankings.csv or neighbours.csv."""
    for title, arm in arms.items():
        listed = where(table, arm=arm, **wanted)
        assert listed
        expected = [f"{row[word]} {row[figure]:z.2f}" for row in listed]
        assert [row[title] for row in rows if row[title]] == expected


def check_view(page):
    check_wide_and_narrow(unfolded(page), PARTS)


def assert_every_link_opens(lookup, report):
    """Each link in the report and in its views names a view that the page has."""
    text = html.unescape(unpacked_text(report.read_text()))
    links = {link for link in re.findall(r'"#(\w+=[^"\\]*)', text) if link.startswith(_KINDS)}
    addresses = [part.address for part in study_parts(lookup)]
    assert links
    for link in links:
        asked = dict(parse_qsl(link))
        kind = next(iter(asked))
        fitting = (a for a in addresses if next(iter(a)) == kind and a.items() <= asked.items())
        assert "sentences" in asked or any(fitting), link
