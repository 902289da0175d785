"""Ways to watch and steer Airflow's own code."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import wraps
from inspect import getattr_static
from typing import Any

from sqlalchemy import event, false
from sqlalchemy.orm import ORMExecuteState, Session

from airflow_asset_link.compat.containment import contained

Wrapper = Callable[..., Any]
# Gets a function that runs a statement, and the statement that Airflow would run. Returns the result.
QueryHandler = Callable[[Callable[[Any], Any], Any], Any]


def wrap(target: object, method: str, wrapper: Wrapper) -> None:
    """Sends calls of a class's or an object's method to `wrapper`, with the original as its first argument."""
    declared = getattr_static(target, method) if isinstance(target, type) else None
    # A class method must go on getting the subclass that it is called on.
    original = declared.__func__ if isinstance(declared, classmethod) else getattr(target, method)

    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    replacement: Any = wraps(original)(wrapped) if isinstance(target, type) else wrapped
    if isinstance(declared, (classmethod, staticmethod)):
        replacement = type(declared)(replacement)
    setattr(target, method, replacement)


def around(target: type, method: str, hook: Callable[..., AbstractContextManager[None]]) -> None:
    """Calls the hook with the method's own arguments. If that fails, the method runs without it."""

    def wrapper(original: Wrapper, *args: Any, **kwargs: Any) -> Any:
        with ExitStack() as hooked:
            with contained(f"watch {method}"):
                hooked.enter_context(hook(*args, **kwargs))
            return original(*args, **kwargs)

    wrap(target, method, wrapper)


@contextmanager
def wrapping(target: object, wrappers: dict[str, Wrapper]) -> Iterator[None]:
    its_own = {method: vars(target).get(method) for method in wrappers if hasattr(target, method)}
    for method in its_own:
        wrap(target, method, wrappers[method])
    try:
        yield
    finally:
        for method, original in its_own.items():
            if original:
                setattr(target, method, original)
            else:
                delattr(target, method)


@contextmanager
def listening(target: object, name: str, listener: Callable[..., Any]) -> Iterator[None]:
    event.listen(target, name, listener)
    try:
        yield
    finally:
        event.remove(target, name, listener)


def airflows_caller() -> str | None:
    """The name of the function that has called a wrapped method, if that is one of Airflow's own."""
    caller = sys._getframe(2)
    while caller.f_back and caller.f_globals is globals():
        caller = caller.f_back
    return caller.f_code.co_name if caller.f_globals.get("__name__", "").startswith("airflow.") else None


def interceptor(within: str, subject: object, handle: QueryHandler) -> Wrapper:
    """
    Wraps a session's query methods, and hands over what Airflow's function `within` itself asks about `subject`.

    That is the model or column that a SELECT starts with, or the table of a DELETE. Users' code runs on the same
    session and may ask the same, so the caller counts too. A wrapper on the session object is called before any
    that a tracing tool has put on the class, so the caller that it sees is the true one.
    """

    def intercept(original: Wrapper, statement: Any, *args: Any, **kwargs: Any) -> Any:
        if airflows_caller() == within and _subject_of(statement) is subject:
            return handle(lambda chosen: original(chosen, *args, **kwargs), statement)
        return original(statement, *args, **kwargs)

    return intercept


def intercepting(
    session: Session, within: str, subject: object, handle: QueryHandler
) -> AbstractContextManager[None]:
    return wrapping(session, dict.fromkeys(("execute", "scalars"), interceptor(within, subject, handle)))


def rewriting(
    session: Session, within: str, subject: object, rewrite: Callable[[Any], Any]
) -> AbstractContextManager[None]:
    return intercepting(session, within, subject, lambda run, statement: run(rewrite(statement)))


def find_no_events(state: ORMExecuteState) -> bool:
    """For `do_orm_execute`. Makes a load of runs' events find nothing, and returns whether this was one."""
    path = state.loader_strategy_path if state.is_relationship_load else None
    if is_one := path is not None and getattr(path[-1], "key", None) == "consumed_asset_events":
        state.statement = state.statement.where(false())  # type: ignore[attr-defined]
    return is_one


def _subject_of(statement: Any) -> object:
    if getattr(statement, "is_delete", False):
        return statement.entity_description["entity"].__table__
    columns = getattr(statement, "column_descriptions", None)
    return columns[0]["expr"] if columns else None


class PerRequest:
    """A value that only one request's queries see. Airflow's routes run in threads that inherit its context."""

    def __init__(self, equip: Callable[[Session], None]) -> None:
        """`equip` is called once with each session that such a request uses. Other requests may use it later."""
        self._value: ContextVar[Any] = ContextVar("value", default=None)
        self.get = self._value.get

        def on_use(session: Session, *_: object) -> None:
            if self.get() and self not in session.info:
                session.info[self] = True
                equip(session)

        def on_new(original: Wrapper, session: Session, *args: Any, **kwargs: Any) -> None:
            original(session, *args, **kwargs)
            on_use(session)

        # A session's first query is under way by the time that it starts a transaction.
        wrap(Session, "__init__", on_new)
        event.listen(Session, "after_transaction_create", on_use)

    @contextmanager
    def set_to(self, value: object) -> Iterator[None]:
        token = self._value.set(value)
        try:
            yield
        finally:
            self._value.reset(token)
