#include <cerrno>
#include <map>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <mosquitto.h>
#include <poll.h>

#include "core/shared_library.hpp"
#include "core/stopwatch.hpp"
#include "outputs/messages/link.hpp"

namespace zerohop {
namespace {

/// The least that libmosquitto takes. A broker that is silent for twice as long counts as gone.
constexpr int kKeepAliveSeconds = 5;
constexpr int kPlainPort = 1883;
constexpr int kTlsPort = 8883;

const SharedLibrary& library() {
  static const SharedLibrary shared = [] {
    SharedLibrary loaded("libmosquitto.so.1");
    if (loaded.is_loaded()) {
      loaded.function<decltype(&mosquitto_lib_init)>("mosquitto_lib_init")();
    }
    return loaded;
  }();
  return shared;
}

#define ZEROHOP_MOSQUITTO(name) library().function<decltype(&mosquitto_##name)>("mosquitto_" #name)

/// One connection. All of it runs on the calling thread.
class Session {
 public:
  Session(const Address& address, Outgoing& outgoing)
      : address_(address),
        outgoing_(outgoing),
        client_(ZEROHOP_MOSQUITTO(new)(nullptr, /*clean_session=*/true, this),
                ZEROHOP_MOSQUITTO(destroy)) {
    check(client_ ? MOSQ_ERR_SUCCESS : MOSQ_ERR_NOMEM);
    mosquitto* const client = client_.get();
    const bool has_tls = address.scheme == "mqtts";
    ZEROHOP_MOSQUITTO(connect_callback_set)(client, on_connect);
    ZEROHOP_MOSQUITTO(publish_callback_set)(client, on_publish);
    // Outgoing sets the limit.
    check(ZEROHOP_MOSQUITTO(max_inflight_messages_set)(client, 0));
    check(ZEROHOP_MOSQUITTO(int_option)(client, MOSQ_OPT_TCP_NODELAY, 1));
    if (has_tls) {
      check(ZEROHOP_MOSQUITTO(int_option)(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1));
    }
    if (!address.user.empty()) {
      check(ZEROHOP_MOSQUITTO(username_pw_set)(client, address.user.c_str(),
                                               address.password.c_str()));
    }
    check(ZEROHOP_MOSQUITTO(connect_async)(client, address.host().c_str(),
                                           address.port().value_or(has_tls ? kTlsPort : kPlainPort),
                                           kKeepAliveSeconds));
  }

  ~Session() { disconnect_(client_.get()); }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void deliver(const std::string& topic, const std::stop_token& stop) {
    constexpr int kBriefMilliseconds = 2;
    for (const Stopwatch clock; answer_ != 0 && !stop.stop_requested();) {
      exchange(50);
      check(clock.seconds() > kKeepAliveSeconds ? MOSQ_ERR_KEEPALIVE : MOSQ_ERR_SUCCESS);
    }
    if (answer_ == 0) {
      outgoing_.set_problem("");
    }
    while (!stop.stop_requested()) {
      while (const std::optional<Letter> letter = outgoing_.take()) {
        publish(topic, *letter);
      }
      if (numbers_.empty()) {
        outgoing_.await(std::chrono::milliseconds(250), stop);
      }
      exchange(numbers_.empty() ? 0 : kBriefMilliseconds);
    }
  }

 private:
  void publish(const std::string& topic, const Letter& letter) {
    constexpr int kAtLeastOnce = 1;
    const std::string full = fmt::format("{}/{}/{}", topic, path_part_for(letter.stream),
                                         letter.kind == Letter::Event ? "events" : "results");
    int id = 0;
    const int status =
        publish_(client_.get(), &id, full.c_str(), static_cast<int>(letter.text.size()),
                 letter.text.data(), kAtLeastOnce, /*retain=*/false);
    if (status == MOSQ_ERR_PAYLOAD_SIZE || status == MOSQ_ERR_OVERSIZE_PACKET) {
      outgoing_.give_up(letter.number, "a message is larger than the broker takes");
      return;
    }
    check(status);
    numbers_[id] = letter.number;
  }

