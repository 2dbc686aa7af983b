#include "core/address.hpp"

#include <random>

#include "support/checks.hpp"
#include "zerohop/live.hpp"

namespace zerohop::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(Address, KnowsItsParts) {
  const Address address = Address::parse("RTSP://me%40home:p%2Fw@[::1]:8554/a/b?channel=1");
  EXPECT_EQ(address.scheme, "rtsp");
  EXPECT_EQ(address.user, "me@home");
  EXPECT_EQ(address.password, "p/w");
  EXPECT_EQ(address.host(), "::1");
  EXPECT_EQ(address.port(), 8554);
  EXPECT_EQ(address.path, "/a/b");
  EXPECT_EQ(address.secret_text(), "rtsp://me%40home:p%2Fw@[::1]:8554/a/b?channel=1");
}

TEST(Address, TakesAnAtSignInAPathForNoPassword) {
  for (const char* text : {"http://cdn.test/a@2x.mp4", "http://cdn.test:80/a@2x.mp4",
                           "http://localhost:80/a@2x.mp4", "http://[::1]/a@2x.mp4"}) {
    EXPECT_EQ(Address::parse(text).secret_text(), text);
  }
  EXPECT_EQ(Address::parse("rtsp://admin:123/x@camera/main").password, "123/x");
}

TEST(Address, KeepsAnyPasswordAndShowsNone) {
  constexpr std::string_view kAwkward = "@#/:?&= '\"[]1.\\";
  std::mt19937 random(0);
  for (int round = 0; round < 2000; ++round) {
    std::string password;
    for (unsigned left = 1 + random() % 8; left > 0; --left) {
      password += random() % 3 == 0 ? 'Z' : kAwkward[random() % kAwkward.size()];
    }
    const std::string text = "rtsp://admin:" + password + "@camera:554/main";
    SCOPED_TRACE(text);
    const Address address = Address::parse(text);
    ASSERT_EQ(address.password, password);
    ASSERT_EQ(Address::parse(address.secret_text()).password, password);
    ASSERT_EQ(address.shown(), "rtsp://admin:***@camera:554/main");
    ASSERT_EQ(without_passwords("cannot read '" + text + "' (gone)"),
              "cannot read 'rtsp://admin:***@camera:554/main' (gone)");
    ASSERT_THAT(without_passwords(std::string(text).append(" ").append(text)), Not(HasSubstr("Z")));
  }
}

TEST(Address, TakesAnAtSignInASecretValueForPartOfIt) {
  for (const std::string start : {"camera", "camera:554", "10.0.0.5:554", "[::1]", "me@camera"}) {
    for (const std::string key :
         {"/video.cgi?user=me&password=", "/user=me&pwd=", "?sasl.password="}) {
      const std::string before = std::string("rtsp://").append(start).append(key);
      EXPECT_EQ(without_passwords(before + "Top@Secret&x=1"), before + "***&x=1");
      EXPECT_EQ(Address::parse(before + "Top@Secret").secret_text(), before + "Top@Secret");
    }
  }
  EXPECT_EQ(without_passwords("rtsp://me:a@b@camera/?key=c@d"), "rtsp://me:***@camera/?key=***");
  EXPECT_EQ(without_passwords("rtsp://me:key=a@camera/"), "rtsp://me:***@camera/");
}

TEST(Address, HidesTokensAndLeavesOtherTextAlone) {
  EXPECT_EQ(without_passwords("rtsp://camera/user=me&password=abc&channel=1"),
            "rtsp://camera/user=me&password=***&channel=1");
  EXPECT_EQ(without_passwords("https://cdn.test/a.m3u8?Access_Token=abc"),
            "https://cdn.test/a.m3u8?Access_Token=***");
  EXPECT_EQ(without_passwords("'rtsp://one/?key=a'b' and rtsp://me:pw@two/"),
            "'rtsp://one/?key=***' and rtsp://me:***@two/");
  for (const char* text : {"a:b@c", "hf://owner/model@main/x.onnx", "rtsp://me@camera:554/a",
                           "kafka://one:9092,two:9092/topic", "use rtsp:// or http://, please"}) {
    EXPECT_EQ(without_passwords(text), text);
  }
}

}  // namespace
}  // namespace zerohop::testing
