"""Vector instructions for numba, on whole rows.

A row in memory is an address. A row as a value is a fixed number of cache lines, which LLVM keeps
in registers as far as they go, so each operation is straight code without a loop. A tile is a part
of a row that they hold whole. The order of every sum is fixed here, so the width of the processor's
registers changes no result.
"""

from collections.abc import Callable
from math import ceil
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
LINE_BYTES = 4 * LANES

# AVX-512 has registers for 32 lines, and AVX2 and NEON for 8. The arithmetic needs a few of them.
_TILE_LINES = 24 if binding.get_host_cpu_features().get("avx512f") else 5
_INDEX = ir.IntType(32)
_LINE = ir.VectorType(ir.FloatType(), LANES)
_ADDRESS = types.int64


class _Row(types.Type):  # type: ignore[misc]
    def __init__(self, lines: int) -> None:
        self.lines = lines
        super().__init__(f"row({lines})")


@register_model(_Row)
class _RowModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, row: _Row) -> None:
        super().__init__(manager, row, ir.ArrayType(_LINE, row.lines))


class _Emitter:
    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def lines(self, row: Any) -> list[Any]:
        return [self.builder.extract_value(row, line) for line in range(row.type.count)]

    def row(self, lines: list[Any]) -> Any:
        return cgutils.pack_array(self.builder, lines)

    def pointer(self, address: Any, line: int) -> Any:
        return self.builder.gep(self.builder.inttoptr(address, _LINE.as_pointer()), [_INDEX(line)])

    def load(self, address: Any, line: int) -> Any:
        return self.builder.load(self.pointer(address, line), align=LINE_BYTES)

    def store(self, address: Any, line: int, value: Any) -> Any:
        return self.builder.store(value, self.pointer(address, line), align=LINE_BYTES)

    def prefetch(self, address: Any, line: int) -> None:
        read, nearest_cache, data = _INDEX(0), _INDEX(3), _INDEX(1)
        pointer = self.pointer(address, line)
        self._call("llvm.prefetch.p0", ir.VoidType(), pointer, read, nearest_cache, data)

    def multiply_add(self, left: Any, right: Any, addend: Any) -> Any:
        return self._call(f"llvm.fmuladd.v{LANES}f32", _LINE, left, right, addend)

    def repeat(self, value: Any) -> Any:
        first = self.builder.insert_element(_LINE(ir.Undefined), value, _INDEX(0))
        return self._pick(first, [0] * LANES)

    def total(self, vector: Any) -> Any:
        while half := vector.type.count // 2:
            lanes = list(range(2 * half))
            vector = self.builder.fadd(
                self._pick(vector, lanes[:half]), self._pick(vector, lanes[half:])
            )
        return self.builder.extract_element(vector, _INDEX(0))

    def _pick(self, vector: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(lanes))(lanes))

    def _call(self, name: str, returns: Any, *values: Any) -> Any:
        prototype = ir.FunctionType(returns, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, prototype, name)
        return self.builder.call(function, values)


