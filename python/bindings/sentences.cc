#include "arrays.h"
#include "base/text.h"
#include "call.h"
#include "doppio/similarity/sentence-similarity.h"
#include "similarity/sentences/raw-text.h"

namespace doppio::python {
namespace {

using Lines = std::vector<std::string>;

std::vector<double> NumbersOf(const Array& array) {
  return {DataOf<double>(array), DataOf<double>(array) + array.size()};
}

detail::RawText TextOf(const Lines& lines, bool verbatim) {
  detail::RawText text(verbatim);
  for (const std::string& line : lines) text.Add(line);
  return text;
}

/// The indexes in `vocab` of each line's words. Unknown ones are dropped.
std::vector<std::vector<int32>> LookUp(const Lines& lines, const Lines& vocab, bool verbatim) {
  const Call call(kOnHost);
  detail::KeptWords words;
  for (size_t i = 0; i < vocab.size(); ++i) words.ids.emplace(detail::Normalized(vocab[i]), i);
  std::vector<std::vector<int32>> ids = TextOf(lines, verbatim).Ids(words);
  for (std::vector<int32>& sentence : ids) std::erase(sentence, -1);
  return ids;
}

nb::tuple ReadVectors(const std::filesystem::path& path, const Lines& lines, bool verbatim) {
  detail::KeptWords words;
  Matrix<double> vectors = Run(kOnHost, [&] {
    return detail::ReadWordVectors(path, TextOf(lines, verbatim).Spellings(), &words);
  });
  Lines vocab(words.ids.size());
  for (const auto& [word, id] : words.ids) vocab[id] = word;
  return nb::make_tuple(vocab, ToNumpy(std::move(vectors)));
}

WordTable TableOf(const Array& words, bool has_vectors) {
  return ByKindOf(words, [&]<class Real, bool kOnDevice>() {
    const auto matrix = MatrixOf<Real, kOnDevice>(words);
    return has_vectors ? WordTable::OfVectors(matrix) : WordTable::OfSimilarities(matrix);
  });
}

void FillSimilarities(const Sentences& sentences, const Array& words, bool has_vectors,
                      const Array& out, uintptr_t stream) {
  const Call call(stream);
  ByKindOf(out, [&]<class Real, bool kOnDevice>() {
    auto matrix = MatrixOf<Real, kOnDevice>(out);
    SentenceSimilarity(sentences, TableOf(words, has_vectors), &matrix);
  });
}

/// The indices and the similarities, row after row.
template <class Real>
nb::tuple Nearest(const Sentences& sentences, const Array& words, bool has_vectors, int32 k,
                  uintptr_t stream) {
  SentenceNeighbors<Real> best = Run(
      stream, [&] { return NearestSentences<Real>(sentences, TableOf(words, has_vectors), k); });
  return nb::make_tuple(ToNumpy(std::move(best.indices)), ToNumpy(std::move(best.similarities)));
}

}  // namespace

void BindSentences(nb::module_& module) {
  nb::class_<Sentences>(module, "Sentences")
      .def_static("create",
                  [](const std::vector<std::vector<int32>>& ids, const Array& weights) {
                    return Run(kOnHost, [&] { return Sentences(ids, NumbersOf(weights)); });
                  })
      .def("__len__", &Sentences::Size)
      .def("similarities", FillSimilarities)
      .def("nearest_float32", Nearest<float>)
      .def("nearest_float64", Nearest<double>);
  module.def("look_up_words", LookUp);
  module.def("read_word_vectors", ReadVectors);
  module.def("sif_weights", [](const Array& counts, double alpha, double total) {
    return ToNumpy(SifWeights(NumbersOf(counts), alpha, total));
  });
}

}  // namespace doppio::python
