/// Connectionist temporal classification (Graves et al., 2006), fused with the log-softmax.
///
/// It takes three launches: each frame's probabilities of its sequence's labels; the forward and
/// the backward recursion of each sequence, side by side; and each frame's gradient. Nothing is
/// added atomically, so every run gives the same bits.
#pragma once

#include "doppio/kernels/ops/math.h"
#include "kernels/blocks.h"

namespace doppio::detail::kernels {

/// mantissa * 2^exponent, for the probability of a path. Unlike a logarithm it keeps all its digits
/// however small it gets, and a sum needs no exp or log. Zero has the exponent minus infinity.
template <class T>
struct alignas(2 * sizeof(T)) Probability {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32, uint64>;
  static constexpr int kFraction = std::numeric_limits<T>::digits - 1;
  static constexpr int32 kBias = std::numeric_limits<T>::max_exponent - 1;

  T mantissa;
  T exponent;  ///< a whole number

  static DOPPIO_HD Probability Zero() { return {0, -math::kInfinity<T>}; }

  static DOPPIO_HD Probability FromLog(T log) {
    const T binary = log * T(M_LOG2E);
    const T whole = std::floor(binary);
    return {binary == -math::kInfinity<T> ? 0 : math::Exp((binary - whole) * T(M_LN2)), whole};
  }

  /// 2^n for a whole n; 0 if that is not a normal number, or n is NaN.
  static DOPPIO_HD T PowerOfTwo(T n) {
    constexpr T kShift = T(Bits{3} << (kFraction - 1)) + kBias;  // It leaves n in the low bits.
    return math::BitCast<T>(math::BitCast<Bits>((n > -kBias ? n : -kBias) + kShift) << kFraction);
  }

  DOPPIO_HD Probability operator+(Probability other) const {
    const T most = Larger(exponent, other.exponent);
    return {
        mantissa * PowerOfTwo(exponent - most) + other.mantissa * PowerOfTwo(other.exponent - most),
        most};
  }

  /// The mantissa of a product is from 1 to 2, or 0.
  DOPPIO_HD Probability operator*(Probability other) const {
    const T product = mantissa * other.mantissa;
    const Bits field = math::BitCast<Bits>(product) >> kFraction;
    return {product * math::BitCast<T>((2 * kBias - field) << kFraction),
            exponent + other.exponent + static_cast<T>(static_cast<int32>(field) - kBias)};
  }
};

struct CtcLabel {
  int32 id;
  int32 next;  ///< the sequence's next position with this id, or -1
  bool is_first;
};

/// A sequence has a total; a softmax's maximum and sum for each frame; and for each direction of
/// time a *trellis*, with a row for each frame and a cell for each label and the blank.
struct CtcSequence {
  int64 first_cell;
  int32 first_row;
  int32 frames;
  int32 first_label;
  int32 labels;

  static DOPPIO_HD int64 Cells(int64 frames, int64 labels) { return 1 + frames * (2 * labels + 3); }
};

/// What the three launches share. The pointers are in the space that computes.
template <class T>
struct CtcBatch {
  using Cell = Probability<T>;

  View<T> scores;
  int32 row_step;  ///< from one frame of a sequence to the next
  int32 blank;
  const CtcSequence* sequences;
  const CtcLabel* labels;
  Shape shape;  ///< the sequences, and at least the frames of the longest
  int32 most_labels;
  Cell* cells;

  DOPPIO_HD int64 RowOf(const CtcSequence& s, int32 t) const {
    return s.first_row + int64{t} * row_step;
  }
  DOPPIO_HD Cell& Total(const CtcSequence& s) const { return cells[s.first_cell]; }
  DOPPIO_HD Cell& Softmax(const CtcSequence& s, int32 t) const {
    return cells[s.first_cell + 1 + t];
  }
  /// The backward trellis has its frames and its labels in reverse, so one recursion serves both.
  DOPPIO_HD Cell* Trellis(const CtcSequence& s, bool backward, int32 t) const {
    const int64 row = backward ? int64{s.frames} + t : t;
    return cells + s.first_cell + 1 + s.frames + row * (s.labels + 1);
  }
};

/// Fills both trellises with the labels' probabilities. It has a block for each frame.
template <class T>
struct CtcEmit {
  static constexpr int32 kThreads = 64;

