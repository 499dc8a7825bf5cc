"""The endpoint's addresses, accounts and secrets."""

import os
from pathlib import Path

from pydantic import SecretStr

from egolink.files import read_text
from egolink.project.options import Options, checked
from egolink.store.settings import Connection

SECRET_VARIABLES = ("EGOLINK_PASSWORD", "EGOLINK_UPDATE_PASSWORD", "EGOLINK_ENDPOINT_TOKEN", "EGOLINK_UPDATE_TOKEN")


def _secret(variable: str, file: Path | None) -> SecretStr | None:
    text = os.environ.get(variable) or (read_text(file).rstrip("\r\n") if file else None)
    return SecretStr(text) if text else None


def connection(url: str, options: Options) -> Connection:
    values = options.model_dump(include={"auth", "user", "update_user", "ca_file", "client_cert", "client_key"}) | {
        "url": url,
        "update_url": options.update_endpoint,
        "password": _secret("EGOLINK_PASSWORD", options.password_file),
        "update_password": _secret("EGOLINK_UPDATE_PASSWORD", options.update_password_file),
        "token": _secret("EGOLINK_ENDPOINT_TOKEN", options.endpoint_token_file),
        "update_token": _secret("EGOLINK_UPDATE_TOKEN", options.update_token_file),
    }
    if not options.update_endpoint:
        # A writer's secret left in the environment is not needed, so it is not at fault.
        values = {name: value for name, value in values.items() if not name.startswith("update_")}
    return checked(Connection, values, "endpoint options")
