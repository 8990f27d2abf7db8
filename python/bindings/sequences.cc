#include "arrays.h"
#include "call.h"
#include "doppio/similarity/sequence-distance.h"
#include "keywords.h"

namespace doppio::python {
namespace {

/// None, NaN, or the NA of pandas.
bool IsMissingValue(nb::handle item) {
  return item.is_none() || (PyFloat_Check(item.ptr()) && std::isnan(nb::cast<double>(item))) ||
         std::string_view(Py_TYPE(item.ptr())->tp_name).ends_with("NAType");
}

SequenceList ListOf(const char* name, const nb::list& items, bool verbatim) {
  constexpr size_t kAhead = 16, kAmpleLetters = 32;
  SequenceList list;
  list.Reserve(items.size(), items.size() * kAmpleLetters);
  PyObject** each = PySequence_Fast_ITEMS(items.ptr());
  try {
    for (size_t i = 0, count = items.size(); i < count; ++i) {
      if (i + kAhead < count) __builtin_prefetch(each[i + kAhead]);
      if (PyUnicode_Check(each[i])) {
        Py_ssize_t size = 0;
        const char* data = PyUnicode_AsUTF8AndSize(each[i], &size);
        if (data == nullptr) throw nb::python_error();
        const std::string_view text(data, size);
        verbatim ? list.Add(text) : list.AddTidied(text);
      } else if (IsMissingValue(each[i])) {
        list.AddMissing();
      } else {
        throw nb::type_error(
            fmt::format("{}[{}] is {}, not str", name, i, Py_TYPE(each[i])->tp_name).c_str());
      }
    }
  } catch (Error& error) {
    detail::Rethrow(error, "{}[{}]: {}", name, list.Size(), error.what());
  }
  return list;
}

SequenceOptions SequenceOptionsFrom(SequenceMetric metric, nb::dict given) {
  SequenceOptions all{metric};
  Keywords keywords(std::move(given));
  keywords.Take("cutoff", &all.cutoff);
  TcrdistOptions& options = all.tcrdist;
  DOPPIO_TAKE(dist_weight);
  DOPPIO_TAKE(gap_penalty);
  DOPPIO_TAKE(ntrim);
  DOPPIO_TAKE(ctrim);
  DOPPIO_TAKE(fixed_gappos);
  DOPPIO_TAKE(base_matrix);
  DOPPIO_TAKE(distance_cap);
  keywords.Finish();
  return all;
}

/// The values, the columns and the rows' starts.
nb::tuple Distances(const nb::list& seqs, const std::optional<nb::list>& seqs2, bool verbatim,
                    SequenceMetric metric, nb::dict given) {
  const SequenceOptions options = SequenceOptionsFrom(metric, std::move(given));
  const SequenceList rows = ListOf("seqs", seqs, verbatim);
  const SequenceList columns = seqs2 ? ListOf("seqs2", *seqs2, verbatim) : SequenceList();
  const SparseDistances found =
      Run(kDefaultStream, [&] { return SequenceDistances(rows, seqs2 ? columns : rows, options); });
  const size_t entries = found.NumEntries();
  return nb::make_tuple(ToNumpy(found, found.Values(), {entries}),
                        ToNumpy(found, found.Columns(), {entries}),
                        ToNumpy(found, found.RowStarts(), {found.NumRows() + size_t{1}}));
}

}  // namespace

void BindSequences(nb::module_& module) {
  nb::enum_<SequenceMetric>(module, "SequenceMetric")
      .value("hamming", SequenceMetric::kHamming)
      .value("gpu_hamming", SequenceMetric::kHamming)
      .value("normalized_hamming", SequenceMetric::kNormalizedHamming)
      .value("levenshtein", SequenceMetric::kLevenshtein)
      .value("tcrdist", SequenceMetric::kTcrdist)
      .value("identity", SequenceMetric::kIdentity);
  nb::enum_<TcrdistOptions::BaseMatrix>(module, "TcrBlosum")
      .value("VJ", TcrdistOptions::kTcrblosumVj)
      .value("VDJ", TcrdistOptions::kTcrblosumVdj);
  module.attr("NO_CAP") = TcrdistOptions::kNoCap;
  module.def("seqdist", Distances);
}

}  // namespace doppio::python