def _emitting(signature: Any, emit: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, _, values: emit(_Emitter(builder), *values)


@intrinsic
def zeros(typing: Any, lines: Any) -> Any:
    """A zero row. `lines` has an entry per cache line, so numba compiles once per length."""
    return _emitting(_Row(lines.count)(lines), lambda e, _: e.row([_LINE(None)] * lines.count))


def _tile_lines(lines: int) -> int:
    return ceil(lines / ceil(lines / _TILE_LINES))


def _zero_tile(size: int, lines: Any) -> Any:
    return _emitting(_Row(size)(lines), lambda e, _: e.row([_LINE(None)] * size))


@intrinsic
def zero_tile(typing: Any, lines: Any) -> Any:
    """A zero tile. A row is any number of these, followed by a `last_zero_tile`."""
    return _zero_tile(_tile_lines(lines.count), lines)


@intrinsic
def last_zero_tile(typing: Any, lines: Any) -> Any:
    return _zero_tile((lines.count - 1) % _tile_lines(lines.count) + 1, lines)


@intrinsic
def bytes_of(typing: Any, row: Any) -> Any:
    return _emitting(types.int64(row), lambda e, _: ir.IntType(64)(row.lines * LINE_BYTES))


@intrinsic
def put(typing: Any, address: Any, row: Any) -> Any:
    def emit(e: _Emitter, address: Any, row: Any) -> None:
        for n, line in enumerate(e.lines(row)):
            e.store(address, n, line)

    return _emitting(types.void(_ADDRESS, row), emit)


@intrinsic
def plus(typing: Any, row: Any, address: Any) -> Any:
    def emit(e: _Emitter, row: Any, address: Any) -> Any:
        return e.row([e.builder.fadd(v, e.load(address, n)) for n, v in enumerate(e.lines(row))])

    return _emitting(row(row, _ADDRESS), emit)


@intrinsic
def times(typing: Any, row: Any, factor: Any) -> Any:
    def emit(e: _Emitter, row: Any, factor: Any) -> Any:
        factors = e.repeat(factor)
        return e.row([e.builder.fmul(line, factors) for line in e.lines(row)])

    return _emitting(row(row, types.float32), emit)


@intrinsic
def add_into(typing: Any, address: Any, row: Any) -> Any:
    def emit(e: _Emitter, address: Any, row: Any) -> None:
        for n, line in enumerate(e.lines(row)):
            e.store(address, n, e.builder.fadd(line, e.load(address, n)))

    return _emitting(types.void(_ADDRESS, row), emit)


@intrinsic
def prefetch(typing: Any, address: Any, lines: Any) -> Any:
    def emit(e: _Emitter, address: Any, _: Any) -> None:
        for line in range(lines.count):
            e.prefetch(address, line)

    return _emitting(types.void(_ADDRESS, lines), emit)


@intrinsic
def two_dots(typing: Any, hidden: Any, addresses: Any, upcoming: Any, lines: Any) -> Any:
    """The dot products of the row at `hidden` with two others, for which it is loaded once.

    It prefetches every other line of two upcoming rows, and `learn_tile` about as many.
    """

    def emit(e: _Emitter, hidden: Any, addresses: Any, upcoming: Any, _: Any) -> Any:
        sums = [[_LINE(None)] * 2 for _ in range(2)]
        for n in range(lines.count):
            line = e.load(hidden, n)
            for halves, row, later in zip(sums, e.lines(addresses), e.lines(upcoming), strict=True):
                halves[n % 2] = e.multiply_add(line, e.load(row, n), halves[n % 2])
                if n % 2 == 0:
                    e.prefetch(later, n)
        return e.row([e.total(e.builder.fadd(*halves)) for halves in sums])

    two = types.UniTuple(_ADDRESS, 2)
    return _emitting(types.UniTuple(types.float32, 2)(_ADDRESS, two, two, lines), emit)


@intrinsic
def learn_tile(typing: Any, address: Any, error: Any, hidden: Any, total: Any, later: Any) -> Any:
    """One tile of `descend`, with `hidden` as an address to leave the registers to `total`."""

    def emit(e: _Emitter, address: Any, error: Any, hidden: Any, total: Any, later: Any) -> Any:
        errors, sums = e.repeat(error), e.lines(total)
        for n in range(len(sums)):
            old = e.load(address, n)
            sums[n] = e.multiply_add(errors, old, sums[n])
            e.store(address, n, e.multiply_add(errors, e.load(hidden, n), old))
            if n % 2 == 1:
                e.prefetch(later, n)
        return e.row(sums)

    return _emitting(total(_ADDRESS, types.float32, _ADDRESS, total, _ADDRESS), emit)


@intrinsic
def descend(typing: Any, address: Any, error: Any, hidden: Any, total: Any, upcoming: Any) -> Any:
    """Moves the row by `error * hidden`, and gives `total` plus `error` times the old row."""

    def emit(e: _Emitter, address: Any, error: Any, hidden: Any, total: Any, upcoming: Any) -> Any:
        errors, sums = e.repeat(error), e.lines(total)
        for n, line in enumerate(e.lines(hidden)):
            old = e.load(address, n)
            sums[n] = e.multiply_add(errors, old, sums[n])
            e.store(address, n, e.multiply_add(errors, line, old))
            if n % 2 == 1:
                e.prefetch(upcoming, (len(sums) + 1) // 2 + n // 2)
        return e.row(sums)

    return _emitting(total(_ADDRESS, types.float32, hidden, total, _ADDRESS), emit)


@intrinsic
def stream(typing: Any, address: Any, source: Any, lines: Any) -> Any:
    """Copies a row past the caches, which keep the weights."""

    def emit(e: _Emitter, address: Any, source: Any, _: Any) -> None:
        hint = e.builder.module.add_metadata([_INDEX(1)])
        for n in range(lines.count):
            e.store(address, n, e.load(source, n)).set_metadata("nontemporal", hint)

    return _emitting(types.void(_ADDRESS, _ADDRESS, lines), emit)


@intrinsic
def undo(
    typing: Any, address: Any, adjoint: Any, error: Any, hidden: Any, pull: Any, upcoming: Any
) -> Any:
    """Takes back a `descend`, and gives the derivative with respect to its error.

    `adjoint` is the address of the row's adjoint, `hidden` that of the mean context, and `pull` is
    the adjoint of the step that the context took.
    """

    def emit(
        e: _Emitter, address: Any, adjoint: Any, error: Any, hidden: Any, pull: Any, upcoming: Any
    ) -> Any:
        backwards, sums = e.repeat(e.builder.fneg(error)), [_LINE(None)] * 4
        for n, pulled in enumerate(e.lines(pull)):
            mean = e.load(hidden, n)
            old = e.multiply_add(backwards, mean, e.load(address, n))
            e.store(address, n, old)
            sums[n % 2] = e.multiply_add(pulled, old, sums[n % 2])
            sums[2 + n % 2] = e.multiply_add(mean, e.load(adjoint, n), sums[2 + n % 2])
            if n % 2 == 0:
                e.prefetch(upcoming, n // 2)
        return e.total(e.builder.fadd(e.builder.fadd(*sums[:2]), e.builder.fadd(*sums[2:])))

    return _emitting(
        types.float32(_ADDRESS, _ADDRESS, types.float32, _ADDRESS, pull, _ADDRESS), emit
    )


@intrinsic
def pass_back(
    typing: Any, address: Any, adjoint: Any, change: Any, hidden: Any, total: Any, upcoming: Any
) -> Any:
    """Moves the adjoint by `change * hidden`, and gives `total` plus `change` times the row."""

    def emit(
        e: _Emitter, address: Any, adjoint: Any, change: Any, hidden: Any, total: Any, upcoming: Any
    ) -> Any:
        changes, sums = e.repeat(change), e.lines(total)
        for n in range(len(sums)):
            sums[n] = e.multiply_add(changes, e.load(address, n), sums[n])
            e.store(adjoint, n, e.multiply_add(changes, e.load(hidden, n), e.load(adjoint, n)))
            e.prefetch(upcoming, n)
        return e.row(sums)

    return _emitting(total(_ADDRESS, _ADDRESS, types.float32, _ADDRESS, total, _ADDRESS), emit)
