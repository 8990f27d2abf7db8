// Holds every case of the table to its formula: in both precisions, for each instruction set and on
// the GPU, over awkward shapes, layouts and values.

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "doppio/base/random.h"
#include "doppio/runtime/isa.h"
#include "support/testing.h"
#include "table/op-case.h"

namespace doppio::test {
namespace {

enum Values { kPlain, kSmallIntegers, kTiny, kHuge, kNotFinite };

struct Trial {
  Shape shape;
  Values values;
  int misaligned;  ///< a bit for each operand that starts one element in, with an odd stride
  double beta;
  bool aliased;
  int32 inner = 19;
};

std::vector<Trial> TrialsFor(const OpCase& op) {
  std::vector<Trial> trials;
  const auto add = [&](Shape shape, Values values, int misaligned, bool aliased = false) {
    if (op.traits.finite && values == kNotFinite) return;
    if (op.SizeFor(shape, 1).cols > 8 * shape.cols && shape.rows > 64) shape.rows = 3;
    trials.push_back({shape, values, misaligned, trials.size() % 3 == 0 ? 0 : 0.625, aliased});
  };
  if (!op.traits.needs_elements) add({0, 0}, kPlain, 0);
  for (const Shape shape : {Shape{1, 1}, {1, 7}, {5, 1}, {4, 8}, {7, 34}, {37, 67}}) {
    for (const Values values : {kPlain, kSmallIntegers, kTiny, kHuge, kNotFinite}) {
      add(shape, values, 0);
      add(shape, values, 15);
    }
  }
  for (int operand = 0; operand < 4; ++operand) add({6, 12}, kPlain, 1 << operand);
  // These cross the limits in the engines' plans: row groups of each size, rows too long for
  // registers, several tasks and tiles, two-pass reductions, and more than 65,535 rows.
  for (const Shape shape :
       {Shape{64, 128}, {130, 301}, {5, 1500}, {3, 8191}, {2, 35003}, {1100, 41}, {66001, 2}}) {
    add(shape, kPlain, 0);
    add(shape, kPlain, 15);
  }
  for (const Shape shape : {Shape{9, 35}, {2, 17001}}) {
    if (op.traits.alias != 0) add(shape, kPlain, 0, /*aliased=*/true);
  }
  // On the GPU the last is too deep for our own kernel, and goes to cuBLAS.
  for (const int32 inner : {1, 64, 150, 1100}) {
    if (!op.IsProduct()) break;
    trials.push_back({{33, 70}, kPlain, 0, 0, false, inner});
    trials.push_back({{33, 70}, kPlain, 15, 0.625, false, inner});
  }
  return trials;
}

template <class Real>
Real Draw(Values values, detail::RandomBits bits) {
  constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
  const double plain = std::ldexp(static_cast<int64>(bits.low), -61);  // From -4 to 4.
  if (values == kSmallIntegers) return std::round(plain / 2);
  if (values == kTiny) return plain * 1e-12;
  if (values == kHuge && bits.high % 2 == 0) return plain * (sizeof(Real) == 4 ? 1e9 : 1e80);
  if (values != kNotFinite || bits.high % 48 > 2) return plain;
  return bits.high % 48 == 0 ? NAN : std::copysign(kInfinity, plain);
}

/// One operand, with poison before, after and between its rows.
template <class Real>
struct Padded {
  Padded() = default;
  Padded(Shape shape, bool misaligned)
      : shape(shape),
        offset(misaligned ? 5 : 4),
        stride(misaligned ? (shape.cols + 1) | 1 : detail::RoundUp(shape.cols + 1, 4)),
        memory(offset + shape.rows * stride + 4) {
    for (int32 i = 0; i < memory.Dim(); ++i) memory(i) = i % 2 == 0 ? 1e30 : -2e30;
  }

  template <class T>
  detail::View<T> In(T* copy) const {
    return {copy + offset, shape, stride};
  }

  Shape shape;
  int32 offset = 0;
  int32 stride = 0;
  Vector<Real> memory;
};

/// One trial's inputs, and what the formula makes of them.
template <class Real>
class Problem {
 public:
  Problem(const OpCase& op, const Trial& trial)
      : op_(op),
        trial_(trial),
        size_(op.SizeFor(trial.shape, trial.inner)),
        lists_(MakeLists(size_, /*gaps=*/true)) {
    std::array<Vector<double>, 4> exact;
    std::array<Input, 4> inputs;
    for (int k = 0; k < 4; ++k) {
      operands_[k] = MakeOperand(k);
      exact[k] = Vector<double>(operands_[k].memory);
      inputs[k].view = operands_[k].template In<const double>(exact[k].Data());
    }
    if (trial.aliased) inputs[0] = inputs[op.traits.alias];
    Inputs x = MakeInputs(op, size_, inputs, trial.beta, lists_);
    for (int64 r = 0; r < operands_[0].shape.rows; ++r) {
      for (int64 c = 0; c < operands_[0].shape.cols; ++c) expected_.push_back(op.formula(x, r, c));
    }
  }

