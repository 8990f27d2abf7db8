/// The matrices of a computation, their derivatives, and the parts of them that operations read.
#pragma once

#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio::detail {

/// Which row of a matrix goes into each row of a result.
struct RowMap {
  static RowMap Whole(int32 count) { return {count, 0, 1, {}}; }
  /// -1 stands for a row of zeros. The list is dropped if a view can do its job.
  static RowMap Of(std::vector<int32> rows);

  bool IsView() const { return list.empty(); }
  int32 At(int32 r) const { return IsView() ? first + r * step : list[r]; }

  int32 count;
  int32 first;
  int32 step;
  std::vector<int32> list;
};

/// Some rows and columns of a value.
struct Operand {
  int32 value;
  RowMap rows;
  int32 first_col;
  int32 cols;
  float scale = 1;
};

/// Memory that computations share, if they take turns. A slot's shape means
/// nothing: it is a matrix because a vector ends at 2^31 elements.
using Slots = std::vector<CuMatrix<float>>;

class Values {
 public:
  struct Value {
    int32 StoredCols() const;

    int32 rows;
    int32 cols;
    bool is_extended = false;  ///< by a column of ones and then zeros, up to ExtendedDim
    bool has_deriv = false;
    int32 slot = -1;  ///< in the workspace, once it has memory
    int32 deriv_slot = -1;
    bool deriv_is_begun = false;
  };

  explicit Values(Slots* workspace) : workspace_(workspace != nullptr ? workspace : &own_) {}
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;

  /// Returns the whole of a new value, which has no memory yet.
  Operand Add(int32 rows, int32 cols);
  int32 Count() const { return static_cast<int32>(values_.size()); }
  Value& operator[](int32 value) { return values_[value]; }
  const Value& operator[](int32 value) const { return values_[value]; }
  Operand Whole(int32 value) const;
  bool IsWhole(const Operand& operand) const;

  /// Gives a value memory, and its derivative too if it has one. After Release, a later value may
  /// get the same.
  void Place(int32 number);
  void Release(int32 value) { free_slots_.push_back(values_[value].slot); }

  /// Its rows must be a view.
  CuSubMatrix<float> Get(const Operand& operand) const;
  CuSubMatrix<float> Get(int32 value) const { return Get(Whole(value)); }
  CuSubMatrix<float> Extended(int32 number) const;
  /// Writes the columns that extend a value, if it has any.
  void Extend(int32 number) const;

  CuSubMatrix<float> Deriv(const Operand& operand) const;
  CuSubMatrix<float> Deriv(int32 value) const { return Deriv(Whole(value)); }
  /// Starts a backward pass.
  void ForgetDerivs();
  /// Comes before each reader adds its share to a derivative. Returns the beta for that: 0 if the
  /// operand's part has nothing in it yet, and else 1. It zeroes what the first reader leaves out.
  float BeginDeriv(const Operand& operand);

 private:
  static int32 StrideFor(int32 cols);
  int32 TakeSlot(int32 rows, int32 cols);
  CuSubMatrix<float> InSlot(int32 slot, int32 rows, int32 cols) const;
  CuSubMatrix<float> WholeDeriv(int32 number) const;

  std::vector<Value> values_;
  Slots own_;
  Slots* workspace_;
  int32 slots_ = 0;
  std::vector<int32> free_slots_;
  CuVector<float> extension_;  ///< 1 0 0 0
};

}  // namespace doppio::detail