  CtcBatch<T> batch;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 index) const {
    const CtcSequence s = batch.sequences[index / batch.shape.cols];
    const int32 t = index % batch.shape.cols, classes = batch.scores.shape.cols;
    if (t >= s.frames) return;
    const T* x = batch.scores.Row(batch.RowOf(s, t));
    const T most = block.Max(classes, [=](int32 c) { return x[c]; });
    const T sum = block.Sum(classes, [=](int32 c) { return math::ExpOfNegative(x[c] - most); });
    const T log_sum = math::Log(sum);
    const auto of = [=](int32 id) { return Probability<T>::FromLog(x[id] - most - log_sum); };
    Probability<T>* forward = batch.Trellis(s, false, t);
    Probability<T>* backward = batch.Trellis(s, true, s.frames - 1 - t);
    const CtcLabel* labels = batch.labels + s.first_label;
    block.For(s.labels, [=, last = s.labels - 1](int32 i) {
      const Probability<T> p = of(labels[i].id);
      forward[i] = p;
      backward[last - i] = p;
    });
    block.Once([&] {
      forward[s.labels] = backward[s.labels] = of(batch.blank);
      batch.Softmax(s, t) = {most, sum};
    });
  }
};

/// Replaces each label's cell by the probability of all paths that reach it. Only the forward
/// trellis counts the cell's own frame. It has a block for each sequence and direction.
template <class T>
struct CtcRecurse {
  using Cell = Probability<T>;
  static constexpr int32 kThreads = 256;
  /// The frames that are fetched together, so that a step waits for shared memory alone.
  static constexpr int32 kStaged = 16;

  CtcBatch<T> batch;
  T* losses;

  size_t ScratchBytes() const { return (kStaged + 5) * (batch.most_labels + 2UL) * sizeof(Cell); }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 index) const {
    const CtcSequence s = batch.sequences[index % batch.shape.rows];
    const bool backward = index >= batch.shape.rows;
    // A row of states has the blank before each label and after the last; a zero; and the labels.
    const int32 width = s.labels + 1, states = 2 * width + 1;
    Cell* before = reinterpret_cast<Cell*>(block.scratch);
    Cell* now = before + states;
    Cell* staged = now + states;
    T* barriers = reinterpret_cast<T*>(staged + int64{kStaged} * width);
    const CtcLabel* labels = batch.labels + s.first_label;
    block.For(2 * states, [=](int32 i) { before[i] = i == 0 ? Cell{1, 0} : Cell::Zero(); });
    block.For(width, [=](int32 i) {  // Only a blank leads from a label to its like.
      const int32 at = backward ? s.labels - i : i;
      const bool repeats = i > 0 && i < s.labels && labels[at].id == labels[at - 1].id;
      barriers[i] = repeats ? -math::kInfinity<T> : 0;
    });
    for (int32 t = 0; t < s.frames; ++t) {
      Cell* row = batch.Trellis(s, backward, t);
      if (t % kStaged == 0) {
        block.Fill(staged, Smaller(kStaged, s.frames - t) * width, [=](int32 i) { return row[i]; });
      }
      Step(block, width, staged + int64{t % kStaged} * width, barriers, before, now, backward, row);
      Cell* const spare = before;
      before = now;
      now = spare;
    }
    if (backward) return;
    block.Once([&] {
      const Cell total = (before[s.labels] + before[width + s.labels]) * Cell{1, 0};
      batch.Total(s) = total;
      losses[index] = 0 - (math::Log(total.mantissa) + total.exponent * T(M_LN2));
    });
  }

 private:
  /// The last position has no label, and what it computes for one is never used.
  template <class Block>
  static DOPPIO_HD void Step(const Block& block, int32 width, const Cell* emitted,
                             const T* barriers, const Cell* before, Cell* now, bool backward,
                             Cell* row) {
    const auto load = [](const Cell& cell) { return Cell{cell.mantissa, cell.exponent}; };
    const auto store = [](Cell& cell, T mantissa, T exponent) {
      cell.mantissa = mantissa;
      cell.exponent = exponent;
    };
    const T blank_mantissa = emitted[width - 1].mantissa;
    const T blank_exponent = emitted[width - 1].exponent;
    block.For(width, [=](int32 i) {
      const Cell gap = load(before[i]), previous = load(before[width + i]);
      const Cell arrived = load(before[width + i + 1]) + gap +
                           Cell{previous.mantissa, previous.exponent + barriers[i]};
      const Cell label = arrived * load(emitted[i]);
      const Cell blank = (gap + previous) * Cell{blank_mantissa, blank_exponent};
      store(now[i], blank.mantissa, blank.exponent);
      store(now[width + i + 1], label.mantissa, label.exponent);
      store(row[i], backward ? arrived.mantissa : label.mantissa,
            backward ? arrived.exponent : label.exponent);
    });
  }
};

