import re
import subprocess
import sys


def test_help_and_the_web_process_import_neither_torch_nor_what_calls_a_users_function(site):
    script = "from knoblab import cli; from knoblab.server import boot; boot.setup()"
    script += "; import knoblab.server.urls, knoblab.server.web, sys; assert 'torch' not in sys.modules"
    script += "; from knoblab_core.jobs.kinds import Lane, in_lane; in_lane(Lane.MODELS)"  # which loads every handler
    script += "; assert 'knoblab_generation.functions.calling' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], env=site.env, check=True)
    imported = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "knoblab", "--help"], capture_output=True, text=True
    )
    assert "finetune" in imported.stdout and not re.search("torch|django|pandas", imported.stderr)
    assert oct((site.folder / "home/secret").stat().st_mode)[-3:] == "600"
