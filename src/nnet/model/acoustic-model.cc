#include "doppio/nnet/acoustic-model.h"

#include <istream>

#include "base/check.h"
#include "nnet/model/net-parts.h"

namespace doppio {

void AcousticModel::Read(std::istream& in, bool binary) {
  AcousticModel model;
  FieldReader fields(&in, binary);
  if (fields.Accept("<TransitionModel>")) {
    detail::WithLocation("the transition model",
                         [&] { model.transitions.emplace().ReadBody(in, binary); });
  }
  model.nnet = detail::NetParts::Read(&fields);
  if (model.transitions) {
    detail::WithLocation("the priors", [&] {
      if (model.nnet.Format() == NnetFormat::kNnet3) {
        fields.Field<int32>("<LeftContext>");  // The net knows its contexts.
        fields.Field<int32>("<RightContext>");
        fields.Expect("<Priors>");
      }
      model.priors.Read(in, binary);
    });
  }
  *this = std::move(model);
}

void AcousticModel::Write(std::ostream& out, bool binary) const {
  if (transitions) transitions->Write(out, binary);
  nnet.Write(out, binary);
  if (!transitions) return;
  if (nnet.Format() == NnetFormat::kNnet3) {
    WriteField(out, binary, "<LeftContext>", nnet.LeftContext());
    WriteField(out, binary, "<RightContext>", nnet.RightContext());
    WriteToken(out, binary, "<Priors>");
  }
  priors.Write(out, binary);
}

std::string AcousticModel::Info() const {
  const std::string info = fmt::format("{}prior dimension: {}", nnet.Info(), priors.Dim());
  if (priors.Dim() == 0) return info + "\n";
  return fmt::format("{}, prior sum: {:g}, prior min: {:g}\n", info, priors.Sum(), priors.Min());
}

}  // namespace doppio
