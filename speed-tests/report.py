"""Turns the CSV files of run_all.py into the tables, the summary and the charts of docs/performance."""

import csv
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

KALDI_ON_GPUS = Path(__file__).resolve().parent / "peers" / "kaldi-gpu.csv"
LARGE = "8192"
SMALL = ["256", "1024", "512x3000"]
AWKWARD = ["1000000x40", "64x1000000", "16384x4097", "8192+1"]
PRECISIONS = ("float", "double")
PRODUCTS = ["AddMatMat_NN", "AddMatMat_NT"]
FACTORISATIONS = ["Cholesky", "SymInvertPosDef", "CuSpMatrix::Invert"]
OTHER_GROUPS = [f"{op}_p2_g{g}" for op in ("GroupPnorm", "DiffGroupPnorm") for g in (2, 5, 10, 16)]

Row = dict[str, str]
Key = tuple[str, str, str]  # operation, precision, size


def read(path: Path) -> list[Row]:
    if not path.exists():
        return []
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def memory_bound_ops() -> list[str]:
    large = (row["op"] for row in read(KALDI_ON_GPUS) if row["rows"] == LARGE)
    return sorted(set(large) - set(PRODUCTS))


def shape_of(size: str) -> tuple[int, int]:
    rows, _, cols = size.partition("+")[0].partition("x")
    return int(rows), int(cols or rows)


def by_key(rows: Iterable[Row]) -> dict[Key, Row]:
    def size_of(row: Row) -> str:
        for size in [LARGE, *SMALL, *AWKWARD]:
            height, width = shape_of(size)
            same_view = row.get("offset", "0") == (size.partition("+")[2] or "0")
            # Widths are rounded up to whole groups.
            if same_view and int(row["rows"]) == height and 0 <= int(row["cols"]) - width < 16:
                return size
        return ""

    return {(row["op"], row["dtype"], size_of(row)): row for row in rows}


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |" for cells in [header, *rows]]
    return "\n".join([f"## {title}\n", lines[0], "|---" * len(header) + "|", *lines[1:], ""])


