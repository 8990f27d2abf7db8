/// The steps of a computation, before any is fused with another.
#pragma once

#include <array>
#include <memory>

#include "doppio/cudamatrix/cu-sparse-matrix.h"
#include "doppio/nnet/component.h"
#include "nnet/graph/values.h"

namespace doppio::detail {

/// It computes one value from parts of others. No pass waits, or allocates memory that it keeps, so
/// all can be recorded.
class Operation {
 public:
  Operation(Values* values, std::vector<Operand> reads, int32 out)
      : values_(*values), reads_(std::move(reads)), out_(out) {}
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;

  const std::vector<Operand>& Reads() const { return reads_; }
  int32 Out() const { return out_; }

  /// Comes once, when the values have their memory.
  virtual void Prepare() {}
  virtual void Forward() = 0;
  /// Adds to the derivatives of what it reads, where those are wanted.
  virtual void Backward() {}

  /// The vertex whose parameters it uses, if training changes those.
  std::optional<int32> Learner() const { return learner_; }
  void SetLearner(std::optional<int32> vertex) { learner_ = vertex; }

  // For an optimiser, which calls these of a learner.

  /// The input, as blocks that lie side by side.
  std::vector<CuSubMatrix<float>> Inputs() const;
  /// Of nnet2's layers: the input with its column of ones, and then zeros.
  CuSubMatrix<float> ExtendedInput() const { return values_.Extended(reads_[0].value); }
  CuSubMatrix<float> OutDeriv() const { return values_.Deriv(out_); }
  virtual void Gradient(CuMatrixBase<float>* /*gradient*/) const {}
  /// One of two matrices that last as long as the operation, so branches of a recording may share
  /// it.
  CuMatrix<float>& Scratch(size_t which, int32 rows, int32 cols);

 protected:
  bool WantsDeriv(const Operand& read) const { return values_[read.value].has_deriv; }
  /// Adds the operand's scale times `deriv` to the derivative of that view.
  void AddToDeriv(const Operand& read, const CuMatrixBase<float>& deriv) const;
  /// Lets `set` write the derivative of a view, and adds that to what other readers have given.
  template <class Set>
  void SetDeriv(const Operand& read, Set set) const {
    if (!WantsDeriv(read)) return;
    CuSubMatrix<float> deriv = values_.Deriv(read);
    if (values_.BeginDeriv(read) == 0) return set(&deriv);
    CuMatrix<float> own(deriv.NumRows(), deriv.NumCols(), kUndefined);
    set(&own);
    deriv.AddMat(1, own);
  }

  Values& values_;

 private:
  std::vector<Operand> reads_;
  int32 out_;
  std::optional<int32> learner_;
  std::array<CuMatrix<float>, 2> scratch_;
};

using Operations = std::vector<std::unique_ptr<Operation>>;

class FillWithOnes : public Operation {
 public:
  FillWithOnes(Values* values, int32 out) : Operation(values, {}, out) {}
  void Forward() override { values_.Get(Out()).Set(1); }
};

/// Carries out a descriptor that is no view. Each operand goes to some columns of the result, and
/// adjacent ones that go to the same are added. What none reaches is zero.
class Gather : public Operation {
 public:
  Gather(Values* values, std::vector<Operand> reads, std::vector<int32> first_cols, int32 out)
      : Operation(values, std::move(reads), out), first_cols_(std::move(first_cols)) {}

  void Prepare() override;
  void Forward() override;
  void Backward() override;

  /// Whether that operand is added to the one before it.
  bool Adds(size_t i) const { return i > 0 && first_cols_[i] == first_cols_[i - 1]; }
  bool FillsAllColumns() const;

 private:
  /// Whether it puts many rows of one matrix side by side, which takes a single launch.
  bool IsSplice() const;
  /// The operand with all the rows of its value.
  Operand AllRows(const Operand& read) const;

  std::vector<int32> first_cols_;
  CuArray<int32> spliced_;  ///< [row][operand]
  // For each operand that is no view: its rows, and the transpose of the matrix that picks them.
  std::vector<CuArray<int32>> lists_;
  std::vector<CuSparseMatrix<float>> transposes_;
};

/// A component on its own.
class ApplyComponent : public Operation {
 public:
  ApplyComponent(Values* values, Operand in, int32 out, const Component& component, NnetMode mode,
                 std::unique_ptr<NodeMemo> memo)
      : Operation(values, {std::move(in)}, out),
        component_(component),
        mode_(mode),
        memo_(std::move(memo)) {}

  void Forward() override;
  void Backward() override;
  void Gradient(CuMatrixBase<float>* gradient) const override;

  const Component& Applied() const { return component_; }
  std::unique_ptr<NodeMemo> TakeMemo() { return std::move(memo_); }

 private:
  template <class Pass>
  void WithData(Pass pass) const {
    CuSubMatrix<float> out = values_.Get(Out());
    pass(Activations{mode_, values_.Get(Reads()[0]), out, memo_.get()});
  }

  const Component& component_;
  NnetMode mode_;
  std::unique_ptr<NodeMemo> memo_;
};

}  // namespace doppio::detail
