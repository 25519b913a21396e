"""Planning and applying the erasure of one person from a directory."""

import html
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from glob import escape
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.erasure import files as own_files
from anthropometry.erasure.rows import TABLE_SUFFIXES, RowMatches, find_rows, is_roster_of
from anthropometry.erasure.subject import Subject, read_entries, resolve_subject
from anthropometry.io.outputs import STATE_DIRECTORY, check_spreadsheet_lock, rewrite_file
from anthropometry.io.state import lock_roster, read_recorded_outputs
from anthropometry.io.tables.editing import RowAddress, delete_rows
from anthropometry.io.tables.roster import DEFAULT_ROSTERS
from anthropometry.io.team_state import load_team_state
from anthropometry.pairing.matching import find_roster
from anthropometry.pairing.upload_links import resolve_upload_links
from anthropometry.report.pages import PAGE_FILENAMES


@dataclass
class ErasurePlan:
    """What erasing one person changes, and what it cannot.

    Attributes
    ----------
    directory : Path
    ids : tuple of str
        The person's current and former ids.
    deleted_paths : list of Path
        The files and directories to delete.
    deleted_rows : dict of Path to list of (str, int)
        The sheet title and number of each row to delete, by table.
    has_team_note : bool
        Whether `team.json` holds a note on their failed photos.
    remaining : dict of Path to str
        The paths that are left unchanged but may hold their data, each with what to do.
    is_complete : bool
        False if a row in `remaining` is certainly theirs.
    """

    directory: Path
    ids: tuple[str, ...]
    deleted_paths: list[Path] = field(default_factory=list)
    deleted_rows: dict[Path, list[RowAddress]] = field(default_factory=dict)
    has_team_note: bool = False
    remaining: dict[Path, str] = field(default_factory=dict)
    is_complete: bool = True

    @property
    def is_empty(self) -> bool:
        return not (self.deleted_paths or self.deleted_rows or self.has_team_note)

    def format_deletions(self) -> list[str]:
        """Format one line for each deletion."""
        rows = (
            f"{self._format_path(path)}: {_format_rows(addresses)}"
            for path, addresses in self.deleted_rows.items()
        )
        notes = [f"{STATE_DIRECTORY}/team.json: a note"] if self.has_team_note else []
        return [*map(self._format_path, self.deleted_paths), *rows, *notes]

    def format_remaining(self) -> list[str]:
        """Format one line for each path in `remaining`."""
        return [f"{self._format_path(path)}: {text}" for path, text in self.remaining.items()]

    def _format_path(self, path: Path) -> str:
        return str(path.relative_to(self.directory) if self.directory in path.parents else path)


