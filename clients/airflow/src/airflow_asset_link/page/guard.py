"""Refuses, before its body is read, a POST that is too large or that another site may have sent."""

from __future__ import annotations

from typing import Any
from urllib.parse import urlsplit

from airflow.configuration import conf
from fastapi import Request

from airflow_asset_link.page.http_api import as_json

_MOST_BYTES = 2_000_000


def refusal_of(request: Request) -> Any:
    """An answer, or None if the request may go on."""
    headers = request.headers
    if request.method != "POST":
        return None
    if _is_from_another_site(request):
        return as_json({"detail": "Another site may not post here."}, 403)
    # No form can send this type, so it also stops a browser that names no origin.
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return as_json({"detail": "Send the body as application/json."}, 415)
    if "content-length" not in headers or "transfer-encoding" in headers:
        return as_json({"detail": "Send the body with a Content-Length."}, 411)
    if int(headers["content-length"]) > _MOST_BYTES:
        return as_json({"detail": f"The body may have at most {_MOST_BYTES:,} bytes."}, 413)
    return None


def _is_from_another_site(request: Request) -> bool:
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        return bool(site != "same-origin")
    # Over plain HTTP, a browser sends only its origin. A script sends neither.
    configured = urlsplit(conf.get("api", "base_url", fallback="")).netloc
    ours = {host for host in (headers.get("host"), headers.get("x-forwarded-host"), configured) if host}
    return "origin" in headers and headers["origin"].partition("://")[2] not in ours
