// One transform at a time, of any length and in either precision. The features' engine differs on
// each count: it runs frames side by side, in float, at lengths that it has radices for.

#include "doppio/matrix/fft.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>

#include "matrix/bodies.h"

namespace doppio {
namespace {

/// Complex numbers with their parts in two arrays, which lets every loop be vectorised.
template <class Real>
struct Parts {
  Real* re;
  Real* im;

  /// Exchanging the parts of its input and its output turns a forward transform into a backward
  /// one.
  Parts ExchangedUnless(bool forward) const { return forward ? *this : Parts{im, re}; }

  /// Element i becomes (x_re, x_im) (w_re, w_im).
  DOPPIO_INLINE void StoreProduct(int64 i, Real x_re, Real x_im, Real w_re, Real w_im) const {
    re[i] = x_re * w_re - x_im * w_im;
    im[i] = x_re * w_im + x_im * w_re;
  }
};

/// Appends the real parts of e^(-2 pi i exponent(k) / n) for k < count, and then the imaginary
/// ones.
template <class Real, class Exponent>
void AppendRoots(int64 n, int64 count, Exponent exponent, std::vector<Real>* table) {
  const size_t first = table->size();
  table->resize(first + 2 * count);
  for (int64 k = 0; k < count; ++k) {
    const double angle = -2 * std::numbers::pi * static_cast<double>(exponent(k) % n) / n;
    (*table)[first + k] = static_cast<Real>(std::cos(angle));
    (*table)[first + count + k] = static_cast<Real>(std::sin(angle));
  }
}

/// Stockham's pass of radix 4: `interleaved` transforms of 4 `quarter` points become four times as
/// many of `quarter` points. kInterleaved is that number if the compiler should know it, else 0.
template <int64 kInterleaved, class Real>
void RadixFourPass(int64 quarter, int64 interleaved, const Real* roots, Parts<Real> x,
                   Parts<Real> y) {
  const int64 s = kInterleaved > 0 ? kInterleaved : interleaved;
  const int64 apart = s * quarter;
  const auto butterfly = [=](int64 p, int64 q) __attribute__((always_inline)) {
    const Real *re = x.re + s * p + q, *im = x.im + s * p + q, *w = roots + p;
    const Real even_re = re[0] + re[2 * apart], even_im = im[0] + im[2 * apart];
    const Real less_re = re[0] - re[2 * apart], less_im = im[0] - im[2 * apart];
    const Real odd_re = re[apart] + re[3 * apart], odd_im = im[apart] + im[3 * apart];
    const Real turned_re = im[apart] - im[3 * apart], turned_im = re[3 * apart] - re[apart];
    const int64 to = 4 * s * p + q;
    y.re[to] = even_re + odd_re;
    y.im[to] = even_im + odd_im;
    y.StoreProduct(to + s, less_re + turned_re, less_im + turned_im, w[0], w[quarter]);
    y.StoreProduct(to + 2 * s, even_re - odd_re, even_im - odd_im, w[2 * quarter], w[3 * quarter]);
    y.StoreProduct(to + 3 * s, less_re - turned_re, less_im - turned_im, w[4 * quarter],
                   w[5 * quarter]);
  };
  if constexpr (kInterleaved == 1) {
#pragma omp simd
    for (int64 p = 0; p < quarter; ++p) butterfly(p, 0);
  } else {
    for (int64 p = 0; p < quarter; ++p) {
#pragma omp simd
      for (int64 q = 0; q < s; ++q) butterfly(p, q);
    }
  }
}

}  // namespace

/// The tables for a transform of n complex points, or of 2 n real ones. A length that is no power
/// of 2 becomes a convolution at one that is (Bluestein, 1970).
template <class Real>
class detail::FftPlan {
 public:
  explicit FftPlan(int64 points)
      : n_(points),
        padded_(std::has_single_bit<uint64>(n_) ? n_ : std::bit_ceil<uint64>(2 * n_ - 1)) {
    for (int64 length = padded_; length >= 4; length /= 4) {
      for (const int64 power : {1, 2, 3}) {
        AppendRoots(
            length, length / 4, [=](int64 k) { return power * k; }, &roots_);
      }
    }
    AppendRoots(
        2 * n_, n_, [](int64 k) { return k; }, &half_roots_);
    if (padded_ != n_) MakeChirp();
  }

  int64 Points() const { return n_; }

