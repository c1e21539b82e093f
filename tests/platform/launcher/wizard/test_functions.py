import pytest

from knoblab_generation.models import Experiment, Response
from tests.factories import launch, work
from tests.platform.experiments.test_functions import calls, code, write  # noqa: F401
from tests.platform.launcher.researchers import signed_in
from tests.platform.launcher.wizard.filling import Wizard, from_files

pytestmark = pytest.mark.django_db


@pytest.fixture
def wizard(tmp_path, monkeypatch):
    client = signed_in("ada")
    experiment = launch(write(tmp_path), "ada", allow_python=True)
    work()
    (tmp_path / "imported").unlink()
    monkeypatch.syspath_prepend(tmp_path)  # as if it were installed
    return Wizard(client, f"/experiments/{experiment.id}/extend/").open("systems")


def test_an_edit_keeps_the_responses_and_imports_nothing(wizard, tmp_path):
    wizard.press("human").press("4. Launch").press("Launch")
    work()
    assert [system.function for system in Experiment.objects.get().systems.all()] == ["my_model:respond", ""]
    assert Response.objects.count() == 6
    assert "my_model:respond" in wizard.client.get(f"/experiments/{Experiment.objects.get().id}/").text
    assert not (tmp_path / "imported").exists()


def test_an_edit_that_needs_new_responses_is_refused_with_the_command(wizard, tmp_path):
    assert "knoblab run FILE.toml --allow-python" in wizard.save({"runs": "2"}).page.text
    assert not (tmp_path / "imported").exists()


def test_an_uploaded_file_is_refused_before_its_launch(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    write(tmp_path)
    wizard = from_files(signed_in("ada"), tmp_path)
    assert "knoblab run FILE.toml --allow-python" in wizard.open("launch").page.text
    wizard.client.post(wizard.path, follow=True)
    work()
    assert not Experiment.objects.exists() and not (tmp_path / "imported").exists()
