"""Each knob's effect, and its cost in perplexity and in time: one model's rows of docs/knobs.md.

python benchmarks/knobs.py MODEL data/test_freq.jsonl --exemplars data/train.jsonl [--only steer best_of]
python benchmarks/knobs.py MODEL data/test_freq.jsonl --precision-only

The table goes to stdout, and each row's time and a few of its responses to stderr.
- Asking: the share of responses with a clause that opens with an English auxiliary or question word, and ends in "?".
- Entities: the share of the knowledge's names and numbers that are mentioned, as the knob `entities` finds them.
- Human: the perplexity of the human response under the knob, where the knob leaves it one.
- Outside: the perplexity of the responses, without their contexts, under another model, pooled over tokens.
- Time: CPU time to generate, as a ratio to no knob. Each system runs alone on `--timed` contexts, after a
  warm-up that makes its code, vector or index. A knob that lengthens responses takes longer for that too.
A star is a paired difference from no knob at p < 0.05, after Holm's adjustment within the column.
"""

import re
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd
import torch
from common import argument_parser, machine
from markdown_tables import print_header, print_row
from transformers import AutoModelForCausalLM, AutoTokenizer

import knoblab
from knoblab.experiments.file import ExperimentFile, resolve_chosen
from knoblab.experiments.trial import run_trial
from knoblab_analysis.metrics import METRICS, MetricScale, metric_scale
from knoblab_analysis.metrics.choosing import MetricsSpec
from knoblab_analysis.metrics.scorer import Scorer, score_table
from knoblab_analysis.ratings.answers import categories
from knoblab_analysis.results.comparisons import adjusted, compare_metric
from knoblab_core.errors import UserError
from knoblab_core.files.text import read_file
from knoblab_generation.data import subsets
from knoblab_generation.data.contexts import read_contexts
from knoblab_generation.knobs.names import PhraseFinder, names_and_numbers, words_of
from knoblab_generation.pipeline import Pipeline, ResponseKey
from knoblab_generation.spec import DataSpec

NONE = "none"
SEED = 0
UNSCORED = MetricsSpec(names=[])
OPENERS = "do|does|did|is|are|was|were|have|has|can|could|would|will|should|what|who|where|when|why|how|which"
ASKING = re.compile(rf'(^|[.!?,:"] ?)({OPENERS})\b[^.!?]*\?', re.IGNORECASE)
CHAT = {"system_message": "You are chatting with a friend. Use this fact: {knowledge}", "turns": True}
KEY_COLUMNS = ["item_id", "system", "run"]
COLUMNS = {
    "ROUGE-L": metric_scale("rouge_k"),
    "Questions": metric_scale("question_rate"),
    "Asking": MetricScale("asking", is_rate=True, high=1),
    "Entities": MetricScale("entities", is_rate=True, pooled=True, high=1),
    "Human": metric_scale("ppl_r"),
    "Outside": MetricScale("outside", pooled=True, logarithmic=True, low=1),
}


