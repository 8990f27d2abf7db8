#include "io/plot/axes.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using detail::AxisRange;
using detail::Picture;

std::vector<std::string> YTicks(const AxisRange& range) {
  Picture picture{100, 100, ""};
  detail::Axes(&picture, {0, 0, 100, 100}, range, range, "title").AddYTicks(/*grid=*/false);
  std::vector<std::string> ticks;
  for (size_t i = 1; i < picture.labels.size(); ++i) ticks.push_back(picture.labels[i].text);
  return ticks;
}

TEST(Plot, TicksAreRoundNumbers) {
  using testing::ElementsAre;
  EXPECT_THAT(YTicks(AxisRange::Exact(0, 47)), ElementsAre("0", "10", "20", "30", "40"));
  EXPECT_THAT(YTicks(AxisRange::Rounded(-0.27, -0.01)), ElementsAre("-0.3", "-0.2", "-0.1", "0"));
  EXPECT_THAT(YTicks(AxisRange::Rounded(0, 0.001F)), ElementsAre("0", "0.0005", "0.001"));
  EXPECT_THAT(YTicks(AxisRange::Rounded(1, 1)), ElementsAre("1", "1.0002"));
}

TEST(Plot, CellsOfOneColourInARowAreOneBox) {
  Picture picture{100, 100, ""};
  detail::Axes axes(&picture, {10, 20, 30, 40}, AxisRange::Exact(0, 3), AxisRange::Exact(0, 2), "");
  for (int32 x = 0; x < 3; ++x) axes.Fill({1.0 * x, 0}, {x + 1.0, 1}, x < 2 ? 1 : 2);
  using testing::FieldsAre;
  EXPECT_THAT(picture.boxes,
              testing::ElementsAre(FieldsAre(10, 40, 20, 20, 1U), FieldsAre(30, 40, 10, 20, 2U)));
}

TEST(Plot, LabelsKeepTheirLettersInBothFormats) {
  const auto with = [](const std::string& text) {
    return Picture{.width = 60, .height = 20, .title = text, .labels = {{{2, 15}, text}}};
  };
  EXPECT_THAT(ToSvg(with("<Hz>"), /*is_file=*/true),
              testing::AllOf(testing::HasSubstr(">&#60;Hz&#62;</text>"),
                             testing::Not(testing::HasSubstr("<Hz>"))));
  EXPECT_EQ(ToPng(with("Hz")), ToPng(with("Hz")));
  EXPECT_NE(ToPng(with("Hz")), ToPng(with("HZ")));
  EXPECT_NE(ToPng(with("µ")), ToPng(with("")));
}

}  // namespace
}  // namespace doppio::test
