#include "io/audio/containers.h"

#include <ogg/ogg.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/text.h"
#include "io/audio/decoders.h"

namespace doppio::detail {
namespace {

constexpr int64 kId3Bytes = 128, kApeFooterBytes = 32;

/// Where a header puts the samples.
struct SampleBytes {
  int64 first = 0;
  uint64 count = 0;  ///< 0 if it does not say
};

/// A format made of chunks, each of a name, a size and a body.
struct ChunkLayout {
  std::string_view magic;
  std::string_view samples_chunk;
  int64 first_chunk;
  size_t name_bytes;
  size_t size_bytes;
  bool big_endian;
  bool size_has_header;
  int64 alignment;
};

constexpr ChunkLayout kChunkLayouts[] = {{"FORM", "SSND", 12, 4, 4, true, false, 2},    // AIFF
                                         {"caff", "data", 8, 4, 8, true, false, 1},     // CAF
                                         {"riff", "data", 40, 16, 8, false, true, 8}};  // W64

SampleBytes FindSamplesChunk(AudioBytes* bytes, const ChunkLayout& layout) {
  const auto header_bytes = static_cast<int64>(layout.name_bytes + layout.size_bytes);
  for (int64 at = layout.first_chunk; at + header_bytes <= bytes->Size();) {
    const std::string header = bytes->At(at, header_bytes);
    uint64 size = HeaderField(header, layout.name_bytes, layout.size_bytes, layout.big_endian);
    if (layout.size_has_header) size -= header_bytes;
    if (header.starts_with(layout.samples_chunk)) return {at + header_bytes, size};
    if (size > static_cast<uint64>(bytes->Size())) break;
    at += header_bytes + RoundUp(static_cast<int64>(size), layout.alignment);
  }
  return {};
}

/// Its header has lines such as "sample_count -i 16000".
SampleBytes FindSphereSamples(std::string_view head) {
  const std::vector<std::string_view> words = Split(head);
  const auto number = [&](std::string_view name, uint32 otherwise) -> uint64 {
    const auto found = std::ranges::find(words, name);
    return words.end() - found < 3 ? otherwise : ParseNumber<uint32>(found[2]).value_or(0);
  };
  const uint64 frames = number("sample_count", 0);
  if (words.size() < 2 || IsPlaceholder(frames) || head.find("embedded-") != head.npos) return {};
  return {ParseNumber<uint32>(words[1]).value_or(0),
          frames * number("channel_count", 1) * number("sample_n_bytes", 0)};
}

SampleBytes FindSamples(AudioBytes* bytes, std::string_view head) {
  if (head.starts_with("NIST_1A")) return FindSphereSamples(head);
  if (const bool big_endian = head.starts_with(".snd"); big_endian || head.starts_with("dns.")) {
    return {static_cast<int64>(HeaderField(head, 4, 4, big_endian)),
            HeaderField(head, 8, 4, big_endian)};
  }
  const auto* layout = std::ranges::find(kChunkLayouts, head.substr(0, 4), &ChunkLayout::magic);
  return layout == std::end(kChunkLayouts) ? SampleBytes() : FindSamplesChunk(bytes, *layout);
}

/// Each page has a checksum and a number, and the last of a stream says so.
std::string CheckOggPages(AudioBytes* bytes) {
  constexpr int64 kBlock = 1 << 16;
  ogg_sync_state sync;
  ogg_sync_init(&sync);
  const std::unique_ptr<ogg_sync_state, decltype(&ogg_sync_clear)> owner(&sync, ogg_sync_clear);
  std::map<int, int64> next_pages;  // of the streams that have not ended
  int64 fed = 0, at = 0, end = 0;
  bool has_samples = false;
  for (ogg_page page; true;) {
    const int64 size = ogg_sync_pageseek(&sync, &page);
    if (size == 0) {
      const std::string block = bytes->At(fed, kBlock);
      if (block.empty()) break;
      fed += std::ssize(block);
      std::ranges::copy(block, ogg_sync_buffer(&sync, kBlock));
      ogg_sync_wrote(&sync, std::ssize(block));
    }
    const int64 start = std::exchange(at, at + std::abs(size));
    if (size <= 0) continue;
    if (end > 0 && next_pages.empty()) {
      Fail("holds several Ogg streams, one after another; convert it to one");
    }
    const int serial = ogg_page_serialno(&page);
    const int64 number = ogg_page_pageno(&page);
    if (ogg_page_bos(&page) != 0) next_pages.emplace(serial, number);
    if (start != end || !next_pages.contains(serial) || next_pages[serial]++ != number) {
      FailHole(fmt::format("a page is missing or fails its checksum at byte {}", end));
    }
    if (ogg_page_eos(&page) != 0) next_pages.erase(serial);
    has_samples |= ogg_page_granulepos(&page) > 0;
    end = at;
  }
  if (bytes->At(at + 1, kBlock).find("OggS") != std::string::npos && !next_pages.empty()) {
    FailHole(fmt::format("the page at byte {} runs into the next", at));
  }
  if (!has_samples && !next_pages.empty()) Fail("is cut short before its first samples");
  bytes->Truncate(end);
  return next_pages.empty() ? "" : "is cut short: its last page is missing or damaged";
}

/// An MP4 file is a row of boxes. If it is in fragments, as a browser's is, no index shows that the
/// later ones are lost.
std::string CheckBoxes(AudioBytes* bytes) {
  bool has_fragments = false;
  for (int64 at = 0; at < bytes->Size();) {
    const std::string header = bytes->At(at, 16) + std::string(16, '\0'),
                      name = header.substr(4, 4);
    uint64 size = HeaderField(header, 0, 4, /*big_endian=*/true);
    if (size == 1) size = HeaderField(header, 8, 8, /*big_endian=*/true);
    if (name == "ftyp" && at > 0) return kPastItsLength;
    if (name == "mdat" && size == 0) break;  // It runs to the end.
    has_fragments |= name == "moof";
    if (size < 8 || size > static_cast<uint64>(bytes->Size() - at)) {
      if (!has_fragments || name == "mfra" || header.starts_with("ID3")) break;
      return fmt::format("is cut short: the box at byte {} is not whole", at);
    }
    at += static_cast<int64>(size);
  }
  return "";
}

}  // namespace

void SkipLeadingTags(Input* input) {
  constexpr int64 kHeaderBytes = 10, kHasFooter = 0x10;
  for (std::string_view head; (head = input->Ahead(kHeaderBytes)).starts_with("ID3") &&
                              std::ssize(head) == kHeaderBytes;) {
    int64 size = 0;
    for (const char seven_bits : head.substr(6)) size = size << 7 | (seven_bits & 0x7F);
    input->Stream().ignore(size + kHeaderBytes * ((head[5] & kHasFooter) != 0 ? 2 : 1));
  }
}

void DropTrailingTags(AudioBytes* bytes) {
  if (bytes->At(bytes->Size() - kId3Bytes, 3) == "TAG") bytes->Truncate(bytes->Size() - kId3Bytes);
  const std::string footer = bytes->At(bytes->Size() - kApeFooterBytes, kApeFooterBytes);
  if (!footer.starts_with("APETAGEX")) return;
  const bool has_header = HeaderField(footer, 20, 4) >> 31 != 0;
  const auto size =
      static_cast<int64>(HeaderField(footer, 12, 4)) + (has_header ? kApeFooterBytes : 0);
  if (size < bytes->Size()) bytes->Truncate(bytes->Size() - size);
}

bool IsMetadata(std::string_view next) {
  // An APE tag may have only a footer, which holds the tag's size.
  if (const size_t at = next.find("APETAGEX");
      at != next.npos && at + kApeFooterBytes <= next.size()) {
    if (HeaderField(next, at + 12, 4) == at + kApeFooterBytes) return true;
  }
  const size_t padding = next.find_first_not_of('\0');
  if (padding == next.npos) return std::ssize(next) < kMetadataLookahead;
  next.remove_prefix(padding);
  for (const char* tag : {"ID3", "TAG", "APETAGEX", "LYRICSBEGIN"}) {
    if (next.starts_with(tag)) return true;
  }
  const auto is_name = [](uint8 c) { return std::isalnum(c) || std::isspace(c) || c == '_'; };
  if (FileFormat::Of(next) != nullptr || !std::ranges::all_of(next.substr(0, 4), is_name))
    return false;
  // A chunk's size is under 16 MiB, in either byte order; or it is a GUID of W64's.
  return next.size() < 8 || next[4] == 0 || next[7] == 0 || next[7] == 0x11;
}

bool IsPlaceholder(uint64 length) {
  constexpr uint64 kNear = 1 << 16, kBillion = 1000000000, kSoxAiff = 0x7F000000;
  const auto is_near_multiple = [&](uint64 unit) {
    return length + kNear >= unit && (length + kNear) % unit <= 2 * kNear;
  };
  return length >= AudioBytes::kEndless || is_near_multiple(1 << 30) ||
         is_near_multiple(kBillion) || is_near_multiple(kSoxAiff);
}

std::string DescribeCut(int64 found, int64 stated, std::string_view unit) {
  return fmt::format("is cut short: it has {} {}, but its header claims {}", found, unit, stated);
}

bool HoldsSecondFile(AudioBytes* bytes) {
  constexpr int64 kHeadBytes = 8, kBlock = 1 << 16;
  const std::string head = bytes->At(0, kHeadBytes);
  const std::string magic = head.substr(0, 4);
  if (magic != "fLaC" && magic != "NIST" && magic != "caff") return false;
  for (int64 at = 1; at < bytes->Size(); at += kBlock) {
    if (bytes->At(at, kBlock + kHeadBytes).find(head) != head.npos) return true;
  }
  return false;
}

std::string CheckContainer(AudioBytes* bytes) {
  const std::string head = bytes->At(0, 1024);
  if (head.starts_with("OggS")) return CheckOggPages(bytes);
  if (head.find("ftyp") == 4) return CheckBoxes(bytes);
  const auto [first, count] = FindSamples(bytes, head);
  if (count == 0 || IsPlaceholder(count)) return "";
  const int64 found = Larger<int64>(bytes->Size() - first, 0), stated = static_cast<int64>(count);
  if (found < stated) return DescribeCut(found, stated, "bytes of samples");
  if (!IsMetadata(bytes->At(first + stated, kMetadataLookahead))) return kPastItsLength;
  // In these two, libsndfile would take whatever follows for samples.
  if (head.starts_with("NIST") || head.starts_with("riff")) bytes->Truncate(first + stated);
  return "";
}

}  // namespace doppio::detail
