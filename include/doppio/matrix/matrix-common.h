/// The flags, index types and argument checks that all the matrix classes share.
#pragma once

#include <type_traits>
#include <vector>

#include "doppio/base/error.h"
#include "doppio/base/types.h"
#include "doppio/kernels/view.h"
#include "doppio/matrix/matrix-dim.h"
#include "doppio/runtime/space.h"

namespace doppio {

using MatrixIndexT = int32;
using SignedMatrixIndexT = int32;
using UnsignedMatrixIndexT = uint32;

enum MatrixTransposeType { kNoTrans = 111, kTrans = 112 };

/// What Resize leaves in the elements. kCopyData keeps the overlap and zeroes the rest; only the
/// host classes have it.
enum MatrixResizeType { kSetZero = 0, kUndefined = 1, kCopyData = 2 };

enum MatrixStrideType { kDefaultStride = 0, kStrideEqualNumCols = 1 };

/// How a full matrix becomes a symmetric one. The last throws if it is over 1% antisymmetric.
enum SpCopyType { kTakeLower = 0, kTakeUpper = 1, kTakeMean = 2, kTakeMeanAndCheck = 3 };

/// Real is double for float, and float for double.
template <class T>
struct DOPPIO_API OtherReal {
  using Real = std::conditional_t<std::is_same_v<T, float>, double, float>;
};

/// Each of these templates holds the methods that a host class and its Cu twin share. Space is
/// detail::Host or detail::Device.
template <class Real, class Space>
class DOPPIO_API MatrixOps;
template <class Real, class Space>
class DOPPIO_API VectorOps;
template <class Real, class Space>
class DOPPIO_API PackedOps;
template <class Real, class Space>
class DOPPIO_API SpOps;
template <class Real, class Space>
class DOPPIO_API TpOps;
template <class Real, class Space>
class DOPPIO_API SparseOps;

template <class Real>
class DOPPIO_API SparseMatrix;
template <class Real>
class DOPPIO_API BasicGeneralMatrix;
class CompressedMatrix;

namespace detail {

template <class Base>
class DOPPIO_API MatrixOwner;
template <class Base>
class DOPPIO_API VectorOwner;

template <class Space>
inline constexpr bool kIsHost = std::is_same_v<Space, Host>;

/// What a sparse matrix is passed as.
template <class Real, class Space>
using SparseIn = std::conditional_t<kIsHost<Space>, SparseMatrix<Real>, SparseOps<Real, Space>>;

/// Elements in a space: the base of CuArrayBase, and what index lists are passed as.
template <class T, class Space>
class DOPPIO_API List {
 public:
  MatrixIndexT Dim() const { return dim_; }
  T* Data() { return dim_ > 0 ? Accessed(Space{}, data_) : data_; }
  const T* Data() const { return dim_ > 0 ? Accessed(Space{}, data_) : data_; }

 protected:
  T* data_ = nullptr;
  MatrixIndexT dim_ = 0;
};

/// On the host a list is a std::vector or a bare pointer. A pointer's length is unknown, so its
/// Dim() is negative.
template <class T>
class DOPPIO_API List<T, Host> {
 public:
  List(const T* data) : data_(data) {}  // NOLINT(google-explicit-constructor)
  List(const std::vector<T>& values)    // NOLINT(google-explicit-constructor)
      : data_(values.data()), dim_(static_cast<MatrixIndexT>(values.size())) {}

  MatrixIndexT Dim() const { return dim_; }
  const T* Data() const { return data_; }

 private:
  const T* data_;
  MatrixIndexT dim_ = -1;
};

/// Throws that `count` items from `offset` on do not lie within `size`.
[[noreturn]] DOPPIO_API void FailRange(const char* call, const char* items, int64 offset,
                                       int64 count, int64 size);

inline void CheckRange(const char* call, const char* items, int64 offset, int64 count, int64 size) {
  if (offset < 0 || count < 0 || offset + count > size) FailRange(call, items, offset, count, size);
}

/// Throws unless both sides are positive, or both 0: the only empty matrix is 0x0.
DOPPIO_API void CheckShape(const char* call, Shape shape);

/// Throws if `length` is negative.
DOPPIO_API void CheckLength(const char* call, int32 length);

/// The size of a std::vector as a length. Throws if it is too large for one.
DOPPIO_API int32 LengthOf(const char* call, size_t size);

/// Throws unless a Resize in the given space can do what `resize` asks.
DOPPIO_API void CheckResizeType(MatrixResizeType resize, Device space);
inline void CheckResizeType(MatrixResizeType /*resize*/, Host /*space*/) {}

/// The stride that owners get by default, which aligns every row.
DOPPIO_API MatrixIndexT DefaultStride(MatrixIndexT cols, int element_size, Host space);
DOPPIO_API MatrixIndexT DefaultStride(MatrixIndexT cols, int element_size, Device space);

/// While on, the default strides of Device matrices vary. Returns the old setting.
DOPPIO_API bool SetDebugStrideMode(bool on);

}  // namespace detail
}  // namespace doppio