  // mosquitto_loop would use select, which fails in a process of over a thousand descriptors.
  void exchange(int milliseconds) {
    mosquitto* const client = client_.get();
    const auto events = static_cast<short>(want_write_(client) ? POLLIN | POLLOUT : POLLIN);
    pollfd wanted{socket_(client), events, 0};
    poll(&wanted, 1, milliseconds);
    int status = read_(client, 1);
    if (status == MOSQ_ERR_SUCCESS && (wanted.revents & POLLOUT) != 0) {
      status = write_(client, 1);
    }
    status = status == MOSQ_ERR_SUCCESS ? keep_alive_(client) : status;
    if (answer_ > 0) {
      constexpr int kBadPassword = 4;
      const char* const reason = ZEROHOP_MOSQUITTO(connack_string)(answer_);
      throw answer_ < kBadPassword
          ? unreachable(address_, reason)
          : Error("io.denied", fmt::format("cannot send to '{}' ({})", address_.shown(), reason),
                  "check the user and the password");
    }
    check(status);
  }

  void check(int status) const {
    if (status != MOSQ_ERR_SUCCESS) {
      const int error = errno;
      throw unreachable(address_, status == MOSQ_ERR_ERRNO ? std::generic_category().message(error)
                                                           : ZEROHOP_MOSQUITTO(strerror)(status));
    }
  }

  static void on_connect(mosquitto* /*client*/, void* self, int answer) {
    static_cast<Session*>(self)->answer_ = answer;
  }

  static void on_publish(mosquitto* /*client*/, void* self, int id) {
    Session& session = *static_cast<Session*>(self);
    if (const auto entry = session.numbers_.extract(id)) {
      session.outgoing_.confirm(entry.mapped());
    }
  }

  const Address& address_;
  Outgoing& outgoing_;
  decltype(&mosquitto_publish) publish_ = ZEROHOP_MOSQUITTO(publish);
  decltype(&mosquitto_socket) socket_ = ZEROHOP_MOSQUITTO(socket);
  decltype(&mosquitto_want_write) want_write_ = ZEROHOP_MOSQUITTO(want_write);
  decltype(&mosquitto_loop_read) read_ = ZEROHOP_MOSQUITTO(loop_read);
  decltype(&mosquitto_loop_write) write_ = ZEROHOP_MOSQUITTO(loop_write);
  decltype(&mosquitto_loop_misc) keep_alive_ = ZEROHOP_MOSQUITTO(loop_misc);
  decltype(&mosquitto_disconnect) disconnect_ = ZEROHOP_MOSQUITTO(disconnect);
  /// The broker's to the request to connect: 0 accepts it.
  int answer_ = -1;
  /// Of the letters under way, by MQTT's ID.
  std::map<int, std::uint64_t> numbers_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
};

class MqttLink final : public MessageLink {
 public:
  explicit MqttLink(Address address) : address_(std::move(address)) {
    if (!library().is_loaded()) {
      throw Error("resource.library",
                  fmt::format("libmosquitto did not load ({})", library().failure()),
                  "install it, such as conda-forge's mosquitto");
    }
    topic_ = percent_decoded(address_.path);
    topic_.erase(topic_.find_last_not_of('/') + 1);
    topic_ = topic_.empty() ? "zerohop" : topic_.substr(1);
    if (ZEROHOP_MOSQUITTO(pub_topic_check2)(topic_.data(), topic_.size()) != MOSQ_ERR_SUCCESS ||
        ZEROHOP_MOSQUITTO(validate_utf8)(topic_.data(), static_cast<int>(topic_.size())) != 0) {
      throw address_.error("has a topic that cannot be published to", "use text without + or #");
    }
  }

  void deliver(Outgoing& outgoing, const std::stop_token& stop) override {
    Session(address_, outgoing).deliver(topic_, stop);
  }

 private:
  Address address_;
  std::string topic_;
};

}  // namespace

std::unique_ptr<MessageLink> make_mqtt_link(const Address& address) {
  return std::make_unique<MqttLink>(address);
}

}  // namespace zerohop
