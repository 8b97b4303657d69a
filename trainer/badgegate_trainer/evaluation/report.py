"""This writes a report as one HTML file that needs no other, and the same findings as JSON."""

import base64
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

import jinja2
import msgspec

from badgegate.errors import SiteError
from badgegate_trainer.evaluation.findings import Report, Table
from badgegate_trainer.evaluation.plots import svg
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.progress import Progress, silent

PAGE, FIGURES = "report.html", "report.json"


def prepare_folder(folder: Path) -> None:
    """Make the folder, and raise SiteError now if the report could not be saved there after minutes of work."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def write_report(report: Report, folder: Path, progress: Progress = silent) -> None:
    """Draw the plots, and write the page and the JSON in the folder. Raises SiteError."""
    facts = {name: _printable(fact) for name, fact in report.facts.items()}
    report = msgspec.structs.replace(report, facts=facts, left_out=[_printable(each) for each in report.left_out])
    plots = [plot for section in report.sections for figure in section.figures for plot in figure.plots]
    pictures = [base64.b64encode(each).decode() for each in progress(in_parallel(svg, plots), len(plots), "Drawing")]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string(resources.files(__package__).joinpath("report.html.j2").read_text("utf-8"))
    page = template.render(report=report, next_picture=iter(pictures).__next__, columns=_columns, cell=_cell)
    with _writing(folder):
        (folder / FIGURES).write_bytes(msgspec.json.encode(report))
        (folder / PAGE).write_text(page, "utf-8")


def _printable(text: str) -> str:
    """Replace what UTF-8 cannot encode, which the name of a file may hold."""
    return text.encode(errors="replace").decode()


def _columns(table: Table) -> list[str]:
    return list(dict.fromkeys(column for row in table.rows.values() for column in row))


def _cell(table: Table, row: str, column: str) -> str:
    value = table.rows[row].get(column, "")
    if isinstance(value, str):
        return value
    return "" if math.isnan(value) else format(value, table.formats.get(column, table.format))


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SiteError(f"the report cannot be written in {folder} ({error.strerror}); name another folder") from error
