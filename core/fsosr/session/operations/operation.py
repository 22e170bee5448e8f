"""What an operation is: a method that can be run at once, or sent to the process that owns the session.

    session.labelling.reject(ids)    runs it, and returns its result
    Labelling.reject(ids)            makes a `Call`, which `Session.run` or the window's engine carries out

An operation returns its result, or `Steps` that lead to it, or a `Job` that makes it.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from fsosr.progress import Job, OnProgress, Steps, finish, hand_over, silent

if TYPE_CHECKING:
    from fsosr.session.project import Project

P = ParamSpec("P")
T = TypeVar("T")
AtOnceT = TypeVar("AtOnceT")
GroupT = TypeVar("GroupT", bound="Operations")


class Operations:
    """A group of operations on one open session. It keeps no state of its own."""

    def __init__(self, project: "Project") -> None:
        self._project = project


@dataclass(frozen=True)
class operation:
    """Declares a method of `Operations` to be an operation.

    writes: it records something that the user did, so nothing counts as saved until it has ended.
    repeatable: it does no harm if it is carried out again, as when the engine died before it could answer.
    uses_suggestions: a script waits for the suggestions to follow its last change before it runs this.
    """

    writes: bool
    repeatable: bool = True
    uses_suggestions: bool = False

    @overload
    def __call__(self, method: Callable[Concatenate[GroupT, P], Steps[T]]) -> "Operation[P, T, T]": ...
    @overload
    def __call__(self, method: Callable[Concatenate[GroupT, P], Job[T]]) -> "Operation[P, T, Job[T]]": ...
    @overload
    def __call__(self, method: Callable[Concatenate[GroupT, P], T]) -> "Operation[P, T, T]": ...
    def __call__(self, method: Callable[..., Any]) -> "Operation[..., Any, Any]":
        return Operation(method, self)


class Operation(Generic[P, T, AtOnceT]):
    """Run at once, it leaves a `Job` for its caller to call."""

    def __init__(self, method: Callable[..., Any], declared: operation) -> None:
        self.method, self.__doc__ = method, method.__doc__
        self.writes, self.repeatable = declared.writes, declared.repeatable
        self.uses_suggestions = declared.uses_suggestions

    def __set_name__(self, group: type[Operations], name: str) -> None:
        self.group, self.name = group, name

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> "Call[T]":
        return Call(self, args, kwargs)

    @overload
    def __get__(self, group: None, owner: type) -> Self: ...
    @overload
    def __get__(self, group: Operations, owner: type) -> Callable[P, AtOnceT]: ...
    def __get__(self, group: Operations | None, owner: type) -> Any:
        if group is None:
            return self
        return lambda *args, **kwargs: Call(self, args, kwargs).run(group._project, leave_job=True)

    def __reduce__(self) -> tuple[object, ...]:
        return getattr, (self.group, self.name)

    def __repr__(self) -> str:
        return f"{self.group.__name__}.{self.name}"


@dataclass(frozen=True, eq=False)
class Call(Generic[T]):
    """An operation with its arguments, whose result is a `T`. It can be pickled."""

    operation: Operation[..., Any, Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def steps(self, project: "Project", leave_job: bool = False) -> Steps[T]:
        """Carry it out a little at a time. An operation that is quick ends in the first step."""
        project.features.notice_loss()
        project.guess_job()
        result = self.operation.method(self.operation.group(project), *self.args, **self.kwargs)
        if isinstance(result, Generator):
            result = yield from result
        elif callable(result) and not leave_job:
            result = yield from hand_over(result)
        return result

    def run(self, project: "Project", on_progress: OnProgress = silent, leave_job: bool = False) -> T:
        """Carry it out now, for a caller that has no engine to keep the recogniser current."""
        recognition = project.recognition
        if self.operation.uses_suggestions:
            finish(recognition.refresh(), on_progress)
        result = finish(self.steps(project, leave_job), on_progress)
        # A script can be killed before it asks for results, and the saved recogniser should lack no class.
        if self.operation.writes and recognition.lacks_a_class():
            finish(recognition.refresh())
        return result
