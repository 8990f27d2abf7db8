#include "io/table/foreign-features.h"

#include "doppio/base/io-funcs.h"
#include "doppio/matrix/foreign-formats.h"

namespace doppio::detail {

void HtkMatrix::Read(std::istream& in, bool /*binary*/) {
  kind = ReadHtkOrThrow(in, &features).mSampleKind;
}

void HtkMatrix::Write(std::ostream& out, bool /*binary*/) const {
  constexpr int32 kPeriod = 100000;  // 10 ms, which Kaldi writes whatever the shift.
  WriteHtk(out, features,
           {features.NumRows(), kPeriod, static_cast<int16>(4 * features.NumCols()), kind});
  CheckWritten(out);
}

void SphinxMatrix::Read(std::istream& in, bool /*binary*/) { features = ReadSphinxEntry(in, 13); }

void SphinxMatrix::Write(std::ostream& out, bool /*binary*/) const {
  WriteSphinxEntry(out, features);
}

}  // namespace doppio::detail
