#include "doppio/compat/alone/tables.h"

#include <utility>

#include "base/text.h"
#include "compat/resource.h"
#include "io/stream/specifiers.h"

namespace doppio::compat {
namespace {

using detail::Codec;
using detail::Fail;

/// A program may catch what a damaged table throws, and go on. So the reader remembers it.
class Reader : public Resource {
 protected:
  template <class Read>
  auto Watched(Read read) {
    try {
      return read();
    } catch (const std::exception& error) {
      damage_ = error.what();
      throw;
    }
  }

 private:
  void Finish() override {
    if (!damage_.empty()) throw Error(damage_);
  }

  std::string damage_;
};

class WalkedTable : public Reader {
 public:
  WalkedTable(const std::string& rspecifier, const Codec& codec)
      : name_(rspecifier), source_(detail::TableSource::Open(rspecifier, Pipes::kAll, codec)) {
    Next();
  }

  bool Done() const { return entry_.key.empty(); }

  const std::string& Key() const {
    if (Done()) Fail("{}: the table has ended, so it has no entry to give", name_);
    return entry_.key;
  }

  void* Object() {
    const std::string& key = Key();
    if (is_freed_) Fail("{}: the object of {} has been freed", name_, detail::Quote(key));
    if (entry_.object == nullptr) entry_.object = source_->Load();
    return entry_.object.get();
  }

  void Free() {
    entry_.object = nullptr;
    is_freed_ = true;
  }

  void Next() {
    entry_ = {};
    is_freed_ = false;
    entry_ = Watched([&] { return source_->NextKey(); });
  }

 private:
  std::string name_;
  std::unique_ptr<detail::TableSource> source_;
  detail::TableEntry entry_;
  bool is_freed_ = false;
};

class IndexedTable : public Reader {
 public:
  IndexedTable(const std::string& rspecifier, const Codec& codec)
      : index_(detail::TableIndex::Open(rspecifier, Pipes::kAll, codec)) {}

  bool Has(const std::string& key) {
    return Watched([&] { return index_->Has(key); });
  }

  const void* Get(const std::string& key) {
    Has(key);  // Damage shows here. An absent key, which Get throws for, is none.
    return index_->Get(key);
  }

 private:
  std::unique_ptr<detail::TableIndex> index_;
};

class WrittenTable : public Resource {
 public:
  WrittenTable(const std::string& wspecifier, const Codec& codec)
      : sink_(detail::TableSink::Open(wspecifier, Pipes::kAll, codec)) {}

  detail::TableSink& Sink() { return *sink_; }

 private:
  void Finish() override { sink_->Close(); }

  std::unique_ptr<detail::TableSink> sink_;
};

template <class T>
void SetUnlessNull(T* target, detail::Given<T> value) {
  if (target != nullptr) *target = std::move(value);
}

}  // namespace

RspecifierType ClassifyRspecifier(const std::string& rspecifier, std::string* rxfilename,
                                  RspecifierOptions* options) {
  const bool is_table = IsRspecifier(rspecifier);
  const auto found = is_table ? detail::ParseRspecifier(rspecifier) : detail::Rspecifier{};
  SetUnlessNull(rxfilename, found.name);
  SetUnlessNull(
      options, {found.once, found.sorted, found.called_sorted, found.permissive, found.background});
  if (!is_table) return kNoRspecifier;
  return found.is_script ? kScriptRspecifier : kArchiveRspecifier;
}

WspecifierType ClassifyWspecifier(const std::string& wspecifier, std::string* archive,
                                  std::string* script, WspecifierOptions* options) {
  const auto found =
      IsWspecifier(wspecifier) ? detail::ParseWspecifier(wspecifier) : detail::Wspecifier{};
  SetUnlessNull(archive, found.archive.value_or(""));
  SetUnlessNull(script, found.script.value_or(""));
  SetUnlessNull(options, {found.binary, found.flush, found.permissive});
  if (found.archive) return found.script ? kBothWspecifier : kArchiveWspecifier;
  return found.script ? kScriptWspecifier : kNoWspecifier;
}

Table::Table(Kind kind, const Codec& codec, const std::string& specifier)
    : kind_(kind), codec_(&codec) {
  if (!specifier.empty()) OpenOrThrow(specifier);
}

void Table::OpenOrThrow(const std::string& specifier) {
  std::unique_ptr<Resource> table;
  if (kind_ == kWalked) table = std::make_unique<WalkedTable>(specifier, *codec_);
  if (kind_ == kIndexed) table = std::make_unique<IndexedTable>(specifier, *codec_);
  if (kind_ == kWritten) table = std::make_unique<WrittenTable>(specifier, *codec_);
  handle_ = Resource::Own(std::move(table));
}

bool Table::Open(const std::string& specifier) {
  handle_.reset();
  return Succeeds([&] { OpenOrThrow(specifier); });
}

bool Table::Close() {
  Opened<Resource>(__func__, handle_);
  return CloseAndTell(&handle_);
}

bool Table::Done() const { return Opened<WalkedTable>(__func__, handle_).Done(); }

std::string Table::Key() const { return Opened<WalkedTable>(__func__, handle_).Key(); }

void Table::Next() { Opened<WalkedTable>(__func__, handle_).Next(); }

void Table::FreeCurrent() { Opened<WalkedTable>(__func__, handle_).Free(); }

void* Table::Current() { return Opened<WalkedTable>("Value", handle_).Object(); }

bool Table::HasKey(const std::string& key) {
  return Opened<IndexedTable>(__func__, handle_).Has(key);
}

const void* Table::Find(const std::string& key) {
  return Opened<IndexedTable>("Value", handle_).Get(key);
}

void Table::Add(const std::string& key, const void* object) const {
  Opened<WrittenTable>("Write", handle_).Sink().Write(key, object);
}

void Table::Flush() { Opened<WrittenTable>(__func__, handle_).Sink().Flush(); }

}  // namespace doppio::compat
