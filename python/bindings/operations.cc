#include <sstream>

#include "arrays.h"
#include "call.h"
#include "doppio/matrix/ctc.h"
#include "doppio/nnet/online-preconditioner.h"
#include "keywords.h"

namespace doppio::python {
namespace {

void Pnorm(const Array& x, const Array& y, double p, Stream stream) {
  const Call call(stream, Call::kCallersMemoryOnly);
  ByKindOf(x, [&]<class Real, bool kOnDevice>() {
    MatrixOf<Real, kOnDevice>(y).GroupPnorm(MatrixOf<Real, kOnDevice>(x), p);
  });
}

void PnormDeriv(const Array& x, const Array& y, const std::optional<Array>& grad, const Array& out,
                double p, Stream stream) {
  const Call call(stream, Call::kCallersMemoryOnly);
  ByKindOf(x, [&]<class Real, bool kOnDevice>() {
    const auto view = MatrixOf<Real, kOnDevice>;
    grad ? view(out).DiffGroupPnorm(view(x), view(y), view(*grad), p)
         : view(out).GroupPnormDeriv(view(x), view(y), p);
  });
}

void Ctc(const Array& scores, const std::vector<int32>& frames,
         const std::vector<std::vector<int32>>& labels, int32 blank, bool batch_first,
         const Array& losses, const std::optional<Array>& gradient, Stream stream) {
  const Call call(stream);
  ByKindOf(scores, [&]<class Real, bool kOnDevice>() {
    VectorView<Real, kOnDevice> each(DataOf<Real>(losses), static_cast<int32>(losses.size()));
    auto out = MatrixOf<Real, kOnDevice>(gradient.value_or(scores));
    CtcLoss(MatrixOf<Real, kOnDevice>(scores), frames, labels, &each, gradient ? &out : nullptr,
            {batch_first ? CtcOptions::kPaddedBySequence : CtcOptions::kPaddedByTime, blank});
  });
}

float Precondition(OnlinePreconditioner& preconditioner, const Array& x, const Array& out,
                   uintptr_t stream) {
  const Call call(stream);
  const detail::InterruptScope unbroken(nullptr);  // Otherwise half an update would stay.
  if (IsOnDevice(out)) {
    CuSubMatrix<float> result = MatrixOf<float, true>(out);
    result.CopyFromMat(MatrixOf<float, true>(x));
    return preconditioner.Precondition(&result);
  }
  CuMatrix<float> result(MatrixOf<float, false>(x));
  const float gamma = preconditioner.Precondition(&result);
  MatrixOf<float, false>(out).CopyFromMat(result);
  return gamma;
}

OnlinePreconditioner MakePreconditioner(nb::dict given) {
  OnlinePreconditioner::Options options;
  Keywords keywords(std::move(given));
  DOPPIO_TAKE(rank);
  DOPPIO_TAKE(update_period);
  DOPPIO_TAKE(num_samples_history);
  DOPPIO_TAKE(alpha);
  return OnlinePreconditioner(options);
}

nb::bytes SavePreconditioner(const OnlinePreconditioner& preconditioner) {
  std::ostringstream out;
  Run(kDefaultStream, [&] { preconditioner.Write(out, /*binary=*/true); });
  return nb::bytes(out.view().data(), out.view().size());
}

OnlinePreconditioner LoadPreconditioner(const nb::bytes& saved) {
  std::istringstream in(std::string(saved.c_str(), saved.size()));
  OnlinePreconditioner preconditioner({});
  preconditioner.Read(in, /*binary=*/true);
  return preconditioner;
}

}  // namespace

void BindOperations(nb::module_& module) {
  module.def("ctc", Ctc);
  module.def("group_pnorm", Pnorm);
  module.def("group_pnorm_deriv", PnormDeriv);
  nb::class_<OnlinePreconditioner>(module, "OnlinePreconditioner")
      .def_static("create", MakePreconditioner)
      .def_static("load", LoadPreconditioner)
      .def("save", SavePreconditioner)
      .def("precondition", Precondition);
}

}  // namespace doppio::python
