#include "doppio/nnet/acoustic-model.h"

#include <istream>

#include "base/check.h"
#include "nnet/model/net-parts.h"

namespace doppio {

void AcousticModel::Read(std::istream& in, bool binary) {
  AcousticModel model;
  detail::FieldReader fields(&in, binary);
  if (fields.Accept("<TransitionModel>")) {
    detail::WithLocation("the transition model",
                         [&] { model.transitions.emplace().ReadBody(in, binary); });
  }
  model.nnet = detail::NetParts::Read(&fields);
  if (model.transitions) detail::WithLocation("the priors", [&] { model.priors.Read(in, binary); });
  *this = std::move(model);
}

void AcousticModel::Write(std::ostream& out, bool binary) const {
  if (transitions) transitions->Write(out, binary);
  nnet.Write(out, binary);
  if (transitions) priors.Write(out, binary);
}

std::string AcousticModel::Info() const {
  const std::string info = fmt::format("{}prior dimension: {}", nnet.Info(), priors.Dim());
  if (priors.Dim() == 0) return info + "\n";
  return fmt::format("{}, prior sum: {:g}, prior min: {:g}\n", info, priors.Sum(), priors.Min());
}

}  // namespace doppio
