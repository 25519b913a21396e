"""A team's personal links, which are stable across restarts."""

from dataclasses import dataclass, replace
from pathlib import Path

from anthropometry.core.capture import Person
from anthropometry.core.errors import InputError
from anthropometry.io.tables.headers import Header
from anthropometry.io.tables.quantities import is_blank, parse_sex
from anthropometry.io.tables.records import Record, Table, read_table
from anthropometry.io.tables.roster import RosterEntry, get_id_header, parse_entries
from anthropometry.io.tables.text import normalise_id
from anthropometry.io.team_state import load_team_state
from anthropometry.web.collection import build_person_cells
from anthropometry.web.saved_roster import FORM_COLUMN_KEYS, Cells, get_column_key, parse_cells


@dataclass(frozen=True, eq=False)
class Member:
    """One row of the team's roster."""

    id: str
    name: str  # may be empty
    defaults: Cells  # form defaults from the roster: height in cm, weight in kg and sex
    source: tuple[Path, int]  # the file and the row's number, for messages
    cells: Cells  # the columns that are not in the form, such as a role or a tape value

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id

    def build_entry(self, person: Person, cells: Cells, tape_cells: Cells) -> RosterEntry:
        """Build the entry that `measure` will parse, once a row with `cells` has been updated."""
        updated_keys = FORM_COLUMN_KEYS | set(map(get_column_key, tape_cells))
        kept = {
            name: text for name, text in cells.items() if get_column_key(name) not in updated_keys
        }
        return parse_cells(build_person_cells(self.id, person) | kept | tape_cells, *self.source)


class Team:
    """Each token is an HMAC of an id, so all tokens derive from one stored secret.

    A row that is added later gets a link, one that is removed loses it, and no id is stored.
    """

    def __init__(self, members: list[Member], state_directory: Path) -> None:
        self.state_directory = state_directory
        state = load_team_state(state_directory)
        self.organiser_token = state.derive_token("organiser")
        self.api_key = state.derive_token("api")
        self.members = {state.derive_member_token(member.id): member for member in members}
        state.rejections = {
            token: text for token, text in state.rejections.items() if token in self.members
        }
        state.save()

    @property
    def rejections(self) -> dict[str, str]:
        """The failure messages by token. They are read each time, as `erase` may delete one."""
        return load_team_state(self.state_directory).rejections

    @property
    def tokens(self) -> set[str]:
        return {self.organiser_token, *self.members}

    def record_attempt(self, token: str, advice: str | None) -> None:
        """Store `advice` as the member's failure message, or clear it if `advice` is None."""
        state = load_team_state(self.state_directory)
        if advice != state.rejections.pop(token, None):
            state.rejections |= {token: advice} if advice else {}
            state.save()


def read_members(path: Path, id_column: str | None = None) -> list[Member]:
    """Read a team's roster. Only ids are required, but every value present must be valid."""
    table = read_table(path, id_column)
    key = get_id_header(table, id_column)
    if not table.records:
        raise InputError(f"{path} lists nobody.")
    height_headers = [header for header in table.headers if header.name == "height"]
    entries = (
        parse_entries(table, id_column)
        if height_headers
        else [RosterEntry("")] * len(table.records)
    )
    members: dict[str, Member] = {}
    for record, entry in zip(table.records, entries, strict=True):
        member = _parse_member(table, record, key, entry.person)
        with table.locate_errors(record):
            if normalise_id(member.id) in members:
                raise InputError("The id is repeated. Each link needs one of its own.")
        if entry.person is None and not all(is_blank(record[header]) for header in height_headers):
            raise InputError(entry.flags[0].message)
        members[normalise_id(member.id)] = member
    return list(members.values())


def _parse_member(table: Table, record: Record, key: Header, person: Person | None) -> Member:
    defaults: Cells = {"sex": parse_sex(record[table.find_header("sex")]) or ""}
    if person:
        defaults["height"] = f"{person.height_cm:g}"
        defaults["weight"] = f"{person.weight_kg:.1f}" if person.weight_kg else ""
    extra_headers = [
        header for header in table.headers if header != key and header.name not in FORM_COLUMN_KEYS
    ]
    cells = {header.text: record[header] for header in extra_headers}
    member = Member(record[key], "", defaults, (table.path, record.row_number), cells)
    entry = member.build_entry(Person(170), cells, {})  # a placeholder height, to validate `cells`
    if entry.person is None:
        raise InputError(entry.flags[0].message)
    return replace(member, name=entry.name)
