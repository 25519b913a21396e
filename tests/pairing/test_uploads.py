from anthropometry.pairing.matching import pair_directory


def pair_labels(directory, roster, labels):
    (directory / "roster.csv").write_text(roster, "utf-8")
    for label in labels:
        (directory / label).parent.mkdir(parents=True, exist_ok=True)
        (directory / label).write_text(label, "utf-8")
    return {record.entry.id: record.labels for record in pair_directory(directory).records}


def test_an_upload_from_a_one_word_name_is_matched(tmp_path):
    labels = ("Front photo/IMG_1_Sari.jpg", "Side photo/image_Sari 1.jpg")
    roster = "id,name,height\n1,Sari,160\n2,Ann,170\nteam1_Sari,Jo,180\n"
    actual = pair_labels(tmp_path, roster, [*labels, "mary_ann.jpg", "team1_Sari.jpg"])
    assert actual == {"1": labels, "2": ("", ""), "team1_Sari": ("team1_Sari.jpg", "")}


def test_a_link_gives_its_files_owner_and_view(tmp_path):
    link = "https://example.com/uploads"
    roster = f"""id,name,height,Front photo,Side photo
a,Ann Lee,160,{link}/Question/IMG_2_Ann%20Lee.jpg?web=1,{link}/Question%201/IMG_1_Ann%20Lee.jpg
b,Ann Lee,170,{link}/11/image.jpg,{link}/open?id=5
c,Cy,180,{link}/12/image.jpg,
d,Di,180,{link}/13/photo.jpg,
e,Ed,180,{link}/14/photo.jpg,
"""
    expected = {
        "a": ("Question/IMG_2_Ann Lee.jpg", "Question 1/IMG_1_Ann Lee.jpg"),
        "b": ("11/image.jpg", "b_side.jpg"),
        "c": ("12/image.jpg", ""),
    }
    labels = [label for pair in expected.values() for label in pair if label]
    actual = pair_labels(tmp_path, roster, [*labels, "photo.jpg"])
    assert actual == expected | {"d": ("", ""), "e": ("", "")}
