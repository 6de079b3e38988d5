"""The efforts that the indexes are swept over."""


def doubling(lowest: int, highest: int) -> list[int]:
    """Doubles from `lowest` until `highest` is reached."""
    return [lowest << step for step in range(((max(highest, 1) - 1) // lowest).bit_length() + 1)]


def beams(points: int) -> list[int]:
    return doubling(16, min(points, 2048))


def shortlists(points: int) -> list[int]:
    return doubling(16, min(points, max(2048, points // 8), 16_384))


def widened(effort: int, k: int, a_place: int = 3) -> int:
    """An effort is meant for about ten neighbours. A long list gets more candidates for each further place."""
    return max(effort, k) + a_place * max(k - 16, 0)
