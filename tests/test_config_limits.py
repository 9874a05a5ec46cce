import pytest

from benchmarks.limits import aliases
from taxoloom.config.loading import load_config, parse_overrides
from taxoloom.errors import UserError

TOO_LARGE = {
    "aliases": aliases("[a]", "[{}]"),
    "merged": aliases("{a: b}", "{{<<: [{}]}}"),
    "deep": "a: " + "[" * 51 + "]" * 51,
    "deep by aliases": "k0: &a0 x\n" + "\n".join(f"k{n + 1}: &a{n + 1} [[*a{n}]]" for n in range(26)),
    "endless": "a: &a [*a]",
}


@pytest.mark.parametrize("text", TOO_LARGE.values(), ids=TOO_LARGE)
def test_yaml_that_expands_too_far_is_refused_in_a_file_and_in_set(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(UserError, match=r"a\.yaml expands to more than"):
        load_config(tmp_path / "a.yaml")
    with pytest.raises(UserError, match="--set expands to more than"):
        parse_overrides(["models={" + text.replace("\n", ", ") + "}"])


def test_aliases_within_the_limits_are_expanded(tmp_path):
    (tmp_path / "a.yaml").write_text("corpus: a\nmodels: {a: &a {model: x, timeout: 5}, b: {<<: *a, model: y}}")
    model = load_config(tmp_path / "a.yaml").models["b"]
    assert (model.model, model.timeout) == ("y", 5)
