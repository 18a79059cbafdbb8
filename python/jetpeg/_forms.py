"""Makes the blocking and the `async` form of a call from the function that prepares its Work."""

import inspect
from collections.abc import Callable
from typing import Any, Concatenate, TypeVar, cast

from ._items import AsyncOneOrMany, Item, OneOrMany, Options, Result
from ._loop import carry_out
from ._work import Work

Function = TypeVar("Function", bound=Callable[..., Any])

_AWAITED = """
    This form leaves the event loop free. It waits for room if the device has `max_requests` in
    work, and may be cancelled at any time.
    """


def described_by(prepare: Callable[..., Any]) -> Callable[[Function], Function]:
    """Gives a form the name, the arguments and the description of `prepare_NAME`."""

    def describe(form: Any) -> Any:  # noqa: ANN401
        is_async = inspect.iscoroutinefunction(form)
        name = prepare.__name__.removeprefix("prepare_") + "_async" * is_async
        form.__name__, form.__qualname__, form.__module__ = name, name, prepare.__module__
        form.__doc__ = prepare.__doc__ and prepare.__doc__.rstrip(" ") + _AWAITED * is_async
        signature = inspect.signature(prepare)
        form.__signature__ = signature.replace(return_annotation=signature.empty)
        return form

    return describe


def blocking(
    prepare: Callable[Concatenate[Any, Options], Work[Item, Result]],
) -> OneOrMany[Item, Options, Result]:
    @described_by(prepare)
    def form(items: Any, /, *args: Options.args, **kwargs: Options.kwargs) -> Any:  # noqa: ANN401
        return prepare(items, *args, **kwargs).run()

    return cast(OneOrMany[Item, Options, Result], form)


def awaitable(
    prepare: Callable[Concatenate[Any, Options], Work[Item, Result]],
) -> AsyncOneOrMany[Item, Options, Result]:
    @described_by(prepare)
    async def form(items: Any, /, *args: Options.args, **kwargs: Options.kwargs) -> Any:  # noqa: ANN401
        return await carry_out(prepare(items, *args, **kwargs))

    return cast(AsyncOneOrMany[Item, Options, Result], form)
