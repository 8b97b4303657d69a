"""The command that measures hashes."""

from collections import Counter
from pathlib import Path

import click

from badgegate_office.cli.prompts import PATH, open_site
from badgegate_office.formatting import count


@click.command()
@click.argument("photos", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--site", type=PATH, help="Report on this site's own model and cards, in place of PHOTOS.")
@click.option("--out", type=PATH, required=True, help="The folder for report.html and report.json.")
@click.option("--quick", is_flag=True, help="Run every experiment, but on fewer photos.")
def evaluate(photos: Path | None, site: Path | None, out: Path, quick: bool) -> None:
    """Run both papers' experiments on a folder of PHOTOS, or try a site's own cards."""
    if bool(photos) == bool(site):
        raise click.UsageError("name either a folder of PHOTOS or a --site")
    from badgegate_trainer import progress
    from badgegate_trainer.evaluation.report import FIGURES, PAGE, prepare_folder, write_report

    prepare_folder(out)
    if photos:
        from badgegate_trainer.papers import plan
        from badgegate_trainer.papers.run import evaluate_photos

        report = evaluate_photos(photos, plan.QUICK if quick else plan.FULL, progress.bar)
    else:
        from badgegate_office.operations.evaluate import evaluate_site

        assert site
        with open_site(site) as opened:
            report = evaluate_site(opened, quick, progress.bar)
    write_report(report, out, progress.bar)
    if report.left_out:
        click.echo(f"Left out {count(len(report.left_out), 'file' if photos else 'card')}; the report says why.")
    if outcomes := Counter(claim.outcome for section in report.sections for claim in section.claims):
        click.echo(
            f"Of the papers' claims: {', '.join(f'{name} {number}' for name, number in outcomes.most_common())}."
        )
    click.echo(f"Wrote {out / PAGE} and {out / FIGURES}.")
