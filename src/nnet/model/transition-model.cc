#include "doppio/nnet/transition-model.h"

#include <algorithm>
#include <ostream>
#include <set>

#include "base/check.h"
#include "base/text.h"
#include "doppio/nnet/field-reader.h"
#include "nnet/components/checks.h"

namespace doppio {

using detail::CheckedInt;

/// Lists grow as their items arrive, so a damaged count allocates nothing.
class TransitionModel::Reader : public FieldReader {
 public:
  using FieldReader::FieldReader;

  int32 Count(const char* what) { return CheckedInt(what, Value<int32>(), 0, 1 << 26); }

  std::vector<Entry> BinaryTopology() {
    Value<std::vector<int32>>();  // The phones, which the next list has too.
    const auto entry_of_phone = Value<std::vector<int32>>();
    auto count = Value<int32>();
    const bool extended = count == -1;
    if (extended) count = Value<int32>();
    std::vector<Entry> topology(CheckedTopologies(count));
    for (int32 phone = 0; phone < std::ssize(entry_of_phone); ++phone) {
      const int32 entry = CheckedInt("a phone's topology", entry_of_phone[phone], -1, count - 1);
      if (entry >= 0) topology[entry].phones.push_back(phone);
    }
    for (Entry& entry : topology) {
      for (int32 states = Count("a number of states"); states > 0; --states) {
        State& state = entry.states.emplace_back();
        state.forward_class = Value<int32>();
        state.self_loop_class = extended ? Value<int32>() : state.forward_class;
        for (int32 arcs = Count("a number of arcs"); arcs > 0; --arcs) AddArc(&state);
      }
    }
    return topology;
  }

  std::vector<Entry> TextTopology() {
    std::vector<Entry> topology;
    std::set<int32> phones;
    while (Accept("<TopologyEntry>")) {
      Entry& entry = topology.emplace_back();
      Expect("<ForPhones>");
      while (!Accept("</ForPhones>")) {
        const int32 phone = CheckedInt("a phone", detail::ToNumber<int32>(TakeToken()));
        if (!phones.insert(phone).second) detail::Fail("the topology lists phone {} twice", phone);
        entry.phones.push_back(phone);
      }
      while (Accept("<State>")) entry.states.push_back(TextState(std::ssize(entry.states)));
      Expect("</TopologyEntry>");
    }
    CheckedTopologies(std::ssize(topology));
    return topology;
  }

 private:
  static int32 CheckedTopologies(int64 count) {
    return CheckedInt("the number of topologies", count, 1, 1 << 16);
  }

  void AddArc(State* state) {
    const auto target = Value<int32>();
    state->arcs.emplace_back(target, Value<float>());
  }

