import signal
import subprocess
import sys

from tests.factories import write_generated
from tests.services import until


def test_ctrl_c_leaves_a_state_that_resumes(site, tiny_bart):
    path = write_generated(site.folder, tiny_bart, contexts=200, decoding={"max_new_tokens": 12, "batch_size": 4})
    site.run("run", path, "--no-wait")
    running = site.start("run", path)
    until(lambda: site.query("SELECT 1 FROM generation_response"))
    running.send_signal(signal.SIGINT)
    assert running.wait() == 130 and "Traceback" not in site.output()
    assert site.query("SELECT count(*) FROM generation_response")[0][0] < 400
    assert "400 responses" in site.run("run", path)


def test_ctrl_c_while_waiting_for_the_database_leaves_it_unlocked(site):
    site.run("account")
    script = """if True:
        import os, signal, sqlite3, threading, time
        from knoblab.server import boot; boot.setup()
        from knoblab_core.database import writing
        other = sqlite3.connect(os.environ["KNOBLAB_HOME"] + "/knoblab.sqlite3", timeout=1, check_same_thread=False)
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(0.3, lambda: (os.kill(os.getpid(), signal.SIGINT), other.rollback())).start()
        try:
            with writing():
                time.sleep(5)
        except KeyboardInterrupt:
            other.execute("BEGIN IMMEDIATE")
            print("free")
    """
    assert subprocess.check_output([sys.executable, "-c", script], env=site.env, text=True) == "free\n"


def test_a_reader_that_has_gone_is_no_error_to_report(site):
    command = [sys.executable, "-m", "knoblab", "strings", "de"]
    with subprocess.Popen(command, env=site.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        running.stdout.close()
        assert (running.stderr.read(), running.wait()) == (b"", 128 + signal.SIGPIPE)
