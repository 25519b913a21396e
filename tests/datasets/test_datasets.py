import filecmp

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from sklearn.utils import Bunch

import anthropometry
from anthropometry import InputError, synth
from anthropometry.datasets import load_bodym, load_demo, make_people
from anthropometry.io import read_photo
from anthropometry.segmentation import iou
from anthropometry.training.bodym import MEASUREMENT_NAME_MAP


@pytest.fixture(scope="module")
def bodym_directory(tmp_path_factory):
    """A split in the publisher's layout. Person 007 has two pairs; the tables' orders differ."""
    directory = tmp_path_factory.mktemp("bodym") / "testA"
    photos = pd.DataFrame({"subject_id": ["007", "007", "8"], "photo_id": ["a", "b", "c"]})
    people = {"subject_id": ["8", "007"], "gender": ["male", "female"]}
    tables = {
        "subject_to_photo_map": photos,
        "hwg_metadata": pd.DataFrame(people | {"height_cm": [180, 160], "weight_kg": [80, 60]}),
        "measurements": pd.DataFrame(people | dict.fromkeys(MEASUREMENT_NAME_MAP, (100.5, 90.5))),
    }
    for view_directory in (directory / "mask", directory / "mask_left"):
        view_directory.mkdir(parents=True)
        for photo_id in photos.photo_id:
            PIL.Image.new("L", (4, 4)).save(view_directory / f"{photo_id}.png")
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.csv", index=False)
    return directory


@pytest.fixture(params=["demo", "rendered", "bodym"])
def load(request, bodym_directory):
    return {
        "demo": load_demo,
        "rendered": lambda **options: make_people(2, height_px=240, **options),
        "bodym": lambda **options: load_bodym(bodym_directory, **options),
    }[request.param]


def test_dataset_follows_the_scikit_learn_conventions(load):
    dataset = load()
    X, y = load(return_X_y=True)
    assert isinstance(dataset, Bunch) and dataset.DESCR
    assert X.equals(dataset.data) and y.equals(dataset.target) and X.index.equals(y.index)
    assert dataset.feature_names == ["front", "side", "height_cm", "weight_kg", "sex", "person"]
    assert list(dataset.frame) == dataset.feature_names + dataset.target_names
    assert X.person.is_unique and dataset.frame.notna().all(axis=None)
    assert all(name.endswith("_cm") for name in y) and "waist_cm" in y
    assert all(read_photo(photo).image.ndim == 3 for photo in X.iloc[0][["front", "side"]])


def test_packaged_demo_equals_the_fixture(demo_directory):
    directory = load_demo().directory
    names = [path.relative_to(directory) for path in directory.rglob("*.*")]
    assert len(names) == 27
    assert filecmp.cmpfiles(directory, demo_directory, names, shallow=False)[0] == names


def test_seed_selects_a_series_that_a_larger_count_extends():
    first, longer, other = (
        make_people(count, seed=seed, height_px=240).frame
        for count, seed in [(1, 3), (2, 3), (1, 4)]
    )
    assert first.equals(longer[:1])
    assert other.waist_cm.item() != first.waist_cm.item()
    assert other.index.item() != first.index.item()


@pytest.mark.parametrize("everyday", [False, True])
def test_rendered_photos_match_their_labels(everyday):
    people = make_people(1, seed=2, photos=True, everyday=everyday, height_px=480)
    scene = synth.everyday_scene(2, 0) if everyday else synth.sample_scene(2, 0, follows_guide=True)
    (row,) = people.frame.itertuples()
    assert row.waist_cm == pytest.approx(synth.true_measurements(scene)["waist"], abs=0.05)
    view = anthropometry.measure(row.front, height_cm=row.height_cm).front
    true_mask = read_photo(people.masks.front.item()).image[..., 0] > 127
    assert view.capture.cutout is None and iou(view.silhouette.mask, true_mask) > 0.8
    waist_px = people.landmarks.loc[(row.Index, "front"), ["waist_x_px", "waist_y_px"]]
    assert np.linalg.norm(view.landmarks["waist"] - waist_px) < 0.05 * view.height_px


@pytest.mark.parametrize(
    "arguments", [{"count": 0}, {"count": 2.5}, {"seed": -1}, {"height_px": 9}]
)
def test_invalid_argument_is_named(arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        make_people(**arguments)


def test_bodym_joins_each_pair_to_its_person(bodym_directory):
    frame = load_bodym(str(bodym_directory.parent), "testA", all_pairs=True).frame
    assert frame.person.tolist() == ["007", "007", "8"]
    assert frame.height_cm.tolist() == [160, 160, 180]
    assert frame.outside_leg_cm.tolist() == [90.5, 90.5, 100.5]
    assert frame.side["b"] == bodym_directory / "mask_left" / "b.png"
    assert load_bodym(bodym_directory).data.index.tolist() == ["a", "c"]
    assert load_bodym(bodym_directory, count=1, all_pairs=True).data.index.tolist() == ["a", "b"]


def test_absent_bodym_split_lists_the_present_ones(bodym_directory):
    with pytest.raises(InputError, match=r"are: testA\.$"):
        load_bodym(bodym_directory.parent)


def test_run_length_encoded_bodym_is_measured(real_data):
    (row,) = load_bodym(real_data / "bodym", count=1).frame.itertuples()
    result = anthropometry.measure(row.front, row.side, height_cm=row.height_cm)
    assert result["waist"].value_cm == pytest.approx(row.waist_cm, abs=10)
