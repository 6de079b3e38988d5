"""Users' text in charts. Imports nothing heavy: the first page reads it."""

import html


def hover(text: object) -> str:
    """For anything that Plotly draws: hover text, legends, ticks and annotations."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")
