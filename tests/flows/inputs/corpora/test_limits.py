import gzip
import json
import resource
import subprocess
import sys

import pytest

from support.corpora import dump, page, parquet, read, refused, write
from support.studies import command

MILLION = 10**6


def nested(depth):
    return '{"text": "One.", "a": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: nested(101), "line 1: nesting is over the limit of 100"),
        (lambda: nested(100_000), "line 1: nesting is over the limit of 100"),
        (lambda: "<mediawiki>" + "<a>" * 100, "line 1: nesting is over the limit of 100"),
        (lambda: dump(page("A", "{{a|" * 101)), "page 'A': nesting is over the limit of 100"),
        (lambda: dump(page("A", "[[a|" * 101)), "page 'A': nesting is over the limit of 100"),
        (lambda: '<!DOCTYPE a [<!ENTITY b "c">]><mediawiki/>', "no MediaWiki dump"),
        (lambda: dump(page("A", "a" * 11 * MILLION)), "page is over the limit of 10 MB"),
        (lambda: f"# text = {'a' * MILLION}\n" * 10, "sentence is over the limit of 10 MB"),
        (lambda: "<doc>\n" + f"{'a' * MILLION}\n" * 51, "<doc> is over the limit of 50 MB"),
        (lambda: json.dumps({"text": "a" * 51 * MILLION}), "line is over the limit of 50 MB"),
        (lambda: parquet([{"text": "a"}, {"text": "a" * 51 * MILLION}]), "row 2: the text is"),
        (lambda: "One.\n" + "a" * 121 * MILLION, "line 2: the line is over the limit of 120 MB"),
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, content, cause):
    message = refused(path := write(tmp_path / "a", content()))
    path.unlink()
    assert message.startswith(str(path))
    assert cause in message


def test_a_novel_on_one_line_and_deep_records_are_within_the_limits(tmp_path):
    novel = " ".join(["The banana was yellow."] * 200_000)
    assert read(write(tmp_path / "a.gz", novel)).texts == [novel]
    assert read(write(tmp_path / "b", nested(100))).texts == ["One."]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_bomb_behind_real_text_is_refused_under_a_memory_cap(fresh_processes, tmp_path):
    path = tmp_path / "a.gz"
    path.write_bytes(gzip.compress(b"One.\n") + gzip.compress(b"a\n" * MILLION) * 5000)
    done = subprocess.run(
        command("corpus", "cat", path, "--language", "en"),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
    )
    assert done.returncode == 2
    assert done.stderr.startswith(f"Error: {path} expands over the limit of 100 times")
