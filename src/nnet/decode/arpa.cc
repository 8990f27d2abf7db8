// Reads the ARPA format: any text; \data\ and the numbers of n-grams; a section for each order,
// whose lines have a logarithm to the base 10, the words and perhaps a back-off weight; and \end\.

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "io/text/text-file.h"
#include "nnet/decode/ngrams.h"

namespace doppio::detail {
namespace {

class ArpaReader {
 public:
  explicit ArpaReader(Input* input) : lines_(input, LineReader::kUtf8) {}

  WordModel Read() {
    while (!IsAt("\\data\\"))
      Advance("no line \\data\\, so it is no language model in the ARPA format");
    const std::vector<int64> counts = ReadCounts();
    WordModel model{{}, Ngrams(static_cast<int32>(counts.size()))};
    for (size_t order = 1; order <= counts.size(); ++order) {
      Expect(fmt::format("\\{}-grams:", order));
      int64 found = 0;
      for (Advance(); !fields_[0].starts_with('\\'); Advance(), ++found) {
        AtLine([&] { AddNgram(order, &model); });
      }
      if (found == counts[order - 1]) continue;
      Fail("{}: the header promises {} {}-grams, but there are {}", lines_.Location(line_.number),
           counts[order - 1], order, found);
    }
    Expect("\\end\\");
    // A model may lack these three. Unseen words are then rare, and a sentence may end anywhere.
    for (const int32 symbol : {Ngrams::kUnknown, Ngrams::kStart, Ngrams::kEnd}) {
      float& value = model.ngrams[model.ngrams.Extend(Ngrams::kNoHistory, symbol)].log_probability;
      if (std::isnan(value)) value = symbol == Ngrams::kUnknown ? std::log(1e-4F) : 0;
    }
    model.ngrams.Link();
    return model;
  }

 private:
  void Advance(const char* lacking = "no line \\end\\, so it is cut short") {
    do {
      if (!lines_.NextLine(&line_)) Fail("{}: has {}", lines_.Name(), lacking);
      fields_ = Split(line_.text);
    } while (fields_.empty());
  }

  bool IsAt(std::string_view mark) const { return LowerCase(Trim(line_.text)) == mark; }

  template <class Body>
  void AtLine(Body body) const {
    try {
      body();
    } catch (Error& error) {
      Rethrow(error, "{}: {}", lines_.Location(line_.number), error.what());
    }
  }

  void Expect(std::string_view mark) const {
    if (!IsAt(mark)) AtLine([&] { Fail("expected {}, but found {}", mark, Quote(line_.text)); });
  }

  std::vector<int64> ReadCounts() {
    std::vector<int64> counts;
    for (Advance(); counts.empty() || !fields_[0].starts_with('\\'); Advance()) {
      AtLine([&] {
        const std::vector<std::string_view> parts = Split(line_.text, " \t=");
        if (parts.size() != 3 || LowerCase(parts[0]) != "ngram" ||
            ParseNumber<size_t>(parts[1]) != counts.size() + 1) {
          Fail("expected ngram {}=COUNT, but found {}", counts.size() + 1, Quote(line_.text));
        }
        if (counts.size() == Ngrams::kMostOrder) Fail("the order is over {}", Ngrams::kMostOrder);
        counts.push_back(ToNumber<int64>(parts[2]));
      });
    }
    return counts;
  }

  /// Minus infinity becomes the usual -99.
  static float ToLogarithm(std::string_view text) {
    const auto value = ToNumber<double>(text);
    if (!(value < 99)) Fail("{} is not the logarithm of a probability or a weight", Quote(text));
    return static_cast<float>(std::max(value, -99.0) * M_LN10);
  }

  void AddNgram(size_t order, WordModel* model) const {
    if (fields_.size() != order + 1 && fields_.size() != order + 2) {
      Fail("expected a logarithm, {} words and perhaps a weight, but found {}", order,
           Quote(line_.text));
    }
    int32 node = Ngrams::kNoHistory;
    for (size_t i = 1; i <= order; ++i) {
      const std::optional<int32> word =
          order == 1 ? model->vocabulary.Add(fields_[i]) : model->vocabulary.Find(fields_[i]);
      if (!word) Fail("the word {} is not among the 1-grams", Quote(fields_[i]));
      node = model->ngrams.Extend(node, *word);
    }
    // Two spellings may be one in NFC. The more probable then counts.
    const float value = ToLogarithm(fields_[0]);
    const float backoff = fields_.size() > order + 1 ? ToLogarithm(fields_.back()) : 0;
    Ngrams::Node& own = model->ngrams[node];
    if (own.log_probability > value) return;
    own.log_probability = value;
    own.backoff = backoff;
  }

  LineReader lines_;
  Line line_;
  std::vector<std::string_view> fields_;
};

}  // namespace

WordModel ReadArpa(Input* input) {
  WordModel model = ArpaReader(input).Read();
  WithLocation(input->Name(), [&] { input->Finish(); });
  return model;
}

}  // namespace doppio::detail
