"""Where an answer goes: files, checked before the work starts, and standard output."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import click

from ipt_engine.messages.errors import InputError
from ipt_engine.writing.replacement import replacing
from recommender.cli.console import note
from recommender.cli.options import OUTPUT, bundle, json_option
from recommender.cli.saved_options import given_options
lazy from ipt_engine.export import export_script
lazy from ipt_engine.sequences.sequence import Sequence
lazy from recommender.results import SearchResult, Suggestions


@dataclass(frozen=True)
class GivenOutputs:
    out: Path | None
    script: Path | None
    report: Path | None
    as_json: bool

    @property
    def files(self) -> dict[str, Path | None]:
        return {"--out": self.out, "--script": self.script, "--report": self.report}

    def save(self, answer: Suggestions | SearchResult, sequence: Sequence, model: str) -> None:
        if self.out:
            with writing(self.out):
                sequence.save(self.out, model, given_options())
        if self.script:
            save_text(export_script(sequence, model), self.script)
        if self.report:
            save_text(answer.to_html(), self.report)

    def offer_script(self, ranked: bool = False) -> None:
        """The last line of an answer in the terminal."""
        if not self.script:
            others = "; --pick RANK chooses another suggestion" if ranked else ""
            click.echo(f"\n--script FILE.py saves this as a scikit-learn script{others}.")


output_options = bundle(
    "outputs",
    GivenOutputs,
    click.option("--out", type=OUTPUT, metavar="SEQUENCE.json", help="Save the sequence."),
    click.option("--script", type=OUTPUT, metavar="SCRIPT.py", help="Save it as a scikit-learn script."),
    click.option("--report", type=OUTPUT, metavar="FILE.html", help="Save the answer as one web page."),
    json_option,
)


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse a file that cannot be written, that is an input, or that two options name."""
    taken = [(path, "an input of this command") for path in inputs if path]
    for option, path in outputs.items():
        if path is None:
            continue
        target = os.path.realpath(path)
        folder = os.path.dirname(target)
        if os.path.isdir(target):
            raise InputError(f"{option} {path} is a folder. Name a file.")
        if not os.path.isdir(folder):
            raise InputError(f"{option} {path} cannot be written: there is no folder {folder}.")
        if not os.access(path if os.path.exists(path) else folder, os.W_OK):
            raise InputError(f"{option} {path} cannot be written: permission denied.")
        for other, role in taken:
            if _same_file(path, other) or target == os.path.realpath(other):
                raise InputError(f"{option} {path} is also {role}. Choose another name.")
        taken.append((path, f"the file of {option}"))


def _same_file(output: Path, other: Path) -> bool:
    """Under any name. `other` may be -, for the file that the shell opened as standard input."""
    with suppress(OSError, ValueError):
        status = os.fstat(sys.stdin.fileno()) if str(other) == "-" else other.stat()
        return output.is_file() and os.path.samestat(output.stat(), status)
    return False


def save_text(text: str, path: Path) -> None:
    with writing(path), replacing(path) as file:
        file.write(text.encode())


@contextmanager
def writing(path: Path, *, announce: bool = True) -> Iterator[None]:
    """For what no check can foresee, such as a full disk."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error
    if announce:
        note(f"Wrote {path}.")
