/// Kaldi's tables: archives and scp files of objects under keys. T is one of
///     Matrix<float>, Matrix<double>    which also read the compressed forms
///     CompressedMatrix, GeneralMatrix, Vector<float>, Vector<double>, Audio, Posterior
///     an integer type, float, double, bool, std::vector<int32>
///     std::string, std::vector<std::string>    a token, and a line of them
/// Errors name the file, the key and the offset or line.
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "doppio/io/audio.h"
#include "doppio/io/pipes.h"
#include "doppio/matrix/compressed-matrix.h"

namespace doppio {

/// For each frame, classes and their weights.
using Posterior = std::vector<std::vector<std::pair<int32, float>>>;

/// Whether the text names a table to read, such as "scp,p:feats.scp", or one to write.
DOPPIO_API bool IsRspecifier(std::string_view text);
DOPPIO_API bool IsWspecifier(std::string_view text);

namespace detail {

class Input;
using AnyObject = std::shared_ptr<void>;

template <class T, class... Types>
inline constexpr bool kIsAmong = (std::is_same_v<T, Types> || ...);

/// How one type is stored.
struct DOPPIO_API Codec {
  /// `alone` says that the input holds nothing else.
  AnyObject (*read)(Input* input, bool alone);
  void (*write)(std::ostream& out, bool binary, const void* object);
  /// The part that a range, without its brackets, names. Null if the type has no ranges.
  AnyObject (*cut)(const void* object, std::string_view range);
};

template <class T>
DOPPIO_API const Codec& CodecOf();

/// For a codec outside the library.
DOPPIO_API std::istream& StreamOf(Input* input);

/// Reads what CodecOf<T>().write wrote, from any stream. T is neither Audio nor Posterior.
template <class T>
DOPPIO_API T ReadEntry(std::istream& in);

struct DOPPIO_API TableEntry {
  std::string key;
  AnyObject object;  ///< null at the end
};

class DOPPIO_API TableSource {
 public:
  static std::unique_ptr<TableSource> Open(const std::string& rspecifier, Pipes pipes,
                                           const Codec& codec);
  virtual ~TableSource() = default;
  virtual TableEntry Next() = 0;
  /// As Next, but the object of an scp file's line may stay null, until Load reads it. At the end
  /// the key is empty.
  virtual TableEntry NextKey() { return Next(); }
  virtual AnyObject Load() { return nullptr; }
};

class DOPPIO_API TableIndex {
 public:
  static std::unique_ptr<TableIndex> Open(const std::string& rspecifier, Pipes pipes,
                                          const Codec& codec);
  virtual ~TableIndex() = default;
  virtual bool Has(const std::string& key) = 0;
  virtual const void* Get(const std::string& key) = 0;
};

class DOPPIO_API TableSink {
 public:
  static std::unique_ptr<TableSink> Open(const std::string& wspecifier, Pipes pipes,
                                         const Codec& codec);
  virtual ~TableSink() = default;
  virtual void Write(const std::string& key, const void* object) = 0;
  virtual void Flush() = 0;
  virtual void Close() = 0;
  virtual void Discard() noexcept = 0;
};

DOPPIO_API AnyObject ReadAnyObject(const std::string& rxfilename, Pipes pipes, const Codec& codec);
DOPPIO_API void WriteAnyObject(const std::string& wxfilename, Pipes pipes, const Codec& codec,
                               bool binary, const void* object);

}  // namespace detail

/// Walks a table: for (SequentialTableReader<T> in("ark:-"); !in.Done(); in.Next()) ...
template <class T>
class DOPPIO_API SequentialTableReader {
 public:
  explicit SequentialTableReader(const std::string& rspecifier, Pipes pipes = Pipes::kNone)
      : source_(detail::TableSource::Open(rspecifier, pipes, detail::CodecOf<T>())) {
    Next();
  }

  bool Done() const { return entry_.object == nullptr; }
  const std::string& Key() const { return entry_.key; }
  /// The current object, which the caller may change or move away.
  T& Value() {
    if (Done()) throw Error("Value: the table has ended");
    return *static_cast<T*>(entry_.object.get());
  }
  void Next() {
    entry_ = {};
    entry_ = source_->Next();
  }

 private:
  std::unique_ptr<detail::TableSource> source_;
  detail::TableEntry entry_;
};

/// Looks up keys. An archive is read only as far as needed, and what is passed stays in memory
/// unless the words s, cs or o let it go.
template <class T>
class DOPPIO_API RandomAccessTableReader {
 public:
  explicit RandomAccessTableReader(const std::string& rspecifier, Pipes pipes = Pipes::kNone)
      : index_(detail::TableIndex::Open(rspecifier, pipes, detail::CodecOf<T>())) {}

  bool HasKey(const std::string& key) { return index_->Has(key); }
  /// Throws if the key is absent. The object lasts until another key is asked for.
  const T& Value(const std::string& key) { return *static_cast<const T*>(index_->Get(key)); }

 private:
  std::unique_ptr<detail::TableIndex> index_;
};

/// Files appear, whole, when it is closed. The destructor closes it, but can only log a failure;
/// and while an exception passes, or after a failed Write, it discards the files instead. A
/// forked process cannot use its copy of a writer.
template <class T>
class DOPPIO_API TableWriter {
 public:
  explicit TableWriter(const std::string& wspecifier, Pipes pipes = Pipes::kNone)
      : sink_(detail::TableSink::Open(wspecifier, pipes, detail::CodecOf<T>())) {}

  void Write(const std::string& key, const T& value) { sink_->Write(key, &value); }
  void Flush() { sink_->Flush(); }
  /// Throws if the disk is full or a command failed.
  void Close() { sink_->Close(); }
  /// Leaves earlier files of the same names as they were.
  void Discard() { sink_->Discard(); }

 private:
  std::unique_ptr<detail::TableSink> sink_;
};

/// One object from a name such as "a.mat", "-", "a.ark:12[0:9]" or "gunzip -c a.gz |".
template <class T>
T ReadObject(const std::string& rxfilename, Pipes pipes = Pipes::kNone) {
  return std::move(
      *static_cast<T*>(detail::ReadAnyObject(rxfilename, pipes, detail::CodecOf<T>()).get()));
}

template <class T>
void WriteObject(const std::string& wxfilename, const T& object, bool binary = true,
                 Pipes pipes = Pipes::kNone) {
  detail::WriteAnyObject(wxfilename, pipes, detail::CodecOf<T>(), binary, &object);
}

}  // namespace doppio
