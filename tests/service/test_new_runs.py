import shutil
import time

from egolink.files import staged
from egolink.pipeline import stages
from egolink.service import runs
from egolink.service.checking import check
from egolink.service.messages import Question
from egolink.service.snapshot import Snapshot
from egolink.service.watcher import Watcher
from tests.support.commands import edit, read_json
from tests.support.service import serving

QUESTION = {"members": ["cisplatin", "phenytoin", "dexamethasone"]}


def arrive(source, out, run=None):
    """Move a copy of a run's files in, as a run does."""
    with staged(out) as staging:
        shutil.copytree(source, staging, dirs_exist_ok=True, copy_function=shutil.copy)
        if run:
            old = read_json(source / "run.json")["run"]
            for name in ("run.json", "model/run.json", "report.html"):
                edit(staging / name, old, run)


def test_the_service_starts_without_a_run_and_takes_up_the_first(home, tmp_path):
    arguments = ["-p", home / "project", "--data", home / "data.ttl", "--out", tmp_path / "out"]
    with serving(tmp_path / "log", *arguments, token="given-token") as service, service.client() as client:
        before = client.post("/api/check", json=QUESTION).json()
        assert before["deduced"] and before["prediction"]["status"] == "no_model"
        assert client.get("/api/report").status_code == 404
        arrive(home / "out", tmp_path / "out")
        deadline = time.monotonic() + 60
        while (after := client.post("/api/check", json=QUESTION).json()) == before and time.monotonic() < deadline:
            time.sleep(0.2)
        assert after["prediction"]["status"] == "predicted"
        assert after["basis"]["run"] in client.get("/api/report").text
    assert "given-token" not in service.log.read_text()


def test_a_run_that_arrives_during_a_read_is_not_mixed_with_the_last(home, project, options, monkeypatch):
    read = runs.read_training_run

    def read_after_a_new_run(*arguments):
        monkeypatch.undo()
        arrive(home / "out", options.out, "second-run")
        return read(*arguments)

    monkeypatch.setattr(runs, "read_training_run", read_after_a_new_run)
    run = runs.read_whole_run(project, options.out)
    assert run.training["run"] == "second-run" and "second-run" in run.report


def test_a_half_moved_run_shows_no_report_of_the_last(home, project, options, tmp_path):
    arrive(home / "out", tmp_path / "next", "second-run")
    shutil.rmtree(options.out / "model")
    shutil.move(tmp_path / "next" / "model", options.out)
    assert runs.read_whole_run(project, options.out).report is None


def test_the_source_follows_the_run_that_it_came_from(home, project, options, tmp_path):
    watcher = Watcher(project, options)
    more = tmp_path / "more.ttl"
    more.write_text("@prefix ex: <http://example/#> . ex:new a ex:Treatment . ex:drug ex:part_of ex:new .")
    stages.deduce(project, options.overridden_by({"data": [*options.data, str(more)]}))
    watcher.look()
    assert watcher.snapshot.about().entities == 402


def test_a_run_that_cannot_be_loaded_leaves_the_last_and_says_so(home, project, options, caplog):
    watcher = Watcher(project, options)
    (options.out / "run.json").write_text("{")
    watcher.look()
    answer = check(watcher.snapshot, Question(**QUESTION))
    assert answer.prediction.probabilities and "could not be loaded" in answer.cautions[0]
    assert "not valid JSON" in caplog.text
    arrive(home / "out", options.out, "second-run")
    watcher.look()
    assert watcher.snapshot.basis.run == "second-run" and not watcher.snapshot.basis.outdated


def test_a_model_of_other_rules_is_not_used(project, options):
    edit(options.out / "model" / "run.json", '"paper.dl": "', '"paper.dl": "0')
    run = Snapshot.load(project, options).run
    assert run.model is None and "rules have changed" in run.why_no_model