  /// Complex element k is re[k step] and im[k step].
  template <int64 kStep>
  void Complex(Real* re, Real* im, bool forward, std::vector<Real>* work) const {
    const Parts<Real> x = Input(work);
    Copy<kStep, 1>({re, im}, x);
    Copy<1, kStep>(Transform(x, forward), {re, im});
  }

  /// The even and the odd samples are transformed at once, as the parts of complex numbers.
  void Packed(Real* data, bool forward, std::vector<Real>* work) const {
    const Parts<Real> pairs = {data, data + 1}, x = Input(work);
    if (forward) {
      Copy<2, 1>(pairs, x);
      Mirror<2>(Transform(x, forward), forward, pairs);
    } else {
      Copy<2, 1>(pairs, SecondHalf(x));
      Mirror<1>(SecondHalf(x), forward, x);
      Copy<1, 2>(Transform(x, forward), pairs);
    }
  }

 private:
  template <int64 kFromStep, int64 kToStep>
  void Copy(Parts<Real> from, Parts<Real> to) const {
    for (int64 k = 0; k < n_; ++k) {
      to.re[kToStep * k] = from.re[kFromStep * k];
      to.im[kToStep * k] = from.im[kFromStep * k];
    }
  }

  /// The first half of the work space. The passes go back and forth between the halves.
  Parts<Real> Input(std::vector<Real>* work) const {
    if (work == nullptr) Fail("Compute: `work` is null");
    if (std::ssize(*work) < 4 * padded_) work->resize(4 * padded_);
    return {work->data(), work->data() + padded_};
  }

  Parts<Real> SecondHalf(Parts<Real> first) const {
    return {first.re + 2 * padded_, first.im + 2 * padded_};
  }

  /// Returns the half that holds the result.
  Parts<Real> Transform(Parts<Real> input, bool forward) const {
    Parts<Real> x = input.ExchangedUnless(forward);
    Parts<Real> spare = SecondHalf(x);
    if (padded_ == n_) {
      PowerOfTwo(&x, &spare);
    } else {
      Multiply(x, chirp_);
      std::fill(x.re + n_, x.re + padded_, 0);
      std::fill(x.im + n_, x.im + padded_, 0);
      PowerOfTwo(&x, &spare);
      Multiply(x, filter_);
      std::swap(x.re, x.im);
      PowerOfTwo(&x, &spare);
      std::swap(x.re, x.im);
      Multiply(x, chirp_);
    }
    return x.ExchangedUnless(forward);
  }

  /// The forward transform of `padded_` points. The two may trade places.
  void PowerOfTwo(Parts<Real>* x, Parts<Real>* spare) const {
    const Real* roots = roots_.data();
    int64 length = padded_, interleaved = 1;
    for (; length >= 4; length /= 4, interleaved *= 4) {
      const auto pass = interleaved == 1   ? RadixFourPass<1, Real>
                        : interleaved == 4 ? RadixFourPass<4, Real>
                                           : RadixFourPass<0, Real>;
      pass(length / 4, interleaved, roots, *x, *spare);
      roots += 6 * (length / 4);
      std::swap(*x, *spare);
    }
    if (length == 1) return;
    for (Real* part : {x->re, x->im}) {
#pragma omp simd
      for (int64 q = 0; q < interleaved; ++q) {
        const Real first = part[q], second = part[q + interleaved];
        part[q] = first + second;
        part[q + interleaved] = first - second;
      }
    }
  }

  /// Turns the spectrum Z of the paired samples into the packed one of the real samples, or back.
  /// Both are c (Z(k) + Z(n - k)* -+ i w (Z(k) - Z(n - k)*)), for a root w of the order 2 n.
  template <int64 kStep>
  void Mirror(Parts<Real> z, bool forward, Parts<Real> out) const {
    const Real scale = forward ? 0.5 : 1, sign = forward ? 1 : -1;
    const int64 n = n_;
    const Real* roots = half_roots_.data();
    out.re[0] = z.re[0] + z.im[0];
    out.im[0] = z.re[0] - z.im[0];
#pragma omp simd
    for (int64 k = 1; k < n; ++k) {
      const Real less_re = z.re[k] - z.re[n - k], less_im = z.im[k] + z.im[n - k];
      const Real w_re = roots[n + k], w_im = -sign * roots[k];
      out.re[kStep * k] = scale * (z.re[k] + z.re[n - k] + (less_re * w_re - less_im * w_im));
      out.im[kStep * k] = scale * (z.im[k] - z.im[n - k] + (less_re * w_im + less_im * w_re));
    }
  }

