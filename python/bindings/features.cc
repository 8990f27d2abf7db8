#include "arrays.h"
#include "call.h"
#include "doppio/feat/kaldi-features.h"
#include "doppio/feat/whisper-mel.h"
#include "doppio/io/audio.h"
#include "doppio/io/resample.h"
#include "keywords.h"

namespace doppio::python {
namespace {

/// What an extractor needs of a Matrix, over memory that has the right size already.
template <class Space>
struct LentMatrix {
  using SpaceType = Space;

  void Resize(int32 rows, int32 cols, MatrixResizeType /*resize*/, MatrixStrideType /*stride*/) {
    if (int64{rows} * cols != capacity) detail::Fail("the features do not fit their array");
    view = {view.data, {rows, cols}, cols};
  }
  const detail::View<float>& View() const { return view; }

  detail::View<float> view;
  int64 capacity = 0;
};

/// Samples, and the array that gets their features. Each array is one signal, or has one in each
/// row.
using Clips = std::vector<std::pair<Array, Array>>;

template <class Space>
void Extract(const FeatureExtractor& extractor, const Clips& clips, SampleScale scale,
             uint64 seed) {
  using Samples = VectorView<float, std::is_same_v<Space, detail::Device>>;
  std::vector<Signal> signals;
  std::vector<LentMatrix<Space>> out;
  for (const auto& [samples, features] : clips) {
    const auto [rows, length] = ShapeOf(samples);
    for (int64 r = 0; r < rows; ++r) {
      const auto capacity = static_cast<int64>(features.size()) / rows;
      signals.emplace_back(Samples(DataOf<float>(samples) + r * length, length), scale, seed++);
      out.push_back(
          {{const_cast<float*>(DataOf<float>(features)) + r * capacity, {}, 0}, capacity});
    }
  }
  extractor.Compute(signals, &out);
}

template <class Extractor, class Options>
FeatureExtractor KaldiExtractor(nb::dict given) {
  Options options;
  Keywords keywords(std::move(given));
  options.Register(&keywords);
  keywords.Finish();
  return Extractor(options);
}

FeatureExtractor WhisperExtractor(WhisperPadding padding, nb::dict given) {
  WhisperMelOptions options{.padding = padding};
  Keywords keywords(std::move(given));
  DOPPIO_TAKE(n_mels);
  DOPPIO_TAKE(appended_zeros);
  return WhisperMel(options);
}

nb::tuple ReadMono(const std::filesystem::path& path, std::optional<int32> new_rate) {
  auto [samples, rate] = Run(kOnHost, [&] {
    MonoReader reader(path);
    std::vector<double> read = reader.Read(INT32_MAX);
    const int32 wanted = new_rate.value_or(reader.SampleRate());
    if (wanted != reader.SampleRate()) read = Resample(read, reader.SampleRate(), wanted);
    return std::pair(std::move(read), wanted);
  });
  return nb::make_tuple(ToNumpy(std::move(samples)), rate);
}

/// The largest magnitude in an array on the host.
double Peak(const Array& samples) {
  const Call call(kOnHost);
  return ByKindOf(samples, [&]<class Real, bool /*kOnDevice*/>() -> double {
    return MatrixOf<Real, false>(samples).LargestAbsElem();
  });
}

}  // namespace

void BindFeatures(nb::module_& module) {
  nb::enum_<WhisperPadding>(module, "WhisperPadding")
      .value("plain", WhisperPadding::kPlain)
      .value("append", WhisperPadding::kAppend)
      .value("chunk", WhisperPadding::kChunk);
  nb::class_<FeatureExtractor>(module, "Extractor")
      .def_static("fbank", KaldiExtractor<Fbank, FbankOptions>)
      .def_static("mfcc", KaldiExtractor<Mfcc, MfccOptions>)
      .def_static("whisper", WhisperExtractor)
      .def_prop_ro("dim", &FeatureExtractor::Dim)
      .def("num_frames",
           [](const FeatureExtractor& self, size_t samples) {
             return self.NumFrames(detail::LengthOf("the samples", samples));
           })
      .def("compute", [](const FeatureExtractor& self, const Clips& clips, bool unit, uint64 seed,
                         Stream stream) {
        const Call call(stream);
        (stream ? Extract<detail::Device>
                : Extract<detail::Host>)(self, clips,
                                         unit ? SampleScale::kUnit : SampleScale::kInt16, seed);
      });
  module.def("peak", Peak);
  module.def("read_audio", ReadMono, nb::arg("path"), nb::arg("sample_rate").none());
}

}  // namespace doppio::python
