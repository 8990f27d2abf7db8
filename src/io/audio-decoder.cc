#include "doppio/io/audio-decoder.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>
#include <numeric>
#include <shared_mutex>

#include "doppio/base/check.h"
#include "doppio/base/text.h"

namespace doppio::detail {
namespace {

constexpr int64 kEndless = int64{1} << 62;
constexpr int64 kMaxBytesInMemory = int64{1} << 31;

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

AudioDecoder::AudioDecoder(Input* input, bool alone) : input_(input) {
  std::string lead(WavHeader::kLeadBytes, '\0');
  lead.resize(input->sgetn(lead.data(), std::ssize(lead)));
  if (WavHeader::Starts(lead)) {
    wav_ = WavHeader::Read(lead, input->Stream());
    data_start_ = input->Offset();
    if (wav_->raw_format != 0) {
      OpenSamples();
      return;
    }
    TakeIntoMemory(wav_->data_bytes.value_or(kEndless));
    memory_.insert(0, wav_.value().Bytes(static_cast<uint32>(memory_.size())));
  } else if (!alone) {
    Fail("expected a WAV file but found {}", Quote(lead));
  } else if (lead.empty()) {
    Fail("cannot be read as audio: it is empty");
  } else if (!input->BytesLeft()) {
    memory_ = lead;
    TakeIntoMemory(kEndless);
  }
  OpenWhole();
}

void AudioDecoder::OpenSamples() {
  const WavHeader& wav = wav_.value();
  length_ = std::min(wav.data_bytes.value_or(kEndless), input_->BytesLeft().value_or(kEndless));
  expected_ = length_ == kEndless ? 0 : length_ / wav.frame_bytes;
  info_ = {0, wav.sample_rate, wav.channels, wav.raw_format, 0, 0};
  if (!TryOpen()) Fail("cannot be read as audio of {} channels", wav.channels);
}

void AudioDecoder::OpenWhole() {
  length_ = memory_.empty() ? input_->Offset() + input_->BytesLeft().value_or(0) : memory_.size();
  const auto open = [&] {
    info_ = {};
    Seek(0, SEEK_SET);
    return TryOpen();
  };
  // The reason for a failed open is a global of libsndfile, so that open is done again, alone.
  static std::shared_mutex mutex;
  if (std::shared_lock shared(mutex); !open()) {
    shared.unlock();
    const std::unique_lock only(mutex);
    if (!open()) Fail("cannot be read as audio: {}", sf_strerror(nullptr));
  }
  expected_ = info_.frames == SF_COUNT_MAX ? 0 : info_.frames;
  const int coding = info_.format & SF_FORMAT_SUBMASK;
  if (coding < SF_FORMAT_MPEG_LAYER_I || coding > SF_FORMAT_MPEG_LAYER_III) return;
  Seek(0, SEEK_SET);
  mpeg_.emplace(SampleRate(), Channels(),
                [this](char* to, int64 count) { return Fetch(to, count); });
}

void AudioDecoder::TakeIntoMemory(int64 count) {
  char block[1 << 16];
  while (const int64 got = input_->sgetn(block, std::min<int64>(count, sizeof(block)))) {
    if (std::ssize(memory_) + got > kMaxBytesInMemory) {
      Fail("has over 2 GiB, the limit for compressed audio that is not in a file of its own");
    }
    memory_.append(block, got);
    count -= got;
  }
}

bool AudioDecoder::TryOpen() {
  static constexpr auto kSelf = [](void* self) { return static_cast<AudioDecoder*>(self); };
  SF_VIRTUAL_IO calls{
      [](void* self) -> sf_count_t { return kSelf(self)->length_; },
      [](sf_count_t offset, int whence, void* self) { return kSelf(self)->Seek(offset, whence); },
      [](void* to, sf_count_t count, void* self) {
        return kSelf(self)->Fetch(static_cast<char*>(to), count);
      },
      nullptr, [](void* self) -> sf_count_t { return kSelf(self)->position_; }};
  file_.reset(sf_open_virtual(&calls, SFM_READ, &info_, this));
  if (failure_) std::rethrow_exception(failure_);
  return file_ != nullptr;
}

sf_count_t AudioDecoder::Seek(sf_count_t offset, int whence) {
  const int64 from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position_ : length_;
  if (offset < -from || offset > kEndless - from) return -1;
  return position_ = from + offset;
}

sf_count_t AudioDecoder::Fetch(char* to, sf_count_t count) try {
  count = std::min(count, length_ - position_);
  if (count <= 0) return 0;
  if (memory_.empty()) {
    if (input_->Offset() != data_start_ + position_) input_->Seek(data_start_ + position_);
    count = input_->sgetn(to, count);
  } else {
    memory_.copy(to, count, position_);
  }
  position_ += count;
  return count;
} catch (...) {
  failure_ = std::current_exception();
  return 0;
}

int64 AudioDecoder::Decode(std::span<float> block) {
  if (mpeg_) return static_cast<int64>(mpeg_->Read(block)) / Channels();
  return sf_readf_float(file_.get(), block.data(), std::ssize(block) / Channels());
}

int64 AudioDecoder::Decode(std::span<double> block) {
  if (!mpeg_) return sf_readf_double(file_.get(), block.data(), std::ssize(block) / Channels());
  std::vector<float> narrow(block.size());
  const int64 frames = Decode(narrow);
  std::ranges::copy(narrow, block.begin());
  return frames;
}

template <class Real>
std::span<const Real> AudioDecoder::Read(std::vector<Real>* block) {
  block->resize(std::max((1 << 13) / Channels(), 1) * Channels());
  const int64 got = Decode(*block);
  if (failure_) std::rethrow_exception(failure_);
  if (sf_error(file_.get()) != SF_ERR_NO_ERROR) {
    Fail("is damaged after sample {}: {}", frames_ + got, sf_strerror(file_.get()));
  }
  const std::span<const Real> samples(block->data(), got * Channels());
  CheckFinite(samples, frames_, Channels());
  frames_ += got;
  if (got == 0) End();
  return samples;
}

void AudioDecoder::End() {
  const int container = info_.format & SF_FORMAT_TYPEMASK;
  if (container == SF_FORMAT_FLAC && frames_ < expected_) {
    Fail("ends after {} of its {} samples", frames_, expected_);
  }
  if (frames_ == 0) Fail("has no samples");
  constexpr int64 kMpegFrame = 1152;
  if (mpeg_ && frames_ + 2 * kMpegFrame < mpeg_->TaggedFrames()) {
    shortfall_ =
        fmt::format("is cut short: it has {} of its {} samples", frames_, mpeg_->TaggedFrames());
  }
  if (container == SF_FORMAT_OGG) CheckOggPages();
  if (container == SF_FORMAT_AIFF) CheckAiffLength();
  if (wav_ && wav_->data_bytes) EndWav();
}

/// libsndfile says nothing of a last page that is cut, and reads only the first of chained streams.
void AudioDecoder::CheckOggPages() {
  constexpr int64 kFixedBytes = 27;
  constexpr uint8 kBeginsStream = 2;
  bool begun = false;
  for (int64 page = 0; page < length_;) {
    uint8 header[kFixedBytes + 255] = {};
    Seek(page, SEEK_SET);
    Fetch(reinterpret_cast<char*>(header), sizeof(header));
    if (std::memcmp(header, "OggS", 4) != 0) return;
    const bool begins = (header[5] & kBeginsStream) != 0;
    if (begins && begun) Fail("holds several Ogg streams, one after another; convert it to one");
    begun = !begins;
    const uint8 *sizes = header + kFixedBytes, count = header[kFixedBytes - 1];
    page += std::accumulate(sizes, sizes + count, kFixedBytes + count);
    if (page > length_) shortfall_ = "is cut short: its last page is not whole";
  }
}

void AudioDecoder::CheckAiffLength() {
  SF_CHUNK_INFO chunk{"SSND", 4, 0, nullptr};
  SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file_.get(), &chunk);
  if (found == nullptr || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR) return;
  if (chunk.datalen <= length_ || chunk.datalen >= 0x7F000000) return;  // Or is a placeholder.
  shortfall_ = fmt::format("is cut short: it has {} bytes, but its header claims {} of samples",
                           length_, chunk.datalen);
}

void AudioDecoder::EndWav() {
  const WavHeader& wav = wav_.value();
  const int64 claimed = wav.data_bytes.value();
  std::istream& in = input_->Stream();
  in.ignore(data_start_ + claimed - input_->Offset());  // Part of a frame.
  if (const int64 found = input_->Offset() - data_start_; found < claimed) {
    shortfall_ = fmt::format("is cut short: it has {} bytes of samples, but its header claims {}",
                             found, claimed);
  }
  in.ignore(wav.trailing_bytes);
  in.clear();
}

template std::span<const float> AudioDecoder::Read(std::vector<float>*);
template std::span<const double> AudioDecoder::Read(std::vector<double>*);

}  // namespace doppio::detail
