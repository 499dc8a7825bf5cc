"""Vectors of quaternions, whose four components lie along the last axis but one."""

from typing import Any

from torch import Tensor
from torch.autograd import Function

from egolink.embed.models.kernels import TINY

# Basis quaternion i times basis quaternion j is _SIGNS[i][j] times basis quaternion i XOR j.
_SIGNS = ((1, 1, 1, 1), (1, -1, 1, -1), (1, -1, -1, 1), (1, 1, -1, -1))


def hamilton(a: Tensor, b: Tensor) -> Tensor:
    return _Hamilton.apply(a, b)


def conjugate(x: Tensor) -> Tensor:
    return x * x.new_tensor([[1], [-1], [-1], [-1]])


def unit(x: Tensor) -> Tensor:
    return _Unit.apply(x)


def total_modulus(x: Tensor) -> Tensor:
    return _TotalModulus.apply(x)


def _multiply(a: Tensor, b: Tensor, *, conjugate_a: bool = False, conjugate_b: bool = False) -> Tensor:
    """Starts from one factor's real part times the other factor, and adds the other twelve terms in place."""
    product = a * b[..., :1, :] if conjugate_b else a[..., :1, :] * b
    a_parts, b_parts, parts = a.unbind(-2), b.unbind(-2), product.unbind(-2)
    sign = -1 if conjugate_a or conjugate_b else 1
    for i in range(0 if conjugate_b else 1, 4):
        for j in range(1 if conjugate_b else 0, 4):
            parts[i ^ j].addcmul_(a_parts[i], b_parts[j], value=sign * _SIGNS[i][j])
    return product


def _inverse_moduli(x: Tensor) -> Tensor:
    real, *imaginary = x.unbind(-2)
    squares = real * real
    for part in imaginary:
        squares.addcmul_(part, part)
    return squares.clamp_min_(TINY**2).rsqrt_().unsqueeze(-2)


class _Hamilton(Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(a, b)
        return _multiply(a, b)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        a, b = ctx.saved_tensors
        return _multiply(gradient, b, conjugate_b=True), _multiply(a, gradient, conjugate_a=True)


class _Unit(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        inverses = _inverse_moduli(x)
        units = x * inverses
        ctx.save_for_backward(units, inverses)
        return units

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        units, inverses = ctx.saved_tensors
        return gradient.addcmul(units, (gradient * units).sum(-2, keepdim=True), value=-1).mul_(inverses)


class _TotalModulus(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        inverses = _inverse_moduli(x)
        ctx.save_for_backward(x, inverses)
        return inverses.reciprocal().sum((-2, -1))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        x, inverses = ctx.saved_tensors
        return x * (inverses * gradient[..., None, None])