  static void Multiply(Parts<Real> x, const std::vector<Real>& table) {
    const int64 count = std::ssize(table) / 2;
    const Real* factors = table.data();
#pragma omp simd
    for (int64 k = 0; k < count; ++k) {
      x.StoreProduct(k, x.re[k], x.im[k], factors[k], factors[count + k]);
    }
  }

  /// With the chirp c(k) = e^(-pi i k^2 / n), X = c ((x c) convolved with c*).
  void MakeChirp() {
    AppendRoots(
        2 * n_, n_, [](int64 k) { return k * k; }, &chirp_);
    std::vector<Real> work;
    Parts<Real> x = Input(&work), spare = SecondHalf(x);
    for (int64 k = 1 - n_; k < n_; ++k) {
      x.re[k & (padded_ - 1)] = chirp_[std::abs(k)] / padded_;
      x.im[k & (padded_ - 1)] = -chirp_[n_ + std::abs(k)] / padded_;
    }
    PowerOfTwo(&x, &spare);
    filter_.assign(x.re, x.re + 2 * padded_);
  }

  int64 n_;
  int64 padded_;
  // Each table has its real parts, and then its imaginary ones.
  std::vector<Real> roots_;  ///< three tables for each pass
  std::vector<Real> half_roots_;
  std::vector<Real> chirp_;
  std::vector<Real> filter_;  ///< the spectrum of c*, over `padded_`
};

namespace {

/// Runs use(plan, work) for a vector of pairs. A thread keeps the plan of its last length.
template <class Real, class Use>
void WithPlan(const char* call, const VectorBase<Real>& v, Use use) {
  thread_local std::unique_ptr<const FftPlan<Real>> plan;
  thread_local std::vector<Real> work;
  if (v.Dim() % 2 != 0) Fail("{}: the length is {} but must be even", call, v.Dim());
  if (v.Dim() == 0) return;
  if (!plan || plan->Points() != v.Dim() / 2) plan = std::make_unique<FftPlan<Real>>(v.Dim() / 2);
  use(*plan, &work);
}

MatrixIndexT CheckedPowerOfTwo(const char* call, MatrixIndexT points, MatrixIndexT least) {
  if (points >= least && std::has_single_bit<uint32>(points)) return points;
  Fail("{}: the length is {} but must be a power of 2, from {} up", call, points, least);
}

}  // namespace

template <class Real>
void RealFft(VectorBase<Real>* v, bool forward) {
  WithPlan(__func__, *v, [&](auto& plan, auto* work) { plan.Packed(v->Data(), forward, work); });
}

template <class Real>
void ComplexFft(VectorBase<Real>* v, bool forward, Given<Vector<Real>>* /*work*/) {
  WithPlan(__func__, *v, [&](auto& plan, auto* work) {
    plan.template Complex<2>(v->Data(), v->Data() + 1, forward, work);
  });
}

template <class Real>
SplitRadixRealFft<Real>::SplitRadixRealFft(MatrixIndexT points)
    : plan_(std::make_shared<FftPlan<Real>>(CheckedPowerOfTwo(__func__, points, 4) / 2)) {}

template <class Real>
void SplitRadixRealFft<Real>::Compute(Real* data, bool forward, std::vector<Real>* work) const {
  plan_->Packed(data, forward, work);
}

template <class Real>
SplitRadixComplexFft<Real>::SplitRadixComplexFft(MatrixIndexT points)
    : plan_(std::make_shared<FftPlan<Real>>(CheckedPowerOfTwo(__func__, points, 2))) {}

template <class Real>
void SplitRadixComplexFft<Real>::Compute(Real* data, bool forward, std::vector<Real>* work) const {
  plan_->template Complex<2>(data, data + 1, forward, work);
}

template <class Real>
void SplitRadixComplexFft<Real>::Compute(Real* re, Real* im, bool forward) const {
  std::vector<Real> work;
  plan_->template Complex<1>(re, im, forward, &work);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define DOPPIO_INSTANTIATE(Real)                                    \
  template void RealFft(VectorBase<Real>*, bool);                   \
  template void ComplexFft(VectorBase<Real>*, bool, Vector<Real>*); \
  template class SplitRadixRealFft<Real>;                           \
  template class SplitRadixComplexFft<Real>;
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
