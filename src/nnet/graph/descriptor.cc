#include "nnet/graph/descriptor.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/check.h"
#include "base/text.h"
#include "nnet/components/checks.h"

namespace doppio::detail {
namespace {

void AddStep(TimeStep step, Descriptor* descriptor) {
  const bool is_offset = step.kind == TimeStep::kOffset;
  if (is_offset && step.number == 0) return;
  for (Term& term : *descriptor) {
    ForEachLeaf(term, [&](Term& leaf) {
      if (leaf.kind == Term::kConst) Fail("a Const may stand only in an Append or a Sum");
      if (!is_offset || leaf.steps.empty() || leaf.steps.back().kind != TimeStep::kOffset) {
        return leaf.steps.push_back(step);
      }
      leaf.steps.back().number += step.number;
      if (leaf.steps.back().number == 0) leaf.steps.pop_back();
    });
  }
}

void AddScale(float scale, Term* term) {
  if (scale == 1) return;
  if (term->kind != Term::kRead && term->kind != Term::kSum) {
    Fail("a Scale may not stand around a Const, an IfDefined or a Failover");
  }
  if (term->kind == Term::kRead) term->scale *= scale;
  if (!std::isfinite(term->scale)) Fail("a Scale overflows");
  for (Term& arg : term->args) AddScale(scale, &arg);
}

Term Around(Term::Kind kind, std::vector<Term> args) {
  if (kind != Term::kSum && std::ranges::count(args, Term::kConst, &Term::kind) > 0) {
    Fail("a Const may stand only in an Append or a Sum");
  }
  return {kind, std::move(args)};
}

/// A Sum or a Failover of two Appends pairs off their terms.
Descriptor Paired(Term::Kind kind, Descriptor first, Descriptor second) {
  if (first.size() != second.size()) {
    Fail("a Sum or a Failover has arguments of {} and {} appended terms", first.size(),
         second.size());
  }
  for (size_t i = 0; i < first.size(); ++i) {
    std::vector<Term> both;
    both.push_back(std::move(first[i]));
    both.push_back(std::move(second[i]));
    first[i] = Around(kind, std::move(both));
  }
  return first;
}

class DescriptorParser {
 public:
  explicit DescriptorParser(std::string_view text) : rest_(Trim(text)) {}

  Descriptor Whole() {
    Descriptor descriptor = Next(1);
    if (!rest_.empty()) Fail("expected the descriptor's end but found {}", Quote(rest_));
    return descriptor;
  }

 private:
  bool Accept(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_ = Trim(rest_.substr(1));
    return true;
  }

  void Expect(char mark) {
    if (Accept(mark)) return;
    Fail("expected '{}' in the descriptor but found {}", mark,
         rest_.empty() ? "its end" : Quote(rest_));
  }

  std::string_view Word() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of("(), \t"));
    rest_ = Trim(rest_.substr(word.size()));
    return word;
  }

  int32 Integer(const char* name, int64 least, int64 most) {
    Expect(',');
    return CheckedInt(name, ToNumber<int32>(Word()), least, most);
  }

  float Real() {
    const auto value = ToNumber<float>(Word());
    if (!std::isfinite(value)) Fail("the descriptor has the number {}", value);
    return value;
  }

  Descriptor Next(int32 depth) {
    CheckDepth(depth);
    const std::string_view word = Word();
    if (!Accept('(')) {
      CheckName(word);
      return {Term{.node = std::string(word)}};
    }
    Descriptor descriptor = Call(word, depth + 1);
    Expect(')');
    return descriptor;
  }

  static void CheckDepth(int32 depth) {
    if (depth <= kMaxDescriptorDepth) return;
    Fail("the descriptor is nested more than {} deep; each further term of a Sum counts as a level",
         kMaxDescriptorDepth);
  }

  Descriptor Terms(int32 depth) {
    Descriptor first = Next(depth);
    return Accept(',') ? Paired(Term::kSum, std::move(first), Terms(depth + 1)) : first;
  }

