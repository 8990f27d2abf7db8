#include "doppio/feat/whisper-mel.h"

#include <fmt/core.h>

#include <memory>

#include "base/check.h"
#include "base/text.h"
#include "commands.h"
#include "doppio/base/log.h"
#include "doppio/io/table.h"
#include "io/numpy/npy.h"
#include "io/stream/output-guard.h"
#include "io/stream/output.h"
#include "output-checks.h"

namespace doppio::tools {
namespace {

struct WhisperFlags {
  std::string in;
  std::string out;
  int32 n_mels = 80;
  std::string padding = "plain";
  PipeFlag pipes;
  DeviceFlags device;
};

/// Makes it one channel at Whisper's rate, and says so if it was not.
void ConvertForWhisper(const std::string& name, Audio* audio) {
  if (const int32 channels = audio->samples.NumRows(); channels > 1) {
    detail::Warn(fmt::format("{}: mixing {} channels down to one", name, channels));
  }
  if (constexpr int32 kRate = WhisperMel::kSampleRate; audio->sample_rate != kRate) {
    detail::Warn(
        fmt::format("{}: resampling from {} Hz to {} Hz", name, audio->sample_rate, kRate));
  }
  *audio = ToWhisperAudio(std::move(*audio));
}

Matrix<float> ComputeWhisperMel(const WhisperMel& mel, const Audio& audio) {
  Matrix<float> features;
  mel.ComputeOnDevice({audio.samples.Row(0), SampleScale::kInt16}, &features);
  return features;
}

void WriteWhisperTable(const WhisperFlags& flags, const WhisperMel& mel) {
  detail::OutputGuard guard;
  guard.Add(flags.out);
  SequentialTableReader<Audio> in(flags.in, flags.pipes.Allowed());
  TableWriter<Matrix<float>> out(flags.out, flags.pipes.Allowed());
  int64 done = 0;
  for (; !in.Done(); in.Next()) {
    const std::string name = detail::Quote(in.Key());
    detail::WithLocation(name, [&] { ConvertForWhisper(name, &in.Value()); });
    try {
      mel.NumFrames(in.Value().samples.NumCols());
    } catch (const Error& error) {
      detail::Warn(fmt::format("skipping {}: {}", name, error.what()));
      continue;
    }
    out.Write(in.Key(), ComputeWhisperMel(mel, in.Value()));
    ++done;
  }
  if (done == 0) detail::Fail("{}: has no audio to use", flags.in);
  out.Close();
}

void RunWhisperMel(const WhisperFlags& flags) {
  const WhisperMel mel({flags.n_mels, flags.padding == "append"  ? WhisperPadding::kAppend
                                      : flags.padding == "chunk" ? WhisperPadding::kChunk
                                                                 : WhisperPadding::kPlain});
  flags.device.Apply();
  if (IsRspecifier(flags.in) || IsWspecifier(flags.out)) return WriteWhisperTable(flags, mel);
  const detail::OutputGuard guard({flags.out});
  detail::OutputGuard::CheckInput(detail::FileOrStandard(flags.in));
  CheckMayBecomeNpy(flags.out);
  CheckWritable({flags.out});
  std::error_code ignored;
  // People's files have names, such as "a | b.mp3", that Kaldi's rules refuse.
  Audio audio = std::filesystem::exists(flags.in, ignored)
                    ? ReadAudio(flags.in)
                    : ReadObject<Audio>(flags.in, flags.pipes.Allowed());
  const Matrix<float> features = detail::WithLocation(flags.in, [&] {
    ConvertForWhisper(flags.in, &audio);
    return ComputeWhisperMel(mel, audio);
  });
  detail::Output out(detail::FileOrStandard(flags.out));
  detail::WriteNpy(out.Stream(), features);
  out.Close();
}

}  // namespace

void AddWhisperMel(CLI::App* app) {
  const auto flags = std::make_shared<WhisperFlags>();
  CLI::App* command =
      app->add_subcommand("whisper-mel", "Compute Whisper's log-mel features, bands by frames");
  command
      ->add_option("AUDIO", flags->in,
                   "A file, - for standard input, or a table such as scp:wav.scp")
      ->required();
  command->add_option("OUT", flags->out, "A .npy file, or for a table another, such as ark:mel.ark")
      ->required();
  command->add_option("--n-mels", flags->n_mels, "80, or 128 for large-v3 and turbo")
      ->capture_default_str();
  command->add_option("--padding", flags->padding, "None; 30 s of zeros; or cut or filled to 30 s")
      ->transform(CLI::IsMember({"plain", "append", "chunk"}, CLI::ignore_case))
      ->capture_default_str();
  flags->pipes.AddTo(command);
  flags->device.SetUseGpu("no");
  flags->device.AddTo(command);
  command->footer("Example:\n  doppio whisper-mel --padding=chunk speech.mp3 speech.npy");
  command->callback([flags] { RunWhisperMel(*flags); });
}

}  // namespace doppio::tools
