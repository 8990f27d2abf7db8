/// Fourier transforms of host vectors, in Kaldi's layouts.
///
/// Complex data alternate between the real and the imaginary part. Forward is
/// X(k) = sum x(n) e^(-2 pi i k n / N), and backward has a plus. Neither scales, so one after the
/// other multiplies by N. The spectrum of N real points is packed into their place, as Re X(0),
/// Re X(N / 2), Re X(1), Im X(1) and so on.
#pragma once

#include <cmath>
#include <memory>
#include <vector>

#include "doppio/matrix/vector.h"

namespace doppio {
namespace detail {

template <class Real>
class DOPPIO_API FftPlan;

}  // namespace detail

/// In place, for any even length.
template <class Real>
DOPPIO_API void RealFft(VectorBase<Real>* v, bool forward);
/// Kaldi's name for its slow form of the same.
template <class Real>
void RealFftInefficient(VectorBase<Real>* v, bool forward) {
  RealFft(v, forward);
}

/// In place, for any number of points. Kaldi's last argument is not used.
template <class Real>
DOPPIO_API void ComplexFft(VectorBase<Real>* v, bool forward,
                           detail::Given<Vector<Real>>* work = nullptr);
/// The same, into another vector.
template <class Real>
void ComplexFt(const VectorBase<Real>& v, VectorBase<Real>* out, bool forward) {
  out->CopyFromVec(v);
  ComplexFft(out, forward);
}

/// Transforms of `points` real numbers, a power of 2 from 4 up. Threads may share the const call,
/// if each brings its own `work`.
template <class Real>
class DOPPIO_API SplitRadixRealFft {
 public:
  explicit SplitRadixRealFft(MatrixIndexT points);

  void Compute(Real* data, bool forward) { Compute(data, forward, &work_); }
  void Compute(Real* data, bool forward, std::vector<Real>* work) const;

 private:
  std::shared_ptr<const detail::FftPlan<Real>> plan_;
  std::vector<Real> work_;
};

/// The same for complex numbers, from 2 up.
template <class Real>
class DOPPIO_API SplitRadixComplexFft {
 public:
  explicit SplitRadixComplexFft(MatrixIndexT points);

  void Compute(Real* data, bool forward) { Compute(data, forward, &work_); }
  void Compute(Real* data, bool forward, std::vector<Real>* work) const;
  /// With the real and the imaginary parts in arrays of their own.
  void Compute(Real* re, Real* im, bool forward) const;

 private:
  std::shared_ptr<const detail::FftPlan<Real>> plan_;
  std::vector<Real> work_;
};

/// b = a b
template <class Real>
void ComplexMul(Real a_re, Real a_im, Real* b_re, Real* b_im) {
  const Real re = a_re * *b_re - a_im * *b_im;
  *b_im = a_re * *b_im + a_im * *b_re;
  *b_re = re;
}

/// c += a b
template <class Real>
void ComplexAddProduct(Real a_re, Real a_im, Real b_re, Real b_im, Real* c_re, Real* c_im) {
  ComplexMul(a_re, a_im, &b_re, &b_im);
  *c_re += b_re;
  *c_im += b_im;
}

/// e^(i x)
template <class Real>
void ComplexImExp(Real x, Real* re, Real* im) {
  *re = std::cos(x);
  *im = std::sin(x);
}

}  // namespace doppio
