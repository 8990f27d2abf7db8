// How ReadObject and WriteObject store models.

#include "doppio/nnet/acoustic-model.h"
#include "io/stream/input.h"

namespace doppio::detail {
namespace {

template <class Model>
constexpr Codec kModelCodec{[](Input* input, bool /*alone*/) -> AnyObject {
                              const auto model = std::make_shared<Model>();
                              model->Read(input->Stream(), ReadBinaryMarker(input->Stream()));
                              return model;
                            },
                            [](std::ostream& out, bool binary, const void* model) {
                              if (binary) WriteBinaryMarker(out);
                              static_cast<const Model*>(model)->Write(out, binary);
                            },
                            nullptr};

}  // namespace

template <>
const Codec& CodecOf<Nnet>() {
  return kModelCodec<Nnet>;
}

template <>
const Codec& CodecOf<AcousticModel>() {
  return kModelCodec<AcousticModel>;
}

}  // namespace doppio::detail
