// Draws a Picture as PNG with Cairo. That is loaded at first use, since it and the libraries that
// it needs would slow the start of every command.

#include <cairo.h>
#include <dlfcn.h>

#include <memory>

#include "base/check.h"
#include "base/loaded-function.h"
#include "io/plot/picture.h"

/// The function cairo_NAME, with the type that its header gives it.
#define DOPPIO_CAIRO(name) DOPPIO_LOADED_FUNCTION(cairo_##name, dlsym(Cairo(), "cairo_" #name))

namespace doppio::detail {
namespace {

void* Cairo() {
  static void* const kLibrary = dlopen("libcairo.so.2", RTLD_LAZY | RTLD_LOCAL);
  if (kLibrary == nullptr) Fail("a PNG needs Cairo; install libcairo2, or write an .svg file");
  return kLibrary;
}

void SetColour(cairo_t* canvas, uint32 rgb) {
  const auto channel = [rgb](int shift) { return (rgb >> shift & 255) / 255.0; };
  DOPPIO_CAIRO(set_source_rgb)(canvas, channel(16), channel(8), channel(0));
}

void Draw(cairo_t* canvas, const Picture::Box& box) {
  SetColour(canvas, box.rgb);
  DOPPIO_CAIRO(rectangle)(canvas, box.x, box.y, box.width, box.height);
  DOPPIO_CAIRO(fill)(canvas);
}

void Draw(cairo_t* canvas, const Picture::Line& line) {
  SetColour(canvas, line.rgb);
  DOPPIO_CAIRO(set_line_width)(canvas, line.width);
  DOPPIO_CAIRO(set_line_cap)(canvas, CAIRO_LINE_CAP_ROUND);
  DOPPIO_CAIRO(set_line_join)(canvas, CAIRO_LINE_JOIN_ROUND);
  for (const auto [x, y] : line.points) DOPPIO_CAIRO(line_to)(canvas, x, y);
  DOPPIO_CAIRO(stroke)(canvas);
}

void Draw(cairo_t* canvas, const Picture::Label& label) {
  const auto weight = label.is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL;
  SetColour(canvas, label.rgb);
  DOPPIO_CAIRO(select_font_face)(canvas, "sans-serif", CAIRO_FONT_SLANT_NORMAL, weight);
  DOPPIO_CAIRO(set_font_size)(canvas, Picture::kFontSize);
  cairo_text_extents_t size{};
  DOPPIO_CAIRO(text_extents)(canvas, label.text.c_str(), &size);
  const double left = label.at.x - size.x_advance * static_cast<int>(label.anchor) / 2;
  DOPPIO_CAIRO(move_to)(canvas, left, label.at.y);
  DOPPIO_CAIRO(show_text)(canvas, label.text.c_str());
}

/// Nothing may be thrown through Cairo.
cairo_status_t AppendToString(void* bytes, const unsigned char* data, unsigned size) try {
  static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(data), size);
  return CAIRO_STATUS_SUCCESS;
} catch (const std::bad_alloc&) {
  return CAIRO_STATUS_NO_MEMORY;
}

}  // namespace

std::string ToPng(const Picture& picture) {
  const std::shared_ptr<cairo_surface_t> surface(
      DOPPIO_CAIRO(image_surface_create)(CAIRO_FORMAT_RGB24, picture.width, picture.height),
      DOPPIO_CAIRO(surface_destroy));
  const std::shared_ptr<cairo_t> canvas(DOPPIO_CAIRO(create)(surface.get()), DOPPIO_CAIRO(destroy));
  Draw(canvas.get(), Picture::Box{0, 0, 1.0 * picture.width, 1.0 * picture.height, 0xFFFFFF});
  for (const Picture::Box& box : picture.boxes) Draw(canvas.get(), box);
  for (const Picture::Line& line : picture.lines) Draw(canvas.get(), line);
  for (const Picture::Label& label : picture.labels) Draw(canvas.get(), label);

  std::string bytes;
  cairo_status_t status = DOPPIO_CAIRO(status)(canvas.get());  // Of the first call that failed.
  if (status == CAIRO_STATUS_SUCCESS) {
    status = DOPPIO_CAIRO(surface_write_to_png_stream)(surface.get(), AppendToString, &bytes);
  }
  if (status == CAIRO_STATUS_SUCCESS) return bytes;
  Fail("cannot make a PNG: {}", DOPPIO_CAIRO(status_to_string)(status));
}

}  // namespace doppio::detail
