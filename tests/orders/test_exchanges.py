"""Learning from kept sizes, and ranking the actions that avoid exchanges."""

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

from anthropometry.commands import main
from anthropometry.io import write_rows
from anthropometry.orders import Order, exchanges
from anthropometry.orders.next_steps import rank_next_steps
from anthropometry.sizing import load_sizers, size_row
from anthropometry.sizing.chart_writing import iter_chart_rows

SHIRT = "Size,Chest (cm) | XS,70-86 | S,86-94 | M,94-102 | L,102-110 | XL,110-118 | XXL,118-140"


def run_cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def make_row(identifier, half_width_cm=5.0, **values_cm):
    row = {"id": identifier, "sex": "male"}
    for name, cm in values_cm.items():
        row |= {
            f"{name}_cm": cm,
            f"{name}_low_cm": cm - half_width_cm,
            f"{name}_high_cm": cm + half_width_cm,
        }
    return row


def sample_people(count, seed):
    """Return rows of estimates with a std of 3 cm, and the true chests."""
    rng = np.random.default_rng(seed)
    estimates_cm = rng.uniform(88, 114, count).round(1)
    rows = [make_row(f"p{index}", 4.9, chest=cm) for index, cm in enumerate(estimates_cm)]
    return rows, estimates_cm + rng.normal(0, 3, count)


def find_sizes(chests_cm, sizers):
    return np.array([size_row({"chest_cm": cm}, sizers)["size"] for cm in chests_cm])


def learn_chart(write_table, directory, offset_cm, count):
    """Run `exchanges` for a shirt that runs `offset_cm` small, and return both charts' sizers."""
    chart, (rows, true_cm) = write_table("shirt.csv", SHIRT), sample_people(count, seed=1)
    kept_sizes = find_sizes(true_cm + offset_cm, load_sizers(chart))
    write_rows(rows, directory / "results.csv")
    write_rows(
        [
            {"id": r["id"], "Kept size": str(s).lower()}
            for r, s in zip(rows, kept_sizes, strict=True)
        ],
        directory / "kept.csv",
    )
    run = run_cli(
        "exchanges",
        directory / "results.csv",
        "--kept",
        directory / "kept.csv",
        "--chart",
        chart,
        "-o",
        directory / "new",
    )
    assert run.exit_code == 0, run.output
    return load_sizers(chart), load_sizers(directory / "new" / "shirt.csv")


@pytest.mark.parametrize("offset_cm", [5, 0, -5])
def test_sixty_kept_sizes_give_new_people_the_hit_rate_of_a_true_chart(
    write_table, tmp_path, offset_cm
):
    printed, adjusted = learn_chart(write_table, tmp_path, offset_cm, 60)
    rows, true_cm = sample_people(400, seed=2)
    estimates_cm = np.array([row["chest_cm"] for row in rows])
    true_sizes = find_sizes(true_cm + offset_cm, printed)
    best_rate = np.mean(find_sizes(estimates_cm + offset_cm, printed) == true_sizes)
    assert np.mean(find_sizes(estimates_cm, adjusted) == true_sizes) > best_rate - 0.02
    assert (
        not offset_cm or np.mean(find_sizes(estimates_cm, printed) == true_sizes) < best_rate - 0.15
    )


def test_few_people_move_the_chart_less(write_table, tmp_path):
    def learn_shift_cm(count):
        (adjusted,) = learn_chart(write_table, tmp_path, 5, count)[1]
        return 94 - adjusted.charts[None].ranges_cm["M"]["chest"][0]

    assert 0 < learn_shift_cm(2) < 3.5 < learn_shift_cm(60) < 6.5


def test_dropping_implausible_offsets_keeps_the_posterior_of_a_sorted_table(
    load_chart, monkeypatch
):
    (shirt,) = load_chart(SHIRT)
    order = Order.from_rows([make_row(f"p{index}", chest=98) for index in range(150)], [shirt])
    kept_sizes = dict(enumerate(["S"] * 30 + ["M"] * 60 + ["L"] * 60, 1))
    actual = exchanges.learn_from_kept_sizes(order, shirt, kept_sizes)
    monkeypatch.setattr(exchanges, "MAX_LOG_POSTERIOR_DIFFERENCE", np.inf)
    expected = exchanges.learn_from_kept_sizes(order, shirt, kept_sizes)
    assert (actual.offset, actual.offset_std) == pytest.approx(
        (expected.offset, expected.offset_std)
    )


def test_the_top_up_reuses_returned_garments(write_table, tmp_path):
    rows = [make_row(name, chest=cm) for name, cm in zip("abcd", (98, 98, 106, 90), strict=True)]
    write_rows(rows, tmp_path / "results.csv")
    kept = write_table("kept.csv", "id,kept_size_shirt | a,L | b,M | c,XL | d, | stranger,M")
    options = "--chart", write_table("shirt.csv", SHIRT), "-o", tmp_path / "new"
    run = run_cli(
        "exchanges",
        tmp_path / "results.csv",
        "--kept",
        kept,
        *options,
        "--order",
        tmp_path / "top-up.csv",
    )
    assert "1 of 3 kept the ordered size (33%)" in run.stdout
    assert (tmp_path / "top-up.csv").read_text("utf-8-sig").split()[1:] == ["shirt,,XL,1"]


