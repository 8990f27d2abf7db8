#include "io/text/text-file.h"

#include "io/stream/files.h"
#include "io/stream/output.h"
#include "io/text/keyed-file.h"
#include "support/encoded.h"

namespace doppio::test {
namespace {

using namespace std::string_literals;
using detail::KeyedFile;

class TextFile : public Test {
 protected:
  std::string Pairs(std::string_view contents) const {
    const auto file = KeyedFile::OfNames(WriteFile("list", contents), &utterances_);
    std::string pairs;
    for (const auto& [key, entry] : file.Entries()) pairs += key + "=" + entry.values[0] + "|";
    return pairs;
  }

  const KeyedFile utterances_ =
      KeyedFile::OfNames(WriteFile("utterances", "a 1\nb 1\n\"c,d\" 1\n"), nullptr);
};

TEST_F(TextFile, ReadsAsPeopleSave) {
  for (const char* contents :
       {"a 1\nb x y\n", "a 1\r\nb x y\r\n", "a 1\rb x y", "\uFEFFa\t1\n\n  b \t x y  \n\n",
        "# title\nb x y\na 1", "a,1\n,\nb,x y,\n", "a;1\nb;x y\n", "a, 1\nb, x y\n",
        "\"a\",\"1\"\n\"b\",\"x y\"\n", "utterance,label\nb,x y\na,1\n",
        "My labels, of May\n\nFile name\tClass\na\t1\nb\tx y\n", "b|x y\na|1\n",
        "a,1\n\"\n\",\nb,x y\n", "Label,utt_id\n1,a\nx y,b\n"}) {
    EXPECT_EQ(Pairs(contents), "a=1|b=x y|") << contents;
  }
  EXPECT_EQ(Pairs("c,d 1\ne,f 2,3\n"), "c,d=1|e,f=2,3|");
  EXPECT_EQ(Pairs(Gzipped(WriteFile("one", "a 1\n")) + Gzipped(WriteFile("two", "b 2\n"))),
            "a=1|b=2|");
  EXPECT_EQ(Pairs("a cafe\u0301\nb caf\u00E9\n"), "a=café|b=café|");
}

TEST_F(TextFile, AHeaderOrdersTheColumnsOfSegments) {
  const auto values = [&](const char* contents) {
    return KeyedFile::OfSegments(WriteFile("segments", contents)).Entries().at("u").values;
  };
  for (const char* contents :
       {"u;r;0,5;1,250\n", "recording,utterance,start,end\nr,u,0.5,1.250\n",
        "segment_id start_time end_time recording_id\nu 0.5 1.250 r\n",
        "end,start,recording,utterance\n1.250,0.5,r,u\n", "name,source,t0,t1\nu,r,0.5,1.250\n"}) {
    EXPECT_THAT(values(contents), testing::ElementsAre("r", "0.5", "1.250")) << contents;
  }
  EXPECT_ERROR(values("utt rec start duration\nu r 0.5 2\n"), "segments:1: column 4 is a duration");
}

TEST_F(TextFile, ErrorsNameTheLine) {
  EXPECT_ERROR(Pairs("a 1\r\n\r\nb\r\n"), "list:3: expected a key and a value");
  EXPECT_ERROR(Pairs("a 1\na 2\n"), "list:2: 'a' is on line 1 too");
  EXPECT_ERROR(Pairs("\xFF\xFE"
                     "a\0"s),
               "list:1: it is UTF-16 text");
  EXPECT_ERROR(Pairs(std::string((16 << 20) + 1, 'a')), "list:1: the line is longer than");
  EXPECT_ERROR(Pairs("a 1\nb caf\xE9\n"), R"(list:2: 'b caf\xe9' is not UTF-8)");
  EXPECT_ERROR(Pairs("a,1,s\nb,2,s\n"), "list:1: has 's' in column 3");
  EXPECT_ERROR(Pairs("a\t1\ts\nb\t2\ts\n"), "list:1: has 's' in column 3");
  EXPECT_ERROR(Pairs("a,1\nb,2\"\n"), "list:2: has a stray quote");
  EXPECT_ERROR(Pairs("a,\"1\nb,2\nc,3\"\n"), "list:1: a quote is not closed");
  EXPECT_ERROR(Pairs(Gzipped(WriteFile("one", "a 1\n")).substr(0, 20)),
               "the gzip data are cut short");
  EXPECT_ERROR(KeyedFile::OfSegments(Dir() / "absent"), "absent: No such file");
  EXPECT_ERROR(KeyedFile::OfSegments(Dir()), "is a directory");
}

TEST_F(TextFile, LinesMayCrossAnyBuffer) {
  for (const size_t length : {0, 1, 4095, 4096, 4097, 32767, 32768, 70000}) {
    const std::string text(length, 'x');
    detail::Input in(WriteFile("lines", fmt::format("{0}\r\n{0}\r{0}y\n{0}yz", text)));
    std::string line;
    for (const std::string& expected : {text, text, text + "y"}) {
      in.ReadLine(length + 1, &line);
      EXPECT_EQ(line, expected);
    }
    EXPECT_ERROR(in.ReadLine(length + 1, &line), "the line is longer than");
  }
}

TEST_F(TextFile, AnOutputAppearsOnlyWhenClosed) {
  const fs::path path = WriteFile("out", "old");
  {
    detail::OutputSet abandoned;
    abandoned.Add(path, "half");
    abandoned.Finish();
  }
  EXPECT_EQ(ReadFile(path), "old");
  fs::create_symlink(path, Dir() / "link");
  detail::WriteWholeFile(Dir() / "link", "followed");
  detail::WriteWholeFile(Dir() / "link", "replaced", detail::Output::kDurable);
  EXPECT_EQ(ReadFile(path), "followed");
  EXPECT_EQ(ReadFile(Dir() / "link"), "replaced");
  EXPECT_EQ(std::distance(fs::directory_iterator(Dir()), {}), 3);  // With utterances.
  EXPECT_ERROR(detail::WriteWholeFile("/dev/full", "x"), "cannot write /dev/full: No space left");
}

}  // namespace
}  // namespace doppio::test