def plan_erasure(
    directory: Path, identifier: str, roster: Path | None = None, id_column: str | None = None
) -> ErasurePlan:
    """List what `erase_person` would delete. Nothing is changed.

    Parameters
    ----------
    directory : Path
        A directory of photos, such as one that `serve --save` fills.
    identifier : str
        An id, a `person` or a former id. It need not be in the roster any more.
    roster : Path, optional
        By default roster.csv or roster.xlsx in `directory`, or else its one roster with this id.
    id_column : str, optional
        The header of the ids, if it is not `id`.

    Returns
    -------
    ErasurePlan

    Raises
    ------
    InputError
        If the roster cannot be read, or `identifier` may be several people's.
    """
    if not identifier.strip():
        raise InputError("The id to erase is empty.")
    directory = directory.resolve()
    roster = _select_roster(directory, identifier, roster, id_column)
    files, skipped_directories = own_files.walk_files(directory)
    labels = (file.relative_to(directory).as_posix() for file in files)
    entries = resolve_upload_links(read_entries(roster, id_column) if roster else [], labels)
    subject = resolve_subject(directory, identifier, entries)
    plan = ErasurePlan(directory, subject.ids)

    matches = _plan_rows(plan, subject, files, roster, id_column)
    deleted_files, shared_files = own_files.select_own_files(
        directory,
        [file for file in files if file not in plan.deleted_rows and file != roster],
        subject,
        [*subject.entries, *(entry for table in matches.values() for entry in table.entries)],
        [entry for table in matches.values() for entry in table.namesakes],
    )
    state_parents = [directory, *([roster.parent] if roster else [])]
    namesake_rosters = [path for path, table in matches.items() if table.namesakes]
    cache_entries = own_files.find_cache_entries(state_parents, subject, namesake_rosters)
    if roster and subject.known_entries:
        cache_entries += own_files.find_orphaned_cache_entries(roster, subject)
    report_files = _find_report_files(files, set(own_files.iter_image_filenames(cache_entries)))
    plan.deleted_paths = list(
        dict.fromkeys(deleted_files + report_files + cache_entries + subject.replaced_directories)
    )
    team_state = load_team_state(directory / STATE_DIRECTORY)
    tokens = map(team_state.derive_member_token, subject.ids)
    plan.has_team_note = not team_state.rejections.keys().isdisjoint(tokens)

    for paths, text in (
        ([] if roster else [directory], "has no roster. If one is elsewhere, add --roster."),
        (shared_files, "may be somebody else's too. Check it."),
        (_find_external_photos(plan, matches), "is outside the folder. Delete it."),
        (skipped_directories, "is a link, or has its own roster. Run erase on it."),
        (subject.unowned_directories, "is nobody's in the roster. Delete it if it is theirs."),
        (_find_mentions(files, subject), "may hold them. Write it again, or delete it."),
    ):
        plan.remaining |= dict.fromkeys(paths, text)
    for parent in state_parents:
        plan.remaining |= dict(_iter_recorded_outputs(parent, subject))
    for path in (*plan.deleted_paths, *plan.deleted_rows):
        plan.remaining.pop(path, None)
    return plan


def erase_person(
    directory: Path, identifier: str, roster: Path | None = None, id_column: str | None = None
) -> ErasurePlan:
    """Delete one person's photos, strokes, rows, cached results, notes and replaced copies.

    It holds the roster's lock, so a server may be running. It can be repeated after a failure.

    Parameters
    ----------
    directory, identifier, roster, id_column
        As for `plan_erasure`.

    Returns
    -------
    ErasurePlan
        What was deleted, and what remains for the user to do.

    Raises
    ------
    InputError
        As for `plan_erasure`.
    OSError
        If a file cannot be changed. If a spreadsheet has a table open, nothing is changed.
    """
    with lock_roster(directory):
        plan = plan_erasure(directory, identifier, roster, id_column)
        for path in plan.deleted_rows:
            check_spreadsheet_lock(path)
        if plan.has_team_note:
            team_state = load_team_state(plan.directory / STATE_DIRECTORY)
            for id_ in plan.ids:
                team_state.rejections.pop(team_state.derive_member_token(id_), None)
            team_state.save()
        # The rows and the replaced copies identify the other files, so they are deleted last.
        for path in filter(lambda path: not path.is_dir(), plan.deleted_paths):
            path.unlink()
            _remove_empty_parents(path, plan.directory)
        for path, addresses in plan.deleted_rows.items():
            rewrite_file(path, delete_rows(path, addresses))
        for path in filter(Path.is_dir, plan.deleted_paths):
            shutil.rmtree(path)
    return plan


def _select_roster(
    directory: Path, identifier: str, roster: Path | None, id_column: str | None
) -> Path | None:
    """Return the resolved path of the roster, whose names identify a form's uploads, or None."""
    paths = sorted(directory.iterdir())
    if roster or any(path.name.lower() in DEFAULT_ROSTERS for path in paths):
        return find_roster(directory, roster).resolve()
    rosters = [
        path
        for path in paths
        if path.suffix.lower() in TABLE_SUFFIXES and own_files.get_original_path(path) == path
        if is_roster_of(path, identifier, id_column)
    ]
    if len(rosters) > 1:
        names = " and ".join(path.name for path in rosters)
        raise InputError(f"{names} each list '{identifier}'. Choose with --roster.")
    return rosters[0].resolve() if rosters else None