  /// Also checks that nothing but the result was written.
  template <class Space>
  std::vector<double> Run(bool as_graph = false) const {
    std::array<typename Operands<Real, Space>::Storage, 4> memory;
    std::array<detail::View<Real>, 4> views;
    for (int k = 0; k < 4; ++k) {
      memory[k] = operands_[k].memory;
      views[k] = operands_[k].In(memory[k].Data());
    }
    const int written = trial_.aliased ? op_.traits.alias : 0;
    views[0] = views[written];
    auto operands = MakeOperands<Real, Space>(op_, views, trial_.beta, lists_);
    op_.call(operands);
    if (as_graph) {
      // Recording must not read the elements, nor a replay rely on what an earlier one left.
      for (auto& each : memory) each.Set(NAN);
      CuGraph graph([&] { op_.call(operands); });
      graph.Replay();
      for (int k = 0; k < 4; ++k) memory[k].CopyFromVec(operands_[k].memory);
      graph.Replay();
    }
    for (int k = 0; k < 4; ++k) {
      Vector<Real> after(memory[k]);
      const Padded<Real>& before = operands_[k];
      for (int32 r = 0; k == written && r < before.shape.rows; ++r) {
        std::copy_n(before.In(before.memory.Data()).Row(r), before.shape.cols,
                    before.In(after.Data()).Row(r));
      }
      EXPECT_EQ(std::memcmp(after.Data(), before.memory.Data(), sizeof(Real) * after.Dim()), 0)
          << "a stray write near operand " << k;
    }
    return Elements(ResultRows(op_, operands, 0, operands_[0].shape.rows));
  }

  testing::AssertionResult Matches(const std::vector<double>& result) const {
    return Compare(result, [&](size_t i) { return expected_[i]; });
  }

  /// Within the formula's tolerance of each other.
  testing::AssertionResult Agree(const std::vector<double>& a, const std::vector<double>& b) const {
    return Compare(a, [&](size_t i) {
      Exact other = expected_[i];
      other.value = b.at(i);
      return other;
    });
  }

 private:
  Padded<Real> MakeOperand(int k) const {
    Padded<Real> operand(ShapeOf(op_.roles[k], size_), (trial_.misaligned >> k & 1) != 0);
    const bool unread =
        k == 0 && (op_.effect == kWrites || (op_.effect == kBlends && trial_.beta == 0));
    const detail::RandomStream stream{static_cast<uint64>(trial_.misaligned),
                                      static_cast<uint64>(k)};
    for (int64 r = 0; r < operand.shape.rows; ++r) {
      for (int64 c = 0; c < operand.shape.cols; ++c) {
        const Real x =
            unread ? NAN : Draw<Real>(trial_.values, stream.At(r * operand.shape.cols + c));
        operand.In(operand.memory.Data()).Row(r)[c] =
            k > 0 && k == op_.traits.positive ? std::abs(x) : x;
      }
    }
    return operand;
  }

  template <class Wanted>
  testing::AssertionResult Compare(const std::vector<double>& result, Wanted wanted) const {
    if (result.size() != expected_.size()) return testing::AssertionFailure() << "wrong size";
    for (size_t i = 0; i < result.size(); ++i) {
      const Exact expected = wanted(i);
      if (expected.Admits<Real>(result[i])) continue;
      return testing::AssertionFailure()
             << fmt::format("element {} is {}, not {} within {}", i, result[i], expected.value,
                            expected.Tolerance<Real>());
    }
    return testing::AssertionSuccess();
  }

