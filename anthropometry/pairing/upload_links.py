"""Resolving a form export's upload links to the downloaded files that they name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

from anthropometry.io.tables.roster import RosterEntry
from anthropometry.io.tables.text import normalise_id


def resolve_upload_links(
    entries: Sequence[RosterEntry], labels: Iterable[str]
) -> list[RosterEntry]:
    """Fill `front_file` and `side_file` from the links that end with one of the paths `labels`.

    A link that fits two files equally well, and a file that two links fit, stay unresolved.
    """
    labels_by_filename = defaultdict(list)
    for label in labels:
        labels_by_filename[_split_reversed(label)[0]].append(label)
    links = {link for entry in entries for link in entry.upload_links.values()}
    resolved = {
        link: _select_label(link, labels_by_filename[_split_reversed(link)[0]]) for link in links
    }
    link_counts = Counter(resolved.values())
    resolved = {link: label for link, label in resolved.items() if link_counts[label] == 1}
    return [
        replace(
            entry,
            front_file=resolved.get(entry.upload_links.get("front", ""), entry.front_file),
            side_file=resolved.get(entry.upload_links.get("side", ""), entry.side_file),
        )
        for entry in entries
    ]


def _select_label(link: str, labels: list[str]) -> str:
    """Return the label that shares the most trailing segments with `link`, or "" for a tie."""
    segments = _split_reversed(link)
    scores = [
        sum(takewhile(bool, map(str.__eq__, segments, _split_reversed(label), strict=False)))
        for label in labels
    ]
    best_score = max(scores, default=0)
    return labels[scores.index(best_score)] if scores.count(best_score) == 1 else ""


def _split_reversed(path: str) -> list[str]:
    return normalise_id(path).split("/")[::-1]
