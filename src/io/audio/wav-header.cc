#include "io/audio/wav-header.h"

#include <sndfile.h>

#include <algorithm>
#include <cctype>

#include "io/audio/audio-bytes.h"

namespace doppio::detail {
namespace {

constexpr uint64 kPcm = 1, kFloat = 3, kALaw = 6, kMuLaw = 7, kMpeg = 0x50, kMp3 = 0x55,
                 kExtensible = 0xFFFE;
constexpr uint64 kAllOnes = 0xFFFFFFFF;

std::string ReadBytes(std::istream& in, size_t count) {
  std::string bytes(count, '\0');
  if (!in.read(bytes.data(), std::ssize(bytes))) Fail("the WAV header ends before any samples");
  return bytes;
}

std::string LittleEndian(uint64 value, size_t width) {
  return {reinterpret_cast<const char*>(&value), width};
}

/// The usual placeholders, which more samples than that may follow: 0, or near 2^31 or 2^32.
bool RunsToTheEnd(uint64 bytes) {
  return bytes == 0 || (bytes >= 0x7FFF0000 && bytes <= 0x80000000) || bytes >= 0xFFFF0000;
}

int RawFormat(uint64 tag, uint64 width) {
  constexpr int kIntegers[] = {SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24,
                               SF_FORMAT_PCM_32};
  if (tag == kPcm && width >= 1 && width <= 4) return kIntegers[width - 1];
  if (tag == kFloat && width == 4) return SF_FORMAT_FLOAT;
  if (tag == kFloat && width == 8) return SF_FORMAT_DOUBLE;
  if (tag == kALaw && width == 1) return SF_FORMAT_ALAW;
  if (tag == kMuLaw && width == 1) return SF_FORMAT_ULAW;
  if (tag != kPcm && tag != kFloat && tag != kALaw && tag != kMuLaw) return 0;
  Fail("the WAV header claims samples of {} bytes", width);
}

void ReadFormat(bool big_endian, WavHeader* header) {
  const auto field = [&](size_t at, size_t width) {
    return HeaderField(header->format_chunk, at, width, big_endian);
  };
  const uint64 tag = field(0, 2) == kExtensible ? field(24, 4) & 0xFFFF : field(0, 2);
  const uint64 channels = field(2, 2), rate = field(4, 4), width = CeilDiv(field(14, 2), 8);
  if (channels == 0 || rate == 0 || rate > INT32_MAX) {
    Fail("the WAV header claims {} channels at {} Hz", channels, rate);
  }
  header->channels = static_cast<int32>(channels);
  header->sample_rate = static_cast<int32>(rate);
  header->frame_bytes = static_cast<int32>(field(12, 2));
  header->is_mpeg = tag == kMpeg || tag == kMp3;
  const int format = RawFormat(tag, width);
  if (format == 0) return;
  if (field(12, 2) != channels * width) {
    Fail("the WAV header claims {} channels of {} bytes, in frames of {}", channels, width,
         header->frame_bytes);
  }
  header->raw_format = SF_FORMAT_RAW | format | (big_endian ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
}

}  // namespace

bool WavHeader::Starts(std::string_view lead) {
  const std::string_view kind = lead.substr(0, 4);
  return lead.size() == kLeadBytes && lead.ends_with("WAVE") &&
         (kind == "RIFF" || kind == "RIFX" || kind == "RF64" || kind == "BW64");
}

WavHeader WavHeader::Read(std::istream& in) {
  constexpr uint64 kMaxKeptBytes = 1 << 16;
  const std::string lead = ReadBytes(in, kLeadBytes);
  const bool big_endian = lead.starts_with("RIFX");
  WavHeader header;
  std::string long_sizes;
  uint64 size = 0;
  uint64 position = 4;  // As the RIFF size counts.
  while (true) {
    const std::string chunk = ReadBytes(in, 8);
    size = HeaderField(chunk, 4, 4, big_endian);
    position += 8;
    if (chunk.starts_with("data")) break;
    const bool is_format = chunk.starts_with("fmt ");
    if (is_format || chunk.starts_with("ds64")) {
      if (size > kMaxKeptBytes) Fail("a chunk of the WAV header claims {} bytes", size);
      (is_format ? header.format_chunk : long_sizes) = ReadBytes(in, size);
    } else {
      in.ignore(static_cast<std::streamsize>(size));
    }
    position += size;
    // Some writers leave out the byte that pads an odd chunk.
    if (size % 2 == 1 && std::isalpha(in.peek()) == 0 && in.ignore()) ++position;
  }
  if (header.format_chunk.empty()) Fail("the WAV header has no fmt chunk before its samples");
  ReadFormat(big_endian, &header);

  uint64 riff_size = HeaderField(lead, 4, 4, big_endian);
  if (!long_sizes.empty()) {
    riff_size = HeaderField(long_sizes, 0, 8);
    if (size == kAllOnes) size = HeaderField(long_sizes, 8, 8);
    if (size == 0 || size > INT64_MAX / 2) return header;
  } else if (riff_size == 0 || riff_size == kAllOnes || RunsToTheEnd(size)) {
    return header;
  }
  header.data_bytes = static_cast<int64>(size);
  if (riff_size > position + size) {
    header.trailing_bytes = static_cast<int64>(std::min(riff_size - position - size, kAllOnes));
  }
  return header;
}

std::string WavHeader::Bytes(uint32 sample_bytes) const {
  const std::string format = format_chunk + std::string(format_chunk.size() % 2, '\0');
  return "RIFF" + LittleEndian(20 + format.size() + sample_bytes, 4) + "WAVEfmt " +
         LittleEndian(format_chunk.size(), 4) + format + "data" + LittleEndian(sample_bytes, 4);
}

WavHeader WavHeader::Plain(int32 sample_rate, int32 channels, bool is_16_bit) {
  const int32 width = is_16_bit ? 2 : 4;
  WavHeader header{sample_rate, channels, width * channels};
  header.format_chunk = LittleEndian(is_16_bit ? kPcm : kFloat, 2) + LittleEndian(channels, 2) +
                        LittleEndian(sample_rate, 4) +
                        LittleEndian(int64{sample_rate} * header.frame_bytes, 4) +
                        LittleEndian(header.frame_bytes, 2) + LittleEndian(8 * width, 2);
  return header;
}

}  // namespace doppio::detail