  const OpCase& op_;
  Trial trial_;
  Size size_;
  HostLists lists_;
  std::array<Padded<Real>, 4> operands_;
  std::vector<Exact> expected_;
};

const std::vector<OpCase>& AllCases() {
  static const std::vector<OpCase> kCases = [] {
    std::vector<OpCase> cases;
    for (const auto& family :
         {MatrixCases(), VectorCases(), PackedCases(), SparseCases(), ListCases()}) {
      cases.insert(cases.end(), family.begin(), family.end());
    }
    return cases;
  }();
  return kCases;
}

class Table : public Test, public testing::WithParamInterface<size_t> {
 protected:
  template <class Check>
  void ForEachProblem(Check check) {
    const OpCase& op = AllCases()[GetParam()];
    for (const Trial& trial : TrialsFor(op)) {
      SCOPED_TRACE(fmt::format("{}x{}, values {}, misaligned {}, beta {}, aliased {}",
                               trial.shape.rows, trial.shape.cols, static_cast<int>(trial.values),
                               trial.misaligned, trial.beta, trial.aliased));
      check(Problem<float>(op, trial), "float");
      check(Problem<double>(op, trial), "double");
      if (HasFailure()) return;
    }
  }
};

TEST_P(Table, Cpu) {
  using detail::Isa;
  ForEachProblem([](const auto& problem, const char* precision) {
    for (const Isa isa : {Isa::kBaseline, Isa::kAvx2, Isa::kAvx512}) {
      if (isa > detail::BestIsa()) continue;
      detail::SetIsa(isa);
      EXPECT_TRUE(problem.Matches(problem.template Run<Host>()))
          << precision << ", " << IsaName(isa);
    }
    EXPECT_TRUE(problem.Matches(problem.template Run<Device>())) << precision << ", Cu classes";
  });
}

TEST_P(Table, Gpu) {
  UseGpu();
  if (IsSkipped() || HasFailure()) return;
  ForEachProblem([](const auto& problem, const char* precision) {
    const std::vector<double> result = problem.template Run<Device>();
    EXPECT_TRUE(problem.Matches(result)) << precision;
    EXPECT_TRUE(problem.Agree(result, problem.template Run<Host>()))
        << precision << ", against the CPU";
  });
}

/// The name with which a case refuses to be recorded; empty if it does not wait.
std::string WaitingCall(const OpCase& op) {
  const std::map<std::string, std::string> others = {{"Lookup", "Lookup"},
                                                     {"Sparse::OneHot", "CuSparseMatrix"},
                                                     {"Sparse::OneHot_T", "CuSparseMatrix"},
                                                     {"Sparse::SelectRows", "SelectRows"}};
  if (others.contains(op.name)) return others.at(op.name);
  if (op.roles[0] != kScalar) return "";
  const std::string call = op.name.substr(op.name.rfind(':') + 1);
  return call.substr(0, call.find('_'));
}

void CheckReplay(const OpCase& op) {
  for (const Shape shape : {Shape{7, 34}, {1100, 41}, {2, 35003}}) {
    const Trial trial{shape, kPlain, 0, 0.625, false, shape.rows == 7 ? 1100 : 19};
    if (op.SizeFor(shape, 1).cols > 8 * shape.cols && shape.rows > 64) continue;
    const Problem<float> problem(op, trial);
    if (const std::string call = WaitingCall(op); !call.empty()) {
      EXPECT_THAT(ErrorOf([&] { problem.Run<Device>(/*as_graph=*/true); }),
                  testing::StartsWith(call + ": a CuGraph cannot record"));
      return;
    }
    const std::vector<double> direct = problem.Run<Device>();
    const std::vector<double> replayed = problem.Run<Device>(/*as_graph=*/true);
    EXPECT_TRUE(problem.Matches(replayed)) << shape.rows << " rows";
    EXPECT_EQ(std::memcmp(direct.data(), replayed.data(), sizeof(double) * direct.size()), 0);
  }
}

TEST_P(Table, Replays) { CheckReplay(AllCases()[GetParam()]); }

TEST_P(Table, ReplaysOnGpu) {
  UseGpu();
  if (!IsSkipped() && !HasFailure()) CheckReplay(AllCases()[GetParam()]);
}

TEST_P(Table, IgnoresTheThreadCount) {
  const Problem<float> problem(AllCases()[GetParam()], {{270, 1030}, kPlain, 0, 0.625, false});
  SetNumThreads(1);
  const std::vector<double> alone = problem.Run<Host>();
  SetNumThreads(3);
  const std::vector<double> shared = problem.Run<Host>();
  EXPECT_TRUE(problem.Matches(shared));
  EXPECT_EQ(std::memcmp(alone.data(), shared.data(), sizeof(double) * alone.size()), 0);
}

INSTANTIATE_TEST_SUITE_P(, Table, testing::Range<size_t>(0, AllCases().size()),
                         [](const auto& run) {
                           std::string name = AllCases()[run.param].name;
                           std::replace_if(
                               name.begin(), name.end(),
                               [](char c) { return std::isalnum(c) == 0; }, '_');
                           return name;
                         });

}  // namespace
}  // namespace doppio::test
