"""Personal links, and the organiser's page."""

import io
import re
from types import SimpleNamespace
from urllib.parse import urlsplit

import cv2
import numpy as np
import openpyxl
import pytest
from bs4 import BeautifulSoup

from anthropometry.batch import measure_folder
from anthropometry.core.errors import InputError
from anthropometry.io.tables.results import read_rows
from anthropometry.web.team import read_members
from tests.web.browsing import expect, get_button, open_page
from tests.web.client import post_measure, run_server, send_request

ROSTER = """Staff no;Name;Height (cm);Gender;size_override
007;Ada <i>One</i>;;F;
8;Bo Two;181,5;M;XXL
9;Cy Three;;;
10;Di Four;;;
"""


def fetch_page(url):
    return BeautifulSoup(send_request("GET", url).data, "html.parser")


def fetch_summary(server):
    while "Still reading" in (page := fetch_page(server.url)).text:
        pass
    return page


def read_lists(page):
    return {id_: [th.text for th in page.select(f"#{id_} tbody th")] for id_ in ("done", "retakes")}


def read_order(page):
    return [[td.text for td in line.select("td")] for line in page.select("#order tbody tr")]


def fetch_links(server):
    cards = fetch_page(server.url + "links").select(".card")
    return {card.b.text: card.a["href"] for card in cards}


@pytest.fixture(scope="module")
def team(tmp_path_factory, demo_subjects):
    """Two people are saved and one is rejected. Then a row is added and the server restarts."""
    root = tmp_path_factory.mktemp("team")
    roster, directory = root / "staff.csv", root / "saved"
    roster.write_text(ROSTER, "utf-8")
    options = ["--host", "127.0.0.1", "--roster", str(roster), "--id-column", "Staff no"]
    with run_server(*options, "--save", str(directory)) as first:
        links = fetch_links(first)
        ada, bo, cy, _ = links.values()
        rows = [
            post_measure(url, subject).json()["row"]
            for url, subject in ((ada, demo_subjects[0]), (bo, demo_subjects[1]))
        ]
        side = ("f.jpg", demo_subjects[2].side.read_bytes())
        post_measure(cy, demo_subjects[2], front=side, weight=None)
    results = measure_folder(directory, jobs=1)
    roster.write_text(ROSTER.replace("007;", "1;Late;;;\n007;"), "utf-8")
    port = str(urlsplit(first.url).port)
    with run_server(*options, "--save", str(directory), "--port", port) as server:
        yield SimpleNamespace(
            first=first, server=server, links=links, rows=rows, results=results, directory=directory
        )


def test_links_and_certificate_survive_a_restart(team):
    assert team.server.output.replace("the 5", "the 4") == team.first.output
    assert team.links.items() < fetch_links(team.server).items()
    assert len(set(team.links.values())) == 4


def test_the_saved_directory_matches_the_page_results(team):
    columns = ["id", "size", "chest_cm"]
    expected = [{column: row[column] for column in columns} for row in team.rows]
    assert team.results[columns].to_dict("records") == expected
    assert [expected[0]["id"], expected[1]["size"]] == ["007", "XXL"]


def test_a_link_reaches_only_its_own_row(team, demo_subjects):
    bo = team.links["Bo Two (8)"]
    page = fetch_page(bo)
    assert page.select_one("[name=height]")["value"] == "181.5"
    assert "Bo Two" in page.text and "Ada" not in page.text
    assert send_request("GET", bo + "links").status == 404
    assert send_request("GET", bo.rstrip("/") + "x/").status == 403
    assert post_measure(team.server.url, demo_subjects[0]).status == 404
    before = (team.directory / "roster.csv").read_bytes()
    as_ada = post_measure(
        bo, demo_subjects[0], name="007", earlier="007", replaces="007", is_new="yes"
    ).json()
    assert (as_ada["saved_as"], as_ada["row"]["id"]) == (None, "8")
    assert re.findall(r'"replace" value="(.*?)"', as_ada["html"]) == ["8"]
    assert (team.directory / "roster.csv").read_bytes() == before


def test_the_organiser_sees_who_is_done_and_the_order(team):
    page = fetch_summary(team.server)
    assert read_lists(page) == {
        "done": ["Ada <i>One</i> (007)", "Bo Two (8)"],
        "retakes": ["Cy Three (9)"],
    }
    assert [item.text for item in page.select("#to-come li")] == ["Late (1)", "Di Four (10)"]
    order = [line[2:4] for line in read_order(page)]
    assert ["XXL", "1"] in order
    assert sum(int(count) for _, count in order) == 2


