#!/usr/bin/env python3
"""Times PyTorch, in eager mode, on the operations of the comparison, and prints CSV.

The method is that of doppio's speed tests. Where PyTorch has no single call for an operation,
this takes the quickest plain way to write it, with no torch.compile.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import torch

Call = Callable[[], object]


def median_seconds(call: Call, device: torch.device) -> float:
    def time_batch(calls: int) -> float:
        synchronize(device)
        start = time.perf_counter()
        for _ in range(calls):
            call()
        synchronize(device)
        return (time.perf_counter() - start) / calls

    time_batch(1)
    calls = int(min(max(0.005 / time_batch(1), 1), 200))
    return statistics.median(time_batch(calls) for _ in range(5))


def synchronize(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize()


def operations(rows: int, cols: int, dtype: torch.dtype, device: torch.device) -> dict[str, Call]:
    def draw(*shape: int) -> torch.Tensor:
        sign = torch.randint(2, shape, device=device) * 2 - 1
        return sign * (0.9 + 0.2 * torch.rand(shape, dtype=dtype, device=device))

    a, b, s, flipped = draw(rows, cols), draw(rows, cols), draw(rows, cols), draw(cols, rows)
    u, v, per_row, per_col = draw(rows, 1), draw(cols), draw(rows), draw(cols)
    x, y = a.view(-1), b.view(-1)
    row_order, col_order = torch.randperm(rows, device=device), torch.randperm(cols, device=device)
    calls: dict[str, Call] = {
        "AddDiagVecMat_N": lambda: torch.mul(a, u, out=s),
        "AddDiagVecMat_T": lambda: torch.mul(flipped.T, u, out=s),
        "AddDiagMatMat_NN": lambda: torch.linalg.vecdot(a, flipped.T, dim=1),
        "AddDiagMatMat_NT": lambda: torch.einsum("ij,ij->i", a, b),
        "AddDiagMatMat_TN": lambda: torch.linalg.vecdot(a, b, dim=0),
        "AddDiagMatMat_TT": lambda: torch.linalg.vecdot(a, flipped.T, dim=0),
        "AddDiagMat2_N": lambda: torch.linalg.vector_norm(a, dim=1).square_(),
        "AddDiagMat2_T": lambda: torch.linalg.vector_norm(a, dim=0).square_(),
        "SoftMaxPerRow": lambda: torch.softmax(a, 1),
        "LogSoftMaxPerRow": lambda: torch.log_softmax(a, 1),
        "DiffSoftmaxPerRow": lambda: torch.ops.aten._softmax_backward_data(b, a, 1, dtype),
        "TraceMatMat_N": lambda: (a * flipped.T).sum().item(),
        "TraceMatMat_T": lambda: torch.dot(x, y).item(),
        "Sum": lambda: a.sum().item(),
        "CuVector::Sum": lambda: x.sum().item(),
        "VecVec": lambda: torch.dot(x, y).item(),
        "CuVector::ApplySoftMax": lambda: torch.softmax(x, 0),
        "AddRowSumMat": lambda: torch.sum(a, 0, out=per_col),
        "AddColSumMat": lambda: torch.sum(a, 1, out=per_row),
        "CopyFromMat_N": lambda: s.copy_(a),
        "CopyFromMat_T": lambda: s.copy_(flipped.T),
        "AddMat_N": lambda: s.add_(a, alpha=0.5),
        "AddMat_T": lambda: s.add_(flipped.T, alpha=0.5),
        "AddVecToRows": lambda: s.add_(v, alpha=0.5),
        "MulRowsVec": lambda: s.mul_(u),
        "MulElements": lambda: s.mul_(a),
        "Sigmoid": lambda: torch.sigmoid(a, out=s),
        "DiffSigmoid": lambda: torch.ops.aten.sigmoid_backward(b, a),
        "CopyRows": lambda: torch.index_select(a, 0, row_order, out=s),
        "CopyCols": lambda: torch.index_select(a, 1, col_order, out=s),
        "FindRowMaxId": lambda: a.argmax(1),
        "NormalizePerRow": lambda: torch.nn.functional.rms_norm(a, (cols,)),
    }
    if cols % 4 == 0:
        groups, out = a.view(rows, -1, 4), s.view(rows, -1, 4)
        norms, narrow = (
            torch.linalg.vector_norm(groups, dim=2, keepdim=True),
            draw(rows, cols // 4, 1),
        )
        calls |= {
            "GroupPnorm_p2_g4": lambda: torch.linalg.vector_norm(groups, dim=2),
            "DiffGroupPnorm_p2_g4": lambda: torch.mul(groups, narrow / norms, out=out),
            "MulRowsGroupMat_g4": lambda: out.mul_(narrow),
            "GroupMax_g4": lambda: groups.amax(2),
        }
    if cols <= 1 << 15:
        square = draw(cols, cols)
        calls["AddMatMat_NN"] = lambda: torch.mm(a, square, out=s)
        calls["AddMatMat_NT"] = lambda: torch.mm(a, square.T, out=s)
    if rows == cols:
        definite = a @ a.T / rows + torch.eye(rows, dtype=dtype, device=device)
        calls["Cholesky"] = lambda: torch.linalg.cholesky(definite)
        calls["SymInvertPosDef"] = lambda: torch.cholesky_inverse(torch.linalg.cholesky(definite))
    return calls


def size(text: str) -> tuple[int, int]:
    rows, _, cols = text.partition("x")
    return int(rows), int(cols or rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="+", type=size, help="N or ROWSxCOLS")
    parser.add_argument("--device", type=torch.device, default="cuda")
    arguments = parser.parse_args()
    print("op,dtype,rows,cols,us")
    for rows, cols in arguments.sizes:
        for name, dtype in (("float", torch.float32), ("double", torch.float64)):
            for op, call in operations(rows, cols, dtype, arguments.device).items():
                print(
                    f"{op},{name},{rows},{cols},{median_seconds(call, arguments.device) * 1e6:.2f}"
                )


if __name__ == "__main__":
    main()
