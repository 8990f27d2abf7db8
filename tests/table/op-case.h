/// One table of cases drives the unit tests and the speed tests. A case names its operands' shapes,
/// calls the library, and gives a plain formula for one element of the result.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "doppio/cudamatrix/cu-matrix-lib.h"
#include "table/exact.h"

namespace doppio::test {

using detail::Device;
using detail::Host;
using detail::Shape;

/// A problem is `rows` by `cols`. Groups are `group` columns wide, and products sum `inner` terms.
struct Size {
  int32 rows;
  int32 cols;
  int32 inner;
  int32 group;
};

/// An operand's shape. A vector is one row.
enum Role {
  kAbsent,
  kMatrix,   ///< rows x cols
  kFlipped,  ///< cols x rows
  kNarrow,   ///< rows x (cols / group)
  kWithLog,  ///< rows x (cols + 1)
  kLeft,     ///< rows x inner
  kLeftFlipped,
  kRight,  ///< inner x cols
  kRightFlipped,
  kPerRow,  ///< a vector of `rows`
  kPerCol,
  kDiagonal,  ///< a vector of min(rows, cols)
  kFlat,      ///< a vector of rows * cols
  kScalar,    ///< as a result: `result`
  kIds,       ///< as a result: `ids`, one for each row
};

Shape ShapeOf(Role role, const Size& size);

/// What the call does with the old S.
enum Effect {
  kWrites,
  kUpdates,
  kBlends,  ///< reads it unless beta is 0
};

/// Index lists: `rows` and `cols` pick rows and columns, with repeats and -1; `targets` are
/// distinct rows, or -1; `col_of_row` and `row_of_col` are never negative, and `marks` may be.
template <class Indexes, class Ranges>
struct Lists {
  Indexes rows, cols, targets, col_of_row, row_of_col, marks;
  Ranges ranges;
};
using HostLists = Lists<std::vector<int32>, std::vector<Int32Pair>>;

/// Without `gaps`, rows, cols and targets are permutations, so that every byte is moved once.
HostLists MakeLists(const Size& size, bool gaps);

inline constexpr double kAlpha = -0.75;

/// Operands that a call builds for itself, such as a sparse matrix. They are kept for the next
/// call, so that building them is neither timed nor recorded.
class Made {
 public:
  struct Any {
    void* object;
    template <class T>
    operator T&() const {  // NOLINT(google-explicit-constructor)
      return *static_cast<T*>(object);
    }
  };

  bool Has(int id) const { return objects_.contains(id); }
  Any Get(int id) const { return {objects_.at(id).get()}; }
  template <class T>
  T& Put(int id, T object) {
    return *static_cast<T*>((objects_[id] = std::make_shared<T>(std::move(object))).get());
  }

  bool timing = false;  ///< a call then leaves out what only serves to check its result

 private:
  std::map<int, std::shared_ptr<void>> objects_;
};

/// What a call sees. S, A, B and C are the operands as matrices, and s, a and b the same as
/// vectors.
template <class Real, class Space>
struct Operands {
  template <class OnHost, class OnDevice>
  using Pick = std::conditional_t<std::is_same_v<Space, Host>, OnHost, OnDevice>;
  using Mat = Pick<SubMatrix<Real>, CuSubMatrix<Real>>;
  using Vec = Pick<SubVector<Real>, CuSubVector<Real>>;
  using Storage = Pick<Vector<Real>, CuVector<Real>>;
  template <class T>
  using Array = Pick<std::vector<T>, CuArray<T>>;

  Mat S, A, B, C;
  Vec s, a, b;
  Real alpha, beta, p;
  Lists<Array<int32>, Array<Int32Pair>> ix;
  Real result;
  Array<int32> ids;
  Made made;
};

/// An operand as a formula reads it.
struct Input {
  detail::View<const double> view;

  Exact operator()(int64 r, int64 c) const { return view.Row(r)[c]; }
  /// In the order of the rows.
  Exact operator()(int64 i) const {
    return view.shape.rows == 1 ? view.data[i] : (*this)(i / view.shape.cols, i % view.shape.cols);
  }
};

/// Remembers a value that a whole row of the result shares, under a number of the formula's choice.
class RowCache {
 public:
  template <class Compute>
  Exact operator()(int slot, int64 row, const Compute& compute) {
    const auto [index, is_new] = values_.try_emplace({slot, row});
    if (is_new) index->second = compute();
    return index->second;
  }

 private:
  std::map<std::pair<int, int64>, Exact> values_;
};

/// What a formula sees. S holds the old values, or zeros where they must not be read.
struct Inputs {
  Input S, A, B, C;
  int64 rows, cols, inner, group;
  Exact alpha, beta;
  long double p;
  const HostLists& ix;
  RowCache once;
};

/// One generic lambda, compiled for each kind of matrix.
class Call {
 public:
  template <class Lambda>
  explicit Call(Lambda lambda) : functions_(lambda, lambda, lambda, lambda) {}