@pytest.fixture(scope="module")
def uniform_team(tmp_path_factory):
    """A list of only ids and names, and unisex charts. Three people send a height and a weight."""
    root = tmp_path_factory.mktemp("uniform")
    files = {
        "team.csv": "Staff no,Name\n001,Ada One\n002,Bo Two\n003,Cy Three\n",
        "polo.csv": "Size,Neck (cm)\nM,28-47\nL,47-55\n",
        "belt.csv": "Size,Belt (cm)\nA,60-90\nB,90-120\n",
    }
    for name, text in files.items():
        (root / name).write_text(text)
    options = ["--roster", root / "team.csv", "--id-column", "Staff no", "--save", root / "saved"]
    with run_server(*options, "--chart", root / "polo.csv", "--chart", root / "belt.csv") as server:
        server.links, server.directory = list(fetch_links(server).values()), root / "saved"
        for link, sex, belt in zip(server.links, "fmm", ("80", "85", ""), strict=True):
            post_details(link, sex=sex, tape_belt=belt)
        yield server


def post_details(link, **fields):
    fields = {"height": "170", "weight": "70 kg"} | fields
    return send_request("POST", link + "measure", fields=fields).json()


def test_the_pages_totals_are_the_workbooks(uniform_team):
    lines = read_order(page := fetch_summary(uniform_team))
    assert [line[:4] for line in lines] == [["Polo", "", "M", "3"], ["Belt", "", "A", "2"]]
    download = send_request("GET", uniform_team.url + page.find("a", string="Workbook")["href"])
    workbook = openpyxl.load_workbook(io.BytesIO(download.data))
    _, *rows, _ = workbook["Order"].values
    assert [
        [row[0].title(), *(str(x or "") for x in row[1:4]), str(row[4])] for row in rows
    ] == lines
    assert list(workbook["Not counted"].values)[1][:3] == ("003", "Cy Three", "belt")
    assert page.text.count("no check on real people") == 1


def test_someone_with_an_unsized_garment_is_named_with_the_reason(uniform_team):
    page = fetch_summary(uniform_team)
    assert read_lists(page) == {
        "done": ["Ada One (001)", "Bo Two (002)"],
        "retakes": ["Cy Three (003)"],
    }
    assert "No size without the belt" in page.select_one("#retakes").text
    html = post_details(uniform_team.links[2], sex="m", earlier="003")["html"]
    assert ('name="tape_belt"' in html, html.count("no check on real people")) == (True, 1)


def test_a_spreadsheets_edits_reach_the_organiser_and_the_member(uniform_team):
    roster = uniform_team.directory / "roster.csv"
    header, *rows = roster.read_text("utf-8-sig").replace("height_cm", "Height (cm)").splitlines()
    edited_rows = [
        f"{row.lstrip('0')},{size}" for row, size in zip(rows, ("L", "", ""), strict=True)
    ]
    roster.write_text("\n".join([f"{header},size_override", *edited_rows]))
    page = fetch_summary(uniform_team)
    assert page.h1.text == "2 of 3 are done"
    assert ["Polo", "", "L", "1"] in [line[:4] for line in read_order(page)]
    assert post_details(uniform_team.links[0], sex="f")["row"]["size_polo"] == "L"

    edited = roster.read_text()
    roster.write_text(edited.replace("front", "snap"))
    assert "has no column for the front" in fetch_page(uniform_team.url).select_one(".problem").text
    roster.write_text(edited)


def test_the_organiser_erases_a_person_after_seeing_what_goes(uniform_team, browser):
    assert send_request("POST", uniform_team.links[0] + "erase?id=002").status == 404
    with open_page(browser, uniform_team.url) as page:
        page.get_by_role("link", name="Erase Bo Two").click()
        expect(page.get_by_role("listitem")).to_contain_text("roster.csv")
        assert "Bo Two (002)" in read_lists(fetch_summary(uniform_team))["done"]
        get_button(page, "Erase for good").click()
        page.get_by_role("link", name="Back").click()
        expect(page.locator("#to-come")).to_have_text("Bo Two (002)")
    assert [row["id"] for row in read_rows(uniform_team.directory / "roster.csv")] == ["001", "003"]


def test_the_sheet_says_when_its_links_are_local(team):
    assert "on this computer only" in fetch_page(team.server.url + "links").text
    headers = {"Host": "office.example"}
    assert (
        b"computer only" not in send_request("GET", team.server.url + "links", headers=headers).data
    )


def test_a_printed_code_holds_its_link(team, browser):
    with open_page(browser, team.server.url, 720, 1000) as page:
        page.get_by_role("link", name="Print").click()
        page.emulate_media(media="print")
        card = page.locator(".card", has_text="Bo Two").screenshot()
    image = cv2.imdecode(np.frombuffer(card, np.uint8), cv2.IMREAD_GRAYSCALE)
    decoded = cv2.QRCodeDetector().detectAndDecode(cv2.resize(image, None, fx=3, fy=3))[0]
    assert decoded == team.links["Bo Two (8)"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id\nAda\nada\n", "row 3: The id is repeated"),
        ("id,sex\n,f\n", "row 2: The id is missing"),
        ("id,height_cm\nAda,17\n", "row 2: The height '17'"),
        ("id,chest_cm\nAda,\nBo,wide\n", "row 3: .*'wide'"),
        ("id\n", "lists nobody"),
    ],
)
def test_an_invalid_roster_is_rejected_before_links_are_issued(tmp_path, text, cause):
    (roster := tmp_path / "team.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        read_members(roster)