  State TextState(int64 number) {
    CheckedInt("the number of a state", Value<int32>(), number, number);
    State state;
    if (Accept("<ForwardPdfClass>")) {
      state.forward_class = Value<int32>();
      state.self_loop_class = Field<int32>("<SelfLoopPdfClass>");
    } else {
      state.forward_class = state.self_loop_class = FieldOr("<PdfClass>", -1);
    }
    while (Accept("<Transition>")) AddArc(&state);
    Expect("</State>");
    return state;
  }
};

void TransitionModel::Read(std::istream& in, bool binary) {
  ExpectToken(in, binary, "<TransitionModel>");
  ReadBody(in, binary);
}

void TransitionModel::ReadBody(std::istream& in, bool binary) {
  Reader reader(&in, binary);
  TransitionModel model;
  reader.Expect("<Topology>");
  model.topology_ = binary ? reader.BinaryTopology() : reader.TextTopology();
  reader.Expect("</Topology>");
  const bool four = reader.Accept("<Tuples>");
  if (!four) reader.Expect("<Triples>");
  const auto pdf = [&] { return CheckedInt("a pdf", reader.Value<int32>(), 0); };
  for (int32 count = reader.Count("the number of transition states"); count > 0; --count) {
    auto& tuple = model.tuples_.emplace_back(
        std::array{reader.Value<int32>(), reader.Value<int32>(), pdf(), 0});
    tuple[3] = four ? pdf() : tuple[2];
  }
  reader.Expect(four ? "</Tuples>" : "</Triples>");
  model.log_probabilities_ = reader.Field<Vector<float>>("<LogProbs>");
  reader.Expect("</LogProbs>");
  reader.Expect("</TransitionModel>");
  *this = std::move(model);
}

bool TransitionModel::IsExtended() const {
  return std::ranges::any_of(topology_, [](const Entry& entry) {
    return std::ranges::any_of(entry.states, [](const State& state) {
      return state.forward_class != state.self_loop_class;
    });
  });
}

void TransitionModel::WriteBinaryTopology(std::ostream& out) const {
  const auto put = [&](auto value) { WriteBasicType(out, /*binary=*/true, value); };
  std::vector<int32> phones;
  std::vector<int32> entry_of_phone;
  for (int32 i = 0; i < std::ssize(topology_); ++i) {
    for (const int32 phone : topology_[i].phones) {
      if (phone >= std::ssize(entry_of_phone)) entry_of_phone.resize(phone + 1, -1);
      entry_of_phone[phone] = i;
      phones.push_back(phone);
    }
  }
  std::ranges::sort(phones);
  WriteIntegerVector(out, /*binary=*/true, phones);
  WriteIntegerVector(out, /*binary=*/true, entry_of_phone);
  const bool extended = IsExtended();
  if (extended) put(-1);
  put(static_cast<int32>(topology_.size()));
  for (const Entry& entry : topology_) {
    put(static_cast<int32>(entry.states.size()));
    for (const State& state : entry.states) {
      put(state.forward_class);
      if (extended) put(state.self_loop_class);
      put(static_cast<int32>(state.arcs.size()));
      for (const auto& [target, probability] : state.arcs) put(target), put(probability);
    }
  }
}

void TransitionModel::WriteTextTopology(std::ostream& out) const {
  const bool extended = IsExtended();
  out << '\n';
  for (const Entry& entry : topology_) {
    out << "<TopologyEntry> \n<ForPhones> \n";
    for (const int32 phone : entry.phones) WriteBasicType(out, /*binary=*/false, phone);
    out << "\n</ForPhones> \n";
    for (int32 i = 0; const State& state : entry.states) {
      WriteField(out, /*binary=*/false, "<State>", i++);
      if (state.forward_class != -1) {
        WriteField(out, /*binary=*/false, extended ? "<ForwardPdfClass>" : "<PdfClass>",
                   state.forward_class);
        if (extended)
          WriteField(out, /*binary=*/false, "<SelfLoopPdfClass>", state.self_loop_class);
      }
      for (const auto& [target, probability] : state.arcs) {
        WriteField(out, /*binary=*/false, "<Transition>", target);
        WriteBasicType(out, /*binary=*/false, probability);
      }
      out << "</State> \n";
    }
    out << "</TopologyEntry> \n";
  }
}

void TransitionModel::Write(std::ostream& out, bool binary) const {
  const char* line_end = binary ? "" : "\n";
  const auto line = [&](const char* token) { out << token << ' ' << line_end; };
  line("<TransitionModel>");
  WriteToken(out, binary, "<Topology>");
  binary ? WriteBinaryTopology(out) : WriteTextTopology(out);
  line("</Topology>");
  const bool four = IsExtended();
  WriteField(out, binary, four ? "<Tuples>" : "<Triples>", static_cast<int32>(tuples_.size()));
  out << line_end;
  for (const auto& tuple : tuples_) {
    for (int32 i = 0; i < (four ? 4 : 3); ++i) WriteBasicType(out, binary, tuple[i]);
    out << line_end;
  }
  line(four ? "</Tuples>" : "</Triples>");
  line("<LogProbs>");
  log_probabilities_.Write(out, binary);
  line("</LogProbs>");
  line("</TransitionModel>");
}

int32 TransitionModel::NumPdfs() const {
  int32 count = 0;
  for (const auto& tuple : tuples_) count = std::max({count, tuple[2] + 1, tuple[3] + 1});
  return count;
}

}  // namespace doppio
