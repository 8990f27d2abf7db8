#include "arrays.h"
#include "call.h"
#include "doppio/io/table.h"
#include "io/table/any-array.h"

namespace doppio::python {
namespace {

using detail::AnyArray;
using Name = std::filesystem::path;  // A specifier or a key: this undoes ToText.

nb::any FromStored(AnyArray array) {
  return std::visit(
      []<class T>(T& each) {
        if constexpr (std::is_same_v<T, CompressedMatrix>) {
          return ToNumpy(Matrix<float>(each));
        } else {
          return ToNumpy(std::move(each));
        }
      },
      array);
}

/// A method of 0 does not compress.
AnyArray ToStored(const Array& array, int compression_method) {
  if (array.dtype() == nb::dtype<int32>()) {
    return std::vector(DataOf<int32>(array), DataOf<int32>(array) + array.size());
  }
  return ByKindOf(array, [&]<class Real, bool /*kOnDevice*/>() -> AnyArray {
    if (array.ndim() == 1) {
      return Vector<Real>(SubVector<Real>(DataOf<Real>(array), ShapeOf(array).cols));
    }
    const SubMatrix<Real> matrix = MatrixOf<Real, false>(array);
    if (compression_method == 0) return Matrix<Real>(matrix);
    return CompressedMatrix(matrix, static_cast<CompressionMethod>(compression_method));
  });
}

/// Unlike a TableWriter, it keeps nothing unless it is closed.
struct CarefulWriter : TableWriter<AnyArray> {
  using TableWriter::TableWriter;
  ~CarefulWriter() { Discard(); }
};

template <class Table>
nb::class_<Table> BindTable(nb::module_& module, const char* name) {
  return nb::class_<Table>(module, name)
      .def("__init__", [](Table* self, const Name& specifier, bool allow_pipes) {
        const Call call(kOnHost);
        new (self) Table(specifier, PipesFor(allow_pipes));
      });
}

}  // namespace

void BindTables(nb::module_& module) {
  using Reader = SequentialTableReader<AnyArray>;
  BindTable<Reader>(module, "Reader")
      .def("done", &Reader::Done)
      .def("key", [](const Reader& self) { return ToText(self.Key()); })
      .def("take", [](Reader& self) { return FromStored(std::move(self.Value())); })
      .def("next", [](Reader& self) { Run(kOnHost, [&] { self.Next(); }); });
  using Index = RandomAccessTableReader<AnyArray>;
  BindTable<Index>(module, "Index")
      .def("has", [](Index& self,
                     const Name& key) { return Run(kOnHost, [&] { return self.HasKey(key); }); })
      .def("get", [](Index& self, const Name& key) {
        return FromStored(Run(kOnHost, [&] { return self.Value(key); }));
      });
  BindTable<CarefulWriter>(module, "Writer")
      .def("write",
           [](CarefulWriter& self, const Name& key, const Array& array, int compression_method) {
             Run(kOnHost, [&] { self.Write(key, ToStored(array, compression_method)); });
           })
      .def("close", [](CarefulWriter& self) { Run(kOnHost, [&] { self.Close(); }); })
      .def("discard", [](CarefulWriter& self) { Run(kOnHost, [&] { self.Discard(); }); });
  module.def("read_object", [](const Name& name, bool allow_pipes) {
    return FromStored(
        Run(kOnHost, [&] { return ReadObject<AnyArray>(name, PipesFor(allow_pipes)); }));
  });
}

}  // namespace doppio::python
