from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anthropometry.core.errors import InputError
from anthropometry.pairing.filenames import parse_photo_path
from anthropometry.pairing.listing import format_pairing_lines
from anthropometry.pairing.matching import pair_directory


@pytest.fixture
def pair_filenames(tmp_path):
    def pair_files(names, roster="id,height\n007,170\n"):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(name)
        (tmp_path / "roster.csv").write_text(roster)
        return pair_directory(tmp_path)

    return pair_files


@pytest.mark.parametrize(
    "names",
    [
        ("007_front.jpg", "007_side.jpg"),
        ("007 Front.JPG", "007-side.HEIC"),
        ("007_FRONT.jpeg", "007_left.png"),
        ("007 - front view.webp", "007_right_side.tiff"),
        ("front_007.jpg", "side_007.jpg"),
        ("007_front.jpg.jpg", "007_side"),
        ("Front/007.jpg", "side/007.png"),
        ("007/IMG_1.jpg", "007/IMG_2.jpg"),
        ("007/front.jpg", "007/a.jpg"),
        ("team a/007_front.jpg", "team b/007_side.jpg"),
    ],
)
def test_layouts(pair_filenames, names):
    ignored_files = ["._007_front.jpg", "Thumbs.db", "__MACOSX/007_side.jpg", "007_front.hint.png"]
    pairing = pair_filenames([*names, *ignored_files, "007_front.xmp", "masks/007_front.png"])
    assert [(record.labels, record.flags) for record in pairing.records] == [(names, ())]
    assert pairing.unmatched_messages == []


def test_ids_match_across_spellings_of_accents_and_case(pair_filenames):
    pairing = pair_filenames(
        ["zoe\u0308 b_front.jpg", "李_front.jpg"], "id,height\nZoë B,170\n李,160\n"
    )
    assert [record.is_usable and record.side is None for record in pairing.records] == [True, True]


@pytest.mark.parametrize(
    ("retakes", "used"),
    [
        (["007/retake/a.jpg", "007/retake/b.jpg"], ("007/retake/a.jpg", "007/retake/b.jpg")),
        (["007/Retake/side.jpg"], ("007_front.jpg", "007/Retake/side.jpg")),
        (
            ["007/retake 2/front.jpg", "007/retake 2/side.jpg", "007/retake10/front.jpg"],
            ("007/retake10/front.jpg", "007/retake 2/side.jpg"),
        ),
    ],
)
def test_retakes_replace_earlier_photos(pair_filenames, retakes, used):
    pairing = pair_filenames(["007_front.jpg", "007_side.jpg", *retakes])
    assert (pairing.records[0].labels, pairing.unmatched_messages) == (used, [])


@pytest.mark.parametrize(
    ("names", "code"),
    [
        ([], "no_photos"),
        (["007_side.jpg"], "no_front_photo"),
        (["007_front.jpg", "007_front.png", "007_side.jpg"], "duplicate_photo"),
        (["007_front.jpg", "007_side.jpg", "007_side (1).jpg"], "duplicate_photo"),
        (["007/a.jpg", "007/b.jpg", "007/c.jpg"], "duplicate_photo"),
        (["007_front.jpg", "007_side.jpg", "007/retake/a.jpg"], "unclear_retake"),
        (["007/a.jpg", "007/b.jpg", "007/retake/side.jpg"], "unclear_retake"),
    ],
)
def test_missing_or_ambiguous_photos_fail(pair_filenames, names, code):
    [record] = pair_filenames(names).records
    assert not record.is_usable and [flag.code for flag in record.flags] == [code]


def test_an_unused_photo_is_reported(pair_filenames):
    [record] = pair_filenames(["007/front.jpg", "007/side.jpg", "007/back.jpg"]).records
    assert record.is_usable and "007/back.jpg" in record.flags[0].message


@pytest.mark.parametrize("folder", ["", "study/"])
def test_evaluation_plots_are_not_unmatched_photos(pair_filenames, folder):
    report_files = ["evaluation.html", "bland-altman-chest.png", "differences.png"]
    names = [
        "007_front.jpg",
        "007_side.jpg",
        *(folder + name for name in (*report_files, "stray.png")),
    ]
    [message] = pair_filenames(names).unmatched_messages
    assert "stray.png" in message


