"""This draws a plot as SVG."""

import io

import matplotlib
from matplotlib import figure, ticker
from matplotlib.axes import Axes

from badgegate_trainer.evaluation.findings import Plot, Series

# Okabe and Ito's colours, which readers with any common colour blindness tell apart; then grey and brown.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999", "#7a4b00")
_INCHES = (4.4, 3.3)
_LEGEND_ROW = 0.17


def svg(plot: Plot) -> bytes:
    with matplotlib.rc_context({"font.size": 9, "svg.hashsalt": "badgegate", "text.parse_math": False}):
        # The margins are fixed, since finding them by trial would draw every plot twice.
        width, height = _INCHES
        columns = 2 if max(len(each.label) for each in plot.series) <= 26 else 1
        legend = _LEGEND_ROW * -(-len(plot.series) // columns) + 0.1
        page = figure.Figure((width, height + legend))
        total = height + legend
        axes = page.add_axes((0.16, (legend + 0.45) / total, 0.79, (height - 0.75) / total))
        _draw(axes, plot)
        page.legend(loc="lower center", ncols=columns, frameon=False, fontsize=8.5, labelspacing=0.35)
        file = io.BytesIO()
        page.savefig(file, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return file.getvalue()


def _draw(axes: Axes, plot: Plot) -> None:
    number = -1
    for each in plot.series:
        # A dashed series is the prediction for the one before it, and shares its colour.
        number += each.style != "dashed"
        _add(axes, each, _COLOURS[number % len(_COLOURS)])
    if plot.mark is not None:
        axes.axvline(plot.mark, color="black", linewidth=0.8, linestyle=":")
    axes.set_title(plot.title, fontsize=10, y=1)
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    if plot.scale == "errors":
        _error_axes(axes, plot)
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if plot.scale in ("log", f"log-{name}"):
            axes.set(**{f"{name}scale": "log"})
            low, high = axis.get_view_interval()
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,), numticks=8))
            axis.set_major_formatter("{x:g}")
    axes.minorticks_off()


def _add(axes: Axes, series: Series, colour: str) -> None:
    if series.style == "filled":
        axes.fill_between(series.x, series.y, step="mid", alpha=0.5, color=colour, linewidth=0, label=series.label)
    else:
        line = {"line": "-", "dashed": "--", "dots": "o"}[series.style]
        axes.plot(series.x, series.y, line, color=colour, linewidth=1.4, markersize=3.5, label=series.label)


def _error_axes(axes: Axes, plot: Plot) -> None:
    """Make both axes logarithmic down to the least share that was seen, and linear from there to zero."""
    least = min(value for each in plot.series for value in each.x + each.y if value > 0)
    ticks = [share for share in (1e-4, 1e-3, 0.01, 0.1, 1) if share * 10 > least * 1.01]
    labels = ["0", *(f"{100 * share:g}%" for share in ticks)]
    limits = (-ticks[0] / 5, 1.3)
    axes.set_xscale("symlog", linthresh=ticks[0], linscale=0.5)
    axes.set_yscale("symlog", linthresh=ticks[0], linscale=0.5)
    axes.set_xticks([0, *ticks], labels)
    axes.set_yticks([0, *ticks], labels)
    axes.set(xlim=limits, ylim=limits)
