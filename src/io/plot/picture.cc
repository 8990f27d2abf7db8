#include "io/plot/picture.h"

#include <png.h>

#include <algorithm>

#include "base/check.h"
#include "base/text.h"
#include "io/stream/output.h"

namespace doppio::detail {
namespace {

// Glyphs of 3 by 5 dots: an octal digit for each row, from the top.
constexpr std::string_view kLetters = "0123456789abcdefghijklmnopqrstuvwxyz.,:()-";
constexpr uint16 kGlyphs[] = {
    075557, 026227, 071747, 071317, 055711, 074717, 074757, 071122, 075757, 075717, 025755,
    065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227, 011152, 055655, 044447,
    057755, 065555, 025552, 065644, 025573, 065655, 034216, 072222, 055557, 055552, 055775,
    055255, 055222, 071247, 000002, 000024, 002020, 012221, 042224, 000700};
static_assert(std::size(kGlyphs) == kLetters.size());

std::string AsPng(const Picture& picture) {
  std::vector<uint8> pixels(size_t{3} * picture.width * picture.height, 255);
  const auto paint = [&](const Picture::Box& box) {
    for (int32 y = std::max(box.y, 0); y < std::min(box.y + box.height, picture.height); ++y) {
      for (int32 x = std::max(box.x, 0); x < std::min(box.x + box.width, picture.width); ++x) {
        for (int c = 0; c < 3; ++c)
          pixels[3 * (y * picture.width + x) + c] = box.rgb >> (16 - 8 * c);
      }
    }
  };
  std::ranges::for_each(picture.boxes, paint);
  for (const Picture::Label& label : picture.labels) {
    int32 x = label.x;
    for (const char letter : LowerCase(label.text)) {
      const size_t index = kLetters.find(letter);
      for (int32 dot = 0; dot < 15 && index != std::string_view::npos; ++dot) {
        if ((kGlyphs[index] >> (14 - dot)) & 1)
          paint({x + dot % 3 * 2, label.y + dot / 3 * 2, 2, 2, 0});
      }
      x += Picture::kLetterWidth;
    }
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = picture.width;
  image.height = picture.height;
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    Fail("cannot make a PNG: {}", image.message);
  }
  bytes.resize(size);
  return bytes;
}

std::string AsSvg(const Picture& picture) {
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='monospace' font-size='13' shape-rendering='crispEdges'>\n"
      "<rect width='{0}' height='{1}' fill='white'/>\n",
      picture.width, picture.height);
  for (const auto& [x, y, width, height, rgb] : picture.boxes) {
    svg += fmt::format("<path d='M{} {}h{}v{}H{}' fill='#{:06x}'/>\n", x, y, width, height, x, rgb);
  }
  for (const auto& [x, y, text] : picture.labels) {
    svg += fmt::format("<text x='{}' y='{}'>{}</text>\n", x, y + Picture::kLetterHeight, text);
  }
  return svg + "</svg>\n";
}

bool EndsIn(const std::filesystem::path& path, std::string_view extension) {
  return LowerCase(path.extension().string()) == extension;
}

}  // namespace

void CheckPictureName(const std::filesystem::path& path) {
  if (EndsIn(path, ".png") || EndsIn(path, ".svg")) return;
  Fail("{}: the name of a picture must end in .png or .svg", path.string());
}

void WritePicture(const Picture& picture, const std::filesystem::path& path) {
  CheckPictureName(path);
  WriteWholeFile(path, EndsIn(path, ".png") ? AsPng(picture) : AsSvg(picture));
}

}  // namespace doppio::detail
