import hashlib
import http.client
import io
import json
import mimetypes
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import ifaddr
import PIL.Image
import pytest
import urllib3
from bs4 import BeautifulSoup
from click.testing import CliRunner
from starlette.responses import FileResponse

from anthropometry import pipeline
from anthropometry.batch import measure_folder
from anthropometry.commands import main
from anthropometry.core.capture import Person
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.result import Result
from anthropometry.io.photos import read_photo
from anthropometry.io.tables.results import build_result_row
from anthropometry.quality import definitions
from anthropometry.web import server
from anthropometry.web.app import create_app
from anthropometry.web.form import MAX_UPLOAD_MB, parse_measurements, parse_submission
from anthropometry.web.middleware import AccessPolicy
from anthropometry.web.rendering import render_template
from anthropometry.web.service import MeasurementService
from anthropometry.web.steps import build_advice
from anthropometry.web.tls import ensure_certificate
from anthropometry.web.workers import WorkerPool
from tests.web.client import post_measure, send_request


def get_address(url):
    return "127.0.0.1", urlsplit(url).port


def test_several_users_at_once_each_get_the_pipelines_result(local_server, demo_subjects):
    with ThreadPoolExecutor() as pool:
        responses = list(
            pool.map(
                lambda subject: post_measure(local_server.url, subject).json(),
                demo_subjects[:2] * 2,
            )
        )
    results = [
        pipeline.measure_pair(subject.front, subject.side, subject.person, pipeline.Options())
        for subject in demo_subjects[:2]
    ]
    expected = [round(result["waist"].value_cm, 1) for result in results]
    assert [response["row"]["waist_cm"] for response in responses] == expected * 2
    assert expected[0] != expected[1]


@pytest.mark.parametrize(
    ("changes", "field", "cause"),
    [
        ({"height": ""}, "height", "Type your height"),
        ({"height": "17"}, "height", "outside 100 to 250"),
        ({"height_unit": "ft", "feet": "5", "inches": "14"}, "height", "do not make one value"),
        ({"height_unit": "ft", "feet": "5"}, "height", "the inches, even if they are 0"),
        ({"height_unit": "ft", "feet": "5'7", "inches": "7"}, "height", "Empty the Inches box"),
        ({"height_unit": "ft", "feet": "170", "inches": "0"}, "height", "Type whole feet"),
        ({"height": "5'"}, "height", "the inches, even if they are 0"),
        ({"weight": "heavy"}, "weight", "not a number"),
        ({"height": "5'7", "weight": "150"}, "weight", "kg or lb"),
        ({"height": "170", "weight": "150"}, "weight", "kg or lb"),
        ({"front": None}, "front", "Add a front photo"),
        ({"side": ("s.jpg", b"text")}, "side", "Side photo"),
        ({"front_strokes": "[1]"}, "front", "strokes"),
    ],
)
def test_bad_input_is_explained_by_its_field(local_server, demo_subjects, changes, field, cause):
    response = post_measure(local_server.url, demo_subjects[0], **changes)
    assert (response.status, response.headers["X-Field"]) == (400, field)
    assert response.data.decode().lower().startswith(field)
    assert cause in response.data.decode()


@pytest.mark.parametrize(
    ("typed", "height_cm", "weight_kg", "units"),
    [
        ({"height": "5'7", "weight": "150 lb", "weight_unit": "kg"}, 170.18, 68.04, "in"),
        ({"height_unit": "ft", "feet": "5", "inches": "0", "weight": "55"}, 152.4, 55, "in"),
        ({"height_unit": "ft", "feet": "5'7", "inches": "", "weight": "68"}, 170.18, 68, "in"),
        ({"height_unit": "ft", "feet": "5'", "inches": '7"', "weight": "68"}, 170.18, 68, "in"),
        ({"height": "1,70", "weight": "150", "weight_unit": "kg"}, 170, 150, "cm"),
        ({"height": "170", "weight": "70"}, 170, 70, "cm"),
        ({"height": "170", "weight": "260"}, 170, 117.93, "cm"),
    ],
)
def test_units_follow_what_was_typed(demo_subjects, typed, height_cm, weight_kg, units):
    submission = parse_submission(typed, {"front": demo_subjects[0].front.read_bytes()})
    assert (submission.person.height_cm, submission.units) == (height_cm, units)
    assert submission.person.weight_kg == pytest.approx(weight_kg, abs=0.01)


