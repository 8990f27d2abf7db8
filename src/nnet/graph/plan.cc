#include "nnet/graph/plan.h"

#include <algorithm>

#include "base/check.h"
#include "base/text.h"
#include "nnet/components/checks.h"

namespace doppio::detail {
namespace {

/// Of reads, in one plan or in all the trials for a context.
constexpr int64 kMaxPlanningWork = int64{1} << 28;

Span WindowsOf(const PoolingWindow& window, Span times) {
  if (times.IsEmpty()) return {};
  return {RoundDown(times.first, window.period) + window.first,
          RoundDown(times.last, window.period) + window.last};
}

/// For each vertex, a span that covers all that the output's times may read of it. `limit` may cut
/// each short. Without `pools_far`, a window counts only as far as its period.
template <class Limit>
std::vector<Span> SpansRead(const Flow& flow, Span output, bool pools_far, Limit limit) {
  std::vector<Span> spans(flow.Vertices().size());
  spans.back() = output;
  for (int32 v = flow.Output(); v >= 0; --v) {
    const Vertex& vertex = flow.Vertices()[v];
    Span times = spans[v] = limit(v, spans[v]);
    if (const auto& window = vertex.pooling) {
      times = pools_far ? WindowsOf(*window, times) : times.Moved(-window->period, window->period);
    }
    const auto [first, last] = std::ranges::minmax(vertex.taps, {}, &Tap::offset);
    times = times.Moved(first.offset, last.offset);
    if (times.IsEmpty()) continue;
    for (const Term& term : vertex.input) {
      ForEachLeaf(term, [&](const Term& leaf) {
        spans[leaf.source] =
            spans[leaf.source].With({leaf.ReadTime(times.first), leaf.ReadTime(times.last)});
      });
    }
  }
  return spans;
}

/// Says at which times each vertex is defined, as far as the output's times may ask.
class DefinedTimes {
 public:
  DefinedTimes(const Flow& flow, const Request& request, Span output) : flow_(flow) {
    for (const Vertex& vertex : flow.Vertices()) bounds_.push_back(BoundsOf(vertex, request));
    spans_ = SpansRead(flow, output, /*pools_far=*/true,
                       [&](int32 v, Span span) { return span.Within(bounds_[v]); });
    for (size_t v = 0; v < spans_.size(); ++v) {
      work_ += spans_[v].Size() * static_cast<int64>(1 + flow.Vertices()[v].NumReads());
      CheckedInt("the number of frames that the nodes may read", work_, 0, kMaxPlanningWork);
      if (spans_[v].IsEmpty()) continue;
      for (const int64 time : {spans_[v].first, spans_[v].last}) {
        CheckedInt("the time of a frame", time, INT32_MIN / 2, INT32_MAX / 2);
      }
    }
  }

  int64 Work() const { return work_; }

  void Find() {
    for (const Vertex& vertex : flow_.Vertices()) {
      const Span span = spans_[defined_.size()];
      std::vector<char> defined(span.Size(), 1);
      if (vertex.pooling) FindPooled(vertex, span, &defined);
      for (const Tap& tap : vertex.taps) {
        for (size_t i = 0; tap.required && !vertex.pooling && i < defined.size(); ++i) {
          if (!Has(vertex.input, span.first + static_cast<int64>(i) + tap.offset)) defined[i] = 0;
        }
      }
      defined_.push_back(std::move(defined));
    }
  }

  Span SpanOf(int32 vertex) const { return spans_[vertex]; }

  bool Has(int32 vertex, int64 time) const {
    return spans_[vertex].Has(time) && defined_[vertex][time - spans_[vertex].first] != 0;
  }

  bool Has(const Term& term, int64 time) const {
    if (term.kind == Term::kRead) return Has(term.source, term.ReadTime(time));
    if (term.kind == Term::kSum) return Has(term.args[0], time) && Has(term.args[1], time);
    return term.kind == Term::kIfDefined || Has(term.args[0], time) || Has(term.args[1], time);
  }

  bool Has(const Descriptor& input, int64 time) const {
    return std::ranges::all_of(input, [&](const Term& term) { return Has(term, time); });
  }

