// Prints what the helpers, the streams and the tables do with fixed inputs. It is written for
// Kaldi, and scripts/check-kaldi builds it with both libraries, whose outputs must be the same
// bytes. It writes files in the working directory.

#include <iostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "base/kaldi-common.h"
#include "util/common-utils.h"
#include "util/edit-distance.h"

namespace kaldi {
namespace {

template <class T>
void PrintList(const std::vector<T>& values) {
  for (const T& value : values) std::cout << " <" << value << '>';
}

void Texts() {
  for (const std::string text :
       {"",    " ",          "7",   " -12\t", "+3",    "1.5",   "1e3",       ".5",  "0x10",
        "010", "2147483648", "300", "1e39",   "1e-50", "inf",   "-Infinity", "NaN", "1 2",
        "1:2", "1::2:",      ":",   "1:x",    "é",     "a\x7f", "\xff"}) {
    int32 integer = 0;
    uint8 byte = 0;
    float real = 0;
    std::string trimmed = text;
    Trim(&trimmed);
    std::cout << '<' << trimmed << "> " << IsToken(text);
    if (ConvertStringToInteger(text, &integer)) std::cout << " int " << integer;
    if (ConvertStringToInteger(text, &byte)) std::cout << " byte " << +byte;
    if (ConvertStringToReal(text, &real)) std::cout << " real " << real;
    for (const bool omit_empty : {false, true}) {
      std::vector<std::string> pieces;
      std::vector<int32> integers;
      std::vector<double> reals;
      SplitStringToVector(text, ": \t", omit_empty, &pieces);
      PrintList(pieces);
      if (SplitStringToIntegers(text, ": \t", omit_empty, &integers)) PrintList(integers);
      if (SplitStringToFloats(text, ": \t", omit_empty, &reals)) PrintList(reals);
    }
    std::cout << '\n';
  }
}

void Names() {
  for (const std::string text :
       {"", "-", "a.ark", "a b", "ark:-", "ark:", "scp,p,s,cs:a|", "ark,o,no,bg:a", "ark,t,f:a",
        "ark,scp:a,b", "scp,ark:a,b", "ark,ark:a", "x:a", "ark:a ", "b,scp:a:7"}) {
    std::string name, script;
    RspecifierOptions in;
    WspecifierOptions out;
    std::cout << '<' << text << '>';
    if (const RspecifierType type = ClassifyRspecifier(text, &name, &in)) {
      std::cout << " read " << type << name << in.once << in.sorted << in.called_sorted
                << in.permissive << in.background;
    }
    if (const WspecifierType type = ClassifyWspecifier(text, &name, &script, &out)) {
      std::cout << " write " << type << name << ' ' << script << out.binary << out.flush
                << out.permissive;
    }
    std::cout << ' ' << PrintableRxfilename(text) << ' ' << PrintableWxfilename(text) << '\n';
  }
}

void Alignments() {
  uint32 state = 1;
  const auto draw = [&](uint32 count) {
    return ((state = state * 1664525U + 1013904223U) >> 16) % count;
  };
  for (int32 trial = 0; trial < 200; ++trial) {
    std::vector<int32> a(draw(7)), b(draw(7));
    for (int32& x : a) x = 1 + draw(3);
    for (int32& x : b) x = 1 + draw(3);
    std::vector<std::pair<int32, int32>> pairs;
    std::cout << LevenshteinAlignment(a, b, 0, &pairs);
    for (const auto& [x, y] : pairs) std::cout << ' ' << x << y;
    std::cout << '\n';
  }
}

void PrintFile(const std::string& name) {
  std::ostringstream bytes;
  bytes << Input(name).Stream().rdbuf();
  std::cout << bytes.str() << '\n';
}

/// Writes a table, and copies it by walking the archive and by looking up keys in the scp file.
template <class Holder>
void Copy(const typename Holder::T& value, bool has_text_form = true) {
  for (const std::string form : {"b", has_text_form ? "t" : "b"}) {
    TableWriter<Holder> first("ark,scp," + form + ":1.ark,1.scp");
    first.Write("a", value);
    first.Write("b", value);
    first.Close();
    TableWriter<Holder> second("ark," + form + ":| cat > 2.ark");
    RandomAccessTableReader<Holder> index("scp:1.scp");
    for (SequentialTableReader<Holder> in("ark:cat 1.ark |"); !in.Done(); in.Next()) {
      second.Write(in.Key(), in.Value());
      second.Write(in.Key() + "-again", index.Value(in.Key()));
    }
    second.Close();
    PrintFile("cat 1.scp 2.ark |");
  }
}

/// A program's own class, with a token that it may leave out.
struct Note {
  void Write(std::ostream& out, bool binary) const {
    WriteToken(out, binary, "<Pitch>");
    WriteBasicType(out, binary, pitch);
    WriteToken(out, binary, "</Note>");
  }
  void Read(std::istream& in, bool binary) {
    if (PeekToken(in, binary) == 'P') {
      ExpectToken(in, binary, "<Pitch>");
      ReadBasicType(in, binary, &pitch);
    }
    ExpectToken(in, binary, "</Note>");
  }

  double pitch = 0;
};

void Tables() {
  Matrix<BaseFloat> a(10, 13);
  for (int32 i = 0; i < 130; ++i) a(i / 13, i % 13) = (i * i % 17) / 7.0;
  Copy<KaldiObjectHolder<Matrix<double>>>(Matrix<double>(a));
  Copy<KaldiObjectHolder<Vector<BaseFloat>>>(Vector<BaseFloat>(a.Row(1)));
  Copy<KaldiObjectHolder<CompressedMatrix>>(CompressedMatrix(a));
  Copy<KaldiObjectHolder<GeneralMatrix>>(GeneralMatrix(SparseMatrix<BaseFloat>(a)));
  Copy<KaldiObjectHolder<Note>>({440.0 / 3});
  Copy<BasicHolder<int32>>(-7);
  Copy<BasicHolder<double>>(1.0 / 3);
  Copy<BasicHolder<bool>>(true);
  Copy<BasicVectorHolder<int32>>({3, 1, 2});
  Copy<BasicVectorHolder<int32>>({});
  Copy<TokenHolder>("word");
  Copy<TokenVectorHolder>({"two", "words"});
  Copy<HtkMatrixHolder>({a, {10, 100000, 52, 6}}, false);
  Copy<SphinxMatrixHolder<>>(a, false);

  WriteKaldiObject(a, "a.mat", true);
  ReadKaldiObject("a.mat[2:3,1:4]", &a);
  WriteKaldiObject(a, "-", false);
  Input failing("echo 1; exit 3 |");
  int32 number = 0;
  while (failing.Stream() >> number) std::cout << number << '\n';
  std::cout << failing.Close() << ' ' << LogSub(3.0, 1.0) << ' ' << RoundUpToNearestPowerOfTwo(400)
            << '\n';
}

}  // namespace
}  // namespace kaldi

int main() {  // NOLINT(bugprone-exception-escape)
  kaldi::Texts();
  kaldi::Names();
  kaldi::Alignments();
  kaldi::Tables();
}
