"""`team.json`: the secret behind a team's links, and the notes on its members' failed photos."""

import base64
import hmac
import json
import secrets
from dataclasses import dataclass
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.io.atomic import replace_atomically
from anthropometry.io.tables.text import normalise_id

_FILENAME, _FORMAT_VERSION = "team.json", 1
_TOKEN_BYTES = 15  # 120 bits, or 20 base64 characters


@dataclass
class TeamState:
    """The file's content. It stores no id: each token is an HMAC of one."""

    path: Path
    secret: str
    rejections: dict[str, str]  # failure messages by token, as failed photos are not saved

    def derive_token(self, purpose: str) -> str:
        digest = hmac.digest(self.secret.encode(), purpose.encode(), "sha256")
        return base64.urlsafe_b64encode(digest[:_TOKEN_BYTES]).decode()

    def derive_member_token(self, identifier: str) -> str:
        return self.derive_token(f"member {normalise_id(identifier)}")

    def save(self) -> None:
        data = {"version": _FORMAT_VERSION, "secret": self.secret, "turned_away": self.rejections}
        with replace_atomically(self.path, private=True) as temporary_path:
            temporary_path.write_text(json.dumps(data), "utf-8")


def load_team_state(state_directory: Path) -> TeamState:
    """Read the state in `state_directory`, or return a new, unsaved one if it has none."""
    path = state_directory / _FILENAME
    if not path.exists():
        return TeamState(path, secrets.token_hex(), {})
    try:
        data = json.loads(path.read_bytes())
        version, state = data["version"], TeamState(path, data["secret"], dict(data["turned_away"]))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged. Delete it, and hand out new links.") from error
    if version != _FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer anthropometry. Upgrade to use it.")
    return state
