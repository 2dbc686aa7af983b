#include <array>
#include <bit>
#include <ranges>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <librdkafka/rdkafka.h>

#include "core/shared_library.hpp"
#include "core/stopwatch.hpp"
#include "outputs/messages/link.hpp"

namespace zerohop {
namespace {

const SharedLibrary& library() {
  static const SharedLibrary shared("librdkafka.so.1");
  return shared;
}

#define ZEROHOP_KAFKA(name) library().function<decltype(&rd_kafka_##name)>("rd_kafka_" #name)

using Settings = std::unique_ptr<rd_kafka_conf_t, void (*)(rd_kafka_conf_t*)>;
using Words = std::array<char, 512>;

/// librdkafka connects again and repeats by itself, so one producer serves for as long as it can.
class KafkaLink final : public MessageLink {
 public:
  explicit KafkaLink(Address address)
      : address_(std::move(address)),
        topic_(address_.path.size() > 1 ? address_.path.substr(1) : "zerohop") {
    if (!library().is_loaded()) {
      throw Error("resource.library",
                  fmt::format("librdkafka did not load ({})", library().failure()),
                  "install it, such as conda-forge's");
    }
    if (path_part_for(topic_) != topic_) {
      throw address_.error("has a topic that Kafka refuses", "use letters, digits, . _ and -");
    }
    produce_ = ZEROHOP_KAFKA(producev);
    settings();
  }

  void deliver(Outgoing& outgoing, const std::stop_token& stop) override {
    outgoing_ = &outgoing;
    under_way_ = 0;
    fatal_.clear();
    Settings chosen = settings();
    Words reason{};
    const std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> producer(
        ZEROHOP_KAFKA(new)(RD_KAFKA_PRODUCER, chosen.get(), reason.data(), reason.size()),
        ZEROHOP_KAFKA(destroy));
    if (!producer) {
      throw unreachable(address_, reason.data());
    }
    // The producer has taken them.
    std::ignore = chosen.release();

    const auto poll = ZEROHOP_KAFKA(poll);
    while (!stop.stop_requested()) {
      while (std::optional<Letter> letter = outgoing.take()) {
        produce(*producer, *letter);
      }
      outgoing.await(std::chrono::milliseconds(under_way_ > 0 ? 10 : 250), stop);
      poll(producer.get(), 0);
      if (!fatal_.empty()) {
        throw unreachable(address_, fatal_);
      }
      // A broker that has frozen closes no connection, and reports no error for a long time.
      constexpr double kLongestSilence = 5;
      if (under_way_ > 0 && silence_.seconds() > kLongestSilence &&
          outgoing.stats().problem.empty()) {
        outgoing.set_problem(unreachable(address_, "no answer").what());
      }
    }
  }

 private:
  Settings settings() {
    Settings all(ZEROHOP_KAFKA(conf_new)(), ZEROHOP_KAFKA(conf_destroy));
    const auto set = [&](const std::string& key, const std::string& value) {
      Words unused{};
      // librdkafka's own words would quote the value, which may be a secret.
      if (ZEROHOP_KAFKA(conf_set)(all.get(), key.c_str(), value.c_str(), unused.data(),
                                  unused.size()) != RD_KAFKA_CONF_OK) {
        throw address_.error(fmt::format("has a setting '{}' that librdkafka refuses", key),
                             "see librdkafka's CONFIGURATION.md");
      }
    };
    set("bootstrap.servers", address_.authority);
    set("client.id", "zerohop");
    set("enable.idempotence", "true");
    set("message.timeout.ms", "0");
    set("reconnect.backoff.max.ms", "2000");
    if (!address_.user.empty()) {
      set("security.protocol", "sasl_plaintext");
      set("sasl.mechanism", "PLAIN");
      set("sasl.username", address_.user);
      set("sasl.password", address_.password);
    }
    for (const auto part : std::views::split(address_.query, '&')) {
      const std::string pair(part.begin(), part.end());
      const std::size_t equals = pair.find('=');
      set(pair.substr(0, equals), percent_decoded(pair.substr(equals + 1)));
    }
    ZEROHOP_KAFKA(conf_set_opaque)(all.get(), this);
    ZEROHOP_KAFKA(conf_set_dr_msg_cb)(all.get(), on_report);
    ZEROHOP_KAFKA(conf_set_error_cb)(all.get(), on_error);
    ZEROHOP_KAFKA(conf_set_log_cb)(all.get(),
                                   [](const rd_kafka_t*, int, const char*, const char*) {});
    return all;
  }

  // The stream's name is the key, so that each stream's messages keep their order.
  void produce(rd_kafka_t& producer, Letter& letter) {
    const rd_kafka_resp_err_t status =
        produce_(&producer, RD_KAFKA_VTYPE_TOPIC, topic_.c_str(), RD_KAFKA_VTYPE_MSGFLAGS,
                 RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, letter.stream.data(),
                 letter.stream.size(), RD_KAFKA_VTYPE_VALUE, letter.text.data(), letter.text.size(),
                 RD_KAFKA_VTYPE_OPAQUE, std::bit_cast<void*>(letter.number), RD_KAFKA_VTYPE_END);
    if (status == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
      outgoing_->give_up(letter.number, ZEROHOP_KAFKA(err2str)(status));
    } else if (status != RD_KAFKA_RESP_ERR_NO_ERROR) {
      throw unreachable(address_, ZEROHOP_KAFKA(err2str)(status));
    } else if (under_way_++ == 0) {
      silence_ = {};
    }
  }

  static void on_report(rd_kafka_t* /*producer*/, const rd_kafka_message_t* message, void* self) {
    KafkaLink& link = *static_cast<KafkaLink*>(self);
    const auto number = std::bit_cast<std::uint64_t>(message->_private);
    --link.under_way_;
    link.silence_ = {};
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      link.outgoing_->confirm(number);
      link.outgoing_->set_problem("");
    } else if (message->err == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
      link.outgoing_->give_up(number, ZEROHOP_KAFKA(err2str)(message->err));
    } else {
      // Such as a topic that does not exist yet. A new producer tries again.
      link.fatal_ = ZEROHOP_KAFKA(err2str)(message->err);
    }
  }

  static void on_error(rd_kafka_t* /*producer*/, int code, const char* reason, void* self) {
    KafkaLink& link = *static_cast<KafkaLink*>(self);
    if (code == RD_KAFKA_RESP_ERR__FATAL) {
      link.fatal_ = reason;
    } else if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN ||
               code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL) {
      const char* const words = ZEROHOP_KAFKA(err2str)(static_cast<rd_kafka_resp_err_t>(code));
      link.outgoing_->set_problem(unreachable(link.address_, words).what());
    }
  }

  Address address_;
  std::string topic_;
  decltype(&rd_kafka_producev) produce_ = nullptr;
  Outgoing* outgoing_ = nullptr;
  int under_way_ = 0;
  Stopwatch silence_;
  /// Why this producer can send no more.
  std::string fatal_;
};

}  // namespace

std::unique_ptr<MessageLink> make_kafka_link(const Address& address) {
  return std::make_unique<KafkaLink>(address);
}

}  // namespace zerohop