def _plan_rows(
    plan: ErasurePlan,
    subject: Subject,
    files: list[Path],
    roster: Path | None,
    id_column: str | None,
) -> dict[Path, RowMatches]:
    """Add the subject's rows to `plan`, the roster's last, and return each table's matches."""
    paths = [
        file
        for file in files
        if file.suffix.lower() in TABLE_SUFFIXES and not file.is_symlink() and file != roster
    ]
    matches = {}
    for path in [*paths, *filter(None, [roster])]:
        is_roster = own_files.get_original_path(path) == roster
        matches[path] = table = find_rows(path, subject, id_column, is_roster)
        if table.namesakes:
            plan.remaining[path] = "has this id with another height, sex or name. Check it."
        if table.addresses:
            try:
                delete_rows(path, table.addresses)
                plan.deleted_rows[path] = table.addresses
            except InputError:
                plan.remaining[path] = f"has formulas. Delete {_format_rows(table.addresses)}."
                plan.is_complete = False
    return matches


def _find_report_files(files: list[Path], image_filenames: set[str]) -> list[Path]:
    """Return the subject's report images, and the pages of each report that shows them."""
    images = [file for file in files if file.name in image_filenames]
    pages = [
        file
        for file in files
        if file.suffix == ".html"
        and any(image.name.encode() in file.read_bytes() for image in images)
    ]
    retake_lists = {page.with_name(PAGE_FILENAMES[1]) for page in pages}
    return images + pages + [file for file in files if file in retake_lists]


def _find_mentions(files: list[Path], subject: Subject) -> list[Path]:
    """Return the zip files, and the pages whose text has one of the subject's ids."""
    pattern = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, subject.ids))})(?![\w-])")
    return [
        file
        for file in files
        if file.suffix.lower() == ".zip"
        or (
            file.suffix == ".html"
            and pattern.search(html.unescape(file.read_text("utf-8", "replace")))
        )
    ]


def _find_external_photos(plan: ErasurePlan, matches: dict[Path, RowMatches]) -> list[Path]:
    """Return the photos outside the directory that the subject's rows or links refer to."""
    paths = [
        parent / cell
        for path, table in matches.items()
        for entry in table.entries
        for cell in filter(None, (entry.front_file, entry.side_file))
        for parent in (plan.directory, path.parent)
    ]
    targets = (path.resolve() for path in paths + plan.deleted_paths if path.is_file())
    return [path for path in targets if not path.is_relative_to(plan.directory)]


def _iter_recorded_outputs(parent: Path, subject: Subject) -> Iterator[tuple[Path, str]]:
    """Yield each output of a run on the roster in `parent`, or copy of one, with what to do."""
    for output in read_recorded_outputs(parent / STATE_DIRECTORY):
        if output.is_dir():
            exports = (path for path in output.iterdir() if own_files.is_own_export(path, subject))
            yield from ((path, "is theirs. Delete it.") for path in sorted(exports))
            continue
        yield output, "needs rewriting. Run its command again, and delete any backup it makes."
        for path in sorted(output.parent.glob(f"{escape(output.stem)}.*{output.suffix}")):
            if own_files.get_original_path(path) == output:
                yield path, "is an earlier copy, which may hold them. Delete it."


def _format_rows(addresses: list[RowAddress]) -> str:
    return ", ".join(f"row {number}" + f" of {title}" * bool(title) for title, number in addresses)


def _remove_empty_parents(path: Path, root: Path) -> None:
    with suppress(OSError):  # raised at the first directory that is not empty
        for parent in path.parents[: path.parents.index(root)] if root in path.parents else ():
            parent.rmdir()
