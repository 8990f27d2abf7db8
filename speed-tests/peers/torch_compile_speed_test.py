#!/usr/bin/env python3
"""Times torch.compile on the gate and the layer norm of fused-speed-test, and prints CSV."""

import argparse
from functools import partial

import torch
from pytorch_speed_test import median_seconds


def gate(a: torch.Tensor, u: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return torch.sigmoid(torch.relu(0.5 * a + u) * b + 1)


def layer_norm(x: torch.Tensor, gain: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.layer_norm(x, gain.shape, gain, bias)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sides", type=int, nargs="+", help="of square matrices of floats")
    parser.add_argument("--device", type=torch.device, default="cuda")
    arguments = parser.parse_args()
    print("op,side,us")
    for side in arguments.sides:
        a, b = torch.randn(2, side, side, device=arguments.device)
        u, v = torch.randn(2, side, device=arguments.device)
        for function, inputs in ((gate, (a, u, b)), (layer_norm, (a, u, v))):
            call = partial(torch.compile(function, dynamic=False), *inputs)
            print(f"{function.__name__},{side},{1e6 * median_seconds(call, arguments.device):.1f}")


if __name__ == "__main__":
    main()
