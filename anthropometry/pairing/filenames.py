"""Parsing the id, view and retake from a photo's relative path."""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePath

from anthropometry.io.outputs import OUTPUT_MARKER
from anthropometry.io.photos import PHOTO_SUFFIXES
from anthropometry.io.tables.text import clean_text

# Operating system metadata, and the ground-truth masks that `synth` writes.
_SKIPPED_DIRECTORIES = {"__macosx", "@eadir", "$recycle.bin", "masks"}
_PLOT_FILENAME = re.compile(r"(bland-altman-.+|differences)\.png")
_SEPARATOR = r"[ _.-]+"
_VIEW = (
    rf"(?:side{_SEPARATOR})?(?P<view>front|side|left|right|profile)s?"
    rf"(?:{_SEPARATOR}(?:side|view|photos?))?"
)
_COPY_SUFFIX = r"(?:[ _-]*(?:\(\d+\)|\.?copy(?:[ -]\d+)?|\d{1,2}))?"
_VIEW_LAST = re.compile(
    rf"(?:(?P<id>.+?){_SEPARATOR}|(?P<number>.*\d))??{_VIEW}{_COPY_SUFFIX}", re.IGNORECASE
)
_VIEW_FIRST = re.compile(rf"{_VIEW}{_SEPARATOR}(?P<id>.+)", re.IGNORECASE)
_VIEW_DIRECTORY = re.compile(_VIEW, re.IGNORECASE)
# Google Forms saves `IMG_1 - Ann Lee.jpg`, and Microsoft Forms `IMG_1_Ann Lee.jpg`.
_SENDER_SEPARATOR = re.compile(r" - |_(?=[^\W\d_][^_]* [^\W\d_])")
# A one-word sender must follow a camera's or a view's name, or `mary_ann.jpg` would be Ann's.
_ONE_WORD_UPLOAD = re.compile(
    r"(?=.*(\d|image|photo|picture|front|side).*_).+_[^\W\d_][^_]*", re.IGNORECASE
)
_RESUBMISSION_SUFFIX = re.compile(r" ?\(\d+\)$|(?<=[^\W\d]) \d$|\.copy-\d+$")
_PHOTO_QUESTION = re.compile(r"photo|picture|image|upload|file responses", re.IGNORECASE)


@dataclass(frozen=True)
class ParsedPath:
    """One parse of a path. `ids` holds the candidates, which only the roster can resolve."""

    ids: tuple[str, ...]
    view_word: str | None  # front, side, left, right or profile
    retake_key: tuple[str, ...]  # sorts after every earlier retake; empty for the original

    @property
    def view(self) -> str | None:
        return self.view_word and ("front" if self.view_word == "front" else "side")


def list_files(directory: Path) -> list[Path]:
    """List files recursively in a deterministic order, skipping hidden files and our outputs."""
    paths: list[Path] = []
    visited: set[str] = set()  # guards against symlink cycles
    for parent, children, files in os.walk(directory, followlinks=True):
        real_path = os.path.realpath(parent)
        if real_path in visited or (visited and OUTPUT_MARKER in files):
            children.clear()
            continue
        visited.add(real_path)
        children[:] = sorted(
            child
            for child in children
            if child[0] != "." and child.lower() not in _SKIPPED_DIRECTORIES
        )
        paths += [Path(parent, name) for name in sorted(files) if not _is_skipped(name, files)]
    return paths


def _is_skipped(name: str, sibling_names: list[str]) -> bool:
    """Return whether `name` is hidden, or is a plot of an evaluation report in that directory."""
    return name[0] == "." or bool(
        _PLOT_FILENAME.fullmatch(name) and "evaluation.html" in sibling_names
    )


def parse_photo_path(path: PurePath) -> ParsedPath:
    """Parse a path that is relative to the photo directory.

    >>> parse_photo_path(PurePath("007-Left.JPG"))
    ParsedPath(ids=('007',), view_word='left', retake_key=())
    >>> paths = map(PurePath, ["front/007.png", "007/retake/IMG_1.heic"])
    >>> [parse_photo_path(path).ids for path in paths]
    [('007',), ('007',)]
    """
    directories = [clean_text(part) for part in path.parts[:-1]]
    retakes = [name for name in directories if name.lower().startswith("retake")]
    view_matches = [match for name in directories if (match := _VIEW_DIRECTORY.fullmatch(name))]
    id_directories = [
        name for name in directories if name not in retakes and not _VIEW_DIRECTORY.fullmatch(name)
    ]
    stem = clean_text(path.stem)
    if PurePath(stem).suffix.lower() in PHOTO_SUFFIXES:  # doubled, as the real suffix was hidden
        stem = PurePath(stem).stem
    # In front_12 the number is an id, except in a person's directory, where it is a copy number.
    view_first, view_last = _VIEW_FIRST.fullmatch(stem), _VIEW_LAST.fullmatch(stem)
    stem_match = (
        view_last if view_last and (id_directories or view_last["id"]) else view_first or view_last
    )
    if stem_match:
        stem_id = stem_match["id"] or stem_match.groupdict().get("number")
    else:
        stem_id = stem if view_matches or not id_directories else None
    ids = tuple(filter(None, [stem_id, *id_directories[-1:]])) or (stem,)
    view_match = stem_match or (view_matches[-1] if view_matches else None)
    return ParsedPath(
        ids,
        view_match["view"].lower() if view_match else None,
        tuple(map(_get_retake_sort_key, retakes)),
    )


def parse_upload_path(
    path: PurePath, allow_one_word: bool = True
) -> tuple[ParsedPath, list[str]] | None:
    """Parse a path as a form upload, into its original name and its candidate sender names.

    The sender's name may start at any separator, so every candidate is returned.

    >>> parsed, senders = parse_upload_path(PurePath("Your side photo/IMG_1 - Ann Lee(1).jpg"))
    >>> parsed.view, senders
    ('side', ['Ann Lee(1)', 'Ann Lee'])
    """
    stem = clean_text(path.stem)
    separators = list(_SENDER_SEPARATOR.finditer(stem))
    if allow_one_word and not separators and _ONE_WORD_UPLOAD.fullmatch(stem):
        separators = list(re.finditer("_", stem))[-1:]
    if not separators:
        return None
    original = stem[
        : next(
            (separator for separator in separators if separator[0] != "_"), separators[-1]
        ).start()
    ]
    parsed = parse_photo_path(path.with_name(f"{original}.jpg"))
    # An original filename without a view word is the phone's default name, not an id.
    ids = tuple(id_ for id_ in parsed.ids if id_ != original)
    question = path.parent.name if _PHOTO_QUESTION.search(path.parent.name) else ""
    view_word = _find_view_word(question) or parsed.view_word or _find_view_word(original)
    suffixes = [stem[separator.end() :] for separator in separators]
    senders = dict.fromkeys(
        [*suffixes, *(_RESUBMISSION_SUFFIX.sub("", suffix) for suffix in suffixes)]
    )
    return ParsedPath(ids, view_word, parsed.retake_key), [
        sender for sender in senders if any(map(str.isalpha, sender))
    ]


def _find_view_word(text: str) -> str | None:
    """Return the view that `text` names, or None unless it names exactly one."""
    words = set(re.findall(r"[a-z]+", text.lower()))
    views = {"front"} & words | ({"side"} if words & {"side", "profile", "sideways"} else set())
    return views.pop() if len(views) == 1 else None


def _get_retake_sort_key(retake: str) -> str:
    """Return a key that orders "retake" < "retake 2" < "retake_10"."""
    return "".join(word.zfill(12) for word in re.findall(r"\d+|[^\W\d_]+", retake.lower()[6:]))
