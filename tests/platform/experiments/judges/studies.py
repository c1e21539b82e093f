import json
import re

from knoblab_analysis.judges.storage import outcomes
from tests.chat_server import completion
from tests.factories import write_experiment

JUDGE = {"name": "large", "model": {"name": "big", "endpoint": "lab"}}
LEVELS = [{"label": label} for label in ("Poor", "Fair", "Good")]
QUALITY = {"name": "quality", "question": "How good is it?", "type": "likert", "levels": LEVELS}
BEST = {"name": "best", "question": "Which is best?", "type": "best"}


def write_judged(folder, judges=(JUDGE,), criteria=(QUALITY,), rating=(), contexts=2, **tables):
    rating = {"rubric": {"criteria": list(criteria)}, "raters_per_response": 1, **dict(rating)}
    return write_experiment(folder, contexts, rating=rating, judges=list(judges), **tables)


def judgements(experiment):
    return outcomes(experiment).query("fault == ''").reset_index(drop=True)


def by_kind(request):
    """A response of kind 0 gets 1, and so on. The highest kind is best."""
    if lettered := re.findall(r'Response ([A-Z]): ".*kind (\d)"', request.text):
        letter, _ = max(lettered, key=lambda pair: pair[1])
        return completion(json.dumps({"answer": letter}))
    kind = re.search(r'Response: ".*kind (\d)"', request.text)
    return completion(json.dumps({"answer": int(kind[1]) + 1 if kind else 1}))
