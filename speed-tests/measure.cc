#include "measure.h"

#include <algorithm>
#include <functional>

#include "doppio/base/check.h"
#include "doppio/base/random.h"
#include "doppio/runtime/gpu.h"

namespace doppio::test {
namespace {

/// Each operand takes its values from this much further on.
constexpr int32 kOperandShift = 1009;

double MedianSeconds(
    const std::function<void()>& call, const std::function<void()>& reset = [] {}) {
  constexpr double kBatchSeconds = 0.005;
  constexpr double kMaxCalls = 200;
  const auto time_batch = [&](int calls) {
    reset();
    SynchronizeGpu();
    const Timer timer;
    for (int i = 0; i < calls; ++i) call();
    SynchronizeGpu();
    return timer.Elapsed() / calls;
  };
  time_batch(1);
  const auto calls = static_cast<int>(std::clamp(kBatchSeconds / time_batch(1), 1.0, kMaxCalls));
  std::array<double, 5> seconds{};
  for (double& each : seconds) each = time_batch(calls);
  std::sort(seconds.begin(), seconds.end());
  return seconds[seconds.size() / 2];
}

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
      detail::Fail("{} is wrong: ({}, {}) is {}, not {}", op.name, r, c, row.Data()[c],
                   expected.value);
    }
    if (shape.rows == 1) return;
  }
}

}  // namespace

double MeasureCopyRate() {
  constexpr int32 kElements = 8192 * 8192;
  CuVector<float> from(kElements, kUndefined);
  CuVector<float> to(kElements, kUndefined);
  from.SetRandUniform();
  const bool on_gpu = CuDevice::Instantiate().Enabled();
  const int64 parts = on_gpu ? 1 : NumThreads();
  const auto copy_part = [&](int64 part) {
    const int64 first = kElements * part / parts;
    detail::CopyBytes(detail::RouteBetween(on_gpu, on_gpu), to.Data() + first, from.Data() + first,
                      sizeof(float) * (kElements * (part + 1) / parts - first));
  };
  return 2.0 * sizeof(float) * kElements /
         MedianSeconds([&] { detail::ParallelFor(parts, copy_part); });
}

double MeasureEmptyLaunch() { return MedianSeconds(detail::gpu::LaunchEmptyKernel); }

RandomValues::RandomValues(int32 count)
    : signed_values(count, kUndefined), magnitudes(count, kUndefined) {
  constexpr int64 kBlock = 1 << 16;
  detail::ParallelFor(detail::CeilDiv(count, kBlock), [&](int64 block) {
    for (int64 i = block * kBlock; i < std::min<int64>(count, (block + 1) * kBlock); ++i) {
      const detail::RandomBits bits = detail::RandomStream{0, 0}.At(i);
      const auto magnitude = static_cast<float>(0.9 + 0.2 * std::ldexp(bits.low, -64));
      magnitudes.Data()[i] = magnitude;
      signed_values.Data()[i] = bits.high % 2 == 0 ? magnitude : -magnitude;
    }
  });
}

int64 ValuesNeeded(const OpCase& op, const Size& size) {
  int64 most = 0;
  for (const Role role : op.roles) most = std::max(most, ShapeOf(role, size).Size());
  return most + std::ssize(op.roles) * kOperandShift;
}

template <class Real>
Bench<Real>::Bench(const RandomValues& values)
    : values_(values), signed_values_(values.signed_values), magnitudes_(values.magnitudes) {}

template <class Real>
double Bench<Real>::Measure(const OpCase& op, const Size& size) const {
  std::array<CuMatrix<Real>, 4> matrices;
  std::array<detail::View<Real>, 4> views;
  std::array<Input, 4> inputs;
  const auto fill = [&](int k) {
    const bool positive = k > 0 && k == op.traits.positive;
    const Shape shape = ShapeOf(op.roles[k], size);
    const int32 shift = k * kOperandShift;
    matrices[k].Resize(shape.rows, shape.cols, kUndefined);
    matrices[k].CopyRowsFromVec(
        (positive ? magnitudes_ : signed_values_).Range(shift, shape.Size()));
    views[k] = matrices[k].View();
    inputs[k].view = {(positive ? values_.magnitudes : values_.signed_values).Data() + shift, shape,
                      shape.cols};
  };
  for (int k = 0; k < 4; ++k) fill(k);
  const HostLists lists = MakeLists(size, /*gaps=*/false);
  auto operands = MakeOperands<Real, Device>(op, views, /*beta=*/0, lists);
  op.call(operands);
  CheckSample(op, MakeInputs(op, size, inputs, /*beta=*/0, lists), operands, views[0].shape);
  return MedianSeconds([&] { op.call(operands); }, [&] { fill(0); });
}

template class Bench<float>;
template class Bench<double>;

}  // namespace doppio::test
