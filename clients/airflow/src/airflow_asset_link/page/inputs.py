"""What a request may say. The commands' functions check the values, and these the names, types and sizes."""

# ruff: noqa: FA100 - Pydantic reads these annotations at run time, on Python 3.9 too.
from typing import Annotated, Any, Literal, Optional, Union

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt, model_validator

_FATES = "waiting, paused, running, processed, failed, lost or dismissed"


class _Filters(BaseModel):  # type: ignore[misc]
    # A mistyped dry_run must not write, nor a mistyped filter select more.
    model_config = ConfigDict(extra="forbid")

    match: Optional[str] = Field(None, description="Text in the payload, or in the asset's name or URI")
    since: Optional[str] = Field(
        None, description="A time, in UTC unless it has a zone, or an age such as 7d"
    )
    until: Optional[str] = Field(None, description="Likewise. A date includes its whole day.")


class Search(_Filters):
    fate: list[str] = Field([], description=f"Any of {_FATES}, repeated or separated by commas")
    event_ids: list[int] = Field([], max_length=1000, description="Only these events")
    cursor: Optional[int] = Field(None, ge=1, lt=2**31, description="That of the page before")
    order: Literal["oldest", "newest"] = Field("oldest", description="Which come first, by id")
    limit: int = Field(100, ge=1, le=1000, description="The most events on a page")
    extra: bool = Field(True, description="Whether to give the payloads, with their secrets masked")
    timeout_seconds: float = Field(5, ge=0, le=30, description="How long to search for one page")

    @model_validator(mode="before")  # type: ignore[untyped-decorator]
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        fates = [fate.strip() for each in given.get("fate", ()) for fate in each.split(",") if fate.strip()]
        return {name: value for name, value in {**given, "fate": fates}.items() if value != ""}


class Change(_Filters):
    # An empty list would select as if there were none.
    fate: Union[str, Annotated[list[str], Field(min_length=1)], None] = Field(None, description=_FATES)
    event_ids: Optional[list[StrictInt]] = Field(None, min_length=1, max_length=100_000, fail_fast=True)
    failed: StrictBool = Field(False, description='The same as the fate "failed"')
    finding: Optional[str] = Field(None, description="One of the audit's findings, as its advice names it")
    dry_run: StrictBool = Field(False, description="Say what would happen, and change nothing")
    timeout_seconds: float = Field(60, gt=0, le=60, description="For each statement, and for the change")


class Requeue(Change):
    again: StrictBool = Field(False, description="Deliver the selected events once more")
    uncertain: StrictBool = Field(False, description="Also those of a pause, and those not certainly lost")


class Dismiss(Change):
    note: Optional[str] = Field(None, description="Why")
    undo: StrictBool = Field(False, description="Take those dismissals back")


def first_mistake(error: Any) -> str:
    """Of a validation error, without the input, which may be long."""
    mistake = error.errors()[0]
    names = [part for part in mistake["loc"] if isinstance(part, str)]
    return f"{names[:2][-1][:80]}: {mistake['msg']}"
