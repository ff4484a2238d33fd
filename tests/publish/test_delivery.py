import io

import pytest

from goldstd.core.errors import Refusal
from goldstd.publish.exports.files import check_destination, deliver
from goldstd.publish.exports.formats import ExportRequest
from tests.publish.helping import FIXTURE, exported, table


def export(study, name, out):
    check_destination(out, ExportRequest(name).folder_format)
    deliver(io.BytesIO(exported(study, name)), out, ExportRequest(name).folder_format)


def test_a_folders_other_files_are_never_clobbered(harbour, tmp_path):
    (tmp_path / "README.md").write_text("My paper")
    with pytest.raises(Refusal, match=r"README\.md would be overwritten"):
        export(harbour, "trec", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["My paper"]


def test_exporting_again_replaces_only_the_earlier_export(harbour, tmp_path):
    export(harbour, "trec", tmp_path)
    (tmp_path / "runs" / "my-own.run").write_text("mine")
    harbour.runs.filter(system="learner").delete()
    export(harbour, "trec", tmp_path)
    runs = sorted(path.name for path in (tmp_path / "runs").iterdir())
    assert runs == ["my-own.run", "tfidf-1.run", "tfidf-2.run"]


def test_a_name_ending_in_zip_gets_a_zip(harbour, tmp_path):
    export(harbour, "trec", tmp_path / "new" / "trec.zip")
    assert (tmp_path / "new" / "trec.zip").read_bytes() == exported(harbour, "trec")


def test_a_file_and_a_folder_are_not_mistaken_for_each_other(tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(Refusal, match="is a folder"):
        check_destination(tmp_path, ExportRequest("csv").folder_format)
    with pytest.raises(Refusal, match="is a file"):
        check_destination(tmp_path / "notes", ExportRequest("trec").folder_format)


def test_the_commands_work_on_a_real_worker(installation, tmp_path):
    run = installation.run
    assert "Restored boats: 5 items" in run("import_bundle", FIXTURE, "--name", "Boats").stdout
    installation.start("worker")
    (tmp_path / "run.csv").write_text("item,rank,keyword\nboat,1,Sails\n")
    run("import_run", "boats", "mine", tmp_path / "run.csv", "--caption", "withheld")
    (tmp_path / "answers.csv").write_text("item,participant,task,keyword\nnet,z,intuition,net\n")
    refused = run("import_answers", "boats", tmp_path / "answers.csv", "--new-people", check=False)
    assert (refused.returncode, "never mix" in refused.stderr) == (1, True)
    run("export", "boats", "--format", "runs", "--out", tmp_path / "runs.csv")
    rows = [list(row.values())[:5] for row in table((tmp_path / "runs.csv").read_bytes())]
    assert ["boat", "mine", "withheld", "1", "sail"] in rows
