#include "io/audio/audio-decoder.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "io/audio/containers.h"

namespace doppio::detail {
namespace {

constexpr int64 kEndless = AudioBytes::kEndless;

template <class Real>
void CheckFinite(std::span<const Real> samples, int64 first_frame, int32 channels) {
  int wrong = 0;
  for (const Real x : samples) wrong |= std::abs(x) <= std::numeric_limits<Real>::max() ? 0 : 1;
  if (wrong == 0) return;
  const auto bad = std::ranges::find_if(samples, [](Real x) { return !std::isfinite(x); });
  Fail("sample {} is {}, which is not finite", first_frame + (bad - samples.begin()) / channels,
       *bad);
}

}  // namespace

AudioDecoder::AudioDecoder(Input* input, bool alone) : input_(input), alone_(alone) {
  if (!alone && input->Skip("AUDIO")) {  // Then come the width of a length, the length, and a file.
    const std::string digits = Take(std::clamp(input->sbumpc(), 0, 7));
    const auto size = static_cast<int64>(HeaderField(digits, 0, digits.size()));
    input_ = &entry_.emplace(input->Name(), Take(size));
    if (input_->BytesLeft() != size) Fail("the data end too early");
    alone_ = true;
  }
  if (alone_) SkipLeadingTags(input_);
  const std::string_view lead = input_->Ahead(WavHeader::kLeadBytes);
  if (WavHeader::Starts(lead)) {
    OpenWav();
  } else if (!alone_) {
    const FileFormat* format = FileFormat::Of(lead);
    Fail("expected a WAV file but found {}", format != nullptr ? format->name : Quote(lead));
  } else if (lead.empty()) {
    Fail("cannot be read as audio: it is empty");
  } else {
    OpenFile(input_->BytesLeft() ? input_ : &copy_.emplace(input->Name(), Take(kEndless)));
  }
}

void AudioDecoder::OpenWav() {
  const WavHeader& wav = wav_.emplace(WavHeader::Read(input_->Stream()));
  data_start_ = input_->Offset();
  const int64 stated = wav.data_bytes.value_or(kEndless),
              left = input_->BytesLeft().value_or(kEndless);
  if (wav.raw_format == 0) {
    const std::string data = Take(stated);
    const std::string header = wav.is_mpeg ? "" : wav.Bytes(static_cast<uint32>(data.size()));
    return OpenFile(&copy_.emplace(input_->Name(), header + data));
  }
  AudioBytes& bytes = bytes_.emplace(input_, std::min(stated, left));
  if (left < stated && alone_) DropTrailingTags(&bytes);
  decoder_ = OpenSamples(&bytes, wav);
}

void AudioDecoder::OpenFile(Input* file) {
  AudioBytes& bytes = bytes_.emplace(file, file->BytesLeft().value_or(0));
  DropTrailingTags(&bytes);
  const std::string head = bytes.At(0, FileFormat::kHeadBytes);
  const FileFormat* format = FileFormat::Of(head);
  shortfall_ = CheckContainer(&bytes);
  if (format != nullptr && std::string_view(format->name).starts_with("FLAC")) {
    decoder_ = OpenFlac(&bytes);
    return;
  }
  std::string why_not = "it has no run of whole MP3 frames";
  if (!StartsMpegFrame(head))
    decoder_ = OpenWithSndfile(&bytes, format == nullptr ? &why_not : nullptr);
  if (decoder_) return;
  if (format == nullptr) {
    decoder_ = OpenMpeg(&bytes);
  } else if (format->demuxer != nullptr) {
    try {
      decoder_ = OpenWithFfmpeg(&bytes, *format);
      if (HoldsSecondFile(&bytes)) shortfall_ = kPastItsLength;
    } catch (Error& error) {
      Rethrow(error, "{}", shortfall_.empty() ? error.what() : shortfall_);
    }
  } else {
    why_not = fmt::format("it is {}", format->name);
  }
  if (!decoder_) Fail("cannot be read as audio: {}", why_not);
}

template <class Real>
std::span<const Real> AudioDecoder::Read(std::vector<Real>* block) {
  if constexpr (std::is_same_v<Real, float>) {
    decoder_->Decode(block);
  } else {
    decoder_->DecodeWide(block);
  }
  if (!decoder_->has_integers) CheckFinite<Real>(*block, frames_, Channels());
  frames_ += std::ssize(*block) / Channels();
  if (block->empty()) End();
  return *block;
}

int64 AudioDecoder::CountFrames() {
  if (HasExpectedFrames()) {
    frames_ = ExpectedFrames();
    input_->Seek(data_start_ + bytes_.value().Size());
    End();
  } else {
    for (std::vector<float> block; !Read(&block).empty();) {
    }
  }
  return frames_;
}

void AudioDecoder::End() {
  const int64 stated = decoder_->stated_frames;
  if (frames_ < stated) shortfall_ = DescribeCut(frames_, stated, "samples");
  if (shortfall_.empty() && !decoder_->shortfall.empty()) {
    // After the very length that was stated, stray bytes lose no audio.
    if (frames_ != stated) shortfall_ = "is cut short: " + decoder_->shortfall;
    if (decoder_->shortfall == kPastItsLength || HoldsSecondFile(&bytes_.value()))
      shortfall_ = kPastItsLength;
  }
  if (frames_ == 0) Fail("{}", shortfall_.empty() ? "has no samples" : shortfall_);
  if (wav_ && wav_->data_bytes) EndWav();
}

void AudioDecoder::EndWav() {
  const WavHeader& wav = wav_.value();
  const int64 stated = wav.data_bytes.value();
  std::istream& in = input_->Stream();
  in.ignore(data_start_ + stated - input_->Offset());  // Part of a frame.
  if (const int64 found = input_->Offset() - data_start_;
      found < stated && !IsPlaceholder(stated)) {
    shortfall_ = DescribeCut(found, stated, "bytes of samples");
  }
  const int64 riff_end = input_->Offset() + wav.trailing_bytes;
  if (alone_ && stated % 2 == 1 && std::isalpha(input_->sgetc()) == 0) input_->sbumpc();
  if (alone_ && !IsMetadata(input_->Ahead(kMetadataLookahead))) shortfall_ = kPastItsLength;
  in.ignore(Larger<int64>(riff_end - input_->Offset(), 0));
  // Another file may be joined to the last chunk.
  if (alone_ && WavHeader::Starts(input_->Ahead(WavHeader::kLeadBytes)))
    shortfall_ = kPastItsLength;
  in.clear();
}

template std::span<const float> AudioDecoder::Read(std::vector<float>*);
template std::span<const double> AudioDecoder::Read(std::vector<double>*);

}  // namespace doppio::detail
