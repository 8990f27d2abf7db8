#include "io/plot/picture.h"

#include "base/check.h"
#include "base/text.h"
#include "io/stream/output.h"

namespace doppio::detail {
namespace {

std::string InFormatOf(const std::filesystem::path& path, const Picture& picture) {
  const std::string extension = LowerCase(path.extension().string());
  return WithLocation(path.string(), [&] {
    if (extension == ".svg") return ToSvg(picture, /*is_file=*/true);
    if (extension == ".png") return ToPng(picture);
    Fail("the name of a picture must end in .png or .svg");
  });
}

}  // namespace

void CheckPictureName(const std::filesystem::path& path) { InFormatOf(path, {1, 1, ""}); }

void WritePicture(const Picture& picture, const std::filesystem::path& path) {
  WriteWholeFile(path, InFormatOf(path, picture));
}

}  // namespace doppio::detail