def test_a_lost_leading_zero_is_suggested_but_not_assumed(pair_filenames):
    pairing = pair_filenames(["007_front.jpg", "70_front.jpg"], "id,height\n7,5'7\n")
    assert not pairing.records[0].is_usable
    assert "007_front.jpg" in pairing.records[0].flags[0].message
    assert ["7's?" in message for message in pairing.unmatched_messages] == [True, False]
    listing = "\n".join(format_pairing_lines(pairing))
    assert "170.18 cm" in listing and "70_front.jpg" in listing


def test_conflicting_directory_and_filename_ids_match_neither(pair_filenames):
    pairing = pair_filenames(["a/b_front.jpg"], "id,height\na,170\nb,171\n")
    assert (
        not any(record.is_usable for record in pairing.records)
        and len(pairing.unmatched_messages) == 1
    )


def test_the_roster_may_name_the_files(pair_filenames):
    roster = "id,height,front,side\na,170,mask/1.png,MASK_LEFT\\1.png\nb,171,mask/2.png,\n"
    matched, missing = pair_filenames(["mask/1.png", "mask_left/1.png"], roster).records
    assert matched.is_usable and matched.side.read_text() == "mask_left/1.png"
    assert not missing.is_usable and "mask/2.png" in missing.flags[0].message


def test_one_photo_for_two_people_is_flagged(pair_filenames, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}_front.jpg").write_text("the same")
    records = pair_filenames(["c_front.jpg"], "id,height\na,170\nb,180\nc,175\n").records
    assert [[flag.status for flag in record.flags] for record in records] == [
        ["review"],
        ["review"],
        [],
    ]


def test_a_directory_without_a_roster_is_rejected(tmp_path):
    with pytest.raises(InputError, match="--roster"):
        pair_directory(tmp_path)


@given(st.from_regex(r"[a-zé0-9]([a-z0-9 _.-]{0,9}[a-z0-9])?", fullmatch=True), st.data())
def test_any_id_is_read_back_from_its_photos_name(identifier, data):
    view = data.draw(st.sampled_from(["front", "side"]))
    name = parse_photo_path(
        PurePosixPath(f"{identifier}{data.draw(st.sampled_from('_- '))}{view}.jpg")
    )
    assert (name.ids, name.view) == ((identifier,), view)


FORM_ROSTER = (
    "id,Full name,height,Front photo,Side photo\n"
    "1,Ann Lee,170,https://example.com/open?id=1,https://example.com/open?id=2\n"
    "2,Bo O'Twö,160,,\n3,Jo Left,165,,\n4,Sam Roe,180,,\n5,Sam Roe,175,,\n"
)


@pytest.mark.parametrize(
    ("row", "names"),
    [
        (0, ("IMG_2 - Ann Lee.jpg", "IMG_3 - ann lee.HEIC")),
        (0, ("image - Ann Lee(1).jpg", "image - Ann Lee.jpg")),
        (0, ("my front pic - Ann Lee.jpg", "me - sideways - Ann Lee.jpg")),
        (0, ("Question/IMG_2_Ann Lee.jpg", "Question 1/IMG_3_Ann Lee 1.jpg")),
        (1, ("Your front photo/2 - Bo O_Twö.jpg", "A side (File responses)/1 - Bo O_Twö.jpg")),
        (2, ("IMG_2 - Jo Left.jpg", "IMG_3 - Jo Left.jpg")),
        (3, ("4/IMG_2 - Sam Roe.jpg", "4/IMG_3 - Sam Roe.jpg")),
    ],
)
def test_a_forms_uploads_pair_by_name(pair_filenames, row, names):
    pairing = pair_filenames(names, FORM_ROSTER)
    record = pairing.records[row]
    is_order_ambiguous = "Question" in names[0]
    assert record.labels == names or (is_order_ambiguous and record.labels == names[::-1])
    assert (record.flags, pairing.unmatched_messages) == ((), [])


@pytest.mark.parametrize(
    ("name", "suspects"),
    [
        ("IMG_1 - Sam Roe.jpg", " Is it 4 or 5's?"),
        ("3_front - Ann Lee.jpg", " Is it 1 or 3's?"),
        ("IMG_1 - Bo O'Two.jpg", " Is it 2's?"),
        ("IMG_1 - Ann.jpg", ""),
        ("Photo - 2.jpg", ""),
    ],
)
def test_an_ambiguous_upload_stays_unmatched(pair_filenames, name, suspects):
    pairing = pair_filenames([name], FORM_ROSTER)
    assert not any(record.is_usable for record in pairing.records)
    assert pairing.unmatched_messages == [f"{name} could not be matched to the roster.{suspects}"]
