"""Numba's decorator, as the whole library uses it."""

import gc
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit, types
from numba.core import event
from numba.core.cgutils import alloca_once, true_bit
from numba.extending import intrinsic

WIDTH = 64  # lanes: with fewer, the compiler unrolls some inner loops and does not vectorise them


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that frees the GIL, and cache it if any cache folder can be written."""
    if function is None:
        return partial(compiled, **options)
    try:
        return njit(function, cache=True, nogil=True, **options)
    except RuntimeError:  # a read-only install, and no writable home
        return njit(function, nogil=True, **options)


# For loops that neither allocate nor slice: reference counts and wrappers are slow to compile.
lean = compiled(error_model="numpy", _nrt=False, no_cfunc_wrapper=True)


def _on_stack(typing_context: Any, example: Any) -> Any:
    """`WIDTH` numbers like `example` on the stack, where they can stay in vector registers."""

    def allocate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return alloca_once(builder, context.get_data_type(example), size=WIDTH)

    return types.CPointer(example)(example), allocate


def _lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def count(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], true_bit)

    return bits(bits), count


registers: Any = intrinsic(_on_stack)
trailing_zeros: Any = intrinsic(_lowest_bit)


class _Wait(event.Listener):
    """Explains and shortens the wait. Numba sends no event for a function found in its cache."""

    told = False
    paused_for: object = None  # the function whose compiling has paused the garbage collector

    def on_start(self, event: event.Event) -> None:
        if not event.data["dispatcher"].__module__.startswith("tellapart."):
            return
        if not self.told:
            self.told = True
            logging.getLogger(__name__).warning(
                "tellapart is compiling its loops for this machine. That takes a few seconds, once."
            )
        if gc.isenabled():  # its sweeps take a sixth of the time
            self.paused_for = event.data["dispatcher"]
            gc.disable()

    def on_end(self, event: event.Event) -> None:
        if event.data["dispatcher"] is self.paused_for:
            self.paused_for = None
            gc.enable()


event.register("numba:compile", _Wait())
