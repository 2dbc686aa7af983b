#include <algorithm>
#include <random>

#include "media/container/timeline.hpp"
#include "media/cutting/nal_syntax.hpp"
#include "media/jpeg_markers.hpp"
#include "media/stills/image_files.hpp"
#include "model/labels.hpp"
#include "outputs/mot_text.hpp"
#include "outputs/stream_names.hpp"
#include "outputs/text.hpp"
#include "support/checks.hpp"

namespace zerohop::testing {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::Optional;

template <class Append, class... Arguments>
std::string text_of(const Append& append, const Arguments&... arguments) {
  std::string out;
  append(out, arguments...);
  return out;
}

TEST(Text, NumbersAreShortAndAlwaysValid) {
  EXPECT_EQ(text_of(append_decimal, 20.0, 2), "20.0");
  EXPECT_EQ(text_of(append_decimal, 100.456, 2), "100.46");
  EXPECT_EQ(text_of(append_decimal, -0.001, 2), "0.0");
  EXPECT_EQ(text_of(append_decimal, std::nan(""), 2), "0.0");
}

TEST(Text, JsonStringsAreValidWhateverTheBytes) {
  EXPECT_EQ(text_of(append_json_string, "a\"\\\n\x01 é😀"), "\"a\\\"\\\\\\u000a\\u0001 é😀\"");
  // A stray byte, a cut sequence, an overlong slash and a surrogate.
  EXPECT_EQ(text_of(append_json_string, "\xFF-\xC3-\xC0\xAF-\xED\xA0\x80"), "\"�-�-��-���\"");
}

TEST(Text, CsvFieldsStayText) {
  EXPECT_EQ(text_of(append_csv_field, "car"), "car");
  EXPECT_EQ(text_of(append_csv_field, "a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(text_of(append_csv_field, "=SUM(1,2)"), "\"'=SUM(1,2)\"");
  EXPECT_EQ(text_of(append_csv_field, "@x"), "'@x");
}

TEST(Labels, AreReadFromPythonAndJson) {
  EXPECT_THAT(parse_names(R"({0: 'a, b', 1: "it's", 2: '\'"\\\xe9\u732b', 3: 7})"),
              Optional(ElementsAre("a, b", "it's", "'\"\\é猫", "7")));
  EXPECT_THAT(parse_names(R"({"0":"cat","1":"猫"})"), Optional(ElementsAre("cat", "猫")));
  EXPECT_THAT(parse_names("['cat', 'a: b']"), Optional(ElementsAre("cat", "a: b")));
  for (const char* bad : {"", "{}", "[]", "['a'}", "{1: 'a'}", "{0: 'a", "{0: 'a'", "{0: '\\u12"}) {
    EXPECT_EQ(parse_names(bad), std::nullopt) << bad;
  }
}

TEST(Labels, CocosSparseIdsLeadToItsNames) {
  const std::vector<int> ids = coco_dense_ids();
  EXPECT_EQ(coco_labels()[ids[1]], "person");
  EXPECT_EQ(coco_labels()[ids[44]], "bottle");
  EXPECT_EQ(coco_labels()[ids[67]], "dining table");
  EXPECT_EQ(coco_labels()[ids[90]], "toothbrush");
}

TEST(MotText, GivesTheSameRowsHoweverItWasSaved) {
  const Object object{{10.5F, 20, 40.5F, 60}, 0.75F};
  for (const char* text :
       {"2,-1,10.5,20,30,40,0.75", "\uFEFF2,-1,10.5,20,30,40,0.75,-1,-1,-1\r\n\r\n",
        "My run\n\nframe,id,x,y,w,h,score\n2,,10.5,20,30,40,.75\n,,,,,,\n",
        "2;-1;10,5;20;30;40;0,75\r", "2\t-1\t10.5\t20\t30\t40\t7.5e-1\n",
        "# note\n  2.0  -1 10.5 20 30 40 0.75 \n", R"("2", "-1", "10.5", 20, +30, 40, 0.75)"}) {
    const std::vector<MotRow> rows = parse_mot_text(text, "det.txt");
    ASSERT_EQ(rows.size(), 1) << text;
    EXPECT_EQ(rows[0].frame, 2) << text;
    EXPECT_EQ(rows[0].object, object) << text;
  }
}

TEST(MotText, NamesTheLineThatIsWrong) {
  const auto parsing = [](const std::string& second_line) {
    return [=] { parse_mot_text("1,-1,1,2,3,4,0.5\n" + second_line, "det.txt"); };
  };
  EXPECT_THAT(parsing("2,-1,1,2,3"), fails_with("io.bad_text", "line 2 of 'det.txt' has 5 of"));
  EXPECT_THAT(parsing("2,-1,1,2,wide,4,0.5"), fails_with("io.bad_text", "'wide' as its width"));
  EXPECT_THAT(parsing("2,-1,1,2,3,4,nan"), fails_with("io.bad_text", "'nan' as its score"));
  EXPECT_THAT(parsing(R"(2,-1,"1,697",2,3,4,0.5)"),
              fails_with("io.bad_text", "'1,697' as its left"));
  EXPECT_THAT(parsing("0,-1,1,2,3,4,0.5"), fails_with("io.bad_text", "count from 1"));
  EXPECT_THAT(parsing("2\0,"s), fails_with("io.bad_text", "UTF-8"));
  EXPECT_THAT([] { parse_mot_text("Dear diary,\n", "det.txt"); }, fails_with("io.bad_text"));
}

TEST(ImageFiles, SortNaturally) {
  const std::vector<std::string> sorted{
      "a", "a01", "a1", "a2", "a2b", "a10", "a99999999999999999999999", "b"};
  std::vector<std::string> shuffled = sorted;
  std::ranges::shuffle(shuffled, std::mt19937(1));
  std::ranges::sort(shuffled, naturally_before);
  EXPECT_EQ(shuffled, sorted);
}

TEST(JpegMarkers, TellHowFarACutFileGoes) {
  const std::string exif =
      "\xFF\xD8\xFF\xE1\x00\x1E"
      "Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0"s;
  // A thumbnail's end marker, a stray byte and a fill byte come before the scan.
  const std::string head = exif + "\xFF\xE2\x00\x04\xFF\xD9!\xFF\xFF\xDA\x00\x02"s;
  const std::string whole = head + "pixels\xFF\xD9";
  for (std::size_t length = 0; length <= whole.size(); ++length) {
    const JpegMarkers markers = JpegMarkers::of(whole.substr(0, length));
    EXPECT_EQ(markers.orientation.transpose, length >= exif.size() - 2) << length;
    EXPECT_EQ(markers.has_start, length > head.size()) << length;
    EXPECT_EQ(markers.has_end, length == whole.size()) << length;
  }
}

// The starts of sets that x264 wrote.
TEST(H264, TellsMonochromeSequences) {
  const auto says_so = [](const std::vector<std::uint8_t>& unit) {
    return says_monochrome_in_h264(unit);
  };
  EXPECT_TRUE(says_so({0x67, 0x64, 0x00, 0x0D, 0xF3, 0x65, 0x05}));
  EXPECT_FALSE(says_so({0x67, 0x64, 0x00, 0x0D, 0xAC, 0xD9, 0x41}));
  EXPECT_FALSE(says_so({0x67, 0x42, 0xC0, 0x0D, 0xD9, 0x01, 0x41}));
}

TEST(Timeline, StartsAtZeroAndOnlyRises) {
  Timeline timeline({.fps = 10, .ticks_per_second = 1000});
  std::vector<double> times;
  for (const std::optional<std::int64_t>& ticks : std::vector<std::optional<std::int64_t>>{
           9000, 9250, 9250, 9300, 9400, std::nullopt, 0, 100}) {
    times.push_back(timeline.next(ticks));
  }
  EXPECT_THAT(times, ElementsAre(0, 0.25, 0.35, 0.351, 0.4, 0.5, 0.6, 0.7));
}

TEST(StreamNames, NeverClash) {
  std::vector<std::shared_ptr<const Stream>> streams;
  for (const char* source : {"x/a.mp4", "y/a.avi", "a-1.mp4", "b.v2.mp4", "...mp4"}) {
    streams.push_back(std::make_shared<Stream>(Stream{.source = source}));
  }
  EXPECT_THAT(stream_names(streams), ElementsAre("a-0", "a-1-1", "a-1-2", "b.v2", "stream"));
}

}  // namespace
}  // namespace zerohop::testing
