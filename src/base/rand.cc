#include "doppio/base/rand.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/check.h"

namespace doppio {
namespace {

constexpr uint64 kOutcomes = uint64{RAND_MAX} + 1;

double Fraction(RandomState* state) { return (Rand(state) + 0.5) / kOutcomes; }

}  // namespace

RandomState::RandomState() : seed(Rand()) {}

int Rand(RandomState* state) { return state == nullptr ? std::rand() : rand_r(&state->seed); }

int32 RandInt(int32 low, int32 high, RandomState* state) {
  DOPPIO_CHECK(low <= high, "there is no number from {} to {}", low, high);
  const uint64 count = int64{high} - low + 1;
  uint64 bits = Rand(state);
  if (count > kOutcomes >> 10)
    bits = bits * kOutcomes + Rand(state);  // Otherwise low numbers would be favoured.
  return static_cast<int32>(low + static_cast<int64>(bits % count));
}

float RandUniform(RandomState* state) {
  return std::min(static_cast<float>(Fraction(state)), std::nextafter(1.0F, 0.0F));
}

float RandGauss(RandomState* state) {
  const double radius = std::sqrt(-2 * std::log(Fraction(state)));
  return static_cast<float>(radius * std::cos(2 * M_PI * Fraction(state)));
}

bool WithProb(double probability, RandomState* state) {
  // Kaldi allows for a probability that rounding has put above 1.
  DOPPIO_CHECK(probability >= 0 && probability <= 1.1, "{} is not a probability", probability);
  return Fraction(state) < probability;
}

}  // namespace doppio
