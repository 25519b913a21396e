"""The JSON API."""

import asyncio
import http.client
import os
import re
import ssl
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import schemathesis
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance
from starlette.exceptions import HTTPException

import anthropometry
from anthropometry.commands import main
from anthropometry.web.form import MAX_UPLOAD_MB
from anthropometry.web.workers import MAX_REQUESTS_PER_WORKER, WorkerPool
from tests.web.client import SHOP_ORIGIN, post_measure, send_request

CHART_TEXT = "Size,Chest (cm)\nSmall,80-100\nLarge,100-130\n"
PERSON_FIELDS = {"height": "175", "weight": "90", "sex": "male"}


def call_api(server, path, method="POST", headers=None, **options):
    key = re.search(r"the key (\S+)", server.output)
    headers = ({"Authorization": f"Bearer {key[1]}"} if key else {}) | (headers or {})
    url = f"{server.origin}/api/v1/{path}"
    return send_request(method, url, headers=headers, **options)


def build_photo_fields(subject):
    photos = {"front": subject.front, "side": subject.side}
    fields = {role: (path.name, path.read_bytes()) for role, path in photos.items()}
    person = subject.person
    return fields | {"height": person.height_cm, "weight": str(person.weight_kg), "sex": person.sex}


def test_photos_give_the_python_result_and_the_pages_values(local_server, demo_subjects):
    subject, person = demo_subjects[3], demo_subjects[3].person
    fields = build_photo_fields(subject) | {"height": str(person.height_cm), "tape": "hip=42in"}
    actual = call_api(local_server, "measure", fields=fields).json()
    expected = anthropometry.measure(
        subject.front,
        subject.side,
        height_cm=person.height_cm,
        weight_kg=person.weight_kg,
        sex=person.sex,
        tape_cm={"hip": "42 in"},
    ).to_dict()
    assert actual.keys() == expected.keys()
    for key in ("basis", "person", "flags", "size", "size_probability", "model_digest"):
        assert actual[key] == expected[key]
    assert actual["measurements"]["waist"] == pytest.approx(expected["measurements"]["waist"])
    row = post_measure(local_server.url, subject, tape_hip="42", unit_hip="in").json()["row"]
    assert row["waist_cm"] == round(actual["measurements"]["waist"]["value_cm"], 1)


@pytest.mark.parametrize(
    ("fields", "arguments"),
    [
        ({}, {}),
        ({"tape": '{"Bust": 104, "waist": "37 in"}'}, {"tape_cm": {"chest": 104, "waist": "37in"}}),
        ({"chart": "en13402-women", "fit": "slim"}, {"chart": "en13402-women", "fit": "slim"}),
        ({"age": "12"}, {"age": 12}),
    ],
)
def test_height_and_weight_give_the_python_result(local_server, fields, arguments):
    expected = anthropometry.measure(height_cm=175, weight_kg=90, sex="male", **arguments).to_dict()
    actual = call_api(local_server, "measure", fields=PERSON_FIELDS | fields).json()
    for key in ("status", "basis", "person", "message", "sizes"):
        assert actual[key] == expected[key]


def test_each_request_may_bring_its_own_charts(local_server, demo_directory):
    trousers = (demo_directory.parent / "sizes" / "trousers.csv").read_bytes()
    charts = [("chart", ("../Polo shirt.npz", CHART_TEXT)), ("chart", ("trousers.csv", trousers))]
    result = call_api(local_server, "measure", fields=[*PERSON_FIELDS.items(), *charts]).json()
    assert list(result["sizes"]) == ["polo_shirt", "trousers"]
    assert result["sizes"]["polo_shirt"]["size"] == "Large"
    assert list(call_api(local_server, "measure", fields=PERSON_FIELDS).json()["sizes"]) == [
        "en13402"
    ]


def test_a_chart_name_is_never_a_path_on_the_server(local_server, tmp_path):
    (path := tmp_path / "shirt.csv").write_text(CHART_TEXT)
    response = call_api(
        local_server, "size", json={"measurements": {"chest": 90}, "chart": str(path)}
    )
    assert (response.status, response.json()["field"]) == (422, "chart")


@pytest.mark.parametrize(
    ("body", "size", "basis"),
    [
        ({"measurements": {"chest": 98}, "sex": "male"}, "M", "tape"),
        ({"measurements": {"Bust": "41 in"}, "chart": CHART_TEXT}, "Large", "tape"),
        ({"measurements": {"chest": 98}}, None, "tape"),
        ({"measurements": {}, "height": 175, "weight": "200 lb", "sex": "male"}, "L", "roster"),
        ({"measurements": {"belt": 85}, "chart": "Size,Belt (cm)\nA,70-80\nB,80-90"}, "B", None),
    ],
)
def test_known_measurements_are_sized(local_server, body, size, basis):
    result = call_api(local_server, "size", json=body).json()
    assert (result["size"], result["basis"]) == (size, basis)


