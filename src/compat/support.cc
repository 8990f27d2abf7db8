#include "doppio/compat/alone/support.h"

#include <istream>
#include <ostream>

#include "doppio/base/io-funcs.h"

namespace doppio::compat {

int32 g_kaldi_verbose_level = 0;

void InitKaldiOutputStream(std::ostream& out, bool binary) {
  if (binary) detail::WriteBinaryMarker(out);
  out.precision(std::max<std::streamsize>(out.precision(), 7));
}

bool InitKaldiInputStream(std::istream& in, bool* binary) {
  *binary = in.peek() == '\0';
  return !*binary || (in.get() == '\0' && in.get() == 'B');
}

int PeekToken(std::istream& in, bool binary) {
  const int first = Peek(in, binary);
  if (first != '<') return first;
  in.get();
  const int second = in.peek();
  in.unget();
  return second;
}

}  // namespace doppio::compat
