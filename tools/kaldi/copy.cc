// copy-feats, copy-matrix, copy-vector, copy-int-vector and copy-post.

#include "base/text.h"
#include "io/stream/input.h"
#include "io/stream/output.h"
#include "io/table/foreign-features.h"
#include "kaldi/kaldi-commands.h"

namespace doppio::tools {
namespace {

/// Whether the arguments are two tables, and not two single objects.
bool CopiesTables(const KaldiProgram& program) {
  const bool from_table = IsRspecifier(program.GetArg(1));
  if (from_table == IsWspecifier(program.GetArg(2))) return from_table;
  // This says what is wrong with the other.
  from_table ? void(detail::ParseWspecifier(program.GetArg(2)))
             : void(detail::ParseRspecifier(program.GetArg(1)));
  return true;
}

void RegisterBinary(KaldiProgram& program, bool* binary) {
  program.Register("binary", binary, "The form of a single output file");
}

/// change(key, &object) returns what to write. `extra` are other writers to close.
template <class In, class Change, class... Extra>
int CopyTable(KaldiProgram& program, Change change, Extra*... extra) {
  auto in = program.Reader<In>(1);
  auto out = program.Writer<std::remove_cvref_t<decltype(change(in.Key(), &in.Value()))>>(2);
  for (; !in.Done(); in.Next(), program.CountDone()) {
    out.Write(in.Key(), change(in.Key(), &in.Value()));
  }
  return program.Finish(KaldiProgram::kEmptyFails, &out, extra...);
}

/// Copies a table or one object, through change(&object).
template <class T, class Change>
int CopyChanged(KaldiProgram& program, bool binary, Change change) {
  if (CopiesTables(program)) {
    return CopyTable<T>(program, [&](const std::string& /*key*/, T* object) -> const T& {
      change(object);
      return *object;
    });
  }
  T object = ReadObject<T>(program.GetArg(1), program.AllowedPipes());
  change(&object);
  WriteObject(program.GetArg(2), object, binary, program.AllowedPipes());
  return 0;
}

struct CopyFeatsFlags {
  bool binary = true;
  bool compress = false;
  int32 method = kAutomaticMethod;
  std::string num_frames;
};

Matrix<float>& FeaturesOf(Matrix<float>* features) { return *features; }
template <class Foreign>
Matrix<float>& FeaturesOf(Foreign* file) {
  return file->features;
}

template <class In>
int CopyFeatsFrom(KaldiProgram& program, const CopyFeatsFlags& flags) {
  if (!CopiesTables(program)) {
    In in = ReadObject<In>(program.GetArg(1), program.AllowedPipes());
    WriteObject(program.GetArg(2), FeaturesOf(&in), flags.binary, program.AllowedPipes());
    return 0;
  }
  auto lengths = program.IfNamed<TableWriter<int32>>(flags.num_frames);
  const auto plain = [&](const std::string& key, In* in) -> const Matrix<float>& {
    if (lengths) lengths->Write(key, FeaturesOf(in).NumRows());
    return FeaturesOf(in);
  };
  const auto compressed = [&](const std::string& key, In* in) {
    const Matrix<float>& features = plain(key, in);
    return detail::WithLocation(
        fmt::format("{}, key {}", program.GetArg(1), detail::Quote(key)),
        [&] { return CompressedMatrix(features, static_cast<CompressionMethod>(flags.method)); });
  };
  return flags.compress ? CopyTable<In>(program, compressed, &lengths)
                        : CopyTable<In>(program, plain, &lengths);
}

}  // namespace

int CopyFeats(KaldiProgram& program) {
  CopyFeatsFlags flags;
  bool htk_in = false, sphinx_in = false;
  RegisterBinary(program, &flags.binary);
  program.Register("compress", &flags.compress, "Compress a table, with some loss");
  program.Register("compression-method", &flags.method,
                   "From 1 to 7; 1 chooses for speech features");
  program.RegisterOutput("write-num-frames", &flags.num_frames,
                         "A wspecifier for each entry's frames");
  program.Register("htk-in", &htk_in, "Read HTK's files");
  program.Register("sphinx-in", &sphinx_in, "Read Sphinx's files");
  program.Start();
  if (flags.method < kAutomaticMethod || flags.method > kOneByteZeroOne) {
    detail::Fail("--compression-method is from 1 to 7, not {}", flags.method);
  }
  if (htk_in) return CopyFeatsFrom<detail::HtkMatrix>(program, flags);
  if (sphinx_in) return CopyFeatsFrom<detail::SphinxMatrix>(program, flags);
  return CopyFeatsFrom<Matrix<float>>(program, flags);
}

int CopyMatrix(KaldiProgram& program) {
  bool binary = true, log = false, exp = false, softmax = false;
  float scale = 1, power = 1;
  RegisterBinary(program, &binary);
  program.Register("scale", &scale, "Multiply by this, first");
  program.Register("apply-log", &log, "Take logarithms, of 1e-20 at least");
  program.Register("apply-exp", &exp, "Take exponentials");
  program.Register("apply-softmax-per-row", &softmax, "Take each row's softmax");
  program.Register("apply-power", &power, "Raise to this power, last");
  program.Start();
  if (int{log} + int{exp} + int{softmax} > 1) {
    detail::Fail("give only one of --apply-log, --apply-exp and --apply-softmax-per-row");
  }
  return CopyChanged<Matrix<float>>(program, binary, [&](Matrix<float>* matrix) {
    if (scale != 1) matrix->Scale(scale);
    if (log) matrix->ApplyFloor(1e-20F);
    if (log) matrix->ApplyLog();
    if (exp) matrix->ApplyExp();
    if (softmax) matrix->SoftMaxPerRow(*matrix);
    if (power != 1) matrix->ApplyPow(power);
  });
}

int CopyVector(KaldiProgram& program) {
  bool binary = true;
  int32 dim = -1;
  float scale = 1;
  RegisterBinary(program, &binary);
  program.Register("change-dim", &dim, "Unless negative, cut or pad with zeros to this length");
  program.Register("scale", &scale, "Multiply by this");
  program.Start();
  return CopyChanged<Vector<float>>(program, binary, [&](Vector<float>* vector) {
    if (dim >= 0) vector->Resize(dim, kCopyData);
    if (scale != 1) vector->Scale(scale);
  });
}

int CopyIntVector(KaldiProgram& program) {
  bool binary = true;
  RegisterBinary(program, &binary);
  program.Start();
  if (CopiesTables(program)) return CopyChanged<std::vector<int32>>(program, binary, [](auto*) {});
  // Alone in a file, it has the bracketed form that models use.
  std::vector<int32> values;
  detail::Input in(detail::ParseInputName(program.GetArg(1), program.AllowedPipes()));
  detail::WithLocation(in.Name(), [&] {
    ReadIntegerVector(in.Stream(), detail::ReadBinaryMarker(in.Stream()), &values);
    in.Finish();
  });
  detail::Output out(detail::ParseOutputName(program.GetArg(2), program.AllowedPipes()));
  if (binary) detail::WriteBinaryMarker(out.Stream());
  WriteIntegerVector(out.Stream(), binary, values);
  out.Close();
  return 0;
}

int CopyPost(KaldiProgram& program) {
  float scale = 1;
  program.Register("scale", &scale, "Multiply the weights by this; 0 empties each frame");
  program.Start();
  return CopyTable<Posterior>(program, [&](const std::string& /*key*/, Posterior* posterior) {
    for (auto& frame : *posterior) {
      if (scale == 0) frame.clear();
      for (auto& [id, weight] : frame) weight *= scale;
    }
    return std::move(*posterior);
  });
}

}  // namespace doppio::tools