def test_an_earlier_result_is_sized_again_with_its_intervals(local_server):
    measured = call_api(local_server, "measure", fields=PERSON_FIELDS).json()
    body = {"measurements": measured["measurements"], "sex": "male"}
    assert call_api(local_server, "size", json=body).json()["sizes"] == measured["sizes"]
    assert measured["size_probability"] < 0.9


@pytest.mark.parametrize(
    ("changes", "field", "cause"),
    [
        ({"height": None}, "height", "required"),
        ({"height": "17"}, "height", "outside 100 to 250"),
        ({"height": "5'7", "weight": "150"}, "weight", "kg or lb"),
        ({"weight": None}, "front", "or give the weight"),
        ({"weight_kg": "70"}, "weight_kg", "no such field"),
        ({"sex": "1"}, "sex", "female or male"),
        ({"front": ("f.jpg", b"text")}, "front", "not a JPEG"),
        ({"front": "photo.jpg"}, "front", "file"),
        ({"tape": "waist"}, "tape", "waist=84"),
        ({"tape": "wasit=84"}, "tape", "no such measurement"),
        ({"tape": "waist=33"}, "tape", "Check its unit"),
        ({"tape": '{"bust": 90, "chest": 91}'}, "tape", "two values"),
        ({"chart": ("shirt.csv", b"Size,Colour\nM,red")}, "chart", "not a size chart"),
        ({"fit": "baggy"}, "fit", "slim"),
        ({"labels": "US"}, "labels", "sent with the request"),
    ],
)
def test_an_invalid_form_field_is_named(local_server, changes, field, cause):
    fields = {name: value for name, value in (PERSON_FIELDS | changes).items() if value}
    response = call_api(local_server, "measure", fields=fields)
    assert (response.status, response.json()["field"]) == (422, field)
    assert cause in response.json()["message"]


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ('{"measurements": {"chest": "wide"}}', 422, "measurements.chest"),
        ('{"measurements": {"chest": NaN}}', 422, "measurements.chest"),
        ('{"measurements": {"chest": true}}', 422, "measurements.chest"),
        ('{"measurements": {"chest": {"value_cm": 90, "low_cm": 95}}}', 422, "measurements.chest"),
        ('{"measurements": {"\\ud800": 90}}', 422, "measurements.?"),
        ('{"measurements": {}}', 422, "measurements"),
        ('{"measurements": {"chest": 90}, "weight": 5}', 422, "weight"),
        ("{", 400, None),
        ("[]", 400, None),
    ],
)
def test_an_invalid_json_field_is_named(local_server, body, status, field):
    response = call_api(
        local_server, "size", body=body, headers={"Content-Type": "application/json"}
    )
    assert (response.status, response.json()["field"]) == (status, field)


@pytest.mark.parametrize("path", ["/measure", "/size", "/health"])
def test_requests_generated_from_the_schema_get_documented_responses(local_server, path):
    schema = schemathesis.openapi.from_url(f"{local_server.origin}/api/v1/openapi.json")
    (operation,) = schema[path].values()
    modes = schemathesis.GenerationMode

    @settings(max_examples=5 if path == "/health" else 40, suppress_health_check=list(HealthCheck))
    @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in modes), st.data())
    def check_response(case, data):
        # Random text is rarely a height, so most cases get valid fields, to reach the later ones.
        if isinstance(case.body, dict):
            valid_fields = PERSON_FIELDS | (
                {"measurements": {"chest": 99}} if path == "/size" else {}
            )
            case.body = case.body | {
                name: value for name, value in valid_fields.items() if data.draw(st.integers(0, 4))
            }
        checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
        case.call_and_validate(checks=checks)

    check_response()


def test_beyond_loopback_every_route_needs_the_key(collection_server):
    page_token = urlsplit(collection_server.url).path.strip("/")
    for method, path in (("GET", "health"), ("GET", "openapi.json"), ("POST", "measure")):
        for value in ("", f"Bearer {page_token}", "Bearer é"):
            response = call_api(collection_server, path, method, {"Authorization": value})
            assert (response.status, response.json()["field"]) == (401, "Authorization")
    assert call_api(collection_server, "health", "GET").json()["garments"] == ["en13402"]


@pytest.mark.parametrize("header", ["Origin", "Host"])
def test_on_loopback_other_sites_are_rejected(local_server, header):
    response = call_api(local_server, "health", "GET", {header: "https://shop.example"})
    assert (response.status, response.json()["field"]) == (403, header)