def write_csv(path: Path, header: str, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def digits(value: float, decimals: int) -> str:
    return "" if math.isnan(value) else f"{value:.{decimals}f}"


@dataclass
class GpuResults:
    card: str
    doppio: dict[Key, Row]
    kaldi: dict[Key, Row]
    pytorch: dict[Key, Row]

    def times(self, key: Key) -> list[float]:
        """Of doppio, Kaldi and PyTorch; NaN where there is none."""
        return [
            float(results[key]["us"]) if key in results else math.nan
            for results in (self.doppio, self.kaldi, self.pytorch)
        ]

    def share(self, key: Key) -> float:
        """Percent of the copy rate. A long vector's softmax must read it twice."""
        passes = 1.5 if key[0] == "CuVector::ApplySoftMax" else 1
        return 100 * passes * float(self.doppio[key]["share_of_copy"])

    def rows(self) -> Iterator[list[str]]:
        """Times at the sizes that the peers have, and shares of the copy rate at the large ones."""
        compared = memory_bound_ops() + PRODUCTS + FACTORISATIONS
        for size in [LARGE, *AWKWARD, *SMALL]:
            for op in sorted(compared + OTHER_GROUPS):
                for key in ((op, precision, size) for precision in PRECISIONS):
                    if key not in self.doppio:
                        continue
                    has_times = op in compared and size not in AWKWARD
                    has_share = size not in SMALL and op not in PRODUCTS
                    times = self.times(key) if has_times else [math.nan] * 3
                    share = self.share(key) if has_share else math.nan
                    if has_times or has_share:
                        cells = (digits(us, 1 if size in SMALL else 0) for us in times)
                        yield [*key, *cells, digits(share, 0)]

    def medians(self) -> str:
        rows = []
        for size in [LARGE, *SMALL]:
            for precision in PRECISIONS:
                keys = [(op, precision, size) for op in memory_bound_ops()]
                times = list(map(self.times, keys))
                share = statistics.median(map(self.share, keys)) if size == LARGE else math.nan
                gains = (statistics.median(us[peer] / us[0] for us in times) for peer in (1, 2))
                rows.append([size, precision, digits(share, 0), *(digits(x, 2) for x in gains)])
        header = ["Size", "Precision", "% of copy", "Times Kaldi", "Times PyTorch"]
        return table("The median memory-bound operation", header, rows)

    def overheads(self) -> str:
        def row(title: str, op: str, column: str) -> list[str]:
            cells = ((self.doppio[op, p, size][column] for p in PRECISIONS) for size in SMALL)
            return [title, *(" / ".join(cell) for cell in cells)]

        rows = [
            row("Each of twenty mixed calls, µs", "TwentyCalls", "us"),
            row("The same in a `CuGraph`, µs", "TwentyCalls", "replayed_us"),
            row("Making and dropping a `CuMatrix`, µs", "MakeAndDrop", "us"),
            row("From the host, GB/s", "ToDevice", "gb_per_s"),
            row("From a `PinnedMatrix`, GB/s", "ToDevice_pinned", "gb_per_s"),
            row("To the host, GB/s", "ToHost", "gb_per_s"),
            row("To a `PinnedMatrix`, GB/s", "ToHost_pinned", "gb_per_s"),
        ]
        timed = [row for row in self.doppio.values() if row["empty_launch_us"]]
        empty = statistics.median(float(row["empty_launch_us"]) for row in timed)
        ratios = sorted(
            float(row["us"]) / max(float(row["empty_launch_us"]), float(row["replayed_us"]))
            for row in timed
            if row["op"] in memory_bound_ops()
        )
        return table("Overheads: float / double", ["", *SMALL], rows) + (
            f"\nAn empty launch took {empty:.1f} µs. Against that or its kernel's time, whichever"
            f" is longer, the\nmedian call took {statistics.median(ratios):.2f} times as long, and"
            f" {sum(ratio > 1.2 for ratio in ratios)} of {len(ratios)} took over 1.2 times.\n"
        )

    def draw(self, path: Path) -> None:
        import chart  # Only here, so that the rest needs no Matplotlib.

        def shares(key: Key) -> list[float]:
            times = self.times(key)
            return [self.share(key) * times[0] / us for us in times]

        panels = {p: {op: shares((op, p, LARGE)) for op in memory_bound_ops()} for p in PRECISIONS}
        chart.draw(path, f"8192 x 8192 on an {self.card}", ("doppio", "Kaldi", "PyTorch"), panels)


def write_cpu_table(path: Path, rows: list[Row]) -> str:
    """Returns the geometric means of the operations that memory bounds, as Markdown."""
    times: dict[Key, list[float]] = defaultdict(list)
    digests: dict[tuple[str, str], float] = {}
    for row in rows:
        times[row["op"], row["dtype"], row["program"]].append(float(row["us"]))
        digest = float(row["digest"])
        # Kaldi sums a softmax in float, one term after another, and is 0.1% off.
        if not math.isclose(
            digests.setdefault((row["op"], row["dtype"]), digest), digest, rel_tol=0.005
        ):
            raise ValueError(
                f"{row['program']} differs in the result of {row['op']}, {row['dtype']}"
            )

    def median(op: str, precision: str, program: str) -> float:
        return statistics.median(times[op, precision, program] or [math.nan])

    def gains(op: str, precision: str) -> list[float]:
        ours = median(op, precision, "doppio")
        return [
            median(op, precision, "kaldi") / ours,
            ours / median(op, precision, "doppio_threads"),
        ]

    def cells(factors: Iterable[float]) -> list[str]:
        return [digits(x, 2 if x < 10 else 0) for x in factors]

    ops = memory_bound_ops()
    write_csv(
        path,
        "operation precision doppio_us times_kaldi gain_from_threads",
        (
            [op, p, digits(median(op, p, "doppio"), 0), *cells(gains(op, p))]
            for op in sorted({row["op"] for row in rows})
            for p in PRECISIONS
        ),
    )
    means = []
    for precision in PRECISIONS:
        columns = zip(*(gains(op, precision) for op in ops), strict=True)
        means.append([precision, *cells(math.prod(x) ** (1 / len(x)) for x in columns)])
    title = f"The geometric mean on the CPU, at {rows[0]['rows']} x {rows[0]['cols']}"
    return table(title, ["Precision", "Times Kaldi", "Gain from threads"], means)


def draw_products(path: Path, rows: list[Row]) -> None:
    import chart

    cubes, gains = [], []
    for row in rows:
        m, n, k = map(int, row["product"].partition(":")[0].split("x"))
        if m == n == k:
            cubes.append((n, float(row["gigaflops"]), float(row["cublas_gigaflops"])))
        else:
            gains.append((2.0 * m * n * k, float(row["times_as_fast"])))
    chart.draw_products(path, f"Float products on an {rows[0]['device']}", sorted(cubes), gains)


def write(folder: Path) -> None:
    """Writes the two tables, summary.md and the two charts, from whichever files the folder has."""
    sections = []
    compared = read(folder / "compared.csv")
    if any(row["empty_launch_us"] for row in compared) and any(
        row["rows"] == LARGE for row in compared
    ):
        card = compared[0]["device"]
        kaldi = (row for row in read(KALDI_ON_GPUS) if row["card"] in card)
        pytorch = read(folder / "pytorch.csv")
        results = GpuResults(card, by_key(compared), by_key(kaldi), by_key(pytorch))
        header = "operation precision size doppio_us kaldi_us pytorch_us percent_of_copy"
        write_csv(folder / "gpu-table.csv", header, results.rows())
        sections += [results.medians(), results.overheads()]
        results.draw(folder / "chart.svg")
    if products := read(folder / "products.csv"):
        draw_products(folder / "products.svg", products)
    if cpu := read(folder / "cpu.csv"):
        sections.append(write_cpu_table(folder / "cpu-table.csv", cpu))
    (folder / "summary.md").write_text("\n".join(sections))
