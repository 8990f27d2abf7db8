// Times operations as a user would write them, beside doppio's own calls for the same work.

#include "doppio/base/random.h"
#include "fused/functors.h"
#include "speed-test.h"

namespace doppio::test {
namespace {

template <class Real>
Work Passes(Shape shape, int matrices) {
  return {shape, matrices * shape.Size() * int64{sizeof(Real)}};
}

template <class Real, bool kFused>
Timing TimeGate(Shape shape) {
  const auto a = RandomMatrix<Real>(shape.rows, shape.cols),
             b = RandomMatrix<Real>(shape.rows, shape.cols);
  const CuVector<Real> u(RandomMatrix<Real>(1, shape.cols).Row(0));
  CuMatrix<Real> out(shape.rows, shape.cols), by_calls(shape.rows, shape.cols);
  const std::function<void()> in_one_pass = [&] {
    fused::Map(Gate{}, &out, a, fused::RowVector(u), b);
  };
  const std::function<void()> in_six_calls = [&] {
    by_calls.CopyRowsFromVec(u);
    by_calls.AddMat(0.5, a);
    by_calls.ApplyFloor(0);
    by_calls.MulElements(b);
    by_calls.Add(1);
    by_calls.Sigmoid(by_calls);
  };
  in_one_pass();
  in_six_calls();
  CheckClose(out, by_calls);
  if (kFused) return Measure(Passes<Real>(shape, 3), in_one_pass);
  return Measure(Passes<Real>(shape, 3), in_six_calls);
}

template <class Real, bool kFused>
Timing TimeNorm(Shape shape) {
  const auto x = RandomMatrix<Real>(shape.rows, shape.cols),
             learnt = RandomMatrix<Real>(2, shape.cols);
  const CuVector<Real> gain(learnt.Row(0)), bias(learnt.Row(1));
  CuMatrix<Real> out(shape.rows, shape.cols), by_calls(x);
  const std::function<void()> layer_norm = [&] {
    fused::MapRows(LayerNorm<Real>{0}, &out, x, fused::RowVector(gain), fused::RowVector(bias));
  };
  layer_norm();
  CuVector<Real> sums(shape.rows);
  sums.AddColSumMat(1, x, 0);
  by_calls.AddVecToCols(Real(-1) / shape.cols, sums);
  cu::NormalizePerRow<Real>(by_calls, 1, false, &by_calls);
  by_calls.MulColsVec(gain);
  by_calls.AddVecToRows(1, bias);
  CheckClose(out, by_calls);
  if (kFused) return Measure(Passes<Real>(shape, 2), layer_norm);
  return Measure(Passes<Real>(shape, 2), [&] { cu::NormalizePerRow<Real>(x, 1, false, &out); });
}

template <bool kFused>
SpeedCase GateCase(const std::string& name) {
  return OwnCase(name,
                 [](auto zero, Shape shape) { return TimeGate<decltype(zero), kFused>(shape); });
}

template <bool kFused>
SpeedCase NormCase(const std::string& name) {
  return OwnCase(name,
                 [](auto zero, Shape shape) { return TimeNorm<decltype(zero), kFused>(shape); });
}

std::vector<SpeedCase> Cases() {
  return {GateCase<true>("Gate_fused"), GateCase<false>("Gate_calls"),
          NormCase<true>("LayerNorm_fused"), NormCase<false>("NormalizePerRow")};
}

}  // namespace
}  // namespace doppio::test

int main(int argc, char** argv) {
  doppio::SeedRandom(1);
  return doppio::test::RunSpeedTest(argc, argv, {doppio::test::Cases()});
}
