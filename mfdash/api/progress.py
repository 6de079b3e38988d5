"""A progress bar for whatever takes `monitor=`. Imports nothing heavy."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mfdash.monitor import Monitor

__all__ = ["Monitor", "progress_bar"]

SHAPE = "{desc}{percentage:3.0f}% |{bar}| {elapsed}{postfix}"


@contextmanager
def progress_bar(worded: Callable[[str], str] = str) -> Iterator[Monitor]:
    """A monitor that draws a bar in a terminal or a notebook, and nowhere else. Each stage passes through `worded`."""
    from tqdm.auto import tqdm

    with tqdm(total=1, bar_format=SHAPE, disable=None, leave=False, smoothing=0, miniters=0) as bar:

        def redraw(monitor: Monitor) -> None:
            left = monitor.seconds_left
            bar.set_description(worded(monitor.stage), refresh=left is None)
            bar.set_postfix_str("" if left is None else f"about {bar.format_interval(left)} left", refresh=False)
            bar.update(min(monitor.fraction, 1) - bar.n)

        yield Monitor(redraw)