@pytest.mark.parametrize(
    ("kept", "cause"),
    [
        ("id,kept_size | a,Q", "row 2: 'Q' is not in the chart"),
        ("id,kept_size | a,M | a,L", "a is listed with two sizes"),
        ("id,kept_size_hat | a,M", "names no one garment"),
        ("id,size | a,M", "no column kept_size"),
        ("id,kept_size | b,M", "no kept size for any id"),
    ],
)
def test_bad_kept_sizes_are_refused(write_table, tmp_path, kept, cause):
    write_rows([make_row("a", chest=98)], tmp_path / "results.csv")
    run = run_cli(
        "exchanges",
        tmp_path / "results.csv",
        "--kept",
        write_table("kept.csv", kept),
        "-o",
        tmp_path / "new",
    )
    assert run.exit_code == 2 and cause in run.stderr and not (tmp_path / "new").exists()


def test_the_original_chart_is_never_overwritten(write_table, tmp_path):
    write_rows([make_row("a", chest=98)], tmp_path / "results.csv")
    chart, kept = write_table("shirt.csv", SHIRT), write_table("kept.csv", "id,kept_size | a,L")
    run = run_cli(
        "exchanges", tmp_path / "results.csv", "--kept", kept, "--chart", chart, "-o", tmp_path
    )
    assert run.exit_code == 2 and chart.read_text() == SHIRT.replace(" | ", "\n")


@pytest.mark.parametrize(
    "name",
    ["uniforms/jacket", "uniforms/blouse", "uniforms/trousers", "sizes/shirt", "sizes/trousers"],
)
def test_a_written_chart_reads_back_the_same(demo_directory, tmp_path, name):
    sizers = load_sizers(demo_directory.parent / f"{name}.csv")
    write_rows(list(iter_chart_rows(sizers)), tmp_path / "chart.csv")
    for sizer, copy in zip(sizers, load_sizers(tmp_path / "chart.csv"), strict=True):
        assert (copy.garment, copy.charts.keys()) == (sizer.garment, sizer.charts.keys())
        for sex, chart in sizer.charts.items():
            assert copy.charts[sex].sizes == chart.sizes
            for measurement, limits_cm in chart.limits_cm.items():
                assert copy.charts[sex].limits_cm[measurement] == pytest.approx(limits_cm, abs=0.02)


def test_the_person_on_a_limit_ranks_first_with_the_deciding_tape(load_chart):
    shirt = load_chart("Size,Chest,Neck | M,94-102,36-42 | L,102-110,42-48 | XL,110-118,48-54")
    rows = [
        make_row("sure", 1.5, chest=98, neck=39),
        make_row("chest", 5, chest=101.9) | make_row("chest", 1, neck=38),
        make_row("neck", 1.5, chest=98, neck=41.5),
    ]
    steps = rank_next_steps(Order.from_rows(rows, shirt))
    assert [(step.row["id"], step.action) for step in steps] == [
        ("chest", "tape the chest"),
        ("neck", "tape the neck"),
    ]
    assert steps[0].gain == pytest.approx(0.42, abs=0.05)


def test_the_workbook_names_the_actions_and_min_probability_excludes(tmp_path):
    rows = [make_row("wide", 11, chest=101), make_row("narrow", 2, chest=98)]
    write_rows(rows, tmp_path / "results.csv")
    run_cli(
        "size",
        tmp_path / "results.csv",
        "--order",
        tmp_path / "order.xlsx",
        "--min-probability",
        0.6,
    )
    workbook = openpyxl.load_workbook(tmp_path / "order.xlsx")
    assert [line[0] for line in workbook["Packing list"].values][1:] == ["narrow"]
    assert list(workbook["Not counted"].values)[1][-2] == "low probability"
    (step,) = list(workbook["Next steps"].values)[1:]
    assert (step[0], step[-4], step[-2]) == ("wide", "tape the chest", "retake")
    assert step[-3] > step[-1] > 0.1


def test_a_womens_chart_means_the_narrowest_waist_and_ignores_a_belt_girth(load_chart):
    chart = load_chart(
        "Women's trousers | Size,Waist,Hip | 10,71,96 | 12,75,100 | 14,80,105 | 18,90,115"
    )
    woman = {"sex": "female", "waist_cm": 79, "natural_waist_cm": 75, "hip_cm": 99}
    assert size_row(woman, chart)["size"] == "12"
    assert size_row(woman | {"trouser_waist_tape_cm": 89}, chart)["size"] == "12"