 private:
  // A vertex or a term is defined nowhere outside its bounds.

  Span BoundsOf(const Term& term) const {
    if (term.kind == Term::kIfDefined) return Span::All();
    if (term.kind == Term::kSum) return BoundsOf(term.args[0]).Within(BoundsOf(term.args[1]));
    if (term.kind == Term::kFailover) return BoundsOf(term.args[0]).With(BoundsOf(term.args[1]));
    Span span = bounds_[term.source];
    for (const auto [kind, number] : term.steps) {
      span = kind == TimeStep::kOffset  ? span.Moved(-number, -number)
             : kind == TimeStep::kRound ? span.Moved(0, number - 1)
                                        : Span::All();
    }
    return span;
  }

  Span BoundsOf(const Vertex& vertex, const Request& request) const {
    if (vertex.kind == Vertex::kInput) return request.input;
    if (vertex.kind == Vertex::kIvector) return request.ivector;
    if (vertex.kind == Vertex::kAbsent) return {};
    Span input = Span::All(), span = Span::All();
    for (const Term& term : vertex.input) input = input.Within(BoundsOf(term));
    if (const auto& window = vertex.pooling) {
      return input.Moved(-window->last, window->period - window->first);
    }
    for (const Tap& tap : vertex.taps) {
      if (tap.required) span = span.Within(input.Moved(-tap.offset, -tap.offset));
    }
    return span;
  }

  void FindPooled(const Vertex& vertex, Span span, std::vector<char>* defined) const {
    const PoolingWindow window = vertex.pooling.value();
    const int32 source = vertex.input[0].source;
    int64 next = spans_[source].first;  // Windows only move on, so the search does too.
    for (int64 time = span.first; time <= span.last; ++time) {
      const Span frames = WindowsOf(window, {time, time}).Within(spans_[source]);
      next = std::max(next, frames.first);
      while (next <= frames.last && (next % window.step != 0 || !Has(source, next))) ++next;
      (*defined)[time - span.first] = static_cast<char>(
          frames.Has(next) && (!window.only_at_multiples || time % window.period == 0));
    }
  }

  const Flow& flow_;
  std::vector<Span> bounds_;
  std::vector<Span> spans_;
  std::vector<std::vector<char>> defined_;
  int64 work_ = 0;
};

/// Goes back from the output, and marks what is needed.
class Planner {
 public:
  Planner(const Flow& flow, const DefinedTimes& defined, Plan* plan)
      : flow_(flow), defined_(defined), plan_(*plan) {
    for (int32 v = 0; v <= flow.Output(); ++v) indexes_.emplace_back(defined.SpanOf(v).Size(), -1);
    plan->times.resize(indexes_.size());
    plan->reads.resize(indexes_.size());
  }

  /// Returns the time's position in the vertex's span.
  int32 Mark(int32 vertex, int64 time) {
    const auto position = static_cast<int32>(time - defined_.SpanOf(vertex).first);
    indexes_[vertex][position] = 0;
    return position;
  }

  void Run() {
    for (int32 v = flow_.Output(); v >= 0; --v) {
      std::vector<int32>& times = plan_.times[v];
      for (int64 time = defined_.SpanOf(v).first; int32 & index : indexes_[v]) {
        if (index == 0) {
          index = static_cast<int32>(times.size());
          times.push_back(static_cast<int32>(time));
        }
        ++time;
      }
      flow_.Vertices()[v].pooling ? MarkWindows(v) : MarkReads(v);
    }
    for (int32 v = 0; v <= flow_.Output(); ++v) TurnPositionsIntoIndexes(v);
  }

 private:
  void MarkWindows(int32 v) {
    const PoolingWindow window = flow_.Vertices()[v].pooling.value();
    const int32 source = flow_.Vertices()[v].input[0].source;
    int64 next = defined_.SpanOf(source).first;
    for (const int64 time : plan_.times[v]) {
      const Span frames = WindowsOf(window, {time, time}).Within(defined_.SpanOf(source));
      for (next = std::max(next, frames.first); next <= frames.last; ++next) {
        if (next % window.step == 0 && defined_.Has(source, next)) Mark(source, next);
      }
    }
  }

