import pytest

import taxoloom
from taxoloom import UserError
from taxoloom.config.loading import load_config
from taxoloom.config.unused import unused_settings
from taxoloom.runs.progress import Progress

MODEL = {"model": "m", "base_url": "http://127.0.0.1:9/v1"}
ONE = {"models": {"a": MODEL}}


def unused(**settings):
    sentences = unused_settings(load_config({"corpus": "a.csv", "subject": "apps", **settings}))
    return [sentence.removeprefix("This run does not use ") for sentence in sentences]


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        (
            {"filter": {"context": "app", "min_similarity": 0.2}, "prompts": {"merger": "p.txt"}},
            "`filter.context`, `prompts.merger`, since it has no model.",
        ),
        (
            {"method": "taxoscale", "inducer": {"fewer_than": 5, "max_rounds": 2}, "shape": {"max_children": 5}},
            "`inducer.fewer_than`, since its method is taxoscale.",
        ),
        ({"inducer": {"read_documents": 50}}, "`inducer.read_documents`, since it has `extract: events`."),
        ({**ONE, "extract": "none", "agents": {"extractor": "a"}}, "`agents.extractor`, since it has `extract: none`."),
        ({**ONE, "filter": {"min_similarity": 0.2}}, "`filter.min_similarity`, since a model does the filtering."),
        (
            {**ONE, "method": "prompt_corpus", "domains": ["War"], "shape": {"depth": 2}, "enricher": False},
            "`domains`, `shape.depth`, since its method is prompt_corpus.",
        ),
        (
            {"models": {"a": MODEL, "b": MODEL, "c": MODEL}, "agents": {"merger": "c"}},
            "`models.b`, since only the first model plays the roles that `agents` does not name.",
        ),
    ],
)
def test_a_setting_that_does_not_apply_is_named_once_with_the_reason(settings, told):
    assert unused(**settings) == [told]


def test_settings_that_apply_or_equal_their_defaults_are_not_named():
    assert unused(method="taxoscale", inducer={"fewer_than": 10}, taxoscale={"threshold": 0.5}) == []
    assert unused(**ONE, language="French", filter={"context": "app"}, inducer={"chunk_tokens": 50}) == []


def test_a_methods_section_is_refused_only_where_the_method_was_forgotten():
    with pytest.raises(UserError, match="these settings need `method: taxoscale`"):
        unused(taxoscale={"threshold": 0.5})
    told = unused(method="chisagent", taxoscale={"threshold": 0.5})
    assert told == ["`taxoscale.threshold`, since its method is chisagent."]


def test_the_user_hears_of_it_before_any_work(tmp_path):
    progress, heard = Progress(), []
    progress.tell = heard.append
    taxoloom.estimate({"corpus": ["It crashes."], "extract": "none", "language": "French"}, progress=progress)
    assert heard == ["This run does not use `language`, since it has no model."]
