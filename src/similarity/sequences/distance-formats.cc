#include "similarity/sequences/distance-formats.h"

#include <charconv>

#include "base/check.h"
#include "base/text.h"
#include "io/numpy/npz.h"

namespace doppio::detail {

bool IsNpzName(const std::string& path) {
  const std::string name = LowerCase(path);
  if (!name.ends_with(".npz") && !name.ends_with(".tsv") && name != "-") {
    Fail("{}: the name must end in .npz, for a SciPy matrix, or .tsv, for a list of edges", path);
  }
  return name.ends_with(".npz");
}

void WriteSparseNpz(Output* out, const SparseDistances& distances, int64 wide_from) {
  NpzWriter npz(out);
  const int64 shape[] = {distances.NumRows(), distances.NumCols()};
  npz.Add("format", "csr");
  npz.Add<int64>("shape", shape, 2);
  const auto add_indices = [&]<class Index>(Index /*type*/) {
    npz.Add<Index>("indptr", distances.RowStarts(), shape[0] + 1);
    npz.Add<Index>("indices", distances.Columns(), distances.NumEntries());
  };
  distances.NumEntries() < wide_from ? add_indices(int32{}) : add_indices(int64{});
  npz.Add<uint16>("data", distances.Values(), distances.NumEntries());
  npz.Finish();
}

void WriteEdges(Output* out, const SparseDistances& distances, int32 first_row) {
  out->Stream() << "row\tcolumn\tdistance\n";
  const int64* starts = distances.RowStarts();
  for (int32 r = 0; r < distances.NumRows(); ++r) {
    for (int64 at = starts[r]; at < starts[r + 1]; ++at) {
      constexpr int kDigits = 11;
      char line[3 * (kDigits + 1)];
      char* end = line;
      for (const int32 number :
           {first_row + r, distances.Columns()[at], distances.Values()[at] - 1}) {
        end = std::to_chars(end, end + kDigits, number).ptr;
        *end++ = '\t';
      }
      end[-1] = '\n';
      out->sputn(line, end - line);
    }
  }
}

}  // namespace doppio::detail
