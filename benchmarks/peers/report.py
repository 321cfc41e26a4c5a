"""The figures as Markdown tables and as a plot."""

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

_COLOURS = {"Stash": "#0b7a5c", "Mem0": "#b3541e", "Hindsight": "#4656b8"}


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def _searches(results):
    for system, figures in results.items():
        for configuration, searching in figures.configurations.items():
            yield system, f"{system}, {configuration}", searching


def tables(results, sets):
    searching = _table(
        ["System", *(f"Recall@10, {name}" for name in sets), "Recall p50"],
        (
            [label, *(f"{found.recall[name]:.3f}" for name in sets), f"{found.latency_ms:,.1f} ms"]
            for _, label, found in _searches(results)
        ),
    )
    running = _table(
        ["System", "Write p50", "Bulk load", "32 clients", "Errors", "Peak memory", "Ready"],
        (
            [
                system,
                f"{figures.write_ms:.1f} ms",
                f"{figures.bulk_per_second:.0f}/s",
                f"{figures.calls_per_second:.0f} calls/s",
                str(figures.errors),
                f"{figures.memory_mb:,.0f} MB",
                f"{figures.ready_seconds:.1f} s",
            ]
            for system, figures in results.items()
        ),
    )
    return f"{searching}\n\n{running}"


def plot(results, path):
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for number, (system, label, found) in enumerate(_searches(results)):
        point = found.latency_ms, found.recall["LoCoMo"]
        axes.scatter(*point, color=_COLOURS[system], s=50, zorder=3)
        offset = (8, -11 if number % 2 else 2)
        axes.annotate(label, point, offset, textcoords="offset points", fontsize=9)
    axes.set(xscale="log", xlabel="Recall p50 (ms)", ylabel="Evidence Recall@10 on LoCoMo")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.margins(x=0.3, y=0.15)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)