def knobs_for(model, exemplars):
    """By the name of their row."""
    shape = model.backend.model.shape
    knowledge = {"bias": {"knowledge": 5}}
    knobs = {
        NONE: {},
        "knowledge x 5": knowledge,
        "knowledge x 5, upper half of the layers": knowledge | {"layers": list(range(shape.layers // 2, shape.layers))},
        "knowledge x 5, half of the heads": knowledge | {"heads": list(range(shape.heads // 2))},
        "code of 10 questions, x 5 for 6 steps": {
            "control": {"preset": "questions", "count": 10, "bias": 5, "steps": 6, "force": True}
        },
        "copy gate 0.2": {"copy_gate": {"knowledge": 0.2}},
        "noise 0.5": {"noise": 0.5},
        "steer toward questions": {"steer": {"toward": "questions"}},
        "steer toward questions, strength 2": {"steer": {"toward": "questions", "strength": 2}},
        "steer toward positive": {"steer": {"toward": "positive"}},
        "best of 8 by ROUGE-L": {"best_of": {"count": 8, "by": "rouge_k", "keep": "highest"}},
        "template: Did you know that {}?": {"template": "Did you know that {}?"},
        "entities x 5": {"entities": {"segment": "knowledge", "bias": 5}},
    }
    if exemplars:
        knobs["2 exemplars"] = {"exemplars": {"path": exemplars, "count": 2}}
    return knobs


def read(name):
    return read_file(Path(name))


class OutsideModel:
    def __init__(self, name):
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()

    @torch.inference_mode()
    def surprisal(self, text):
        """In nats, and the number of tokens. An empty text has none."""
        tokens = self.tokenizer(text, add_special_tokens=False).input_ids
        if not tokens:
            return None
        ids = torch.tensor([self.tokenizer.bos_token_id, *tokens])
        logits = self.model(ids[None]).logits[0, :-1]
        return torch.nn.functional.cross_entropy(logits, ids[1:], reduction="sum").item(), len(tokens)


def entities_mentioned(text, knowledge):
    """And how many there are. Knowledge without any has no score."""
    entities = {words_of(entity) for entity in names_and_numbers(knowledge)} - {()}
    if not entities:
        return None
    return len({found.phrase for found in PhraseFinder(entities, ignore_case=True).find(text)}), len(entities)


@dataclass(frozen=True)
class Row:
    name: str
    texts: dict  # by ResponseKey
    scores: dict  # by column, as `compare_metric` takes them
    seconds: float

    def mean(self, column):
        """None if no response has a score."""
        scale, scores = COLUMNS[column], self.scores[column]
        return float(scale.value(scale.parts(scores).sum(axis=0))) if len(scores) else None


class Bench:
    def __init__(self, args):
        self.args = args
        self.data = {"path": args.data, "sample": args.contexts, "group": "conversation_id"}
        spec = DataSpec(**self.data)
        self.items = subsets.choose(read_contexts(spec, read), spec, SEED)
        self.by_id = {item.item_id: item for item in self.items}

    def pipeline(self, model, knobs, **decoding):
        """`knobs` are each system's keys, by its name."""
        model_keys = {"name": self.args.model} | (CHAT if self.args.chat else {})
        systems = [{"name": name} | keys for name, keys in knobs.items()]
        tables = {"name": "knobs", "data": self.data, "model": model_keys, "decoding": decoding}
        tables |= {"seed": SEED, "systems": systems, "metrics": {"names": []}}
        resolved = resolve_chosen(ExperimentFile.from_dict(tables, "knobs"), self.items, read)
        return Pipeline(model.backend, resolved.recipes, SEED)

    def seconds(self, pipeline):
        """Raises UserError for a knob that the model cannot carry out."""
        run_trial(pipeline, self.items[:1], 1, UNSCORED)
        began = time.process_time()
        run_trial(pipeline, self.items[: self.args.timed], self.args.runs, UNSCORED)
        return time.process_time() - began

    def rows(self, pipeline, seconds):
        """All systems generate together, so that a context is read once."""
        responses = run_trial(pipeline, self.items, self.args.runs, UNSCORED).responses
        keys = [ResponseKey(*key) for key in responses[KEY_COLUMNS].itertuples(index=False)]
        texts = dict(zip(keys, responses["response"], strict=True))
        scorer = Scorer(self.items, texts, UNSCORED, pipeline.surprisal)
        outside = cache(OutsideModel(self.args.outside_model).surprisal)
        ratios = {
            "Asking": [(float(bool(ASKING.search(text))), 1) for text in texts.values()],
            "Entities": [entities_mentioned(texts[key], self.knowledge(key)) for key in keys],
            "Outside": [outside(text) for text in texts.values()],
        }
        for column, scale in COLUMNS.items():
            if column not in ratios:
                ratios[column] = scorer.score(METRICS[scale.name], keys)
        frame = responses[KEY_COLUMNS].assign(group=[self.by_id[key.item_id].group for key in keys])
        scores = {column: frame.join(score_table(found), how="inner") for column, found in ratios.items()}
        rows = {}
        for name, own_seconds in seconds.items():
            own_texts = {key: text for key, text in texts.items() if key.system == name}
            own_scores = {column: table[table["system"] == name] for column, table in scores.items()}
            rows[name] = Row(name, own_texts, own_scores, own_seconds)
        return rows

    def knowledge(self, key):
        return self.by_id[key.item_id].segments["knowledge"]


def starred(column, baseline, rows):
    """The names of the rows that differ from the baseline."""
    tests = []
    for row in rows:
        if row is baseline or row.mean(column) is None:
            continue
        pair = pd.concat([baseline.scores[column], row.scores[column]], ignore_index=True)
        pair = pair.assign(**{name: categories(pair[name].astype(str)) for name in [*KEY_COLUMNS, "group"]})
        _, comparisons = compare_metric(pair, COLUMNS[column], [baseline.name, row.name])
        tests += [test for test in comparisons if test.primary]
    return {test.system_b for test in adjusted(tests) if test.p_adjusted < 0.05} if tests else set()


def cells(row, baseline, stars):
    shown = []
    for column, scale in COLUMNS.items():
        mean = row.mean(column)
        if mean is None:
            shown.append("none")
            continue
        figure = f"{mean:.1f}" if scale.logarithmic else f"{mean:.3f}".removeprefix("0")
        shown.append(f"{figure}*" if row.name in stars.get(column, ()) else figure)
    return [*shown, f"{row.seconds / baseline.seconds:.2f}"]


def note(text):
    print(text, file=sys.stderr, flush=True)


def show_samples(row, samples):
    texts = list(row.texts.values())
    words = sum(len(text.split()) for text in texts) / len(texts)
    empty = sum(not text.strip() for text in texts)
    note(f"{row.name}: {words:.1f} words, {empty} empty")
    for text in [text for key, text in row.texts.items() if key.run == 1][:samples]:
        note(f"    {text!r}")


def effects(bench, args):
    model = knoblab.load(args.model)
    knobs = knobs_for(model, args.exemplars)
    if not args.exemplars:
        note("There will be no row for exemplars without --exemplars.")
    if args.only:
        known = {key for keys in knobs.values() for key in keys}
        if unknown := set(args.only) - known:
            raise SystemExit(f"--only: there is no row for '{min(unknown)}'. Choose from {', '.join(sorted(known))}.")
        knobs = {name: keys for name, keys in knobs.items() if name == NONE or keys.keys() & args.only}

    note(f"{args.model}: {len(bench.items)} contexts x {args.runs} runs on {machine()}")
    seconds = {}
    for name, keys in knobs.items():
        try:
            seconds[name] = bench.seconds(bench.pipeline(model, {name: keys}))
        except UserError as error:
            if name == NONE:
                raise
            note(f"{name}: refused: {error}")
        else:
            note(f"{name}: {seconds[name]:.1f} s")
    rows = bench.rows(bench.pipeline(model, {name: knobs[name] for name in seconds}), seconds)
    for row in rows.values():
        show_samples(row, args.samples)

    stars = {column: starred(column, rows[NONE], rows.values()) for column in COLUMNS}
    print_header("Knob", *COLUMNS, "Time")
    for name in knobs:
        shown = cells(rows[name], rows[NONE], stars) if name in rows else ["refused", *[""] * len(COLUMNS)]
        print_row(name, *shown)


def precision(bench, args):
    """How far bf16 moves the perplexity of the human response."""
    exact, reduced = (knoblab.load(args.model, precision=name) for name in ("fp32", "bf16"))
    scale = COLUMNS["Human"]
    for name, keys in {NONE: {}, "knowledge x 5": {"bias": {"knowledge": 5}}}.items():
        means = []
        for model in (exact, reduced):
            pipeline = bench.pipeline(model, {name: keys}, max_new_tokens=1)
            scores = run_trial(pipeline, bench.items, 1, MetricsSpec(names=[scale.name])).scores[scale.name]
            means.append(scale.value(scale.parts(scores).sum(axis=0)))
        print(f"{args.model}, {name}: {means[0]:.3f} in fp32, {means[1] / means[0] - 1:+.2%} in bf16")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("model")
    parser.add_argument("data", help="contexts as `knoblab topical-chat` writes them")
    parser.add_argument("--contexts", type=int, default=100)
    parser.add_argument("--timed", type=int, default=12, help="how many of the contexts are timed")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--chat", action="store_true", help="real turns, and the knowledge in a system message")
    parser.add_argument("--only", nargs="+", metavar="KEY", help="the rows that set these keys, beside no knob")
    parser.add_argument("--exemplars", metavar="FILE", help="examples to retrieve from, with the data's columns")
    parser.add_argument("--outside-model", default="distilbert/distilgpt2")
    parser.add_argument("--samples", type=int, default=3, help="responses to show for each row")
    parser.add_argument("--precision-only", action="store_true")
    args = parser.parse_args()
    (precision if args.precision_only else effects)(Bench(args), args)


if __name__ == "__main__":
    main()
