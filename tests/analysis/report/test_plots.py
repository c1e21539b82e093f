import random
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import knoblab
from knoblab_analysis.ratings.scales import Scale
from knoblab_analysis.report import plots
from knoblab_analysis.report.curves import knob_curves
from knoblab_analysis.report.drawing import fonts
from knoblab_analysis.report.drawing.lettering import Lettering
from knoblab_analysis.report.measures import measures

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")

LONG = [
    "知識バイアスを五倍にした応答生成システム",
    "W" * 40,
    "نظام توليد الردود",
    "org/Model-3.1-70B_bias-5_seed-12345",
]


def simulated(systems, folder=None):
    rows = [
        (item, system, rater, 1 + (item + place + rater) % 5, int(item % 4 <= place % 3))
        for item in range(8)
        for place, system in enumerate(systems)
        for rater in range(2)
    ]
    table = pd.DataFrame(rows, columns=["item", "system", "rater", "relevance", "question_rate"])
    return knoblab.analyze(table, folder, scores=["relevance", "question_rate"], baseline=systems[0])


def axes_of(plot):
    return plot.canvas.figure.axes[0]


@pytest.fixture
def installed(monkeypatch):
    """The machine has only the fonts that a test adds to this list."""
    paths = []
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    fonts._covering.cache_clear()
    yield paths
    fonts._covering.cache_clear()


def test_each_plot_is_also_a_pdf_that_needs_no_font(tmp_path):
    simulated(["a", "b"], tmp_path)
    drawn = list(tmp_path.glob("plot-*.svg"))
    assert drawn
    for path in drawn:
        pdf = path.with_suffix(".pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/FontDescriptor" not in pdf


def test_with_16_systems_in_any_script_nothing_is_clipped_or_overlaps():
    systems = ["base", *LONG, *(f"_s{n}" for n in range(11))]
    relevance, rate = measures(simulated(systems))
    forest = plots.forest(relevance)
    trade_off = plots.trade_off(pd.DataFrame({LONG[0]: relevance.means, LONG[3]: rate.means}), {})
    for plot in (forest, trade_off):
        figure = plot.canvas.figure
        box = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
        assert min(box.x0, box.y0) >= 0 and box.x1 <= figure.get_figwidth() and box.y1 <= figure.get_figheight()
    labels = axes_of(forest).get_yticklabels()
    assert {label.get_text().replace("\n", "") for label in labels} == set(systems[1:])
    boxes = [label.get_window_extent() for label in labels]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    (legend,) = trade_off.canvas.figure.legends
    assert len(legend.texts) == 16
    assert not legend.get_window_extent().overlaps(axes_of(trade_off).get_tightbbox())


def test_wrapping_fits_loses_nothing_and_keeps_marks_on_their_letters():
    generator = random.Random(0)
    lettering = Lettering(fonts.for_texts([]))
    for _ in range(20):
        text = "".join(generator.choices(["W", "i", "e\u0301", "ж", " ", "-", "/"], k=generator.randrange(60)))
        wrapped = lettering.wrap(text, 1)
        assert lettering.width(wrapped) <= 1
        assert "".join(wrapped.split()) == "".join(text.split())
        assert "\n\u0301" not in wrapped


def test_a_character_that_the_own_font_lacks_is_taken_from_an_installed_one(installed):
    installed.append(str(Path(matplotlib.get_data_path()) / "fonts/ttf/STIXGeneral.ttf"))
    found = fonts.for_texts(["\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}"])
    assert (found.families, found.missing) == (("DejaVu Sans", "STIXGeneral"), "")


def test_a_character_that_no_font_has_is_reported(installed, tmp_path, caplog):
    plot = plots.forest(measures(simulated(["a", "知"]))[0])
    plots.write_plots([plot], tmp_path)
    assert "No installed font has U+77E5" in caplog.text
    assert "知" in (tmp_path / plot.name).read_text(encoding="utf-8")


@pytest.mark.parametrize(("baseline", "slug"), [("Base_1", "base-1"), ("База", "база"), ("हिंदी", "हिंदी")])
def test_a_plots_file_is_named_in_any_script(tmp_path, baseline, slug):
    plots.write_plots([plots.forest(measures(simulated([baseline, "b"]))[0])], tmp_path)
    assert (tmp_path / f"plot-01-relevance-difference-from-{slug}.pdf").exists()


@pytest.mark.parametrize("chosen", ["a", "b"])
def test_plots_say_which_system_a_metric_chose(chosen):
    results = simulated(["a", "b"])
    results.systems["used_to_choose"] = (results.systems["system"] == chosen) & (
        results.systems["criterion"] == "question_rate"
    )
    relevance, rate = measures(results)
    (trade_off,) = knob_curves(SimpleNamespace(sweeps={}, provenance={"name": "study"}), [relevance, rate])
    assert trade_off.title == "question_rate (also used to choose responses) against relevance"
    assert b"%</text>" in trade_off.svg
    for measure in (relevance, rate):
        written = " ".join(text.get_text() for text in plots.forest(measure).canvas.figure.findobj(Text))
        assert (f"{chosen} (chosen by" in " ".join(written.split())) == (measure is rate)


def test_a_line_joins_one_sweep_and_no_other_system():
    measured = measures(simulated(["base", "k-5", "k-1", "h-1", "h-2"]))
    sweeps = {name: {"name": name[0], "key": "bias", "value": int(name[2])} for name in ["k-5", "k-1", "h-1", "h-2"]}
    drawn = knob_curves(SimpleNamespace(sweeps=sweeps), measured)
    (plot,) = [plot for plot in drawn if plot.title.endswith("along k")]
    line, base = axes_of(plot).lines
    assert list(line.get_ydata()) == [0.75, 0.5]  # k-1 is in place 2, and so says yes on 3 items of 4
    assert list(base.get_ydata()) == [0.25]


def test_without_a_sweep_no_points_are_joined():
    measured = measures(simulated(["base", "dialog", "knowledge"]))
    (plot,) = knob_curves(SimpleNamespace(sweeps={}, provenance={"name": "study"}), measured)
    assert max(len(line.get_xdata()) for line in axes_of(plot).lines) == 1
    assert b"%</text>" in plot.svg


def test_a_difference_of_rates_is_in_percentage_points():
    plot = plots.forest(measures(simulated(["a", "b"]))[1])
    assert axes_of(plot).collections[-1].get_offsets()[0][0] == pytest.approx(25)  # 2 items of 4 against 1
    assert b"Percentage points" in plot.svg


@pytest.mark.parametrize(
    ("high", "scores", "shares"),
    [
        (4, [0, 4], {"0": 50, "1": 0, "2": 0, "3": 0, "4": 50}),
        (4, [1, 2.5], {"1": 50, "2.5": 50}),
        (100, range(5, 101, 5), {"0 to <20": 15, "20 to <40": 20, "40 to <60": 20, "60 to <80": 20, "80 to 100": 25}),
    ],
)
def test_a_distribution_shows_every_rating_under_a_short_legend(high, scores, shares):
    counts = pd.DataFrame({"system": "a", "score": list(scores), "count": 1})
    measure = SimpleNamespace(title="quality", systems=pd.DataFrame({"system": ["a"]}), label=str)
    plot = plots.distribution(measure, counts, Scale(name="quality", type="likert", low=0, high=high))
    labels = [text.get_text() for text in plot.canvas.figure.legends[0].texts]
    assert dict(zip(labels, [bar.get_width() for bar in axes_of(plot).patches], strict=True)) == pytest.approx(shares)
