// What calls cost beyond their kernels: graphs, allocation, and copies to and from the host.

#include "base/check.h"
#include "doppio/base/random.h"
#include "speed-test.h"

namespace doppio::test {
namespace {

/// Twenty calls of all the engines. Most need the result of the one before.
template <class Real>
class MixedCalls {
 public:
  static constexpr int kCount = 20;

  explicit MixedCalls(Shape shape)
      : x_(RandomMatrix<Real>(shape.rows, static_cast<int32>(detail::RoundUp(shape.cols, 4)))),
        out_(x_.NumRows(), x_.NumCols()),
        order_(detail::RandomPermutation(shape.rows, {1, 0})) {}

  void Run() {
    const int32 rows = x_.NumRows();
    const int32 cols = x_.NumCols();
    CuMatrix<Real> a(rows, cols, kUndefined);
    CuMatrix<Real> b(rows, cols, kUndefined);
    CuMatrix<Real> flipped(cols, rows, kUndefined);
    CuMatrix<Real> narrow(rows, cols / 4, kUndefined);
    CuVector<Real> per_row(rows, kUndefined);
    CuVector<Real> per_col(cols, kUndefined);
    CuScalar<Real> peak(kUndefined);
    a.CopyRows(x_, order_);
    per_col.AddRowSumMat(Real{1} / rows, a, 0);
    a.AddVecToRows(-1, per_col);
    cu::NormalizePerRow(a, 1, false, &b);
    a.Sigmoid(b);
    narrow.GroupPnorm(a, 2);
    b.DiffGroupPnorm(a, narrow, narrow, 2);
    b.MulRowsGroupMat(narrow);
    flipped.CopyFromMat(b, kTrans);
    a.AddMat(0.5, flipped, kTrans);
    b.SoftMaxPerRow(a);
    a.DiffSoftmaxPerRow(b, x_);
    per_row.AddDiagMat2(1, a, kNoTrans, 0);
    a.MulRowsVec(per_row);
    b.MulElements(x_);
    a.DiffSigmoid(b, a);
    b.Tanh(a);
    peak.SetMax(b);
    out_.AddDiagVecMat(1, per_row, b, kNoTrans, 0);
    out_.Scale(peak);
  }

  CuMatrix<Real>& Out() { return out_; }

 private:
  CuMatrix<Real> x_, out_;
  CuArray<int32> order_;
};

/// Both times are for one of the twenty.
template <class Real>
Timing TwentyCalls(Shape shape) {
  MixedCalls<Real> calls(shape);
  calls.Run();
  const CuMatrix<Real> expected(calls.Out());
  calls.Out().SetZero();
  CuGraph graph([&] { calls.Run(); });
  graph.Replay();
  AssertEqual(expected, calls.Out(), 0);
  return {{shape},
          MedianSeconds([&] { calls.Run(); }) / MixedCalls<Real>::kCount,
          MedianSeconds([&] { graph.Replay(); }) / MixedCalls<Real>::kCount};
}

template <class Real>
Timing MakeAndDrop(Shape shape) {
  // The synchronisation after a batch would outweigh a batch of these.
  constexpr int kRepeats = 100;
  const auto call = [&] {
    for (int i = 0; i < kRepeats; ++i) {
      const CuMatrix<Real> a(shape.rows, shape.cols, kUndefined);
      if (a.Data() == nullptr) detail::Fail("the matrix has no memory");
    }
  };
  return {{shape}, MedianSeconds(call) / kRepeats, std::nullopt};
}

template <class Real>
Timing SumOnDevice(Shape shape) {
  const CuMatrix<Real> a = RandomMatrix<Real>(shape.rows, shape.cols);
  CuScalar<Real> sum;
  sum.SetSum(a);
  if (sum.Value() != a.Sum()) detail::Fail("the result is wrong");
  return Measure({shape, shape.Size() * int64{sizeof(Real)}, static_cast<double>(shape.Size())},
                 [&] { sum.SetSum(a); });
}

/// copy(&host, &device), in either direction, must leave the two equal.
template <template <class> class HostMatrix, class Copy>
SpeedCase TransferCase(const std::string& name, Copy copy) {
  return OwnCase(name, [=]<class Real>(Real /*zero*/, Shape shape) {
    HostMatrix<Real> host(shape.rows, shape.cols);
    host.SetRandn();
    CuMatrix<Real> device = RandomMatrix<Real>(shape.rows, shape.cols);
    copy(&host, &device);
    SynchronizeGpu();
    AssertEqual(CuMatrix<Real>(host), device, 0);
    return Timing{{shape, shape.Size() * int64{sizeof(Real)}},
                  MedianSeconds([&] { copy(&host, &device); }),
                  std::nullopt};
  });
}

std::vector<SpeedCase> Cases() {
  return {
      OWN_CASE("TwentyCalls", TwentyCalls),
      OWN_CASE("MakeAndDrop", MakeAndDrop),
      OWN_CASE("CuScalar::SetSum", SumOnDevice),
      TransferCase<Matrix>("ToDevice", [](auto* host, auto* cu) { cu->CopyFromMat(*host); }),
      TransferCase<Matrix>("ToHost", [](auto* host, auto* cu) { host->CopyFromMat(*cu); }),
      TransferCase<PinnedMatrix>("ToDevice_pinned",
                                 [](auto* host, auto* cu) { host->CopyToMatAsync(cu); }),
      TransferCase<PinnedMatrix>("ToHost_pinned",
                                 [](auto* host, auto* cu) { host->CopyFromMatAsync(*cu); }),
  };
}

}  // namespace
}  // namespace doppio::test

int main(int argc, char** argv) {
  return doppio::test::RunSpeedTest(argc, argv, {doppio::test::Cases()});
}
