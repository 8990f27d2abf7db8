// The configs, the files and the summaries of nnet2.

#include "base/check.h"
#include "nnet/components/checks.h"
#include "nnet/model/formats.h"
#include "nnet/model/net-parts.h"

namespace doppio::detail {
namespace {

/// So that a config that is too large is refused before any of it is allocated.
int64 Nnet2WeightsToDraw(std::string_view line) {
  ConfigLine config(line, {}, NnetFormat::kNnet2);
  const ComponentKind kind = FindKind(config.Type(), NnetFormat::kNnet2);
  if (!kind.type.starts_with("Affine") || config.Has("matrix")) return 0;
  const int64 inputs = CheckedInt("input-dim", config.TakeInt("input-dim"));
  return (inputs + 1) * CheckedInt("output-dim", config.TakeInt("output-dim"));
}

}  // namespace

Nnet MakeNnet2(const ConfigText& config) {
  int64 count = 0, weights = 0;
  for (const Line& line : config.lines) {
    config.AtLine(line, [&] { CheckNetSize(++count, weights += Nnet2WeightsToDraw(line.text)); });
  }
  Nnet nnet;
  for (const Line& line : config.lines) {
    config.AtLine(line, [&] { nnet.Append(line.text, config.path.parent_path()); });
  }
  if (count == 0) Fail("{}: lists no components", config.path.string());
  return nnet;
}

Nnet ReadNnet2(FieldReader* in) {
  if (!in->Accept("<NumComponents>")) {
    Fail("there is no <NumComponents>, as in a net of Kaldi's nnet1, which cannot be read");
  }
  const int32 count = CheckedInt("<NumComponents>", in->Value<int32>(), 1, kMaxComponents);
  in->Expect("<Components>");
  Nnet nnet;
  for (int32 i = 1; i <= count; ++i) {
    WithLocation(fmt::format("component {} of {}", i, count),
                 [&] { NetParts::Add(&nnet, ReadComponent(in, NnetFormat::kNnet2)); });
  }
  in->Expect("</Components>");
  in->Expect("</Nnet>");
  return nnet;
}

void WriteNnet2(const Nnet& nnet, std::ostream& out, bool binary) {
  WriteToken(out, binary, "<Nnet>");
  WriteField(out, binary, "<NumComponents>", nnet.NumComponents());
  WriteToken(out, binary, "<Components>");
  for (const auto& component : NetParts::All(nnet)) WriteComponent(*component, out, binary);
  WriteToken(out, binary, "</Components>");
  WriteToken(out, binary, "</Nnet>");
}

std::string Nnet2Info(const Nnet& nnet) {
  std::string info = fmt::format(
      "num-components {}\nnum-updatable-components {}\nleft-context {}\nright-context {}\n"
      "input-dim {}\noutput-dim {}\nparameter-dim {}\n",
      nnet.NumComponents(), NetParts::Learners(nnet).size(), nnet.LeftContext(),
      nnet.RightContext(), nnet.InputDim(), nnet.OutputDim(), nnet.NumParameters());
  for (int32 i = 0; const auto& component : NetParts::All(nnet)) {
    info += fmt::format("component {} : {}, {}\n", i++, component->Type(), component->Info());
  }
  return info;
}

}  // namespace doppio::detail
