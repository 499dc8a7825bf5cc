"""Tensor operations that the models share. A gradient is written out only where autograd's is much slower."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

TINY = 1e-12
CACHE_LINE = 16
"""In numbers. BLAS rounds a product by where in a line its matrices start, so stacking must not move that."""


def dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(-1)


def norm(x: Tensor, p: int = 2, dim: int = -1) -> Tensor:
    """The L1 or L2 norm."""
    return x.abs().sum(dim) if p == 1 else _Length.apply(x, dim)


def clamp_norm(x: Tensor, p: int = 2) -> Tensor:
    """Shrink the vectors that lie outside the unit ball onto it."""
    return x * norm(x, p).clamp_min(1).reciprocal().unsqueeze(-1)


def project(x: Tensor, matrices: Tensor) -> Tensor:
    """Multiply the row vectors in each block by that block's matrix."""
    by_block = x.movedim(-3, 0)
    return (by_block.flatten(1, -2) @ matrices).unflatten(1, by_block.shape[1:-1]).movedim(0, -3)


def hamilton(a: Tensor, b: Tensor) -> Tensor:
    """The product of quaternions whose four components lie along the last axis but one."""
    return _Hamilton.apply(a, b)


def convolve(x: Tensor, spectrum: Tensor) -> Tensor:
    """Circular convolution of `x` with the vectors that have this `rfft`, given as real and imaginary parts."""
    return _Convolve.apply(x, spectrum)


class _Length(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, dim: int) -> Tensor:
        # vector_norm is vectorised only along the last axis.
        length = torch.linalg.vector_norm(x, dim=-1) if dim == -1 else (x * x).sum(dim).sqrt_()
        ctx.save_for_backward(x, length)
        ctx.dim = dim
        return length

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        x, length = ctx.saved_tensors
        return x * (gradient / length.clamp_min(TINY)).unsqueeze(ctx.dim), None


# Basis quaternion i times basis quaternion j is _SIGNS[i][j] times basis quaternion i XOR j.
_SIGNS = ((1, 1, 1, 1), (1, -1, 1, -1), (1, -1, -1, 1), (1, 1, -1, -1))


def _multiply(a: Tensor, b: Tensor, *, conjugate_a: bool = False, conjugate_b: bool = False) -> Tensor:
    if conjugate_a or not conjugate_b:
        product = a[..., :1, :] * b
    else:
        product = a * b[..., :1, :]
    a_parts, b_parts, parts = a.unbind(-2), b.unbind(-2), product.unbind(-2)
    for i in range(4):
        for j in range(4):
            if j if conjugate_b else i:
                parts[i ^ j].addcmul_(
                    a_parts[i], b_parts[j], value=_SIGNS[i][j] * (-1 if conjugate_a or conjugate_b else 1)
                )
    return product


class _Hamilton(Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(a, b)
        return _multiply(a, b)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        a, b = ctx.saved_tensors
        return _multiply(gradient, b, conjugate_b=True), _multiply(a, gradient, conjugate_a=True)


class _Convolve(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, spectrum: Tensor) -> Tensor:
        x_spectrum, spectrum = torch.fft.rfft(x), torch.view_as_complex(spectrum)
        ctx.save_for_backward(x_spectrum, spectrum)
        return torch.fft.irfft(x_spectrum * spectrum, x.shape[-1])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        x_spectrum, spectrum = ctx.saved_tensors
        size = gradient.shape[-1]
        gradient = torch.fft.rfft(gradient)
        # rfft keeps one of each mirrored pair of frequencies, and that one counts for both.
        shares = torch.full(spectrum.shape[-1:], 2 / size, device=gradient.device)
        shares[0] /= 2
        shares[(size + 1) // 2 :] /= 2
        spectrum_gradient = torch.view_as_real(gradient * x_spectrum.conj()).mul_(shares[:, None].repeat(1, 2))
        return torch.fft.irfft(gradient * spectrum.conj(), size), spectrum_gradient
