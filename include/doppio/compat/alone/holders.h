/// Kaldi's holders, which say how a table stores a type, and the codecs that stand for them.
///
/// A holder has a type T, and the calls of StoredHolder below. A program may write its own.
#pragma once

#include <functional>
#include <istream>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "doppio/base/io-funcs.h"
#include "doppio/compat/alone/support.h"
#include "doppio/io/table.h"
#include "doppio/matrix/foreign-formats.h"
#include "doppio/matrix/general-matrix.h"

namespace doppio::compat {

/// Whether doppio's own tables know the type.
template <class T>
inline constexpr bool kHasCodec =
    std::is_arithmetic_v<T> ||
    detail::kIsAmong<T, Matrix<float>, Matrix<double>, Vector<float>, Vector<double>,
                     CompressedMatrix, BasicGeneralMatrix<float>, BasicGeneralMatrix<double>,
                     std::vector<int32>, std::string, std::vector<std::string>>;

// A form reads and writes one entry, and throws if it cannot.

template <class T>
struct DOPPIO_API KaldiForm {
  static void Read(std::istream& in, T* object) {
    if constexpr (kHasCodec<T>) {
      *object = detail::ReadEntry<T>(in);
    } else {
      object->Read(in, detail::ReadBinaryMarker(in));
    }
  }
  static void Write(std::ostream& out, bool binary, const T& object) {
    if constexpr (kHasCodec<T>) {
      detail::CodecOf<T>().write(out, binary, &object);
    } else {
      InitKaldiOutputStream(out, binary);
      object.Write(out, binary);
    }
  }
};

struct DOPPIO_API HtkForm {
  template <class Real>
  static void Read(std::istream& in, std::pair<Matrix<Real>, HtkHeader>* object) {
    Matrix<float> stored;
    object->second = detail::ReadHtkOrThrow(in, &stored);
    object->first = Matrix<Real>(std::move(stored));
  }
  template <class Real>
  static void Write(std::ostream& out, bool binary,
                    const std::pair<Matrix<Real>, HtkHeader>& object) {
    if (!binary) throw Error("HTK's files have no text form");
    WriteHtk(out, object.first, object.second);
  }
};

template <int kColumns>
struct DOPPIO_API SphinxForm {
  template <class Real>
  static void Read(std::istream& in, Matrix<Real>* a) {
    *a = Matrix<Real>(detail::ReadSphinxEntry(in, kColumns));
  }
  template <class Real>
  static void Write(std::ostream& out, bool binary, const Matrix<Real>& a) {
    if (!binary) throw Error("Sphinx's files have no text form");
    detail::WriteSphinxEntry(out, Matrix<float>(a));
  }
};

/// Runs `work`. If that throws an Error, it gives the message as a warning, and returns false.
DOPPIO_API bool Succeeds(const std::function<void()>& work);

/// Each of Kaldi's own holders is one of these. A writer needs only Write, so its Object may be a
/// base class.
template <class Object, class Form = KaldiForm<Object>>
class DOPPIO_API StoredHolder {
 public:
  using T = Object;

  /// Both see to the marker of a binary entry.
  static bool Write(std::ostream& out, bool binary, const T& object) {
    return Succeeds([&] { Form::Write(out, binary, object); }) && !out.fail();
  }
  bool Read(std::istream& in) {
    object_ = std::make_unique<T>();
    if (!Succeeds([&] { Form::Read(in, object_.get()); })) Clear();
    return object_ != nullptr;
  }

  T& Value() {
    if (object_ == nullptr) throw Error("Value: the holder is empty");
    return *object_;
  }
  void Clear() { object_.reset(); }

 private:
  std::unique_ptr<T> object_;
};

/// Reading and writing through a holder, with the signatures of a Codec.
template <class Holder>
struct DOPPIO_API Through {
  static detail::AnyObject Read(detail::Input* input, bool /*alone*/) {
    const std::shared_ptr<Holder> holder(new Holder(), [](Holder* done) {
      done->Clear();
      delete done;
    });
    if (!holder->Read(detail::StreamOf(input))) throw Error("its holder cannot read it");
    return {holder, const_cast<typename Holder::T*>(&holder->Value())};
  }
  static void Write(std::ostream& out, bool binary, const void* object) {
    if (!Holder::Write(out, binary, *static_cast<const typename Holder::T*>(object))) {
      throw Error("its holder cannot write it");
    }
    detail::CheckWritten(out);
  }
};

/// Our own holders are passed over, so that the cause of a failure stays in its message.
template <class T, class Form>
struct DOPPIO_API Through<StoredHolder<T, Form>> {
  static detail::AnyObject Read(detail::Input* input, bool /*alone*/) {
    const auto object = std::make_shared<T>();
    Form::Read(detail::StreamOf(input), object.get());
    return object;
  }
  static void Write(std::ostream& out, bool binary, const void* object) {
    Form::Write(out, binary, *static_cast<const T*>(object));
    detail::CheckWritten(out);
  }
};

template <class Holder>
const detail::Codec& ReadingCodec() {
  using T = typename Holder::T;
  if constexpr (kHasCodec<T> && std::is_same_v<Holder, StoredHolder<T>>) {
    return detail::CodecOf<T>();  // It has ranges too.
  } else {
    static constexpr detail::Codec kCodec{Through<Holder>::Read, nullptr, nullptr};
    return kCodec;
  }
}

template <class Holder>
const detail::Codec& WritingCodec() {
  static constexpr detail::Codec kCodec{nullptr, Through<Holder>::Write, nullptr};
  return kCodec;
}

}  // namespace doppio::compat
