#include "nnet/optim/stored-estimate.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

#include "base/check.h"
#include "doppio/base/io-funcs.h"
#include "nnet/optim/fisher-estimate.h"

namespace doppio::detail {
namespace {

constexpr int32 kEstimateVersion = 1;

}  // namespace

void StoredEstimate::Write(std::ostream& out, bool binary,
                           const OnlinePreconditioner::Options& options) const {
  std::ostringstream exact;
  exact.precision(std::numeric_limits<double>::max_digits10);
  const auto write = [&](std::string_view token, auto value) {
    WriteToken(exact, binary, token);
    WriteBasicType(exact, binary, value);
  };
  WriteToken(exact, binary, "<OnlinePreconditioner>");
  write("<Version>", kEstimateVersion);
  write("<Rank>", options.rank);
  write("<UpdatePeriod>", options.update_period);
  write("<NumSamplesHistory>", options.num_samples_history);
  write("<Alpha>", options.alpha);
  write("<Calls>", calls);
  write("<Dim>", dim);
  write("<Rho>", state.rho);
  WriteToken(exact, binary, "<D>");
  SubVector<double>(state.d.data(), std::ssize(state.d)).Write(exact, binary);
  WriteToken(exact, binary, "<Basis>");
  basis.Write(exact, binary);
  WriteToken(exact, binary, "</OnlinePreconditioner>");
  CheckWritten(out << exact.view());
}

void StoredEstimate::Read(std::istream& in, bool binary, OnlinePreconditioner::Options* options) {
  const auto read = [&](std::string_view token, auto* value) {
    ExpectToken(in, binary, token);
    WithLocation(token, [&] { ReadBasicType(in, binary, value); });
  };
  ExpectToken(in, binary, "<OnlinePreconditioner>");
  int32 version = 0;
  read("<Version>", &version);
  if (version != kEstimateVersion) {
    Fail("it has the format version {}, but this doppio reads only {}", version, kEstimateVersion);
  }
  read("<Rank>", &options->rank);
  read("<UpdatePeriod>", &options->update_period);
  read("<NumSamplesHistory>", &options->num_samples_history);
  read("<Alpha>", &options->alpha);
  CheckOptions(*options);
  read("<Calls>", &calls);
  read("<Dim>", &dim);
  read("<Rho>", &state.rho);
  Vector<double> d;
  ExpectToken(in, binary, "<D>");
  WithLocation("<D>", [&] { d.Read(in, binary); });
  ExpectToken(in, binary, "<Basis>");
  WithLocation("<Basis>", [&] { basis.Read(in, binary); });
  ExpectToken(in, binary, "</OnlinePreconditioner>");

  if (calls < 0 || calls > INT64_MAX / 2 || dim < 0 || (calls == 0) != (dim == 0)) {
    Fail("there cannot have been {} calls with the width {}", calls, dim);
  }
  const int32 rank = std::clamp(dim - 1, 0, options->rank);
  if (d.Dim() != rank || basis.NumRows() != rank || (rank > 0 && basis.NumCols() != dim)) {
    Fail("<D> has {} elements and <Basis> is {}x{}, but the rank is {} and the width {}", d.Dim(),
         basis.NumRows(), basis.NumCols(), rank, dim);
  }
  if (!std::isfinite(state.rho + d.Sum() + basis.Sum()) ||
      (rank > 0 && std::min(state.rho, d.Min()) <= 0)) {
    Fail("the estimate must be finite, and its variances positive");
  }
  state.d.assign(d.Data(), d.Data() + rank);
  state.refreshes = rank == 0 ? 0 : kernels::RefreshesBefore(calls, options->update_period);
}

}  // namespace doppio::detail