  template <class Real, class Space>
  void operator()(Operands<Real, Space>& operands) const {
    std::get<Function<Real, Space>>(functions_)(operands);
  }

 private:
  template <class Real, class Space>
  using Function = void (*)(Operands<Real, Space>&);
  std::tuple<Function<float, Host>, Function<double, Host>, Function<float, Device>,
             Function<double, Device>>
      functions_;
};

struct Traits {
  int positive = 0;  ///< the operand, if any, that must not be negative (1 is A)
  int alias = 0;     ///< the operand, if any, that S may be
  float p = 0;
  int32 group = 1;
  bool needs_elements = false;
  bool sparse = false;  ///< it touches only some of the elements, so has no byte count
  bool square = false;  ///< rows, cols and inner are all the lesser side
  bool finite = false;  ///< its structural zeros would meet infinities differently in the formula
  bool gram = false;    ///< BLAS sums squares for its diagonal
};

struct OpCase {
  std::string name;
  Effect effect;
  std::array<Role, 4> roles;  ///< of S, A, B and C
  /// Operations for each of the rows * cols elements, and in a product for each inner term too. An
  /// addition, a multiplication, a division, a comparison and a function such as exp count 1 each.
  double flops;
  Call call;
  Exact (*formula)(Inputs& inputs, int64 r, int64 c);
  Traits traits = {};

  /// `cols` is rounded up to whole groups.
  Size SizeFor(Shape shape, int32 inner) const;
  bool IsProduct() const { return roles[1] == kLeft || roles[1] == kLeftFlipped; }
};

std::vector<OpCase> MatrixCases();
std::vector<OpCase> VectorCases();
std::vector<OpCase> PackedCases();
std::vector<OpCase> SparseCases();
std::vector<OpCase> ListCases();

Inputs MakeInputs(const OpCase& op, const Size& size, const std::array<Input, 4>& operands,
                  double beta, const HostLists& lists);

template <class Real, class Space>
Operands<Real, Space> MakeOperands(const OpCase& op, const std::array<detail::View<Real>, 4>& views,
                                   double beta, const HostLists& lists) {
  using Result = Operands<Real, Space>;
  using Indexes = typename Result::template Array<int32>;
  const auto mat = [&](int i) {
    return typename Result::Mat(views[i].data, views[i].shape.rows, views[i].shape.cols,
                                views[i].stride);
  };
  const auto vec = [&](int i) { return typename Result::Vec(views[i].data, views[i].shape.cols); };
  return {mat(0),
          mat(1),
          mat(2),
          mat(3),
          vec(0),
          vec(1),
          vec(2),
          kAlpha,
          static_cast<Real>(beta),
          op.traits.p,
          {Indexes(lists.rows), Indexes(lists.cols), Indexes(lists.targets),
           Indexes(lists.col_of_row), Indexes(lists.row_of_col), Indexes(lists.marks),
           typename Result::template Array<Int32Pair>(lists.ranges)},
          0,
          {},
          {}};
}

/// Some rows of what the call gave.
template <class Real, class Space>
Matrix<double> ResultRows(const OpCase& op, const Operands<Real, Space>& operands, int32 row,
                          int32 rows) {
  if (rows == 0) return {};
  std::vector<double> values = {operands.result};
  if (op.roles[0] == kIds) {
    std::vector<int32> ids;
    if constexpr (std::is_same_v<Space, Host>) {
      ids = operands.ids;
    } else {
      operands.ids.CopyToVec(&ids);
    }
    values.assign(ids.begin(), ids.end());
  } else if (op.roles[0] != kScalar) {
    return Matrix<double>(operands.S.RowRange(row, rows));
  }
  const auto count = static_cast<int32>(values.size());
  return Matrix<double>(SubMatrix<double>(values.data(), 1, count, count));
}

}  // namespace doppio::test

/// The call of a case, written with the names in Operands.
#define CALL(...)                                                                         \
  ::doppio::test::Call([](auto& operands) -> void {                                       \
    [[maybe_unused]] auto& [S, A, B, C, s, a, b, alpha, beta, p, ix, result, ids, made] = \
        operands;                                                                         \
    __VA_ARGS__;                                                                          \
  })

/// Within a CALL, the value of an expression, which only the first call computes.
#define ONCE(...) ONCE_AS(__COUNTER__, __VA_ARGS__)
#define ONCE_AS(id, ...) (made.Has(id) ? made.Get(id) : made.Put(id, __VA_ARGS__))

/// Element (r, c) of the result, written with the names in Inputs, as x.A and so on.
#define GIVES(...)                                                                   \
  []([[maybe_unused]] ::doppio::test::Inputs& x, [[maybe_unused]] ::doppio::int64 r, \
     [[maybe_unused]] ::doppio::int64 c) -> ::doppio::test::Exact { return __VA_ARGS__; }

/// A term of SumOver and its like, as a function of i.
#define TERM(...) [&](::doppio::int64 i) -> ::doppio::test::Exact { return __VA_ARGS__; }
