#!/usr/bin/env python3
"""Runs the speed tests and their peers, and writes CSV files, tables and charts into a folder.

The parts: `compared` is the operations that Kaldi and PyTorch are timed on, at the large, awkward
and small sizes; `pytorch` is PyTorch on those; `products` is float products beside cuBLAS's; `others`
is every operation at its default sizes; `cpu` is the program in Kaldi's API, on one thread and on
all. Each part replaces only its own file.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import report

HERE = Path(__file__).resolve().parent
PARTS = ("compared", "pytorch", "products", "others", "cpu")
FAMILIES = ("matrix", "vector", "sp-matrix", "sparse-matrix", "rand", "device", "metrics")


def output_of(*command: str | Path, **variables: str) -> list[str]:
    print(*(word for word in command if not str(word).startswith("--ops")), file=sys.stderr)
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stderr}{command[0]} failed with the status {done.returncode}")
    return done.stdout.splitlines()


def join(tables: list[list[str]]) -> list[str]:
    """CSV tables with one header."""
    return tables[0][:1] + [line for table in tables for line in table[1:]]


class Runner:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.bin: Path = arguments.bin
        self.use_gpu: str = arguments.use_gpu
        self.kaldi: Path | None = arguments.kaldi
        self.only_sizes: list[str] | None = arguments.sizes

    def speed_test(self, family: str, sizes: list[str], ops: list[str] | None = None) -> list[str]:
        program = self.bin / f"cu-{family}-speed-test"
        flags = ["--csv", f"--use-gpu={self.use_gpu}"]
        if sizes := self.only_sizes or sizes:
            flags.append(f"--sizes={','.join(sizes)}")
        if ops is not None:
            offered = output_of(program, "--list")
            # A bracket makes it a pattern, which leaves out the names with further suffixes.
            flags.append("--ops=" + ",".join(f"{op[:-1]}[{op[-1]}]" for op in ops if op in offered))
        return output_of(program, *flags)

    def compared(self) -> list[str]:
        usual = [report.LARGE, *report.SMALL]
        dense = report.memory_bound_ops() + report.OTHER_GROUPS
        sizes = usual + report.AWKWARD
        return join(
            [
                self.speed_test("matrix", sizes, dense),
                self.speed_test("vector", sizes, dense),
                self.speed_test("matrix", usual, report.PRODUCTS),
                self.speed_test("sp-matrix", report.SMALL[:2], report.FACTORISATIONS),
                self.speed_test("device", report.SMALL),
            ]
        )

    def pytorch(self) -> list[str]:
        device = "cpu" if self.use_gpu == "no" else "cuda"
        sizes = self.only_sizes or [report.LARGE, *report.SMALL]
        script = HERE / "peers" / "pytorch_speed_test.py"
        return output_of(sys.executable, script, f"--device={device}", *sizes)

    def products(self) -> list[str]:
        program = self.bin / "cu-matrix-speed-test"
        return output_of(program, "--csv", "--use-gpu=yes", "--products=cubes,speech,sweep")

    def others(self) -> list[str]:
        return join([self.speed_test(family, []) for family in FAMILIES])

    def cpu(self) -> list[str]:
        rows, cols = report.shape_of((self.only_sizes or ["512x3000"])[0])
        ours = self.bin / "kaldi-api-speed-test"
        runs = [("doppio", ours, 1), ("doppio_threads", ours, len(os.sched_getaffinity(0)))]
        if self.kaldi is not None:
            runs.append(("kaldi", self.kaldi, 1))
        tables = []
        for name, program, threads in runs * 3:  # In turns, since a machine's speed drifts.
            counts = {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
            header, *lines = output_of(program, f"--rows={rows}", f"--cols={cols}", **counts)
            tables.append([f"program,{header}", *(f"{name},{line}" for line in lines)])
        return join(tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS, help="default: all")
    parser.add_argument("--bin", type=Path, default=HERE.parent / "build" / "bin")
    parser.add_argument("--use-gpu", choices=("yes", "no"), default="yes")
    parser.add_argument("--kaldi", type=Path, help="kaldi-api-speed-test, built against Kaldi")
    parser.add_argument("--sizes", nargs="+", help="in place of each part's own")
    arguments = parser.parse_args()
    runner = Runner(arguments)
    try:
        arguments.folder.mkdir(parents=True, exist_ok=True)
        for part in arguments.parts:
            lines = getattr(runner, part)()
            (arguments.folder / f"{part}.csv").write_text("\n".join(lines) + "\n")
        report.write(arguments.folder)
    except (OSError, ValueError) as error:
        sys.exit(f"run_all.py: error: {error}")


if __name__ == "__main__":
    main()
