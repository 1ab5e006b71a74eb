"""Prints the signature that Baidu's SDK gives each recorded request, and sends the reads again.

The SDK has no CCE client, so this uses the signer and transport that all its clients share.
"""

import copy
import json
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

from baidubce.auth import bce_v1_signer
from baidubce.auth.bce_credentials import BceCredentials
from baidubce.bce_client_configuration import DEFAULT_CONFIG, BceClientConfiguration
from baidubce.http import bce_http_client, handler

CONFIG = json.loads(Path(sys.argv[1]).read_text())
KEYS = BceCredentials(CONFIG["AccessKeyID"], CONFIG["SecretAccessKey"])
SETTINGS = copy.deepcopy(DEFAULT_CONFIG)
SETTINGS.merge_non_none_values(BceClientConfiguration(KEYS, CONFIG["Endpoint"]))


def headers(request: dict[str, Any], *names: str) -> dict[bytes, bytes]:
    return {name.encode(): request["headers"][name].encode() for name in names}


def sign(request: dict[str, Any]) -> str:
    signed = headers(request, "content-type", "host", "x-bce-date", "x-bce-security-token")
    time = int(datetime.fromisoformat(request["headers"]["x-bce-date"]).timestamp())
    method, path = request["method"].encode(), request["path"].encode()
    return bce_v1_signer.sign(
        KEYS, method, path, signed, request["query"], time, headers_to_sign=list(signed)
    ).decode()


def read_again(request: dict[str, Any]) -> None:
    bce_http_client.send_request(
        SETTINGS,
        bce_v1_signer.sign,
        [handler.parse_error, handler.parse_json],
        b"GET",
        request["path"].encode(),
        None,
        headers(request, "content-type", "x-bce-security-token"),
        request["query"],
    )


REQUESTS = json.loads(sys.argv[2])
for recorded in REQUESTS.values():
    if recorded["method"] == "GET":
        read_again(recorded)
print(json.dumps({name: sign(request) for name, request in REQUESTS.items()}))
