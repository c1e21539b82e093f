"""A judge behind a chat-completions server, which gives structured answers."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from statistics import fmean

from knoblab_analysis.judges.base import Case, Judge, Judgement, Keep, Task
from knoblab_analysis.judges.forms import form_for
from knoblab_analysis.judges.prompts import Prompt, Prompter
from knoblab_analysis.judges.replies import Unreadable, value_of
from knoblab_annotation.language.wording import activated
from knoblab_annotation.questions import Criterion
from knoblab_annotation.questions.best import WON
from knoblab_core.errors import UserError
from knoblab_generation.backends.hosted.answers import Answer, Question, total
from knoblab_generation.backends.hosted.endpoints import Endpoint, find_endpoint
from knoblab_generation.backends.hosted.estimates import SAMPLED, Expected, expect
from knoblab_generation.model_spec import ModelSpec
lazy from knoblab_generation.backends.hosted.client import ask_all

SHORT_REPLY = 256  # tokens
LONG_REPLY = 2048  # for marks or free text
SEED = 0


@dataclass(frozen=True)
class HostedJudge(Judge):
    model: ModelSpec
    prompter: Prompter
    max_tokens: int | None = None  # of a reply. By default it depends on the question

    def objections(self) -> Iterator[str]:
        try:
            self._endpoint()
        except UserError as error:
            yield str(error)

    def expected(self, cases: Sequence[Case]) -> Expected:
        asked = [(task, texts) for task in self._tasks(cases) if not task.is_uncontested for texts in task.orders]
        if not asked:
            return Expected(0, 0, 0)
        sample = Random(SEED).sample(asked, min(SAMPLED, len(asked)))
        return expect([self._question(task, texts) for task, texts in sample], len(asked))

    def judge(self, cases: Sequence[Case], keep: Keep, stop: threading.Event | None = None) -> None:
        """Raises `UserError` if the endpoint gives no reply. What it did not answer can be asked again."""
        tasks = []
        for task in self._tasks(cases):
            if task.is_uncontested:
                keep([Judgement(task.case.key, task.texts[0], task.criterion.name, WON, float(WON))])
            else:
                tasks.append(task)
        arrived: dict[int, dict[tuple[str, ...], Answer]] = {}  # by the task's place, and then by its order

        def receive(key: tuple[int, tuple[str, ...]], reply: Answer) -> None:
            place, texts = key
            task = tasks[place]
            replies = arrived.setdefault(place, {})
            replies[texts] = reply
            if len(replies) == len(task.orders):
                keep(self._judgements(task, [replies[order] for order in task.orders]))

        questions = (
            ((place, texts), self._question(task, texts)) for place, task in enumerate(tasks) for texts in task.orders
        )
        rejected = ask_all(self._endpoint(), questions, receive, stop)
        if rejected:
            first = min(rejected)
            criterion = tasks[first[0]].criterion
            raise UserError(f"The judge '{self.model.name}' got no answer on '{criterion.name}'. {rejected[first]}")

    def shown(self, task: Task) -> str:
        return self.prompt(task.case, task.criterion, task.orders[0]).text

    def prompt(self, case: Case, criterion: Criterion, texts: Sequence[str]) -> Prompt:
        """As it is sent."""
        with activated(lambda: self.prompter.design.wording):
            how = form_for(criterion, texts).how
        return self.prompter.prompt(case, criterion, texts, how)

    def _endpoint(self) -> Endpoint:
        assert self.model.endpoint
        return find_endpoint(self.model.endpoint)

    def _tasks(self, cases: Sequence[Case]) -> list[Task]:
        criteria = self.prompter.criteria
        return [task for case in cases for task in case.tasks(criteria)]

    def _question(self, task: Task, texts: Sequence[str]) -> Question:
        criterion = task.criterion
        usual_limit = LONG_REPLY if criterion.marks_words or criterion.is_free_text else SHORT_REPLY
        with activated(lambda: self.prompter.design.wording):
            response_format = form_for(criterion, texts).response_format
        return Question(
            model=self.model.name,
            messages=[{"role": "user", "content": self.prompt(task.case, criterion, texts).text}],
            max_tokens=self.max_tokens or usual_limit,
            seed=SEED,
            response_format=response_format,
        )

    def _judgements(self, task: Task, replies: Sequence[Answer]) -> list[Judgement]:
        """`replies` are to its orders."""
        blanks = [Judgement(task.case.key, text, task.criterion.name) for text in task.texts]
        try:
            with activated(lambda: self.prompter.design.wording):
                answers = _answers(task, replies)
        except Unreadable as fault:
            judgements = [replace(blank, fault=str(fault)) for blank in blanks]
        else:
            form = form_for(task.criterion, task.texts)
            judgements = [
                replace(blank, answer=answer, score=form.score(answer))
                for blank, answer in zip(blanks, answers, strict=True)
            ]
        said = "\n".join(reply.text for reply in replies)
        models = " and ".join(sorted({reply.model for reply in replies} - {""}))
        first, *others = (replace(judgement, reply=said, answered_by=models) for judgement in judgements)
        input_tokens = total([reply.input_tokens for reply in replies])
        output_tokens = total([reply.output_tokens for reply in replies])
        return [replace(first, input_tokens=input_tokens, output_tokens=output_tokens), *others]


def _answers(task: Task, replies: Sequence[Answer]) -> list[str]:
    """For each of its texts. One order alone would carry the model's liking for a position, so both have to be read."""
    given: dict[str, list[str]] = {text: [] for text in task.texts}
    for texts, reply in zip(task.orders, replies, strict=True):
        for text, answer in zip(texts, form_for(task.criterion, texts).read(value_of(reply)), strict=True):
            given[text].append(answer)
    if task.criterion.compares_responses:
        return [f"{fmean(map(float, shares)):.17g}" for shares in given.values()]
    return [answer for (answer,) in given.values()]