@pytest.mark.parametrize("changes", [{"role": "back"}, {"state": "[1]"}, {"pitch": "steep"}])
def test_a_damaged_live_frame_is_explained(local_server, demo_subjects, changes):
    fields = {"role": "front", "frame": ("f.jpg", demo_subjects[0].front.read_bytes())} | changes
    response = send_request("POST", local_server.url + "frame", fields=fields)
    assert (response.status, b"Start the camera again" in response.data) == (400, True)


def test_a_live_frame_of_an_empty_room_gets_an_instruction(local_server):
    PIL.Image.new("RGB", (540, 720), "tan").save(wall := io.BytesIO(), "JPEG")
    fields = {"role": "front", "frame": ("f.jpg", wall.getvalue())}
    advice = send_request("POST", local_server.url + "frame", fields=fields).json()
    assert (advice["text"].startswith("Step back"), advice["should_capture"]) == (True, False)


def test_the_table_has_angles_and_tape_values_and_omits_what_is_absent():
    measurements = {
        "shoulder_slope": Marginal.from_interval(21, 18, 24),
        "waist": Marginal.from_interval(80, 76.2, 83.8),
    }
    result = Result(Person(170, tape_cm={"waist": 101.6}), MeasurementDistribution(measurements))
    row = build_result_row("Ada", result)
    html = render_template(
        "result.html", result=result, row=row, units="in", save_status=None, views={}, downloads={}
    )
    page = BeautifulSoup(html, "html.parser")
    for hidden in page.select("[hidden]"):
        hidden.decompose()
    lines = [line.get_text(" ", strip=True) for line in page.select("tbody tr")]
    assert lines == ["Waist 40.0 by tape", "Shoulder slope 21° 18°\N{EN DASH}24°"]
    assert parse_measurements({k: str(v) for k, v in row.items() if v})[0] == {"waist": 101.6}


@pytest.mark.parametrize(
    ("flag", "controls"),
    [
        (definitions.NO_TAPE.make_flag("review"), ["tape_waist"]),
        (definitions.NO_WEIGHT.make_flag("ok"), ["weight"]),
        (definitions.make_tape_conflict_flag(["hip", "neck"]), ["tape_hip", "tape_neck"]),
        (definitions.WEIGHT_MISMATCH.make_flag("failed"), ["height", "weight"]),
        (definitions.ARM_FORWARD.make_flag("ok"), ["side"]),
        (definitions.DIFFERENT_PEOPLE.make_flag("review"), ["front side"]),
        (definitions.SIDE_LEFT_OUT, []),
    ],
)
def test_what_a_flag_asks_for_is_offered_beside_it(flag, controls):
    result = Result(Person(170), flags=(flag,))
    values = {"row": build_result_row("Ada", result), "save_status": None, "views": {}}
    html = render_template("result.html", result=result, **values, **build_advice(result, [], {}))
    box = BeautifulSoup(html, "html.parser").find("p", string=flag.message).parent
    elements = box.select("[data-field], [data-action=retake]")
    assert [element.get("data-field") or element["value"] for element in elements] == controls


def test_a_cancelled_request_saves_nobody(collection_server, demo_subjects):
    photo = ("f.jpg", demo_subjects[2].front.read_bytes())
    fields = {"name": "Cancelled", "height": str(demo_subjects[2].person.height_cm), "front": photo}
    body, content_type = urllib3.encode_multipart_formdata(fields)
    ssl_context = ssl.create_default_context(
        cadata=ssl.get_server_certificate(get_address(collection_server.url))
    )
    connection = http.client.HTTPSConnection(
        *get_address(collection_server.url), context=ssl_context
    )
    path = urlsplit(collection_server.url).path + "measure"
    connection.request("POST", path, body, {"Content-Type": content_type})
    connection.close()
    # Requests are serialised, so the first has finished once this one is answered.
    assert (
        post_measure(collection_server.url, demo_subjects[3], name="Patient").json()["saved_as"]
        == "Patient"
    )
    assert not list(collection_server.directory.glob("Cancelled*"))


def test_an_upload_over_the_limit_is_rejected_before_it_is_sent(local_server):
    connection = http.client.HTTPConnection(*get_address(local_server.url), timeout=30)
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    connection.request(
        "POST", "/measure", b"-", headers | {"Content-Length": MAX_UPLOAD_MB * 10**6 + 1}
    )
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.parametrize(
    "headers", [{"Origin": "https://shop.example"}, {"Origin": "null"}, {"Host": "shop.example"}]
)
def test_other_sites_can_neither_post_nor_read(local_server, headers):
    assert send_request("GET", local_server.url, headers=headers).status == 403
    assert send_request("POST", local_server.url + "measure", headers=headers).status == 403


