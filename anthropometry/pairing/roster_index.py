"""Look-up from a photo's filename to roster ids, by id or by name."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

from anthropometry.io.tables.roster import RosterEntry
from anthropometry.io.tables.text import normalise_id
from anthropometry.pairing.filenames import parse_upload_path
from anthropometry.pairing.views import PhotoFile


class RosterIndex:
    """An index of the roster whose values are normalised id keys."""

    def __init__(self, entries: Iterable[RosterEntry]) -> None:
        self._ids: set[str] = set()
        self._ids_by_name: dict[str, set[str]] = defaultdict(set)
        for entry in entries:
            self._ids.add(normalise_id(entry.id))
            for name in filter(None, map(_normalise_name, (entry.id, entry.name))):
                self._ids_by_name[name].add(normalise_id(entry.id))

    def find_candidates(self, photo: PhotoFile) -> tuple[PhotoFile, set[str]]:
        """Return `photo`, re-parsed if it is a form upload, and its candidate id keys."""
        id_sets = self._match_ids(photo.parsed.ids)
        if upload := parse_upload_path(PurePath(photo.label), allow_one_word=not id_sets):
            parsed, senders = upload
            upload_sets = self._match_ids(parsed.ids) + [
                self._ids_by_name[_normalise_name(sender)] for sender in senders
            ]
            if any(ids and ids not in id_sets for ids in upload_sets) or not photo.parsed.view:
                photo, id_sets = (
                    replace(photo, parsed=parsed),
                    id_sets + list(filter(None, upload_sets)),
                )
        # A directory's id can disambiguate a duplicate name. Disjoint sets give their union.
        all_ids: set[str] = set().union(*id_sets)
        return photo, all_ids.intersection(*id_sets) or all_ids

    def _match_ids(self, ids: Iterable[str]) -> list[set[str]]:
        return [{key} for key in map(normalise_id, ids) if key in self._ids]


def _normalise_name(name: str) -> str:
    """Remove punctuation from `name`, because forms replace it in filenames."""
    return re.sub(r"[\s_'\u2019.,-]", "", normalise_id(name))
