/// Kaldi's table classes, on doppio's own. Commands are allowed, in scp files too.
///
/// Constructors throw where Open would warn and return false, but a table named "" stays closed.
/// Every call but Open and IsOpen throws on a closed table. A damaged table throws from the call
/// that meets the damage, and Close then returns false.
#pragma once

#include <string>

#include "doppio/compat/alone/handle.h"
#include "doppio/compat/alone/holders.h"

namespace doppio::compat {

enum RspecifierType { kNoRspecifier, kArchiveRspecifier, kScriptRspecifier };
enum WspecifierType { kNoWspecifier, kArchiveWspecifier, kScriptWspecifier, kBothWspecifier };

struct DOPPIO_API RspecifierOptions {
  bool once = false;
  bool sorted = false;
  bool called_sorted = false;
  bool permissive = false;
  bool background = false;
};

struct DOPPIO_API WspecifierOptions {
  bool binary = true;
  bool flush = false;
  bool permissive = false;
};

/// Any of the pointers may be null.
DOPPIO_API RspecifierType ClassifyRspecifier(const std::string& rspecifier, std::string* rxfilename,
                                             RspecifierOptions* options);
DOPPIO_API WspecifierType ClassifyWspecifier(const std::string& wspecifier, std::string* archive,
                                             std::string* script, WspecifierOptions* options);

/// What the tables share, whatever they hold.
class DOPPIO_API Table {
 public:
  bool Open(const std::string& specifier);
  bool IsOpen() const { return handle_ != nullptr; }
  bool Close();

 protected:
  enum Kind { kWalked, kIndexed, kWritten };

  Table(Kind kind, const detail::Codec& codec, const std::string& specifier);

  // For kWalked.
  bool Done() const;
  std::string Key() const;
  void Next();
  void FreeCurrent();
  void* Current();

  // For kIndexed.
  bool HasKey(const std::string& key);
  const void* Find(const std::string& key);

  // For kWritten.
  void Add(const std::string& key, const void* object) const;
  void Flush();

 private:
  void OpenOrThrow(const std::string& specifier);

  Kind kind_;
  const detail::Codec* codec_;
  Handle handle_;
};

/// An scp file's objects are read only if their Value is asked for.
template <class Holder>
class DOPPIO_API SequentialTableReader : public Table {
 public:
  using T = typename Holder::T;

  SequentialTableReader() : SequentialTableReader("") {}
  explicit SequentialTableReader(const std::string& rspecifier)
      : Table(kWalked, ReadingCodec<Holder>(), rspecifier) {}

  using Table::Done;
  using Table::FreeCurrent;
  using Table::Key;
  using Table::Next;
  T& Value() { return *static_cast<T*>(Current()); }
};

template <class Holder>
class DOPPIO_API RandomAccessTableReader : public Table {
 public:
  using T = typename Holder::T;

  RandomAccessTableReader() : RandomAccessTableReader("") {}
  explicit RandomAccessTableReader(const std::string& rspecifier)
      : Table(kIndexed, ReadingCodec<Holder>(), rspecifier) {}

  using Table::HasKey;
  /// Throws if the key is absent. The object lasts until another key is asked for.
  const T& Value(const std::string& key) { return *static_cast<const T*>(Find(key)); }
};

/// First turns each key into the token that a map, such as utt2spk, has for it, and throws if that
/// has none. The map "" leaves the keys as they are.
template <class Holder>
class DOPPIO_API RandomAccessTableReaderMapped {
 public:
  using T = typename Holder::T;

  RandomAccessTableReaderMapped() = default;
  RandomAccessTableReaderMapped(const std::string& rspecifier, const std::string& map)
      : table_(rspecifier), map_(rspecifier.empty() ? "" : map) {}

  bool Open(const std::string& rspecifier, const std::string& map) {
    *this = {};
    return !rspecifier.empty() && Succeeds([&] { *this = {rspecifier, map}; });
  }
  bool IsOpen() const { return table_.IsOpen(); }
  bool Close() {
    const bool is_map_sound = !map_.IsOpen() || map_.Close();
    return table_.Close() && is_map_sound;
  }

  bool HasKey(const std::string& key) { return table_.HasKey(Mapped(key)); }
  const T& Value(const std::string& key) { return table_.Value(Mapped(key)); }

 private:
  std::string Mapped(const std::string& key) { return map_.IsOpen() ? map_.Value(key) : key; }

  RandomAccessTableReader<Holder> table_;
  RandomAccessTableReader<StoredHolder<std::string>> map_;
};

/// Files appear, whole, when it is closed.
template <class Holder>
class DOPPIO_API TableWriter : public Table {
 public:
  using T = typename Holder::T;

  TableWriter() : TableWriter("") {}
  explicit TableWriter(const std::string& wspecifier)
      : Table(kWritten, WritingCodec<Holder>(), wspecifier) {}

  void Write(const std::string& key, const T& value) const { Add(key, &value); }
  using Table::Flush;
};

}  // namespace doppio::compat
