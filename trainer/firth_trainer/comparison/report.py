"""A comparison as one HTML page, which has no script and loads nothing."""

from collections.abc import Sequence

from firth.rendering.maps import CLUSTER_COLORS, MapPoint, render_map
from firth.rendering.tables import render_table
from firth.rendering.text import escape_markup
from firth_trainer.comparison.results import Change, Comparison

MAX_MAPS, MAX_LISTED_WORDS = 50, 200
# The clusters of a map: neighbours in the first model, in the second, and in both.
BEFORE, AFTER, BOTH = range(3)

_STYLE = f"""
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
  max-width: 64rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }}
table {{ border-collapse: collapse }}
th, td {{ padding: .2rem 1.5rem .2rem 0; vertical-align: top }}
section {{ display: flex; flex-wrap: wrap; gap: 0 2rem; align-items: start;
  border-top: 1px solid #ddd; padding: .5rem 0 1rem; break-inside: avoid }}
section div {{ flex: 1 1 16rem; min-width: 0 }}
svg {{ max-width: 100%; height: auto }}
h3 {{ margin: .5rem 0 }}
small {{ font-weight: normal; color: #555 }}
.before {{ color: {CLUSTER_COLORS[BEFORE]} }}
.after {{ color: {CLUSTER_COLORS[AFTER]} }}
.both {{ color: {CLUSTER_COLORS[BOTH]} }}
"""


def render_report(comparison: Comparison, maps: Sequence[Sequence[MapPoint]]) -> str:
    """Return the page. `maps` belongs to the first words of `comparison.changed`."""
    a, b = escape_markup(comparison.a), escape_markup(comparison.b)
    summary = render_table(
        (
            ("Shared words", "Added", "Removed", "Neighbours in common"),
            [
                (
                    f"{comparison.shared:,}",
                    f"{len(comparison.added):,}",
                    f"{len(comparison.removed):,}",
                    None if comparison.overlap is None else f"{comparison.overlap:.0%}",
                )
            ],
        )
    )
    legend = f"""<p>A score counts standard deviations above words of the same frequency. Neighbours are
coloured by model: <b class="before">before, in {a}</b>; <b class="after">after, in {b}</b>;
<b class="both">in both</b>.</p>"""
    sections = "\n".join(
        _render_change(change, maps[i] if i < len(maps) else ())
        for i, change in enumerate(comparison.changed)
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>From {a} to {b}</title>
<style>{_STYLE}</style>
<h1>From <span class="before">{a}</span> to <span class="after">{b}</span></h1>
{summary}
<h2>Changes of meaning</h2>
<p>{escape_markup(comparison.describe_changes())}</p>
{legend if sections else ""}
{sections}
<h2>Added words</h2>
<p>{_render_words(comparison.added)}</p>
<h2>Removed words</h2>
<p>{_render_words(comparison.removed)}</p>
</html>
"""


def _render_change(change: Change, points: Sequence[MapPoint]) -> str:
    score = "" if change.score is None else f"score {change.score:.1f}"
    remark = ", typical of its frequency" if score and not change.significant else ""
    picture = render_map(points, {label for label, *_ in points[:2]}) if points else ""
    return f"""<section><div>
<h3>{_render_words([change.word])} <small>{score}{remark}</small></h3>
<p><b class="before">Before:</b> {_render_words(change.before)}</p>
<p><b class="after">After:</b> {_render_words(change.after)}</p>
</div>{picture}</section>"""


def _render_words(words: list[str]) -> str:
    """Return the first words, each isolated so that right-to-left ones keep the list's order."""
    listed = ", ".join(f"<bdi>{escape_markup(word)}</bdi>" for word in words[:MAX_LISTED_WORDS])
    omitted_count = len(words) - MAX_LISTED_WORDS
    return f"{listed}, and {omitted_count:,} more" if omitted_count > 0 else listed or "none"