/// Sets scale times the gradient of the loss, which is the softmax less each class's share of the
/// paths. It has a block for each frame.
template <class T>
struct CtcDifferentiate {
  using Cell = Probability<T>;
  static constexpr int32 kThreads = 64;

  CtcBatch<T> batch;
  T scale;
  bool is_padded;  ///< whether all sequences have rows for batch.shape.cols frames
  View<T> gradient;

  size_t ScratchBytes() const { return batch.most_labels * sizeof(T); }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 index) const {
    const CtcSequence s = batch.sequences[index / batch.shape.cols];
    const int32 t = index % batch.shape.cols, classes = gradient.shape.cols;
    if (t >= s.frames && !is_padded) return;
    T* out = gradient.Row(batch.RowOf(s, t));
    const Cell total = batch.Total(s);
    if (t >= s.frames || total.mantissa == 0) {
      return block.For(classes, [=](int32 c) { out[c] = 0; });
    }
    const Cell* forward = batch.Trellis(s, false, t);
    const Cell* backward = batch.Trellis(s, true, s.frames - 1 - t);
    T* shares = reinterpret_cast<T*>(block.scratch);
    const T of_labels = block.Sum(s.labels, [=, last = s.labels - 1](int32 i) {
      const T exponent = forward[i].exponent + backward[last - i].exponent - total.exponent;
      shares[i] = Flushed(forward[i].mantissa * backward[last - i].mantissa / total.mantissa *
                          Cell::PowerOfTwo(Smaller(exponent, T(1))));
      return shares[i];
    });
    const T* x = batch.scores.Row(batch.RowOf(s, t));
    const T most = batch.Softmax(s, t).mantissa, inverse = 1 / batch.Softmax(s, t).exponent;
    block.Fill(out, classes, [=, factor = scale, blank = batch.blank](int32 c) {
      const T share = c == blank ? 1 - of_labels : 0;
      return factor * (Flushed(math::ExpOfNegative(x[c] - most) * inverse) - share);
    });
    const CtcLabel* labels = batch.labels + s.first_label;
    block.For(s.labels, [=, factor = scale](int32 i) {
      if (!labels[i].is_first) return;
      T share = 0;
      for (int32 at = i; at >= 0; at = labels[at].next) share += shares[at];
      out[labels[i].id] -= factor * share;
    });
  }

 private:
  /// Subnormal numbers would slow a CPU's products in the backward pass.
  static DOPPIO_HD T Flushed(T p) { return p < T(1e-25) ? 0 : p; }
};

/// Sets each sequence's loss, and unless `gradient` has no data, scale times the gradient.
template <class Space, class T>
void QueueCtc(Space space, const CtcBatch<T>& batch, T* losses, T scale, bool is_padded,
              View<T> gradient) {
  const Shape frames{static_cast<int32>(batch.shape.Size()),
                     batch.scores.shape.cols + batch.most_labels};
  ForEachBlock(space, CtcEmit<T>{batch}, frames);
  const bool wants_gradient = gradient.data != nullptr;
  const int64 cells = int64{batch.shape.cols} * (batch.most_labels + 1);
  ForEachBlock(space, CtcRecurse<T>{batch, losses},
               {(wants_gradient ? 2 : 1) * batch.shape.rows,
                static_cast<int32>(Smaller<int64>(8 * cells + 1, INT32_MAX))});
  if (!wants_gradient) return;
  ForEachBlock(space, CtcDifferentiate<T>{batch, scale, is_padded, gradient}, frames);
}

}  // namespace doppio::detail::kernels