def test_by_default_it_is_local_keeps_nothing_and_loads_nothing_from_elsewhere(local_server):
    page = send_request("GET", local_server.url)
    assert local_server.url.startswith("http://127.0.0.1:")
    assert b"are not kept" in page.data
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in page.headers


def test_with_a_host_every_request_needs_the_token(collection_server):
    root, token = collection_server.url.rstrip("/").rsplit("/", 1)
    assert root.startswith("https://")
    assert b"will be saved" in send_request("GET", collection_server.url).data
    for path in ("/", "/static/page.js", "/measure", f"/{token[:-1]}/", f"/{token}x/", "/%C3%A9/"):
        assert (
            send_request("GET", root + path).status
            == send_request("POST", root + path).status
            == 403
        )


def test_it_prints_a_qr_code_and_its_certificates_fingerprint(collection_server):
    certificate = ssl.PEM_cert_to_DER_cert(
        ssl.get_server_certificate(get_address(collection_server.url))
    )
    assert hashlib.sha256(certificate).digest().hex(":").upper() in collection_server.output
    assert collection_server.output.count("\n") > 15


def test_an_idle_connection_does_not_block_requests(collection_server):
    with socket.create_connection(get_address(collection_server.url)):
        assert send_request("GET", collection_server.url).status == 200


def test_the_saved_directory_matches_the_page_results(collection_server, demo_subjects):
    strokes = json.dumps([{"person": True, "points": [[0.5, 0.45], [0.5, 0.5]]}])
    url, name = collection_server.url, "=<b>../Zoë"
    post_measure(url, demo_subjects[1], name=name)
    unconfirmed = post_measure(url, demo_subjects[0], name=name).json()
    assert (unconfirmed["saved_as"], "Not saved yet" in unconfirmed["html"]) == (None, True)
    extra_fields = {"front_strokes": strokes, "front_pitch": "-4.26", "side_pitch": "3"}
    retake = post_measure(url, demo_subjects[0], name=name, replaces=name, **extra_fields).json()
    namesake = post_measure(url, demo_subjects[1], name=name, is_new="yes").json()
    assert "<b>../" not in retake["html"] + unconfirmed["html"]
    results = measure_folder(collection_server.directory, jobs=1).set_index("id")
    expected = {name: retake["row"]["hip_cm"], f"{name}-2": namesake["row"]["hip_cm"]}
    assert results.loc[list(expected), "hip_cm"].to_dict() == expected
    front = collection_server.directory / results.loc[name, "front"]
    assert read_photo(front).pitch_deg == -4.3
    with PIL.Image.open(front) as saved:
        assert set(saved.getexif()) <= {PIL.ExifTags.IFD.Exif}


def test_scripts_are_served_as_scripts_whatever_the_system_registry_says(monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert FileResponse("page.js").media_type == "text/plain"
    service = MeasurementService(pipeline.Options(), [])
    create_app(service, WorkerPool(service, 1), AccessPolicy())
    assert FileResponse("page.js").media_type == "text/javascript"


@pytest.mark.parametrize("kept_fraction", [0, 0.3, 0.9])  # 0.9 cuts into the key
def test_a_damaged_generated_certificate_is_replaced(tmp_path, caplog, kept_fraction):
    fingerprint = ensure_certificate(path := tmp_path / "server.pem", ["127.0.0.1"])
    path.write_bytes(path.read_bytes()[: int(kept_fraction * path.stat().st_size)])
    assert ensure_certificate(path, ["127.0.0.1"]) != fingerprint
    assert "old fingerprint" in caplog.text
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(path)


def test_links_name_the_network_addresses(monkeypatch):
    def make_adapter(text):
        return SimpleNamespace(ips=[SimpleNamespace(ip=text, is_IPv4=True)])

    monkeypatch.setattr(
        ifaddr, "get_adapters", lambda: map(make_adapter, ["127.0.0.1", "192.0.2.7"])
    )
    assert server.get_reachable_hosts("0.0.0.0") == ["192.0.2.7"]


def test_a_busy_port_and_a_bad_certificate_are_explained(local_server, tmp_path):
    (tmp_path / "bad.pem").write_text("no")
    for options, cause in [
        (["--port", str(get_address(local_server.url)[1])], "Cannot listen"),
        (["--host", "127.0.0.1", "--cert", str(tmp_path / "bad.pem")], "PEM files"),
    ]:
        run = CliRunner().invoke(main, ["serve", *options])
        assert run.exit_code == 2
        assert cause in run.stderr
