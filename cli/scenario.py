"""`thinkpause scenario`: runs that are held against what is expected of them."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from thinkpause.cli.options import VerifierBaseUrl, VerifierModel
from thinkpause.cli.study_output import print_table
from thinkpause.cli.terminal import console, plain, print_json
from thinkpause.errors import InputError
from thinkpause.redaction import printable

if TYPE_CHECKING:
    from thinkpause.orchestration.result import Message
    from thinkpause.scenarios.harness.running import ScenarioResult
    from thinkpause.scenarios.harness.scenario import Scenario

Text = str | None
File = Path | None


def scenario_command(
    sources: Annotated[
        list[str] | None, Argument(help="Built-in names or all, TOML or Python files, or folders.")
    ] = None,
    scripted: Annotated[
        bool, Option("--scripted", help="Use each scenario's replies, and call no model.")
    ] = False,
    model: Annotated[Text, Option(help="The model. [default: the embedded one]")] = None,
    base_url: Annotated[Text, Option(help="An OpenAI-compatible endpoint.")] = None,
    verifier_model: VerifierModel = None,
    verifier_base_url: VerifierBaseUrl = None,
    config: Annotated[File, Option(help="A TOML team, under each scenario's own.")] = None,
    temperature: Annotated[float | None, Option(min=0, help="So that repeats differ.")] = None,
    repeats: Annotated[int, Option(min=1, help="Runs of each, for a pass rate.")] = 1,
    traces: Annotated[File, Option(help="Write each run's trace in this folder.")] = None,
    html: Annotated[File, Option(help="Write a page with every run.")] = None,
    junit: Annotated[File, Option(help="Write JUnit XML.")] = None,
    from_trace: Annotated[File, Option(help="Make a scripted scenario of this trace.")] = None,
    save: Annotated[File, Option(help="With --from-trace: the TOML file to write.")] = None,
    verbose: Annotated[bool, Option("--verbose", help="Print each run too.")] = False,
    listing: Annotated[bool, Option("--list", help="Only name them. [default: built-in]")] = False,
    as_json: Annotated[bool, Option("--json", help="Print each outcome as JSON.")] = False,
) -> None:
    """Run scenarios, and say which expectations held."""
    from thinkpause.orchestration.config import load_config
    from thinkpause.scenarios.harness import records
    from thinkpause.scenarios.harness.loading import load_scenarios
    from thinkpause.scenarios.harness.running import results_of
    from thinkpause.scenarios.harness.teams import Models
    from thinkpause.settings import Config

    if from_trace or save:
        if sources or not (from_trace and save):
            raise InputError("write it as: scenario --from-trace TRACE --save FILE.toml")
        sources, scripted = [_saved(from_trace, save)], True
    if not (sources or listing):
        raise InputError("name a scenario, a file or a folder; --list shows the built-in ones")
    if scripted and (model or base_url or verifier_model or verifier_base_url):
        raise InputError("--scripted calls no model; leave out either it or the model's options")
    # Standard output is for the outcomes, whatever a user's file or tool prints.
    with redirect_stdout(sys.stderr):
        scenarios = load_scenarios(sources or ["all"])
    if listing:
        _list(scenarios, as_json)
        return
    flags = {"model": model, "base_url": base_url, "temperature": temperature}
    named = {key: value for key, value in flags.items() if value is not None}
    team = load_config(config) if config else Config()
    models = Models(scripted, named, verifier_model, verifier_base_url, team)
    screen = sys.stderr if as_json else sys.stdout

    def listener(message: "Message") -> None:
        if verbose:
            print(printable(f"[{message.source}] {message.to_text()}"), file=screen, flush=True)

    coming, results = results_of(scenarios, models, repeats, listener), []
    try:
        for number, scenario in enumerate(scenarios, 1):
            if not scripted:
                _tell(f"{number} of {len(scenarios)}: {scenario.name}")
            with redirect_stdout(sys.stderr):
                results.append(result := next(coming))
            if as_json:
                print_json(records.as_json(result))
            if traces:
                records.write_traces(result, traces)
    finally:
        coming.close()
        if results:
            _finish(results, as_json, html, junit)
    raise typer.Exit(3 if any(map(records.model_failed, results)) else int(not all(results)))


def _finish(results: list["ScenarioResult"], as_json: bool, html: File, junit: File) -> None:
    """Also after Ctrl-C, for the scenarios that were done."""
    from thinkpause.scenarios.harness import records

    if not as_json:
        print_table(records.table(results))
        for result in (result for result in results if result.misses):
            console().print(plain(f"\n{result}", "" if result else "red"), soft_wrap=True)
    if html:
        records.write_page(results, html)
    if junit:
        records.write_junit(results, junit)


def _tell(text: str) -> None:
    console(stderr=True).print(plain(text), soft_wrap=True)


def _saved(trace: Path, path: Path) -> str:
    from thinkpause.orchestration.trace import read_trace
    from thinkpause.scenarios.harness.recording import scenario_text
    from thinkpause.storage import write_atomically

    if path.suffix.lower() != ".toml":
        raise InputError(f"--save takes a file that ends in .toml, not {path}")
    if path.exists():
        raise InputError(f"{path} exists; delete it, or give --save another name")
    write_atomically(path, scenario_text(read_trace(trace)))
    _tell(f"Saved {path}. This is its first run:")
    return str(path)


def _list(scenarios: list["Scenario"], as_json: bool) -> None:
    width = max(len(scenario.name) for scenario in scenarios)
    for scenario in scenarios:
        if as_json:
            print_json({"name": scenario.name, "about": scenario.about})
        else:
            line = f"{scenario.name:{width}}  {scenario.about or scenario.questions[0].problem}"
            console().print(plain(line), soft_wrap=True)
