#include "doppio/nnet/inference.h"

#include "arrays.h"
#include "call.h"
#include "doppio/nnet/classifier.h"
#include "keywords.h"

namespace doppio::python {
namespace {

/// A list of one matrix, of the kind that Inference takes.
template <class Each>
std::vector<Each> ListOf(const Array& array) {
  std::vector<Each> list;
  IsOnGpu(array) ? list.emplace_back(MatrixOf<float, true>(array))
                 : list.emplace_back(MatrixOf<float, false>(array));
  return list;
}

InferenceOptions InferenceOptionsFrom(const Classifier& model, bool use_priors, nb::dict given) {
  InferenceOptions options;
  if (use_priors) options.priors = model.priors;
  Keywords keywords(std::move(given));
  keywords.Take("frame_subsampling_factor", &options.frame_subsampling_factor);
  keywords.Take("acoustic_scale", &options.acoustic_scale);
  keywords.Take("apply_exp", &options.apply_exp);
  keywords.Take("online_ivector_period", &options.online_ivector_period);
  keywords.Take("frames_per_chunk", &options.frames_per_chunk);
  keywords.Take("extra_left_context", &options.extra_left_context);
  keywords.Take("extra_right_context", &options.extra_right_context);
  keywords.Finish("");
  return options;
}

void ComputeInto(Inference& inference, const Array& features, const Array& ivectors,
                 const Array& out, uintptr_t stream) {
  const Call call(stream);
  const std::vector<CuMatrix<float>> outputs =
      inference.ComputeOnDevice(ListOf<CuMatrix<float>>(features), ListOf<Matrix<float>>(ivectors));
  IsOnGpu(out) ? MatrixOf<float, true>(out).CopyFromMat(outputs[0])
               : MatrixOf<float, false>(out).CopyFromMat(outputs[0]);
}

nb::any XvectorOf(Inference& inference, const Array& features, int32 chunk_size,
                  int32 min_chunk_size, bool pad_input, uintptr_t stream) {
  return ToNumpy(Run(stream, [&] {
    return inference.ComputeXvectors(ListOf<Matrix<float>>(features),
                                     {chunk_size, min_chunk_size, pad_input})[0];
  }));
}

}  // namespace

void BindInference(nb::module_& module) {
  nb::class_<Inference>(module, "Inference")
      .def(
          "__init__",
          [](Inference* self, const Classifier& model, bool use_priors, nb::dict given) {
            const InferenceOptions options =
                InferenceOptionsFrom(model, use_priors, std::move(given));
            const Call call(kDefaultStream);
            new (self) Inference(model.nnet, options);
          },
          nb::keep_alive<1, 2>())
      .def("compute", ComputeInto)
      .def("xvector", XvectorOf);
}

}  // namespace doppio::python
