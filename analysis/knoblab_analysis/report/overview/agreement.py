"""Agreement in a word and a number, and in a sentence."""

from dataclasses import dataclass
from math import isnan
from typing import Any

import pandas as pd

from knoblab_analysis.report.formatting import figure, interval
from knoblab_analysis.report.measures import title
from knoblab_analysis.results.analysis import Results

# Each word with the least alpha that earns it. The first two are Krippendorff's limits for firm and tentative findings.
WORDS = {"high": 0.8, "good": 0.67, "moderate": 0.4}
LOW = "low"
MOSTLY_SAME = 70  # percent of pairs of answers
PULLED_DOWN = 0.3  # how far alpha must lie below Gwet's AC1 to need explaining


@dataclass(frozen=True)
class AgreementLabel:
    word: str
    alpha: str = ""  # empty where it is undefined
    is_pulled_down: bool = False  # by answers that are nearly all alike

    def __str__(self) -> str:
        return f"{self.word}, alpha {self.alpha}" if self.alpha else self.word


def word(alpha: float) -> str:
    """Of alpha as it is shown, so that the word never contradicts the number beside it."""
    return next((name for name, least in WORDS.items() if round(alpha, 2) >= least), LOW)


def label(rows: pd.DataFrame) -> AgreementLabel:
    """`rows` are those of agreement.csv for one criterion in one wave."""
    primary = rows[rows["primary"]].iloc[0]
    if not primary.units:
        return AgreementLabel("not measured")
    if isnan(primary.alpha):
        return AgreementLabel("undefined")
    alpha = float(primary.alpha)
    return AgreementLabel(word(alpha), figure(alpha, digits=2), is_pulled_down(rows))


def is_pulled_down(rows: pd.DataFrame) -> bool:
    alpha = rows.loc[rows["primary"], "alpha"].iloc[0]
    nominal = rows[(rows["scale"] == "raw") & (rows["level"] == "nominal")].iloc[0]
    return bool(nominal.percent_agreement >= MOSTLY_SAME and nominal.gwet_ac1 - alpha > PULLED_DOWN)


def in_short(results: Results) -> list[str]:
    criteria = results.agreement.groupby(["criterion", "wave"], sort=False)
    lines = []
    for (criterion, wave), rows in criteria:
        line = f"{title(results, criterion, wave)}: {label(rows)}"
        for alpha in rows.loc[rows["scale"] == "words", "alpha"].dropna():
            line += f"; on words {figure(alpha, digits=2)}"
        lines.append(line)
    return lines


def in_full(results: Results) -> list[str]:
    criteria = results.agreement.groupby(["criterion", "wave"], sort=False)
    sentences = [_sentence(title(results, criterion, wave), rows) for (criterion, wave), rows in criteria]
    return sentences + on_words(results)


def on_words(results: Results) -> list[str]:
    rows = results.agreement[results.agreement["scale"] == "words"]
    return [_on_words(title(results, row.criterion, row.wave), row) for row in rows.itertuples() if row.units]


def _on_words(name: str, row: Any) -> str:
    lead = f"Agreement on which words are marked for {name}"
    if isnan(row.alpha):
        return f"{lead} is undefined: none was marked, or all were."
    return f"{lead}: nominal alpha is {figure(row.alpha)} (95% CI {interval(row)}), over {row.units:,} words."


def _sentence(name: str, rows: pd.DataFrame) -> str:
    primary = rows[rows["primary"]].iloc[0]
    if not primary.units:
        return f"Agreement on {name} is undefined: no text has two ratings."
    if isnan(primary.alpha):
        return f"Agreement on {name} is undefined: only one value was ever given."

    binned = rows.loc[(rows["scale"] == "binned") & (rows["level"] == primary.level), "alpha"]
    beside = f"; binned {figure(binned.iloc[0])}" if len(binned) else ""
    sentence = (
        f"Agreement on {name}: {primary.level} alpha is {figure(primary.alpha)} (95% CI {interval(primary)}{beside})."
    )
    if is_pulled_down(rows):
        nominal = rows[(rows["scale"] == "raw") & (rows["level"] == "nominal")].iloc[0]
        sentence += (
            f" Raters gave the same answer {nominal.percent_agreement:.0f}% of the time."
            " Alpha is low because nearly all answers are alike;"
            f" Gwet's AC1, which is not pulled down by that, is {figure(nominal.gwet_ac1)}."
        )
    return sentence
