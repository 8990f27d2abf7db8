/// Gaussian noise that depends only on an utterance's seed, the frame's number and the position in
/// the frame. Philox gives each frame two keys, and a much cheaper hash spreads them over its
/// samples.
#pragma once

#include "doppio/base/random.h"
#include "kernels/mel/mel.h"

namespace doppio::detail::kernels {

template <class Block>
class Dither {
  using Value = typename Block::Value;
  using Bits = typename Block::Bits;

 public:
  /// For the tile that starts with that frame.
  DOPPIO_HD Dither(const Block& block, uint64 seed, int64 frame) {
    const RandomStream stream{seed, 0};
    radii_ = block.EachLane([&](int32 lane) { return stream.At(frame + lane).low; });
    angles_ = block.EachLane([&](int32 lane) { return stream.At(frame + lane).high; });
  }

  /// Two independent N(0, 1), by the Box-Muller transform.
  DOPPIO_HD Cell<Value> operator()(int32 cell) const {
    const Value radius = Block::Sqrt(Larger(-2.0F * Block::Log(Uniform(radii_, cell)), Value{}));
    // Of half the angle, whose series are short.
    const Value x = 3.14159265F * (Uniform(angles_, cell) - 0.5F);
    const Value y = x * x;
    const Value sine =
        x * (1.0F + y * (-1.0F / 6 + y * (1.0F / 120 + y * (-1.0F / 5040 + y * (1.0F / 362880)))));
    const Value cosine =
        1.0F + y * (-0.5F + y * (1.0F / 24 + y * (-1.0F / 720 + y * (1.0F / 40320))));
    return {radius * (1.0F - 2.0F * sine * sine), radius * 2.0F * sine * cosine};
  }

 private:
  /// In (0, 1], by MurmurHash3's last step.
  static DOPPIO_HD Value Uniform(Bits key, int32 cell) {
    Bits x = key + static_cast<uint32>(cell) * 0x9E3779B9U;
    x = (x ^ x >> 16) * 0x85EBCA6BU;
    x = (x ^ x >> 13) * 0xC2B2AE35U;
    return (Block::ToValue((x ^ x >> 16) >> 1) + 0.5F) * 0x1p-31F;
  }

  Bits radii_;
  Bits angles_;
};

}  // namespace doppio::detail::kernels
