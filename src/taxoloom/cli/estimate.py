"""`taxoloom estimate`"""

import taxoloom
from taxoloom.cli.options import AsJson, ConfigFile, Settings
from taxoloom.terminal import Aside, put, put_lines


def estimate(config: ConfigFile, settings: Settings = None, as_json: AsJson = False) -> None:
    """Predict a run's calls, tokens and cost, with no key and no paid call."""
    from taxoloom.config.loading import parse_overrides

    found = taxoloom.estimate(config, overrides=parse_overrides(settings or []))
    if as_json:
        put(found.model_dump_json(indent=1))
        put_lines(map(Aside, found.warnings))
    else:
        put_lines(found.printout())
