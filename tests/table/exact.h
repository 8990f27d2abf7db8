/// Numbers for reference results: a long double, with a bound on the rounding error that the same
/// formula may gather in a lower precision. That bound is each result's tolerance.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "doppio/runtime/threads.h"

namespace doppio::test {

struct Exact {
  Exact(long double exact = 0) : value(exact) {}  // NOLINT(google-explicit-constructor)

  /// The result of one rounded step, whose inputs bring the error `inherited`.
  static Exact Rounded(long double value, long double inherited) {
    Exact result(value);
    result.error = std::abs(value) + (std::isfinite(inherited) ? inherited : 0);
    return result;
  }

  template <class Real>
  long double Tolerance() const {
    constexpr long double kUnderflow = sizeof(Real) == 4 ? 1e-28L : 1e-200L;
    return 4 * std::numeric_limits<Real>::epsilon() * error + kUnderflow;
  }

  /// An infinity or a NaN must be matched in kind.
  template <class Real>
  bool Admits(double result) const {
    if (std::isnan(value)) return std::isnan(result);
    return result == static_cast<Real>(value) ||
           (std::isfinite(value) && std::abs(result - value) <= Tolerance<Real>());
  }

  long double value;
  long double error = 0;  ///< in units of the precision's epsilon
};

inline Exact operator+(Exact a, Exact b) {
  return Exact::Rounded(a.value + b.value, a.error + b.error);
}
inline Exact operator-(Exact a, Exact b) {
  return Exact::Rounded(a.value - b.value, a.error + b.error);
}
inline Exact operator*(Exact a, Exact b) {
  return Exact::Rounded(a.value * b.value,
                        a.error * std::abs(b.value) + b.error * std::abs(a.value));
}
inline Exact operator/(Exact a, Exact b) {
  const long double quotient = a.value / b.value;
  return Exact::Rounded(quotient, (a.error + b.error * std::abs(quotient)) / std::abs(b.value));
}
inline bool operator<(Exact a, Exact b) { return a.value < b.value; }
inline bool operator>(Exact a, Exact b) { return a.value > b.value; }
inline bool operator==(Exact a, Exact b) { return a.value == b.value; }

inline Exact Abs(Exact x) {
  x.value = std::abs(x.value);
  return x;
}
inline Exact Sign(Exact x) {
  return x == 0 || std::isnan(x.value) ? x.value : std::copysign(1.0L, x.value);
}
inline Exact Exp(Exact x) {
  const long double y = std::exp(x.value);
  return Exact::Rounded(y, y * x.error);
}
inline Exact Log(Exact x) { return Exact::Rounded(std::log(x.value), x.error / std::abs(x.value)); }
inline Exact Tanh(Exact x) { return Exact::Rounded(std::tanh(x.value), x.error); }
inline Exact Pow(Exact x, long double p) {
  const long double y = std::pow(x.value, p);
  return Exact::Rounded(y, std::abs(p * y / x.value) * x.error);
}

/// The sum of term(0) to term(n - 1), with an error bound that suits a blocked sum in any order.
template <class Term>
Exact SumOver(int64 n, const Term& term) {
  constexpr int64 kBlock = 1 << 18;
  const auto add = [](Exact* sum, Exact x, int weight) {
    sum->value += x.value;
    sum->error += x.error + weight * std::abs(x.value);
  };
  const auto block_sum = [&](int64 block) {
    Exact sum;
    for (int64 i = block * kBlock; i < n && i < (block + 1) * kBlock; ++i) add(&sum, term(i), 3);
    return sum;
  };
  if (n <= kBlock) return block_sum(0);
  std::vector<Exact> sums(detail::CeilDiv(n, kBlock));
  detail::ParallelFor(std::ssize(sums), [&](int64 block) { sums[block] = block_sum(block); });
  Exact total;
  for (const Exact& sum : sums) add(&total, sum, 0);
  return total;
}

/// The first place of the largest term; -1 if all are NaN or -inf.
template <class Term>
int64 ArgMaxOver(int64 n, const Term& term) {
  int64 best = -1;
  Exact largest = -INFINITY;
  for (int64 i = 0; i < n; ++i) {
    if (const Exact x = term(i); x > largest) {
      largest = x;
      best = i;
    }
  }
  return best;
}

template <class Term>
Exact MaxOver(int64 n, const Term& term) {
  const int64 best = ArgMaxOver(n, term);
  return best < 0 ? Exact(-INFINITY) : Exact(term(best));
}

template <class Term>
Exact PnormOver(int64 n, long double p, const Term& term) {
  if (p == 0) return SumOver(n, [&](int64 i) { return term(i) == 0 ? 0 : 1; });
  if (!std::isinf(p)) return Pow(SumOver(n, [&](int64 i) { return Pow(Abs(term(i)), p); }), 1 / p);
  for (int64 i = 0; i < n; ++i) {
    if (std::isnan(term(i).value)) return NAN;
  }
  return n == 0 ? 0 : MaxOver(n, [&](int64 i) { return Abs(term(i)); });
}

}  // namespace doppio::test
