#include "nnet/graph/flow.h"

#include <algorithm>
#include <numeric>

#include "base/check.h"
#include "nnet/components/checks.h"

namespace doppio::detail {
namespace {

Descriptor WholeOf(int32 vertex, int32 dim) { return {Term{.cols = dim, .source = vertex}}; }

/// Whether the vertex is another under a new name.
bool IsPlainRead(const Vertex& vertex, const std::vector<Vertex>& all) {
  if (vertex.kind != Vertex::kComputed || vertex.taps.size() > 1) return false;
  if (const Component* own = vertex.component;
      own != nullptr &&
      !(own->IsIdentity(NnetMode::kTraining) && own->IsIdentity(NnetMode::kScoring)))
    return false;
  const Term& term = vertex.input[0];
  return vertex.input.size() == 1 && term.kind == Term::kRead && term.scale == 1 &&
         term.steps.empty() && term.cols == all[term.source].dim;
}

bool IsInvariant(const Term& term) {
  if (term.kind != Term::kRead) {
    return term.kind == Term::kSum && std::ranges::all_of(term.args, IsInvariant);
  }
  const auto has = [&](TimeStep::Kind kind) {
    return std::ranges::count(term.steps, kind, &TimeStep::kind) > 0;
  };
  if (term.source == Flow::kOnes) return true;
  if (term.source == Flow::kIvector) return has(TimeStep::kReplace) && term.ReadTime(0) == 0;
  return !has(TimeStep::kReplace) && std::ranges::none_of(term.steps, [](TimeStep step) {
    return step.kind == TimeStep::kRound && step.number > 1;
  });
}

/// Whether the output reads each node, however indirectly.
std::vector<bool> UsedNodes(const NodeGraph& graph) {
  std::vector<bool> used(graph.nodes.size());
  used[graph.node_numbers.at("output")] = true;
  for (auto i = graph.order.rbegin(); i != graph.order.rend(); ++i) {
    if (!used[*i]) continue;
    for (const Term& term : graph.nodes[*i].input) {
      ForEachLeaf(term, [&](const Term& leaf) {
        if (leaf.kind == Term::kRead) used[graph.node_numbers.at(leaf.node)] = true;
      });
    }
  }
  return used;
}

}  // namespace

void Flow::AddInputs(int32 dim, int32 ivector_dim) {
  vertices_ = {{Vertex::kInput, "input", dim},
               {Vertex::kIvector, "ivector", ivector_dim},
               {Vertex::kOnes, "", 0}};
}

int32 Flow::Add(std::string name, Component* component, Descriptor input) {
  Vertex vertex{.name = std::move(name), .component = component};
  if (component != nullptr) vertex.pooling = component->Pooling();
  if (vertex.pooling) input = WholeOf(Add(vertex.name, nullptr, input), component->InputDim());
  for (Term& term : input) {
    int32 cols = 0;
    ForEachLeaf(term, [&](Term& leaf) { leaf.number = vertex.leaves++, cols = leaf.cols; });
    vertex.dim += cols;
  }
  vertex.input = std::move(input);
  if (component != nullptr) {
    vertex.dim = component->OutputDim();
    if (!vertex.pooling) vertex.taps = component->Taps();
  }
  vertices_.push_back(std::move(vertex));
  return Output();
}

Flow::Flow(const ComponentList& chain) {
  if (chain.empty()) Fail("the net has no components");
  AddInputs(chain[0]->InputDim(), 0);
  int32 last = kInput;
  for (size_t i = 0; i < chain.size(); ++i) {
    last = Add(std::to_string(i), chain[i].get(), WholeOf(last, chain[i]->InputDim()));
  }
  Add("output", nullptr, WholeOf(last, vertices_[last].dim));
}

Flow::Flow(const NodeGraph& graph, const std::vector<Component*>& components) {
  const Node* input = graph.Find("input", Node::kInput);
  const Node* ivector = graph.Find("ivector", Node::kInput);
  if (input == nullptr || graph.Find("output", Node::kOutput) == nullptr) {
    Fail("the net needs an input-node named input, and an output-node named output");
  }
  AddInputs(input->dim, ivector != nullptr ? ivector->dim : 0);
  struct Columns {
    int32 vertex;
    int32 first;
  };
  std::vector<Columns> places(graph.nodes.size());
  const auto resolve = [&](Term& leaf) {
    if (leaf.kind == Term::kConst) {
      leaf.kind = Term::kRead;
      leaf.source = kOnes;
      leaf.steps = {{TimeStep::kReplace, 0}};
      vertices_[kOnes].dim = std::max(vertices_[kOnes].dim, leaf.cols);
      return;
    }
    const int32 number = graph.node_numbers.at(leaf.node);
    leaf.source = places[number].vertex;
    leaf.first_col = places[number].first;
    leaf.cols = graph.nodes[number].dim;
  };
  const std::vector<bool> used = UsedNodes(graph);
  for (const int32 i : graph.order) {
    if (!used[i]) continue;
    const Node& node = graph.nodes[i];
    Descriptor reads = node.input;
    for (Term& term : reads) ForEachLeaf(term, resolve);
    if (node.kind == Node::kDimRange) {
      places[i] = {reads[0].source, node.first_col};
    } else if (node.kind != Node::kInput) {
      Component* component = node.kind == Node::kOutput
                                 ? nullptr
                                 : components[graph.component_numbers.at(node.component)];
      places[i] = {Add(node.name, component, std::move(reads)), 0};
    } else if (&node == input || &node == ivector) {
      places[i] = {&node == input ? kInput : kIvector, 0};
    } else {
      vertices_.push_back({Vertex::kAbsent, node.name, node.dim});
      places[i] = {Output(), 0};
    }
  }
  CheckedInt("the number of frames that the nodes read for one output", NumReads());
}

int64 Flow::NumReads() const {
  int64 reads = 0;
  for (const Vertex& vertex : vertices_) reads += static_cast<int64>(vertex.NumReads());
  return reads;
}

bool Flow::Pools() const {
  return std::ranges::any_of(vertices_,
                             [](const Vertex& each) { return each.pooling.has_value(); });
}

int32 Flow::LastComponentVertex() const {
  int32 last = Output();
  while (IsPlainRead(vertices_[last], vertices_)) last = vertices_[last].input[0].source;
  return last;
}

const Component* Flow::LastComponent() const { return vertices_[LastComponentVertex()].component; }

void Flow::SkipLastComponent() { vertices_[LastComponentVertex()].component = nullptr; }

bool Flow::IsTimeInvariant() const {
  return std::ranges::all_of(vertices_, [](const Vertex& vertex) {
    return !vertex.pooling && vertex.kind != Vertex::kAbsent &&
           std::ranges::all_of(vertex.taps, &Tap::required) &&
           std::ranges::all_of(vertex.input, IsInvariant);
  });
}

void Flow::ReadIvectorAtEachTime() {
  for (Vertex& vertex : vertices_) {
    for (Term& term : vertex.input) {
      ForEachLeaf(term, [](Term& leaf) {
        if (leaf.source == kIvector) leaf.steps.clear();
      });
    }
  }
}

}  // namespace doppio::detail
