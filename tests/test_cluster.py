import json
import subprocess
import sys
import time

import psutil
import pyarrow.parquet
import pytest

from spacy_attncnn.extraction.rows import COLUMNS

pytest.importorskip("distributed")
COPIES = 120


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("cluster") / "in.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts * COPIES))
    return path


@pytest.fixture
def expected(cli, corpus, model_path):
    path = corpus.with_name("single.parquet")
    if not path.exists():
        cli("extract", corpus, "--model", model_path, "-o", path)
    return pyarrow.parquet.read_table(path)


def start(corpus, model_path, output):
    """A job on two worker processes, once it has written its first part and before its last."""
    options = "--model", model_path, "-o", output, "--workers", "2"
    job = psutil.Popen(
        [sys.executable, "-m", "spacy_attncnn", "extract", corpus, *options],
        stderr=subprocess.DEVNULL,
    )
    deadline = time.monotonic() + 120
    while not list(output.glob("part-*")):
        assert job.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    return job


def test_a_killed_worker_loses_and_doubles_no_row(corpus, model_path, expected, tmp_path):
    job = start(corpus, model_path, tmp_path)
    max(job.children(), key=lambda child: child.memory_info().rss).kill()
    assert not (tmp_path / "_SUCCESS").exists()
    assert job.wait(180) == 0
    assert pyarrow.parquet.read_table(tmp_path).equals(expected)


def test_a_killed_run_resumes(cli, corpus, model_path, expected, tmp_path):
    job = start(corpus, model_path, tmp_path)
    for process in job, *job.children(recursive=True):
        process.kill()
    job.wait()
    assert not (tmp_path / "_SUCCESS").exists()
    done = {path: path.stat().st_mtime_ns for path in tmp_path.glob("part-*")}
    options = "--model", model_path, "-o", tmp_path, "--workers", 1
    assert "another model" in cli("extract", corpus, *options, "--threshold", 0.9, status=1)
    assert "another input" in cli("extract", corpus.with_name("single.parquet"), *options, status=1)
    cli("extract", corpus, *options)
    assert pyarrow.parquet.read_table(tmp_path).equals(expected)
    assert done == {path: path.stat().st_mtime_ns for path in done}


def test_a_joined_cluster_and_a_dataframe(cli, model_path, texts, expected, tmp_path):
    import dask.dataframe
    import pandas

    from spacy_attncnn.extraction.cluster import connect, extract_dataframe

    (tmp_path / "empty.jsonl").touch()
    with connect(1, None) as client:
        address = client.scheduler.address
        assert "127.0.0.1" in address
        options = "--model", model_path, "--scheduler", address
        cli("extract", tmp_path / "empty.jsonl", *options, "-o", tmp_path / "out")
        frame = dask.dataframe.from_pandas(
            pandas.DataFrame({"text": [*texts, None]}), npartitions=3
        )
        found = client.compute(extract_dataframe(frame, str(model_path))).result()
    empty = pyarrow.parquet.read_table(tmp_path / "out")
    assert len(empty) == 0 and empty.schema == expected.schema
    assert list(found.columns) == list(COLUMNS)
    assert list(found["head"]) * COPIES == expected["head"].to_pylist()


def test_a_folder_of_other_files_is_not_written_to(cli, corpus, model_path, tmp_path):
    (tmp_path / "mine.txt").touch()
    options = "--model", model_path, "-o", tmp_path, "--workers", 1
    assert "not empty" in cli("extract", corpus, *options, status=1)