  /// The term is defined there.
  void MarkTerm(const Term& term, int64 time, std::vector<int32>* leaves, size_t row) {
    if (term.kind == Term::kRead) {
      leaves[term.number][row] = Mark(term.source, term.ReadTime(time));
      return;
    }
    for (const Term& arg : term.args) {
      if (term.kind != Term::kSum && !defined_.Has(arg, time)) continue;
      MarkTerm(arg, time, leaves, row);
      if (term.kind != Term::kSum) return;
    }
  }

  void MarkReads(int32 v) {
    const Vertex& vertex = flow_.Vertices()[v];
    const std::vector<int32>& times = plan_.times[v];
    plan_.reads[v].assign(vertex.NumReads(), std::vector<int32>(times.size(), -1));
    std::vector<int32>* leaves = plan_.reads[v].data();
    for (const Tap& tap : vertex.taps) {
      for (size_t row = 0; row < times.size(); ++row) {
        const int64 time = times[row] + tap.offset;
        if (!tap.required && !defined_.Has(vertex.input, time)) continue;
        for (const Term& term : vertex.input) MarkTerm(term, time, leaves, row);
      }
      leaves += vertex.leaves;
    }
  }

  void TurnPositionsIntoIndexes(int32 v) {
    const Vertex& vertex = flow_.Vertices()[v];
    for (const Term& term : vertex.input) {
      ForEachLeaf(term, [&](const Term& leaf) {
        for (size_t read = leaf.number; read < plan_.reads[v].size(); read += vertex.leaves) {
          for (int32& at : plan_.reads[v][read]) at = at < 0 ? at : indexes_[leaf.source][at];
        }
      });
    }
  }

  const Flow& flow_;
  const DefinedTimes& defined_;
  Plan& plan_;
  /// For each time of each vertex's span: its index among those needed, or -1.
  std::vector<std::vector<int32>> indexes_;
};

[[noreturn]] void FailUndefined(const Flow& flow, const Request& request, int64 time) {
  for (const Vertex& vertex : flow.Vertices()) {
    if (vertex.kind != Vertex::kAbsent) continue;
    Fail("the net reads the input {}, but only input and ivector can be given", Quote(vertex.name));
  }
  Fail("the net has no output at time {}, given the input from {} to {}{}", time,
       request.input.first, request.input.last,
       flow.Vertices()[Flow::kIvector].dim > 0 ? " and an i-vector at 0" : "");
}

}  // namespace

Plan::Plan(const Flow& flow, const Request& request) {
  const Span output{0, int64{request.outputs - 1} * request.stride};
  DefinedTimes defined(flow, request, output);
  defined.Find();
  Planner planner(flow, defined, this);
  for (int64 time = 0; time <= output.last; time += request.stride) {
    if (!defined.Has(flow.Output(), time)) FailUndefined(flow, request, time);
    planner.Mark(flow.Output(), time);
  }
  planner.Run();
}

Context FindContext(const Flow& flow, int32 modulus) {
  const Span reach = SpansRead(flow, {0, 0}, /*pools_far=*/false,
                               [](int32, Span span) { return span; })[Flow::kInput]
                         .With({0, 0});
  if (std::max(-reach.first, reach.last) > kMaxContext) {
    Fail("the net's context would pass {} frames on one side", kMaxContext);
  }
  const int64 length = 2 * (reach.Size() + modulus) + 40;
  Context context;
  for (int32 start = 0; start < modulus; ++start) {
    const Span window{start, start + length - 1};
    DefinedTimes defined(flow, {window, Span::All(), 0}, window);
    CheckedInt("the number of frames that the nodes may read, times the modulus,",
               defined.Work() * modulus, 0, kMaxPlanningWork);
    defined.Find();
    int64 first = window.first;
    while (first <= window.last && !defined.Has(flow.Output(), first)) ++first;
    if (first > window.last) return {};
    int64 end = first;
    while (defined.Has(flow.Output(), end)) ++end;
    context.left = std::max(context.left, static_cast<int32>(first - window.first));
    context.right = std::max(context.right, static_cast<int32>(window.last + 1 - end));
  }
  return context;
}

}  // namespace doppio::detail
