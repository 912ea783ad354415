import gzip
import hashlib
import importlib
import json

import pytest
import srsly
from helpers import ROOT


def md5(content):
    return hashlib.md5(content).hexdigest()


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module("fetch_data")


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data/c").mkdir(parents=True)
    return tmp_path / "data"


@pytest.fixture
def asset(tmp_path):
    def make(name, content, *, online=True, **keys):
        source = tmp_path / name.replace("/", "-")
        if online:
            source.write_bytes(content)
        url = source.as_uri()
        return {"dest": f"assets/data/{name}", "url": url, "checksum": md5(content), **keys}

    return make


@pytest.fixture
def fetch(script, data, tmp_path):
    def run(*assets, corpora=("c",)):
        (tmp_path / "project.yml").write_text(json.dumps({"assets": assets}))
        script.main(list(corpora), data, tmp_path / "project.yml")
        return sorted(path.name for path in data.rglob("*") if path.is_file())

    return run


def test_only_the_named_corpora_are_fetched(fetch, asset):
    assets = [asset(f"{name}/{name}.txt", b"x") for name in "abc"]
    with pytest.raises(SystemExit, match="no corpus named 'd'"):
        fetch(*assets, corpora=["b", "d"])
    assert fetch(*assets, corpora=["a", "c"]) == ["a.txt", "c.txt"]


def test_a_gzipped_copy_will_do_only_where_its_reader_takes_one(fetch, asset, data):
    (data / "c/a.gz").write_bytes(gzip.compress(b"x"))
    assert fetch(asset("c/a", b"x", gzip=True)) == ["a.gz"]
    assert fetch(asset("c/a", b"x")) == ["a", "a.gz"]


@pytest.mark.parametrize("content", [gzip.compress(b"y"), gzip.compress(b"x")[:-5], b"x"])
def test_a_damaged_copy_is_named(fetch, asset, data, content):
    (data / "c/a.gz").write_bytes(content)
    with pytest.raises(SystemExit, match=r"a\.gz has the wrong checksum"):
        fetch(asset("c/a", b"x", gzip=True))


def test_an_excerpt_will_do_but_excuses_no_wrong_whole(fetch, asset, data):
    whole = asset("c/a", b"xy", excerpt={"name": "part", "checksum": md5(b"x"), "gzip": True})
    (data / "c/part.gz").write_bytes(gzip.compress(b"x"))
    assert fetch(whole) == ["part.gz"]
    (data / "c/a").write_bytes(b"z")
    with pytest.raises(SystemExit, match="wrong checksum"):
        fetch(whole)


def test_gits_id_serves_as_a_checksum(fetch, asset, data):
    pinned = asset("c/a", b"hello\n", git_blob="ce013625030ba8dba906f756967f9e9ca394464a")
    del pinned["checksum"]
    assert fetch(pinned) == ["a"]
    (data / "c/a").write_bytes(b"hello")
    with pytest.raises(SystemExit, match="wrong checksum"):
        fetch(pinned)


def test_wikisplit_is_the_first_column_and_is_kept_only_if_right(fetch, asset, data):
    derived = {"name": "wikisplit.txt", "checksum": md5(b"a b\nc\n")}
    assets = asset("c/1", b"a b\ta\n", derived=derived), asset("c/2", b"c\td\n", derived=derived)
    with pytest.raises(SystemExit, match="do not give its checksum"):
        fetch(*assets[::-1])
    assert not (data / "c/wikisplit.txt").exists()
    assert fetch(*assets) == ["1", "2", "wikisplit.txt"]


def test_a_derived_copy_needs_no_source(fetch, asset, data):
    checksum = md5(b'{"a": 1, "b": 2}\n')
    derived = {"name": "a.jsonl", "checksum": checksum, "gzip": True, "sort_keys": True}
    (data / "c/a.jsonl.gz").write_bytes(gzip.compress(b'{"b": 2, "a": 1}\n'))
    assert fetch(asset("c/a", b"", online=False, derived=derived)) == ["a.jsonl.gz"]


def test_wiki80_has_each_example_once_with_exclusive_ends(script, tmp_path):
    spans = {"subj_start": 0, "subj_end": 1, "obj_start": 2, "obj_end": 2}
    same = {"token": ["Ada", "Lee", "Zoë"]}
    for name, relations in ("1", "ba"), ("2", "ac"):
        srsly.write_json(tmp_path / name, [same | spans | {"relation": r} for r in relations])
    lines = script.derive("wiki80.txt", [tmp_path / "1", tmp_path / "2"]).splitlines()
    pair = {"h": {"pos": [0, 2]}, "t": {"pos": [2, 3]}}
    assert list(map(json.loads, lines)) == [same | pair | {"relation": r} for r in "bac"]


def test_webred_is_read_from_a_tfrecord(script, tmp_path):
    writer = pytest.importorskip("tfrecord").TFRecordWriter(str(tmp_path / "a"))
    writer.write({"sentence": ("SUBJ{Zoë}".encode(), "byte"), "num_raters": (5, "int")})
    writer.close()
    content = script.derive("webred_5.jsonl", [tmp_path / "a"])
    assert json.loads(content) == {"sentence": "SUBJ{Zoë}", "num_raters": 5}
