#include "doppio/nnet/error-rate.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "runtime/interrupt.h"

namespace doppio {
namespace {

using Symbols = std::vector<std::string_view>;

/// Of equally short paths it takes Kaldi's: an insertion before a deletion before a substitution.
Edits CountEdits(const Symbols& reference, const Symbols& hypothesis) {
  std::unordered_map<std::string_view, int32> numbers;
  const auto number = [&](std::string_view symbol) {
    return numbers.try_emplace(symbol, numbers.size()).first->second;
  };
  std::vector<int32> wanted(reference.size());
  std::ranges::transform(reference, wanted.begin(), number);
  struct Cell {
    int32 errors;
    int32 insertions;
  };
  std::vector<Cell> row(reference.size() + 1);
  for (size_t r = 0; r < row.size(); ++r) row[r].errors = static_cast<int32>(r);
  for (const std::string_view symbol : hypothesis) {
    detail::CheckInterrupt();
    const int32 said = number(symbol);
    Cell diagonal = std::exchange(row[0], {row[0].errors + 1, row[0].insertions + 1});
    for (size_t r = 1; r < row.size(); ++r) {
      Cell best{row[r].errors + 1, row[r].insertions + 1};
      if (row[r - 1].errors + 1 < best.errors)
        best = {row[r - 1].errors + 1, row[r - 1].insertions};
      diagonal.errors += wanted[r - 1] == said ? 0 : 1;
      diagonal = std::exchange(row[r], diagonal.errors < best.errors ? diagonal : best);
    }
  }
  const auto [errors, insertions] = row.back();
  const int64 deletions = insertions + std::ssize(reference) - std::ssize(hypothesis);
  return {std::ssize(reference), insertions, deletions, errors - insertions - deletions};
}

}  // namespace

double Edits::Rate() const {
  return static_cast<double>(Errors()) / static_cast<double>(std::max<int64>(length, 1));
}

Edits& Edits::operator+=(const Edits& more) {
  length += more.length;
  insertions += more.insertions;
  deletions += more.deletions;
  substitutions += more.substitutions;
  return *this;
}

Edits WordEdits(std::string_view reference, std::string_view hypothesis) {
  return CountEdits(detail::Split(detail::Normalized(reference)),
                    detail::Split(detail::Normalized(hypothesis)));
}

Edits CharacterEdits(std::string_view reference, std::string_view hypothesis) {
  return CountEdits(detail::Characters(detail::NormalizedWords(reference)),
                    detail::Characters(detail::NormalizedWords(hypothesis)));
}

}  // namespace doppio
