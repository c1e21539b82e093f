from collections import Counter

from tests.crowd import Crowd
from tests.factories import rows, write_experiment, write_generated
from tests.services import until


def test_64_unruly_raters_fill_every_quota_exactly_and_a_killed_server_loses_nothing(either_site, tiny_bart):
    site, contexts = either_site, 300
    site.run("run", write_experiment(site.folder, contexts, rating={"claim_minutes": 0.05}))
    site.run(
        "run",
        write_generated(site.folder, tiny_bart, contexts=1500, decoding={"max_new_tokens": 2, "batch_size": 10}),
        "--no-wait",
    )
    large = write_experiment(site.folder, 20_000, name="large")
    server = site.serve()
    links = site.run("invite", "study", "--count", 64).split()
    until(lambda: site.query("SELECT count(*) FROM generation_response")[0][0] > 3 * contexts)
    importing = site.start("run", large)
    crowd = Crowd(links, unruly=True, late_by=4)

    until(lambda: len(crowd.acknowledged) > 900)
    server.kill()
    server.wait()
    site.serve()
    assert (crowd.wait(150), crowd.errors, importing.wait()) == (0, [], 0)

    site.run("export", "study", "--out", "out")
    counted, others = (rows(site.folder / "out" / name) for name in ("ratings.csv", "ratings_uncounted.csv"))
    raters = Counter((r["item_id"], r["system"], r["criterion"]) for r in counted)
    assert len(raters) == contexts * 9 and set(raters.values()) == {3}
    assert len({(r["item_id"], r["system"], r["criterion"], r["rater_id"]) for r in counted}) == len(counted)
    texts = {(r["item_id"], r["system"]): r["response"] for r in rows(site.folder / "out/responses.csv")}
    stored = {
        (int(r["rater_id"][1:]) - 1, texts[r["item_id"], r["system"]], r["score"])
        for r in counted + others
        if r["criterion"] == "relevance"
    }
    assert set(crowd.acknowledged) <= stored
    assert "Traceback" not in site.output()
