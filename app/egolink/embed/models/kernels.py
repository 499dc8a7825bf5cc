"""Tensor operations that the models share. A gradient is written out only where autograd's is much slower."""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

TINY = 1e-12
CACHE_LINE = 16
"""In numbers. BLAS rounds a product by where in a line its matrices start, so stacking must not move that."""


def dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(-1)


def norm(x: Tensor, p: int = 2) -> Tensor:
    """The L1 or L2 norm along the last axis."""
    if p == 1:
        return x.abs().sum(-1)
    return _Length.apply(x) if x.requires_grad and torch.is_grad_enabled() else torch.linalg.vector_norm(x, dim=-1)


def clamp_norm(x: Tensor, p: int = 2) -> Tensor:
    """Shrink the vectors that lie outside the unit ball onto it."""
    return _Clamp.apply(x, p)


def project(x: Tensor, matrices: Tensor) -> Tensor:
    """Multiply the row vectors in each block by that block's matrix."""
    by_block = x.movedim(-3, 0)
    return (by_block.flatten(1, -2) @ matrices).unflatten(1, by_block.shape[1:-1]).movedim(0, -3)


def distance_after_rotation(fixed: Tensor, rotation: Tensor, turned: Tensor) -> Tensor:
    """‖fixed - turned × the conjugate of rotation‖₂, for complex vectors given as real and imaginary parts."""
    return _RotatedDistance.apply(fixed, rotation, turned)


def convolve(x: Tensor, spectrum: Tensor) -> Tensor:
    """Circular convolution of `x` with the vectors that have this `rfft`, given as real and imaginary parts."""
    return _Convolve.apply(x, spectrum)


class _Length(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        length = norm(x)
        ctx.save_for_backward(x, length)
        return length

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        x, length = ctx.saved_tensors
        return x * (gradient / length.clamp_min(TINY)).unsqueeze(-1)


class _Clamp(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, p: int) -> Tensor:
        scale = norm(x, p).clamp_min_(1).reciprocal_().unsqueeze(-1)
        clamped = x * scale
        ctx.save_for_backward(clamped, scale)
        ctx.p = p
        return clamped

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        clamped, scale = ctx.saved_tensors
        outwards = clamped.sign() if ctx.p == 1 else clamped
        lost = dot(gradient, clamped).unsqueeze(-1).mul_(scale < 1)
        return gradient.addcmul(outwards, lost, value=-1).mul_(scale), None


class _RotatedDistance(Function):
    @staticmethod
    def forward(ctx: Any, *vectors: Tensor) -> Tensor:
        fixed, rotation, turned = map(torch.view_as_complex, vectors)
        difference = fixed.addcmul(turned, rotation.conj_physical(), value=-1)
        distance = norm(torch.view_as_real(difference).flatten(-2))
        ctx.save_for_backward(difference, distance, rotation, turned)
        return distance

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        difference, distance, rotation, turned = ctx.saved_tensors
        of_fixed = torch.view_as_real(difference).mul_((gradient / distance.clamp_min(TINY))[..., None, None])
        of_rotation = difference.conj_physical().mul_(turned).sum_to_size(rotation.shape).neg_()
        return of_fixed, torch.view_as_real(of_rotation), torch.view_as_real(difference * rotation.neg())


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
        of_spectrum = torch.view_as_real(x_spectrum.conj_physical().mul_(gradient))
        of_spectrum.mul_(_frequency_shares(size, gradient.device))
        return torch.fft.irfft(gradient.mul_(spectrum.conj_physical()), size), of_spectrum


@cache
def _frequency_shares(size: int, device: torch.device) -> Tensor:
    """rfft keeps one of each mirrored pair of frequencies, and that one counts for both."""
    shares = torch.full((size // 2 + 1, 2), 1 / size, device=device)
    shares[1 : (size + 1) // 2] *= 2
    return shares