  Descriptor Call(std::string_view function, int32 depth) {
    if (function == "Sum") return Terms(depth);
    if (function == "Const") {
      const float value = Real();
      return {Term{.kind = Term::kConst, .scale = value, .cols = Integer("a width", 1, kMaxDim)}};
    }
    if (function == "Scale") {
      const float scale = Real();
      Expect(',');
      Descriptor scaled = Next(depth);
      for (Term& term : scaled) AddScale(scale, &term);
      return scaled;
    }
    Descriptor first = Next(depth);
    if (function == "Append") {
      while (Accept(',')) std::ranges::move(Next(depth), std::back_inserter(first));
    } else if (function == "Failover") {
      Expect(',');
      first = Paired(Term::kFailover, std::move(first), Next(depth));
    } else if (function == "IfDefined") {
      for (Term& term : first) term = Around(Term::kIfDefined, {term});
    } else {
      AddStep(Step(function), &first);
    }
    return first;
  }

  /// What follows the first argument.
  TimeStep Step(std::string_view function) {
    constexpr const char* kNoX = "the index x is not supported";
    if (function == "Round") return {TimeStep::kRound, Integer("a modulus", 1, kMaxContext)};
    if (function == "ReplaceIndex") {
      Expect(',');
      if (const std::string_view index = Word(); index != "t") {
        Fail("ReplaceIndex: expected t but found {}; {}", Quote(index), kNoX);
      }
      return {TimeStep::kReplace, Integer("a time", -kMaxContext, kMaxContext)};
    }
    if (function != "Offset") {
      Fail(
          "the descriptor {} is not supported; there are Append, Sum, Scale, Const, Offset, Round, "
          "ReplaceIndex, IfDefined and Failover",
          Quote(function));
    }
    const int32 offset = Integer("an offset", -kMaxContext, kMaxContext);
    if (rest_.starts_with(',') && Integer("an offset", INT32_MIN, INT32_MAX) != 0) {
      Fail("Offset: {}", kNoX);
    }
    return {TimeStep::kOffset, offset};
  }

  std::string_view rest_;
};

/// Kaldi could not read a net that breaks this rule.
void CheckOneScale(const Term& term) {
  std::map<std::string, float> scales;
  ForEachLeaf(term, [&](const Term& leaf) {
    if (leaf.kind != Term::kRead) return;
    if (scales.try_emplace(leaf.node, leaf.scale).first->second == leaf.scale) return;
    Fail("the node {} has two scales in one term of the descriptor", Quote(leaf.node));
  });
}

std::string PrintTerm(const Term& term) {
  if (term.kind == Term::kConst) return fmt::format("Const({:g}, {})", term.scale, term.cols);
  if (term.kind == Term::kIfDefined) return fmt::format("IfDefined({})", PrintTerm(term.args[0]));
  if (term.kind != Term::kRead) {
    return fmt::format("{}({}, {})", term.kind == Term::kSum ? "Sum" : "Failover",
                       PrintTerm(term.args[0]), PrintTerm(term.args[1]));
  }
  std::string text =
      term.scale == 1 ? term.node : fmt::format("Scale({:g}, {})", term.scale, term.node);
  for (const auto [kind, number] : term.steps) {
    text = kind == TimeStep::kReplace
               ? fmt::format("ReplaceIndex({}, t, {})", text, number)
               : fmt::format("{}({}, {})", kind == TimeStep::kRound ? "Round" : "Offset", text,
                             number);
  }
  return text;
}

}  // namespace

void CheckName(std::string_view name) {
  constexpr std::string_view kAll =
      "0123456789.-_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (name.empty() || name.find_first_not_of(kAll) != std::string_view::npos ||
      kAll.find(name[0]) < kAll.find('_')) {
    Fail("{} is no name: one starts with a letter or _, and goes on with those, digits, . or -",
         Quote(name));
  }
}

Descriptor ParseDescriptor(std::string_view text) {
  CheckedInt("the length of the descriptor", std::ssize(text), 1, kMaxDescriptorBytes);
  Descriptor descriptor = DescriptorParser(text).Whole();
  for (const Term& term : descriptor) {
    CheckOneScale(term);
    ForEachLeaf(term, [](const Term& leaf) {
      for (const TimeStep& step : leaf.steps) {
        CheckedInt("an offset", step.number, -kMaxContext, kMaxContext);
      }
    });
  }
  // The normal form may be the longer one, and is what a model's file holds.
  CheckedInt("the length of the descriptor's normal form", std::ssize(PrintDescriptor(descriptor)),
             1, kMaxDescriptorBytes);
  return descriptor;
}

std::string PrintDescriptor(const Descriptor& descriptor) {
  std::string text;
  for (const Term& term : descriptor) text += (text.empty() ? "" : ", ") + PrintTerm(term);
  return descriptor.size() == 1 ? text : "Append(" + text + ")";
}

}  // namespace doppio::detail
