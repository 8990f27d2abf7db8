#include "from-table.h"

#include <algorithm>

#include "base/check.h"
#include "doppio/base/random.h"

namespace doppio::test {
namespace {

/// Each operand takes its values from this much further on.
constexpr int32 kOperandShift = 1009;
constexpr int64 kMaxValues = int64{3} << 29;

/// kSixteenths is for checks alone. BLAS adds one term after another, and over thousands of squares
/// that rounds more than the formulas allow; with sixteenths such a sum is exact.
enum class Kind : std::uint8_t { kEitherSign, kPositive, kSixteenths };

/// Random values with a magnitude near 1. Calls that multiply in place can be repeated on them
/// without reaching zeros or denormals, which run at other speeds.
class RandomValues {
 public:
  /// They are made once, and again only if more are needed.
  static const RandomValues& AtLeast(int32 count, Kind kind) {
    static std::array<RandomValues, 3> kinds;
    RandomValues& values = kinds[static_cast<size_t>(kind)];
    if (values.exact.Dim() < count) values.Make(count, kind);
    return values;
  }

  Vector<double> exact;  ///< each is also a float
  CuVector<float> on_device;

 private:
  void Make(int32 count, Kind kind) {
    constexpr int64 kBlock = 1 << 16;
    exact.Resize(count, kUndefined);
    detail::ParallelFor(detail::CeilDiv(count, kBlock), [&](int64 block) {
      for (int64 i = block * kBlock; i < std::min<int64>(count, (block + 1) * kBlock); ++i) {
        const detail::RandomBits bits = detail::RandomStream{0, 0}.At(i);
        auto magnitude = static_cast<float>(0.9 + 0.2 * std::ldexp(bits.low, -64));
        if (kind == Kind::kSixteenths) magnitude = std::round(16 * magnitude) / 16;
        exact.Data()[i] = kind == Kind::kPositive || bits.high % 2 == 0 ? magnitude : -magnitude;
      }
    });
    on_device = CuVector<float>(exact);
  }
};

template <class Real>
void CheckSample(const OpCase& op, Inputs inputs, const Operands<Real, Device>& operands,
                 Shape shape) {
  constexpr int64 kColumns = 16;
  for (const int32 r : {0, shape.rows / 2, shape.rows - 1}) {
    const Matrix<double> row = ResultRows(op, operands, r, 1);
    for (int64 k = 0; k < std::min<int64>(kColumns, shape.cols); ++k) {
      const int64 c = shape.cols <= kColumns ? k : (shape.cols - 1) * k / (kColumns - 1);
      const Exact expected = op.formula(inputs, r, c);
      if (expected.Admits<Real>(row.Data()[c])) continue;
      detail::Fail("({}, {}) is {}, not {}", r, c, row.Data()[c], expected.value);
    }
    if (shape.rows == 1) return;
  }
}

Work WorkOf(const OpCase& op, const Size& size, int element_size) {
  int64 elements = op.effect == kUpdates ? ShapeOf(op.roles[0], size).Size() : 0;
  for (const Role role : op.roles) elements += ShapeOf(role, size).Size();
  return {{size.rows, size.cols},
          op.traits.sparse ? 0 : elements * element_size,
          op.flops * size.rows * size.cols * (op.IsProduct() ? size.inner : 1)};
}

template <class Real>
std::optional<Timing> MeasureCase(const OpCase& op, const Layout& layout) {
  const Size size = op.SizeFor(layout.shape, layout.shape.cols);
  int64 count = 0;
  for (const Role role : op.roles) count = std::max(count, ShapeOf(role, size).Size());
  count += std::ssize(op.roles) * kOperandShift;
  if (count > kMaxValues) return std::nullopt;

  std::array<CuMatrix<Real>, 4> matrices;
  std::array<detail::View<Real>, 4> views;
  std::array<Input, 4> inputs;
  const auto fill = [&](int k, Kind kind = Kind::kEitherSign) {
    const Shape shape = ShapeOf(op.roles[k], size);
    if (shape.Size() == 0) return;
    if (k > 0 && k == op.traits.positive) kind = Kind::kPositive;
    const RandomValues& values = RandomValues::AtLeast(static_cast<int32>(count), kind);
    const int32 shift = k * kOperandShift;
    matrices[k].Resize(shape.rows, layout.offset + shape.cols, kUndefined);
    CuSubMatrix<Real> view = matrices[k].ColRange(layout.offset, shape.cols);
    view.CopyRowsFromVec(values.on_device.Range(shift, static_cast<int32>(shape.Size())));
    views[k] = view.View();
    inputs[k].view = {values.exact.Data() + shift, shape, shape.cols};
  };
  for (int k = 0; k < 4; ++k) fill(k);
  if (op.traits.gram) fill(1, Kind::kSixteenths);
  static std::optional<std::pair<Shape, HostLists>> last;  // They take long to make.
  if (!last || last->first.rows != size.rows || last->first.cols != size.cols) {
    last.emplace(Shape{size.rows, size.cols}, MakeLists(size, /*gaps=*/false));
  }
  const HostLists& lists = last->second;
  auto operands = MakeOperands<Real, Device>(op, views, /*beta=*/0, lists);
  op.call(operands);
  CheckSample(op, MakeInputs(op, size, inputs, /*beta=*/0, lists), operands, views[0].shape);
  if (op.traits.gram) fill(1);
  operands.made.timing = true;
  return Measure(
      WorkOf(op, size, sizeof(Real)), [&] { op.call(operands); }, [&] { fill(0); });
}

}  // namespace

std::vector<SpeedCase> FromTable(const std::vector<OpCase>& cases) {
  std::vector<SpeedCase> result;
  result.reserve(cases.size());
  for (const OpCase& op : cases) {
    result.push_back({op.name, std::bind_front(MeasureCase<float>, op),
                      std::bind_front(MeasureCase<double>, op)});
  }
  return result;
}

}  // namespace doppio::test
