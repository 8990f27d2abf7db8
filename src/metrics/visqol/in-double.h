/// Operands of either precision, for kernels that have only double.
#pragma once

#include <type_traits>

#include "matrix/bodies.h"

namespace doppio::detail {

/// The view itself if it holds doubles, else a temporary of its shape.
template <class Real, class Space>
class InDouble {
 public:
  InDouble(Space space, const View<Real>& view)
      : space_(space), view_(view), scratch_(space, kConverts ? view.shape : Shape{}) {}

  /// For an input.
  View<double> Read() const {
    if constexpr (kConverts) CopyView(space_, scratch_.View(), space_, view_);
    return Doubles();
  }

  /// For an output, which fill(view) writes.
  template <class Fill>
  void Write(Fill fill) const {
    fill(Doubles());
    if constexpr (kConverts) CopyView(space_, view_, space_, scratch_.View());
  }

 private:
  static constexpr bool kConverts = !std::is_same_v<Real, double>;

  View<double> Doubles() const {
    if constexpr (kConverts) {
      return scratch_.View();
    } else {
      return view_;
    }
  }

  Space space_;
  View<Real> view_;
  Scratch<double> scratch_;
};

}  // namespace doppio::detail
