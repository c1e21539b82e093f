from knoblab_analysis.metrics.base import Answer, Metric, Model, Options, Ratio, require_model
from knoblab_generation.data.words import is_latin
lazy from knoblab_analysis.metrics.resources.encoders import classifier
lazy from knoblab_analysis.metrics.resources.label_scores import label_scores

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def positive(options: Options, answers: list[Answer]) -> list[Ratio]:
    encoder = classifier(MODEL)
    texts = [answer.text for answer in answers if is_latin(answer.text)]
    scores = label_scores(encoder, encoder.model.config.label2id["POSITIVE"], texts)
    found = {text: (score, 1) for text, score in zip(texts, scores, strict=True) if score is not None}
    return [found.get(answer.text) for answer in answers]


SENTIMENT = Metric(
    name="sentiment",
    title="Positive sentiment",
    description="probability of positive sentiment; DistilBERT tuned on SST-2; past 512 tokens, the mean over pieces",
    function=positive,
    version=2,
    libraries=("transformers",),
    model=Model.EXTRA,
    check=lambda options: require_model("sentiment", MODEL),
)
