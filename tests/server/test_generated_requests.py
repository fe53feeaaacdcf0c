"""Schemathesis writes requests from the OpenAPI document, valid and not."""

from collections import Counter

import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from tests.server.running import serving

# With small ids, a request reaches the network 1 and the clustering 2 that every experiment here has.
_REAL_IDS = {"network": 1, "clustering": 2, "other": 2, "id": 2}
_N_REQUESTS_A_METHOD, _N_OTHER_REQUESTS = 2, 20


def test_no_request_gives_a_server_error(tmp_path):
    statuses = Counter()
    with serving(tmp_path, "--workers", 1, "--job-time", "5s") as server, server.http() as http:
        schema = schemathesis.openapi.from_dict(http.get("/openapi.json").json())
        client = server.client()
        for operation in (each.ok() for each in schema.get_all_operations()):
            with client.experiment() as experiment:
                experiment.select_network("florentine_families")
                experiment.leiden()
                for mode in GenerationMode:
                    statuses += _send_generated(operation, mode, server.url, experiment.token)
        assert "Traceback" not in server.log.read_text()  # Nor did a job fail in an unforeseen way.
    assert statuses.keys() >= {200, 201, 204, 404, 422}


def _send_generated(operation, mode, url, token):
    statuses = Counter()
    if mode == GenerationMode.NEGATIVE and not list(operation.iter_parameters()):
        return statuses
    is_one_of_many = "/runs/" in operation.path or "/scores/" in operation.path

    @settings(
        max_examples=_N_REQUESTS_A_METHOD if is_one_of_many else _N_OTHER_REQUESTS, phases=[Phase.generate]
    )
    @given(operation.as_strategy(generation_mode=mode), st.sampled_from([True, True, True, False]))
    def send(case, with_real_ids):
        for values in (case.query, case.path_parameters) if with_real_ids else ():
            values.update({name: _REAL_IDS[name] for name in values.keys() & _REAL_IDS.keys()})
        case.headers = {"Authorization": f"Bearer {token}"}
        response = case.call_and_validate(
            base_url=url, checks=[not_a_server_error], timeout=90, allow_redirects=False, proxies={"http": ""}
        )
        statuses[response.status_code] += 1

    send()
    return statuses
