#include "doppio/nnet/language-model.h"

#include <algorithm>
#include <cmath>
#include <ostream>

#include "base/text.h"
#include "io/stream/input.h"
#include "nnet/components/checks.h"
#include "nnet/decode/ngrams.h"

namespace doppio {
namespace {

using detail::Ngrams;

/// Within a sentence, the marks of its ends are no words.
int32 AsWord(int32 symbol) { return symbol < Ngrams::kFirstOrdinary ? Ngrams::kUnknown : symbol; }

}  // namespace

LanguageModel::LanguageModel(detail::WordModel tables)
    : tables_(std::make_shared<detail::WordModel>(std::move(tables))) {}

LanguageModel LanguageModel::Estimate(const std::vector<std::string>& sentences, int32 order) {
  detail::CheckedInt("the order of a language model", order, 1, Ngrams::kMostOrder);
  detail::Vocabulary vocabulary;
  std::vector<std::vector<int32>> numbered(sentences.size());
  for (size_t i = 0; i < sentences.size(); ++i) {
    for (const std::string_view word : detail::Split(sentences[i])) {
      numbered[i].push_back(AsWord(vocabulary.Add(word)));
    }
  }
  Ngrams ngrams = Ngrams::Estimate(numbered, static_cast<int32>(vocabulary.Words().size()), order);
  return LanguageModel({std::move(vocabulary), std::move(ngrams)});
}

LanguageModel LanguageModel::ReadArpa(const std::filesystem::path& path) {
  detail::Input input(path);
  return LanguageModel(detail::ReadArpa(&input));
}

void LanguageModel::WriteArpa(std::ostream& out) const {
  const std::vector<Ngrams::Node>& nodes = tables_->ngrams.Nodes();
  out << "\\data\\\n";
  for (int32 order = 1; order <= Order(); ++order) {
    out << fmt::format("ngram {}={}\n", order,
                       std::ranges::count(nodes, order, &Ngrams::Node::order));
  }
  for (int32 order = 1; order <= Order(); ++order) {
    out << fmt::format("\n\\{}-grams:\n", order);
    for (const Ngrams::Node& node : nodes) {
      if (node.order != order) continue;
      std::string words;
      for (const Ngrams::Node* at = &node; at->order > 0; at = &nodes[at->history]) {
        words.insert(0, (at->order > 1 ? " " : "") + tables_->vocabulary.Words()[at->symbol]);
      }
      out << fmt::format("{:.5f}\t{}", node.log_probability / M_LN10, words);
      out << (node.backoff == 0 ? "\n" : fmt::format("\t{:.5f}\n", node.backoff / M_LN10));
    }
  }
  out << "\n\\end\\\n";
}

int32 LanguageModel::Order() const { return tables_->ngrams.Order(); }

double LanguageModel::LogProbability(const std::string& sentence) const {
  const auto& [vocabulary, ngrams] = *tables_;
  double sum = 0;
  int32 state = ngrams.Start();
  for (const std::string_view word : detail::Split(sentence)) {
    const Ngrams::Step step =
        ngrams.Next(state, AsWord(vocabulary.Find(word).value_or(Ngrams::kUnknown)));
    sum += step.log_probability;
    state = step.state;
  }
  return sum + ngrams.Next(state, Ngrams::kEnd).log_probability;
}

}  // namespace doppio
