import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pyarrow.parquet
import pytest
import spacy
from spacy.language import Language
from thinc.api import NumpyOps, get_current_ops, set_current_ops

from spacy_attncnn.extraction import worker
from spacy_attncnn.extraction.rows import COLUMNS
from spacy_attncnn.questions.answer import read_facts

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


TEXT = "Ada Lindqvist works for Norvik Labs."


@pytest.fixture(scope="module")
def scheduler():
    from spacy_attncnn.extraction.cluster import connect

    with connect(1, None) as client:
        yield client


@pytest.fixture
def job(cli, model_path, scheduler):
    def run(*arguments, status=0):
        options = "--model", model_path, "--scheduler", scheduler.scheduler.address
        return cli("extract", *arguments, *options, status=status)

    return run


def write(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_a_job_that_skips_says_so_again_when_it_resumes(job, tmp_path):
    own = {"text": "Zed works for Blorp.", "entities": [[0, 3, "PERSON"], [14, 19, "ORG"]]}
    records = {"text": TEXT}, {"text": 3}, own
    path, out = write(tmp_path / "in.jsonl", *records), tmp_path / "my facts"
    for address in out.as_uri(), out:
        printed = job(path, "-o", address, status=1)
        assert "line 2" in printed
        assert printed.endswith(
            "2 documents, 4 entities, 2 pairs, 2 relations. Skipped 1 record.\n"
        )
        assert not (out / "_SUCCESS").exists() and "Skipped 1" in (out / "_INCOMPLETE").read_text()
    assert pyarrow.parquet.read_table(out)["head"].to_pylist() == ["Ada Lindqvist", "Zed"]
    with pytest.warns(UserWarning, match="no _SUCCESS"):
        assert len(list(read_facts(out))) == 2


def test_a_warning_from_workers_is_printed_once(job, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_attncnn.extraction.run.BATCH_DOCS", 1)
    record = {"text": "Zed works for Blorp.", "entities": [[0, 3, "GADGET"], [14, 19, "GADGET"]]}
    printed = job(write(tmp_path / "in.jsonl", *[record] * 9), "-o", tmp_path / "out")
    assert len(list(tmp_path.glob("out/part-*"))) == 3 and printed.count("Warning: ") == 1


def test_a_wrong_option_starts_no_job(job, tmp_path):
    path = write(tmp_path / "in.jsonl", {"text": TEXT, "key": "a"})
    assert "'kye'" in job(path, "-o", tmp_path / "out", "--id-field", "kye", status=1)
    assert not (tmp_path / "out").exists()
    job(path, "-o", tmp_path / "out", "--id-field", "key")
    assert (tmp_path / "out" / "_SUCCESS").exists()


@pytest.fixture
def store(monkeypatch):
    """A mock of S3 on the loopback address, with one bucket."""
    s3fs, server = pytest.importorskip("s3fs"), pytest.importorskip("moto.server")
    import fsspec.config

    mock = server.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    mock.start()
    options = {
        "key": "dummy",
        "secret": "dummy",
        "endpoint_url": "http://{}:{}".format(*mock.get_host_and_port()),
        "client_kwargs": {"region_name": "eu-west-1"},
    }
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setitem(fsspec.config.conf, "s3", options)
    fs = s3fs.S3FileSystem(use_listings_cache=False, **options)
    fs.mkdir("bucket")
    yield fs
    mock.stop()


def test_an_object_store(cli, job, store, model_path, tmp_path):
    path = write(tmp_path / "in.jsonl", {"text": TEXT})
    for _ in "new", "resumed":
        job(path, "-o", "s3://bucket/deep/facts")
    names = "_SUCCESS", "_job.json", "part-00000000.parquet"
    assert store.find("bucket") == [f"bucket/deep/facts/{name}" for name in names]
    cli("extract", path, "--model", model_path, "-o", "s3://bucket/new/facts.csv")
    for address in "s3://bucket/deep/facts", "s3://bucket/new/facts.csv":
        assert [fact["tail"] for fact in read_facts(address)] == ["Norvik Labs"]
    assert "s3://bukcet/facts" in job(path, "-o", "s3://bukcet/facts", status=1)
    assert store.ls("") == ["bucket"]
    questions = write(tmp_path / "q.jsonl", {"text": "who?", "label": "a"})
    cli("convert-questions", questions, "-o", "s3://bucket/q.spacy")
    assert store.size("bucket/q.spacy") > 0


def test_a_bad_row_of_a_dataframe_costs_only_itself(model_path):
    import dask.dataframe
    import pandas

    from spacy_attncnn.extraction.cluster import extract_dataframe

    frame = pandas.DataFrame({"text": [TEXT, "a\0", TEXT.replace(" ", "\xa0")], "size": [1, 2, 3]})
    texts = dask.dataframe.from_pandas(frame, npartitions=1)
    with pytest.warns(UserWarning, match="Skipped 1: .*NUL"):
        found = extract_dataframe(texts, str(model_path)).compute(scheduler="sync")
    assert list(found["doc_id"]) == ["0", "2"]
    with pytest.raises(ValueError, match="holds int64"):
        extract_dataframe(texts, str(model_path), text_column="size")


def test_every_task_runs_on_its_jobs_backend(nlp, tmp_path, monkeypatch):
    """A backend of our own stands in for CuPy, and a new thread for each task's new context."""
    card, on_card = NumpyOps(), []

    @Language.component("note_backend")
    def note_backend(doc):
        on_card.append(get_current_ops() is card)
        return doc

    nlp.add_pipe("note_backend")
    nlp.to_disk(tmp_path)
    monkeypatch.setattr(spacy, "require_gpu", lambda gpu_id: set_current_ops(card))
    for gpu_id in 0, 0, -1, 0:
        with ThreadPoolExecutor(1) as pool:
            job = worker.Job.of(str(tmp_path), gpu_id=gpu_id)
            table, _ = pool.submit(worker.extract_part, job, [("a", TEXT, None)]).result()
        assert len(table) == 1
    assert on_card == [True, True, False, True]
