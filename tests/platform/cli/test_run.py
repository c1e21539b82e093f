import shutil
import subprocess
import sys

import pytest

from tests.factories import rows, write_experiment, write_generated
from tests.services import ROOT


def test_a_busy_port_a_missing_hub_and_a_full_disk_each_give_one_message(sites):
    site = sites(HF_HUB_OFFLINE="1")
    site.serve()
    assert f"Port {site.port} is in use" in site.run("serve", "--port", site.port, code=1)
    site.stop()
    assert "Check the name and the network" in site.run("run", write_generated(site.folder, "nobody/nothing"), code=1)
    path = write_experiment(site.folder, 5000)
    cramped = ["sh", "-c", 'ulimit -f 2000; exec "$@"', "-", sys.executable, "-m", "knoblab", "run", path]  # 1 MB files
    failed = subprocess.run(cramped, env=site.env, capture_output=True, text=True)
    assert (failed.returncode, len(failed.stderr.splitlines())) == (1, 1)
    assert "15,000 responses" in site.run("run", path)


@pytest.mark.parametrize("name", ["summaries", "records"])
def test_the_shipped_examples_run_and_open_for_rating(site, name):
    shutil.copytree(ROOT / "examples", site.folder / "examples")
    assert "Rating is open" in site.run("run", f"examples/{name}.toml")
    site.run("export", name, "--out", "out")
    assert sum(float(row["rouge_k"]) > 0 for row in rows(site.folder / "out/responses.csv")) >= 6


def test_run_suggests_as_many_links_as_a_response_has_raters(site):
    path = write_experiment(site.folder, 2, rating={"raters_per_response": 2})
    assert "--count 2," in site.run("run", path)
