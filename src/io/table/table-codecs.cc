// How each type is stored in a table.

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "doppio/io/table.h"
#include "doppio/matrix/general-matrix.h"
#include "io/audio/audio-stream.h"
#include "io/stream/input.h"
#include "io/table/any-array.h"
#include "io/table/foreign-features.h"
#include "io/table/frame-targets.h"

namespace doppio::detail {
namespace {

using Tokens = std::vector<std::string>;

/// Text that ends with its line.
std::string ReadLine(std::istream& in) {
  std::string line;
  if (auto* input = dynamic_cast<Input*>(in.rdbuf())) {
    input->ReadLine(size_t{1} << 30, &line);
  } else if (!std::getline(in, line)) {  // A program's own stream, which it gave to a holder.
    Fail("the data end too early");
  }
  return line;
}

int32 ReadSize(std::istream& in) {
  const auto size = ReadValue<int32>(in, /*binary=*/true);
  if (size < 0) Fail("the size {} is negative", size);
  return size;
}

template <class Object>
void Read(std::istream& in, bool binary, Object* object) {
  if constexpr (!std::is_arithmetic_v<Object>) {
    object->Read(in, binary);
  } else if (binary) {
    ReadBasicType(in, binary, object);
  } else if constexpr (std::is_same_v<Object, bool>) {
    const std::string word(Trim(ReadLine(in)));
    if (word != "T" && word != "F") Fail("expected T or F but found {}", Quote(word));
    *object = word == "T";
  } else {
    *object = ToNumber<Object>(Trim(ReadLine(in)));
  }
}

template <class Object>
void Write(std::ostream& out, bool binary, const Object& object) {
  if constexpr (std::is_arithmetic_v<Object>) {
    WriteBasicType(out, binary, object);
    if (!binary) out << '\n';
  } else {
    object.Write(out, binary);
  }
}

void Read(std::istream& in, bool binary, std::vector<int32>* values) {
  if (!binary) {
    const std::string line = ReadLine(in);
    for (const std::string_view word : Split(line)) values->push_back(ToNumber<int32>(word));
    return;
  }
  constexpr int64 kEach = 1 + sizeof(int32);
  const std::vector<uint8> bytes = ReadArray<uint8>(in, kEach * ReadSize(in));
  values->resize(bytes.size() / kEach);
  for (size_t i = 0; i < values->size(); ++i) {
    if (bytes[i * kEach] != sizeof(int32)) Fail("element {} is not an integer of 4 bytes", i);
    std::memcpy(&(*values)[i], &bytes[i * kEach + 1], sizeof(int32));
  }
}

void Write(std::ostream& out, bool binary, const std::vector<int32>& values) {
  if (binary) WriteBasicType(out, binary, static_cast<int32>(values.size()));
  for (const int32 value : values) WriteBasicType(out, binary, value);
  if (!binary) out << '\n';
}

void ParsePosterior(std::string_view line, Posterior* posterior) {
  for (line = Trim(line); !line.empty();) {
    const size_t end = line.find(']');
    if (line.front() != '[' || end == std::string_view::npos) {
      Fail("frame {} is not within [ and ]: {}", posterior->size(), Quote(line));
    }
    const std::vector<std::string_view> words = Split(line.substr(1, end - 1));
    if (words.size() % 2 != 0) Fail("frame {} has a class with no weight", posterior->size());
    auto& frame = posterior->emplace_back();
    for (size_t i = 0; i < words.size(); i += 2) {
      frame.emplace_back(ToNumber<int32>(words[i]), ToNumber<float>(words[i + 1]));
    }
    line = Trim(line.substr(end + 1));
  }
}

void Read(std::istream& in, bool binary, Posterior* posterior) {
  if (!binary) return ParsePosterior(ReadLine(in), posterior);
  for (int32 frames = ReadSize(in); frames > 0; --frames) {
    auto& frame = posterior->emplace_back();
    for (int32 pairs = ReadSize(in); pairs > 0; --pairs) {
      const auto id = ReadValue<int32>(in, binary);
      frame.emplace_back(id, ReadValue<float>(in, binary));
    }
  }
}

void Write(std::ostream& out, bool binary, const Posterior& posterior) {
  if (binary) WriteBasicType(out, binary, static_cast<int32>(posterior.size()));
  for (const auto& frame : posterior) {
    binary ? WriteBasicType(out, binary, static_cast<int32>(frame.size()))
           : WriteToken(out, binary, "[");
    for (const auto& [id, weight] : frame) {
      WriteBasicType(out, binary, id);
      WriteBasicType(out, binary, weight);
    }
    if (!binary) WriteToken(out, binary, "]");
  }
  if (!binary) out << '\n';
}

/// Both binary forms are a count of frames and then marked words. An alignment has one for each
/// frame; a posterior has more, unless it is empty.
void Read(std::istream& in, bool binary, FrameTargets* targets) {
  std::vector<int32> words;
  if (binary) {
    Read(in, binary, &words);
  } else if (const std::string line = ReadLine(in); Trim(line).starts_with('[')) {
    targets->form = FrameTargets::kPosterior;
    return ParsePosterior(line, &targets->frames);
  } else {
    for (const std::string_view word : Split(line)) words.push_back(ToNumber<int32>(word));
  }
  targets->frames.resize(words.size());
  if (!binary || in.rdbuf()->sgetc() != sizeof(int32)) {
    if (binary && std::ranges::count(words, 0) == std::ssize(words)) {
      targets->form = FrameTargets::kEither;
    }
    for (size_t i = 0; i < words.size(); ++i) targets->frames[i] = {{words[i], 1}};
    return;
  }
  targets->form = FrameTargets::kPosterior;
  size_t taken = 0;
  const auto next = [&] {
    return taken < words.size() ? words[taken++] : ReadValue<int32>(in, binary);
  };
  for (auto& frame : targets->frames) {
    int32 pairs = next();
    if (pairs < 0) Fail("the size {} is negative", pairs);
    for (; pairs > 0; --pairs) {
      const int32 id = next();
      frame.emplace_back(id, std::bit_cast<float>(next()));
    }
  }
}

void Write(std::ostream& out, bool binary, const FrameTargets& targets) {
  Write(out, binary, targets.frames);
}

void Read(std::istream& in, bool /*binary*/, Tokens* tokens) {
  const std::string line = ReadLine(in);
  for (const std::string_view word : Split(line)) tokens->emplace_back(word);
}

void Write(std::ostream& out, bool binary, const Tokens& tokens) {
  for (const std::string& token : tokens) WriteToken(out, binary, token);
  out << '\n';
}

void Read(std::istream& in, bool /*binary*/, std::string* token) {
  *token = Trim(ReadLine(in));
  if (Split(*token).size() != 1) Fail("expected one word but found {}", Quote(*token));
}

void Write(std::ostream& out, bool /*binary*/, const std::string& token) {
  if (token.empty() || token.find_first_of(kWhitespace) != std::string::npos) {
    Fail("{} is not one word", Quote(token));
  }
  out << token << '\n';
}

void Write(std::ostream& out, bool /*binary*/, const Audio& audio) { WriteWav(out, audio); }

template <class T>
constexpr bool kIsGeneral = kIsAmong<T, BasicGeneralMatrix<float>, BasicGeneralMatrix<double>>;

/// These have one form, and so no marker.
template <class T>
constexpr bool kHasOneForm = kIsAmong<T, std::string, Tokens, Audio, HtkMatrix, SphinxMatrix>;

/// An empty one, of the type that comes next.
AnyArray NextType(Input* input) {
  if (input->Peek(0) == '\0') {
    if (input->Peek(2) == sizeof(int32)) return std::vector<int32>();
    const bool is_vector = input->Peek(3) == 'V';
    if (input->Peek(2) == 'D') return is_vector ? AnyArray(Vector<double>()) : Matrix<double>();
    return is_vector ? AnyArray(Vector<float>()) : Matrix<float>();
  }
  constexpr int64 kMostAhead = 256;
  int64 at = 0;
  const auto next_mark = [&] {
    while (at < kMostAhead && (input->Peek(at) == ' ' || input->Peek(at) == '\t')) ++at;
    return input->Peek(at++);
  };
  if (next_mark() != '[') return std::vector<int32>();
  const int first = next_mark();
  return first == '\n' || first == '\r' ? AnyArray(Matrix<float>()) : Vector<float>();
}

void Read(std::istream& in, bool binary, AnyArray* array) {
  std::visit([&](auto& each) { Read(in, binary, &each); }, *array);
  if (binary && std::holds_alternative<std::vector<int32>>(*array) &&
      in.rdbuf()->sgetc() == sizeof(int32)) {
    Fail("it is a posterior, not an array");
  }
}

void Write(std::ostream& out, bool binary, const AnyArray& array) {
  std::visit([&](const auto& each) { Write(out, binary, each); }, array);
}

void CheckIsNotOtherFormat(Input* input) {
  if (input->sgetc() < 'A' || input->sgetc() == '[') return;  // As numbers start, in either form.
  if (const FileFormat* format = FileFormat::Of(input->Ahead(32))) {
    Fail("expected numbers, but it is {}", format->name);
  }
}

template <class T>
void ReadMarked(std::istream& in, T* object) {
  Read(in, kHasOneForm<T> || ReadBinaryMarker(in), object);
}

template <class T>
AnyObject ReadAny(Input* input, bool alone) {
  const auto object = std::make_shared<T>();
  if constexpr (kIsAmong<T, Audio, KaldiAudio, AudioLength>) {
    DecodeAudio(input, alone, object.get());
  } else {
    if (input->sgetc() == EOF) Fail("the data end too early");
    if constexpr (!kHasOneForm<T>) CheckIsNotOtherFormat(input);
    if constexpr (std::is_same_v<T, AnyArray>) *object = NextType(input);
    ReadMarked(input->Stream(), object.get());
  }
  return object;
}

template <class T>
void WriteAny(std::ostream& out, bool binary, const void* object) {
  if (binary && !kHasOneForm<T>) WriteBinaryMarker(out);
  Write(out, binary, *static_cast<const T*>(object));
}

struct Span {
  int32 first;
  int32 count;
};

/// From "first:last" or ":". The last may lie up to `slack` beyond the end, and is then cut back.
Span ParseSpan(std::string_view text, int32 size, const char* items, int32 slack) {
  if (text == ":") return {0, size};
  const size_t colon = text.find(':');
  const auto first = ParseNumber<int32>(text.substr(0, colon));
  const auto last = ParseNumber<int32>(text.substr(colon + 1));
  if (colon == std::string_view::npos || !first || !last) {
    Fail("the range {} is not of the form first:last", Quote(text));
  }
  if (*first < 0 || *first > *last || *first >= size || *last - slack >= size) {
    Fail("the range {} does not lie within the {} {}", text, size, items);
  }
  if (*last >= size) Warn(fmt::format("cutting the range {} back to the {} {}", text, size, items));
  return {*first, Smaller(*last, size - 1) + 1 - *first};
}

template <class T>
T CutBlock(const T& whole, Span rows, Span cols) {
  if constexpr (std::is_same_v<T, CompressedMatrix>) {
    return T(whole, rows.first, rows.count, cols.first, cols.count);
  } else if constexpr (kIsGeneral<T>) {
    if (whole.Type() == kFullMatrix) return T(CutBlock(whole.GetFullMatrix(), rows, cols));
    if (whole.Type() != kSparseMatrix) return T(CutBlock(whole.GetCompressedMatrix(), rows, cols));
    T band;
    ExtractRowRangeWithPadding(whole, rows.first, rows.count, &band);
    std::remove_cvref_t<decltype(whole.GetFullMatrix())> full;
    band.GetMatrix(&full);
    return T(full.ColRange(cols.first, cols.count));
  } else {
    return T(whole.Range(rows.first, rows.count, cols.first, cols.count));
  }
}

template <class T>
T Cut(const T& whole, std::string_view range) {
  constexpr int32 kSlack = 3;  // Segments' times and frames' counts round differently.
  if constexpr (std::is_same_v<T, AnyArray>) {
    return std::visit([&](const auto& each) { return T(Cut(each, range)); }, whole);
  } else if constexpr (std::is_same_v<T, std::vector<int32>>) {
    Fail("a vector of integers has no ranges");
  } else if constexpr (kIsAmong<T, Vector<float>, Vector<double>>) {
    const Span span = ParseSpan(range, whole.Dim(), "elements", kSlack);
    return T(whole.Range(span.first, span.count));
  } else {
    const size_t comma = range.find(',');
    const std::string_view cols = comma == std::string_view::npos ? ":" : range.substr(comma + 1);
    return CutBlock(whole, ParseSpan(range.substr(0, comma), whole.NumRows(), "rows", kSlack),
                    ParseSpan(cols, whole.NumCols(), "columns", 0));
  }
}

template <class T>
AnyObject CutAny(const void* object, std::string_view range) {
  return std::make_shared<T>(Cut(*static_cast<const T*>(object), range));
}

}  // namespace

template <class T>
const Codec& CodecOf() {
  static const Codec kCodec = [] {
    Codec codec{ReadAny<T>, nullptr, nullptr};
    if constexpr (!kIsAmong<T, KaldiAudio, AudioLength>) codec.write = WriteAny<T>;
    if constexpr (kIsGeneral<T> || kIsAmong<T, Matrix<float>, Matrix<double>, CompressedMatrix,
                                            Vector<float>, Vector<double>, AnyArray>) {
      codec.cut = CutAny<T>;
    }
    return codec;
  }();
  return kCodec;
}

std::istream& StreamOf(Input* input) {
  input->Stream().clear();  // Reading the last entry may have left it failed, yet have succeeded.
  return input->Stream();
}

template <class T>
T ReadEntry(std::istream& in) {
  T object{};
  ReadMarked(in, &object);
  return object;
}

#define DOPPIO_INSTANTIATE(T)         \
  template const Codec& CodecOf<T>(); \
  template T ReadEntry(std::istream&);
DOPPIO_INSTANTIATE(Matrix<float>)
DOPPIO_INSTANTIATE(Matrix<double>)
DOPPIO_INSTANTIATE(CompressedMatrix)
DOPPIO_INSTANTIATE(BasicGeneralMatrix<float>)
DOPPIO_INSTANTIATE(BasicGeneralMatrix<double>)
DOPPIO_INSTANTIATE(Vector<float>)
DOPPIO_INSTANTIATE(Vector<double>)
DOPPIO_FOR_EACH_INTEGER(DOPPIO_INSTANTIATE)
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)
DOPPIO_INSTANTIATE(bool)
DOPPIO_INSTANTIATE(std::vector<int32>)
DOPPIO_INSTANTIATE(std::string)
DOPPIO_INSTANTIATE(Tokens)
#undef DOPPIO_INSTANTIATE
template const Codec& CodecOf<AnyArray>();
template const Codec& CodecOf<Audio>();
template const Codec& CodecOf<KaldiAudio>();
template const Codec& CodecOf<AudioLength>();
template const Codec& CodecOf<Posterior>();
template const Codec& CodecOf<FrameTargets>();
template const Codec& CodecOf<HtkMatrix>();
template const Codec& CodecOf<SphinxMatrix>();

}  // namespace doppio::detail
