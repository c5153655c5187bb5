"""Runs a scenario through the public Python API, as docs/api.md describes its use."""

from bench.accuracy.scenario import Behavior, Example, Interaction, Scenario
from bench.accuracy.scores import Prediction, RunResult, build_result
from swiftfile import INBOX, TRASH, Filer, Tagger


def run_with_api(scenario: Scenario) -> RunResult:
    with Filer() as filer, Tagger() as tagger:
        filer.set_own_addresses([scenario.own_address])
        for example in scenario.history:
            filer.learn(example.raw, example.folder, chosen=False)
            if example.folder != TRASH:
                tagger.observe(example.raw, example.tags)
        for example in scenario.backlog:
            filer.learn(example.raw, INBOX, chosen=False)
        after_scan = [_predict(filer, tagger, example) for example in scenario.backlog]

        during_use = []
        for batch in scenario.arrival_batches:
            for interaction in batch:
                filer.learn(interaction.example.raw, INBOX, chosen=False)
            for interaction in batch:
                prediction = _predict(filer, tagger, interaction.example)
                during_use.append(prediction)
                _learn_interaction(filer, tagger, interaction, prediction)
        return build_result(scenario, after_scan, during_use, tagger)


def _predict(filer: Filer, tagger: Tagger, example: Example) -> Prediction:
    likeliest = filer.likeliest(example.raw)
    return Prediction(
        folders=[suggestion.folder for suggestion in filer.suggest(example.raw)],
        likeliest=likeliest.folder if likeliest else None,
        tags=frozenset(tagger.suggest(example.raw)),
    )


def _learn_interaction(
    filer: Filer, tagger: Tagger, interaction: Interaction, prediction: Prediction
) -> None:
    example = interaction.example
    if interaction.behavior is Behavior.CHECKS_TAGS:
        # With no chip to answer and no tag to add, the user does nothing.
        if prediction.tags or example.tags:
            tagger.learn(example.raw, example.tags)
    elif interaction.behavior is Behavior.READS and example.is_filed:
        # Opening, reading and filing are three events, which exceeds the default threshold.
        tagger.learn(example.raw, prediction.tags, implicit=True)
    if example.folder != INBOX:
        filer.forget(example.raw, INBOX)
        filer.learn(example.raw, example.folder)
