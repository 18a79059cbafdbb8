"""What the functions take: sources and arrays, one at a time or in any iterable."""

import functools
import os
from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

import numpy as np


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...  # noqa: ANN401


class SupportsInterface(Protocol):
    @property
    def __array_interface__(self) -> Any: ...  # noqa: ANN401


class SupportsCudaInterface(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...  # noqa: ANN401


Pixels = SupportsDLPack | SupportsInterface | SupportsCudaInterface
Source = str | os.PathLike[str] | bytes | bytearray | memoryview | Pixels | None

_PLAIN_SOURCES = (bytes, str)
_BATCH_AXES = 4


def is_one(items: object) -> bool:
    """Tells one source or array from a list, a generator or an array of paths."""
    if isinstance(items, _PLAIN_SOURCES):
        return True
    if isinstance(items, np.ndarray):
        return items.dtype.kind not in "OSU"
    if isinstance(items, (list, tuple)) or hasattr(items, "to_pylist"):
        return False
    marks = ("__dlpack__", "__cuda_array_interface__", "__array_interface__")
    # An open file is no source, but its lines would pass for damaged ones.
    if (
        not isinstance(items, Iterable)
        or hasattr(items, "read")
        or any(hasattr(type(items), mark) for mark in marks)
    ):
        return True
    try:
        memoryview(items).release()  # type: ignore[arg-type]
    except TypeError:
        return False
    return True


def each_of(items: Any) -> tuple[Any, ...]:  # noqa: ANN401
    """Arrow's columns would give scalars of their own."""
    return tuple(items.to_pylist() if hasattr(items, "to_pylist") else items)


def as_tuple(items: Any) -> tuple[Any, ...]:  # noqa: ANN401
    return (items,) if is_one(items) else each_of(items)


def as_sources(items: Any) -> tuple[Any, ...]:  # noqa: ANN401
    """As `as_tuple`, but a batch of pictures is as many sources."""
    return tuple(items) if len(getattr(items, "shape", ())) == _BATCH_AXES else as_tuple(items)


def one_each(what: str, given: object, count: int) -> Sequence[Any]:
    items = as_tuple(given)
    if len(items) != count:
        raise ValueError(f"{what} has {len(items)} entries for {count} images")
    return items


Item = TypeVar("Item")
Item_contra = TypeVar("Item_contra", contravariant=True)
Result = TypeVar("Result")
Options = ParamSpec("Options")


class OneOrMany(Protocol[Item_contra, Options, Result]):
    @overload
    def __call__(
        self, item: Item_contra, /, *args: Options.args, **kwargs: Options.kwargs
    ) -> Result: ...
    @overload
    def __call__(
        self, items: Iterable[Item_contra], /, *args: Options.args, **kwargs: Options.kwargs
    ) -> list[Result]: ...


class AsyncOneOrMany(Protocol[Item_contra, Options, Result]):
    @overload
    def __call__(
        self, item: Item_contra, /, *args: Options.args, **kwargs: Options.kwargs
    ) -> Coroutine[Any, Any, Result]: ...
    @overload
    def __call__(
        self, items: Iterable[Item_contra], /, *args: Options.args, **kwargs: Options.kwargs
    ) -> Coroutine[Any, Any, list[Result]]: ...


def one_or_many(
    function: Callable[Concatenate[tuple[Item, ...], Options], list[Result]],
) -> OneOrMany[Item, Options, Result]:
    """Lets a function of several items take any iterable, or give one result for one item."""

    @functools.wraps(function)
    def either(items: Any, /, *args: Options.args, **kwargs: Options.kwargs) -> Any:  # noqa: ANN401
        if is_one(items):
            return function((items,), *args, **kwargs)[0]
        return function(each_of(items), *args, **kwargs)

    return cast(OneOrMany[Item, Options, Result], either)