def test_only_a_listed_origin_may_call_the_api_and_none_the_page(collection_server):
    preflight = {"Access-Control-Request-Method": "POST", "Authorization": ""}
    preflight["Access-Control-Request-Headers"] = "authorization,content-type"
    for origin, status in ((SHOP_ORIGIN, 200), ("https://other.example", 403)):
        headers = {"Origin": origin}
        for response in (
            call_api(collection_server, "size", "OPTIONS", headers | preflight),
            call_api(collection_server, "health", "GET", headers),
        ):
            allowed_origin = response.headers.get("Access-Control-Allow-Origin")
            assert (response.status, allowed_origin) == (status, origin if status == 200 else None)
    assert send_request("GET", collection_server.url, headers={"Origin": SHOP_ORIGIN}).status == 403


def test_a_wildcard_is_not_an_origin():
    run = CliRunner().invoke(main, ["serve", "--allow-origin", "*"])
    assert (run.exit_code, "is not an origin" in run.stderr) == (2, True)


def test_the_api_saves_nothing_even_where_the_page_does(collection_server, demo_subjects):
    def list_files():
        return {path: path.stat().st_mtime_ns for path in collection_server.directory.rglob("*")}

    before, fields = list_files(), build_photo_fields(demo_subjects[0]) | {"height": "179"}
    assert call_api(collection_server, "measure", fields=fields).json()["basis"] == "front+side"
    assert list_files() == before


def test_an_oversized_upload_is_rejected_whether_or_not_it_states_its_length(local_server):
    headers = {"Content-Type": "application/json"}
    declared_length = {"Content-Length": str(MAX_UPLOAD_MB * 10**6 + 1)}
    for response in (
        call_api(local_server, "measure", headers=headers | declared_length, body=b"-"),
        call_api(local_server, "size", headers=headers, body=iter([b" " * 10**6] * 3)),
    ):
        assert (response.status, response.json()["field"]) == (413, "Content-Length")


def test_a_full_queue_rejects_at_once_and_then_recovers(collection_server):
    address = "127.0.0.1", urlsplit(collection_server.url).port
    context = ssl.create_default_context(cadata=ssl.get_server_certificate(address))
    path = urlsplit(collection_server.url).path + "measure"
    headers = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": "100"}
    with ExitStack() as connections:
        for _ in range(MAX_REQUESTS_PER_WORKER):  # uploads that stay incomplete
            connection = http.client.HTTPSConnection(*address, context=context)
            connections.enter_context(closing(connection)).request("POST", path, b"", headers)
        assert call_api(collection_server, "health", "GET").status == 200
        response = call_api(collection_server, "measure", fields=PERSON_FIELDS)
        assert (response.status, response.headers["Retry-After"]) == (503, "2")
        assert "busy" in response.json()["message"]
    assert call_api(collection_server, "measure", fields=PERSON_FIELDS).status == 200


def test_a_live_frame_overtakes_queued_requests(collection_server, demo_subjects):
    def post_frame():
        frame = {"role": "front", "frame": fields["front"]}
        return send_request("POST", collection_server.url + "frame", fields=frame).status

    fields = build_photo_fields(demo_subjects[0]) | {"height": "179"}
    post_frame()  # starts the frames' worker
    with ThreadPoolExecutor(6) as pool:
        requests = [
            pool.submit(call_api, collection_server, "measure", fields=fields) for _ in range(6)
        ]
        next(as_completed(requests))
        assert post_frame() == 200
        assert sum(not request.done() for request in requests) >= 2


def test_the_pool_grows_to_its_maximum_and_replaces_a_dead_worker():
    async def is_disconnected():
        return False

    async def run_jobs():
        request = SimpleNamespace(is_disconnected=is_disconnected)
        process_ids = set()
        async with asyncio.timeout(120):
            while len(process_ids) < 2:
                jobs = [pool.run(request, lambda _: os.getpid()) for _ in range(4)]
                process_ids |= set(await asyncio.gather(*jobs))
                await asyncio.sleep(0.1)
        with pytest.raises(HTTPException, match="503"):
            await pool.run(request, lambda _: os._exit(1))
        return process_ids, await pool.run(request, lambda service: service.name)

    pool = WorkerPool(SimpleNamespace(warm_up=int, name="stub"), 2)
    with closing(pool), ThreadPoolExecutor() as executor:  # Playwright has the main thread's loop
        process_ids, name = executor.submit(asyncio.run, run_jobs()).result()
    assert (len(process_ids - {os.getpid()}), name) == (2, "stub")
