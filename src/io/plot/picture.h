#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::detail {

/// Coloured boxes and black labels on white, in pixels from the top left.
struct Picture {
  static constexpr int32 kLetterWidth = 8;
  static constexpr int32 kLetterHeight = 10;

  struct Box {
    int32 x, y, width, height;
    uint32 rgb;
  };
  /// Of letters, digits, spaces and .,:()- alone.
  struct Label {
    int32 x, y;
    std::string text;
  };

  int32 width;
  int32 height;
  std::vector<Box> boxes;
  std::vector<Label> labels;
};

/// Throws unless the name ends in .png or .svg.
DOPPIO_INTERNAL void CheckPictureName(const std::filesystem::path& path);

/// In the format that its name says, whole or not at all.
DOPPIO_INTERNAL void WritePicture(const Picture& picture, const std::filesystem::path& path);

}  // namespace doppio::detail
