"""Jobs as format 1 stored them keep their owners and their addresses, and still run."""

import zipfile

import pytest
from django.core.management import call_command

from knoblab.launcher.models import Report, Training, Upload
from knoblab.server import backup, links
from knoblab_analysis.ratings.options import Options
from knoblab_core.errors import UserError
from knoblab_core.models import Job, StoredFile
from tests.factories import launch, work, write_experiment
from tests.markup import texts, visible_text
from tests.platform.launcher.ratings.uploading import entered, ratings, send, settled
from tests.platform.launcher.researchers import signed_in

pytestmark = pytest.mark.django_db(transaction=True)


def analysis(name, folder):
    return {
        "files": [[name, StoredFile.keep(b"item,who,score\n1,a,1\n1,b,2\n2,a,3\n2,b,3\n")]],
        "rubric": None,
        "columns": dict.fromkeys(["item", "system", "criterion", "score", "group"]) | {"rater": "who", "scores": []},
        "settings": {"baseline": None, "scales": {"*": "1-7"}, "bins": {}, "margins": {"score": "0.5"}},
        "folder": folder,
    }


def test_reports_and_trainings_get_rows_and_queued_reports_are_written(tmp_path):
    experiment, ada = launch(write_experiment(tmp_path)), links.account("ada")
    export = {"experiment": experiment.id, "folder": "a" * 16}
    Job.objects.create(kind="export", scope=f"reports:{experiment.id}", payload=export)
    scope = f"analyses:{ada.id}"
    queued = Job.objects.create(kind="analyze", scope=scope, payload=analysis("queued.csv", "b" * 16))
    done = Job.objects.create(kind="analyze", scope=scope, payload=analysis("done.csv", "c" * 16), status="done")
    Report.path("c" * 16).mkdir(parents=True)
    (Report.path("c" * 16) / "agreement.csv").write_text("as it was written")
    Job.objects.create(kind="finetune", scope=f"training:{ada.id}:mine", payload={"name": "mine"}, status="done")

    call_command("migrate", "launcher", "0001", verbosity=0)
    call_command("migrate", verbosity=0)
    work()

    assert (experiment.reports.get().folder / "responses.csv").exists()
    assert Training.objects.values_list("owner__username", "name").get() == ("ada", "mine")
    client = signed_in("ada")
    assert texts(client.get("/analyze/").text, "td a") == ["done.csv", "queued.csv"]
    assert "Agreement on score" in visible_text(client.get(f"/analyze/{queued.id}/").text)
    assert client.get(f"/analyze/{done.id}/agreement.csv").getvalue() == b"as it was written"
    assert Options(**Upload.objects.get(id=done.id).options) == Options(rater="who", scale="1-7", margin="score=0.5")
    assert entered(settled(client, f"/uploads/{done.id}/"))["rater"] == "who"
    send(client, ratings())
    assert Upload.objects.latest("id").name == "r.csv"


@pytest.mark.parametrize("kind", ["analyze", "finetune"])
def test_restoring_spares_work_that_is_still_only_a_job(tmp_path, kind):
    Job.objects.create(kind=kind, payload={})
    with zipfile.ZipFile(tmp_path / "copy.zip", "w") as archive:
        archive.writestr(backup.MANIFEST, '{"format": 1, "migrations": [], "tables": {}}')
    with pytest.raises(UserError, match="is in use"):
        backup.restore(tmp_path / "copy.zip")
