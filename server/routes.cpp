#include "server/routes.hpp"

#include <charconv>
#include <ranges>
#include <system_error>
#include <thread>

// A hundred dashboards may return at once.
#define CPPHTTPLIB_LISTEN_BACKLOG 128
#include <fmt/format.h>
#include <httplib.h>
#include <nlohmann/json.hpp>

#include "server/assets.hpp"
#include "server/documents.hpp"
#include "server/metrics.hpp"
#include "server/status.hpp"

namespace zerohop::server {
namespace {

using namespace std::chrono_literals;
using httplib::DataSink;
using httplib::Request;
using httplib::Response;
using httplib::StatusCode;

constexpr const char* kJson = "application/json";
constexpr std::size_t kMostBodyBytes = 1 << 20;
/// Each feed holds a thread for as long as it is open. The rest are left for other requests.
constexpr int kMostFeeds = 64;
constexpr std::size_t kMostThreads = 192;
/// How soon a feed notices that its reader has gone, or that the server is closing.
constexpr auto kFeedPatience = 250ms;
constexpr auto kSnapshotPatience = 5s;

Refusal unavailable(const std::string& cause) {
  return {StatusCode::ServiceUnavailable_503, {"resource.busy", cause, "try again in a moment"}};
}

void refuse(Response& response, int status, const Error& error) {
  response.status = status;
  if (status == StatusCode::Unauthorized_401) {
    response.set_header("WWW-Authenticate", "Bearer");
  }
  response.set_content(error_json(error), kJson);
}

void answer_failure(const Request& /*request*/, Response& response, std::exception_ptr failure) {
  try {
    std::rethrow_exception(std::move(failure));
  } catch (const Refusal& refusal) {
    refuse(response, refusal.status(), refusal);
  } catch (const Error& error) {
    const bool is_ours = error.code() == "io.unwritable" || error.code().starts_with("resource.");
    refuse(response, is_ours ? StatusCode::InternalServerError_500 : StatusCode::BadRequest_400,
           error);
  } catch (const std::exception& error) {
    refuse(response, StatusCode::InternalServerError_500,
           {"internal.bug", error.what(), "this is a fault in zerohop, please report it"});
  }
}

template <class Number>
Number number_in(std::string_view text, const char* what) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || end != text.data() + text.size()) {
    throw Error("misconfig.request", fmt::format("{} is no whole number", what),
                "see /openapi.json for its form");
  }
  return number;
}

// A form in another site's page cannot send this type.
Json body_of(const Request& request) {
  if (!request.get_header_value("Content-Type").starts_with(kJson)) {
    throw Refusal(StatusCode::UnsupportedMediaType_415,
                  {"misconfig.request", "the body is not marked as JSON",
                   "send Content-Type: application/json"});
  }
  return parse_json(request.body);
}

Guard::Request guarded(const Request& request) {
  Guard::Request seen{.writes = request.method != "GET" && request.method != "HEAD",
                      .host = request.get_header_value("Host"),
                      .fetch_site = request.get_header_value("Sec-Fetch-Site"),
                      .authorization = request.get_header_value("Authorization")};
  if (request.has_header("Origin")) {
    seen.origin = request.get_header_value("Origin");
  }
  return seen;
}

}  // namespace

class HttpFront::Routes {
 public:
  explicit Routes(Station& station) : station_(station) {
    configure();
    add_open_routes();
    add_stream_routes();
    add(&httplib::Server::Get, "/api/events", &Routes::send_events);
    add(&httplib::Server::Get, "/api/previews", &Routes::send_previews);
    listen();
  }

  ~Routes() {
    station_.phase = Phase::Closing;
    http_.stop();
  }

  Routes(const Routes&) = delete;
  Routes& operator=(const Routes&) = delete;

  int port() const { return port_; }

 private:
  using Method = httplib::Server& (httplib::Server::*)(const std::string&,
                                                       httplib::Server::Handler);

  void configure() {
    http_.new_task_queue = [] { return new httplib::ThreadPool(4, kMostThreads, kMostThreads); };
    http_.set_payload_max_length(kMostBodyBytes);
    http_.set_tcp_nodelay(true);
    // Its own default would let two servers share a port.
    http_.set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    });
    http_.set_default_headers(
        {{"Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"},
         {"Cross-Origin-Resource-Policy", "same-origin"},
         {"X-Content-Type-Options", "nosniff"},
         {"Referrer-Policy", "same-origin"},
         {"Cache-Control", "no-store"}});
    http_.set_exception_handler(answer_failure);
    http_.set_error_handler([](const Request& /*request*/, Response& response) {
      if (response.body.empty()) {
        refuse(response, response.status,
               {"misconfig.request", httplib::status_message(response.status),
                "see /openapi.json for what the server answers"});
      }
    });
  }

  /// For a route that needs the token and the run. The guard is asked only once the body has been
  /// read, or the connection would take what is left of it for another request.
  template <class Handler>
  void add(Method method, const char* pattern, Handler handler) {
    (http_.*method)(pattern, [this, handler](const Request& request, Response& response) {
      const Guard::Request seen = guarded(request);
      station_.guard.check_sender(seen);
      station_.guard.check_token(seen);
      if (const Phase phase = station_.phase;
          phase == Phase::Starting || (seen.writes && phase != Phase::Running)) {
        throw unavailable(phase == Phase::Starting ? "the model is loading"
                                                   : "the server is stopping");
      }
      if constexpr (std::is_member_function_pointer_v<Handler>) {
        (this->*handler)(request, response);
      } else {
        handler(request, response);
      }
    });
  }

  void add_open_routes() {
    http_.Get("/healthz", [this](const Request& request, Response& response) {
      station_.guard.check_sender(guarded(request));
      response.set_content("ok\n", "text/plain");
    });
    http_.Get("/readyz", [this](const Request& request, Response& response) {
      station_.guard.check_sender(guarded(request));
      if (station_.phase != Phase::Running || station_.site.stats().stall) {
        throw unavailable("the server is starting, stopping or stalled");
      }
      response.set_content("ready\n", "text/plain");
    });
    http_.Get(R"(/([a-z]+\.[a-z]+)?)", [this](const Request& request, Response& response) {
      station_.guard.check_sender(guarded(request));
      const auto asset = find_asset(request.path == "/" ? "index.html" : request.path.substr(1));
      if (asset) {
        response.set_content(asset->text.data(), asset->text.size(), asset->type);
      } else {
        response.status = StatusCode::NotFound_404;
      }
    });
  }

  void add_stream_routes() {
    using Http = httplib::Server;
    add(&Http::Get, "/metrics", [this](const Request& /*request*/, Response& response) {
      response.set_content(metrics_text(station_), "text/plain; version=0.0.4; charset=utf-8");
    });
    add(&Http::Get, "/api/status", [this](const Request& /*request*/, Response& response) {
      response.set_content(status_json(station_), kJson);
    });
    add(&Http::Get, "/api/streams", [this](const Request& /*request*/, Response& response) {
      response.set_content(streams_json(station_), kJson);
    });
    add(&Http::Post, "/api/streams", [this](const Request& request, Response& response) {
      const std::string name = station_.site.add(read_stream(body_of(request)));
      response.status = StatusCode::Created_201;
      response.set_content(stream_json(station_, name), kJson);
    });
    add(&Http::Get, "/api/streams/(.+)/snapshot", &Routes::send_snapshot);
    add(&Http::Get, "/api/streams/(.+)/regions", &Routes::send_regions);
    add(&Http::Put, "/api/streams/(.+)/regions",
        [this](const Request& request, Response& response) {
          const std::string name = request.matches[1];
          station_.site.set_regions(name, read_regions(body_of(request), name));
          send_regions(request, response);
        });
    add(&Http::Get, "/api/streams/(.+)", [this](const Request& request, Response& response) {
      response.set_content(stream_json(station_, request.matches[1]), kJson);
    });
    add(&Http::Delete, "/api/streams/(.+)", [this](const Request& request, Response& response) {
      const StreamStats stream = station_.site.stream(request.matches[1]);
      station_.site.remove(stream.name);
      station_.monitor.forget(stream.id);
      response.status = StatusCode::NoContent_204;
    });
  }

  void send_regions(const Request& request, Response& response) {
    const std::string name = request.matches[1];
    response.set_content(json_text(write_regions(station_.site.regions_of(name), name)), kJson);
  }

  void send_snapshot(const Request& request, Response& response) {
    const auto end = std::chrono::steady_clock::now() + kSnapshotPatience;
    while (std::chrono::steady_clock::now() < end && station_.phase == Phase::Running) {
      // Each time, because a stream that was just added has no ID yet.
      const StreamStats stream = station_.site.stream(request.matches[1]);
      if (stream.state >= StreamState::Retrying) {
        break;
      }
      const auto pictures =
          Pictures::Watch(station_.snapshots, {stream.id}).next(2 * kFeedPatience);
      if (!pictures.empty()) {
        response.set_content(*pictures.front().jpeg, "image/jpeg");
        return;
      }
    }
    throw unavailable("the stream gives no frame");
  }

  /// Answers with what `next` gives, call after call, until the reader or the server goes.
  void start_feed(Response& response, const char* type, std::function<std::string()> next) {
    if (++feeds_ > kMostFeeds) {
      --feeds_;
      throw unavailable(fmt::format("{} feeds are open already", kMostFeeds));
    }
    // A proxy would otherwise hold it back.
    response.set_header("X-Accel-Buffering", "no");
    response.set_chunked_content_provider(
        type,
        [this, next = std::move(next)](std::size_t /*offset*/, DataSink& sink) {
          const std::string part = next();
          if (!part.empty() && !sink.write(part.data(), part.size())) {
            return false;
          }
          if (part.empty() && station_.phase == Phase::Closing) {
            sink.done();
          }
          return sink.is_writable();
        },
        [this](bool /*is_whole*/) { --feeds_; });
  }

  void send_events(const Request& request, Response& response) {
    const std::string given = request.get_header_value("Last-Event-ID");
    const std::uint64_t newest = station_.monitor.last_number();
    std::uint64_t last = given.empty() ? newest : number_in<std::uint64_t>(given, "Last-Event-ID");
    // That number is from before a restart.
    last = last > newest ? 0 : last;
    const std::string only = request.get_param_value("stream");
    start_feed(response, "text/event-stream", [this, last, only, silences = 0]() mutable {
      constexpr int kSilencesForComment = 60;
      std::string text = silences++ % kSilencesForComment == 0 ? ":\n\n" : "";
      for (const auto& notice :
           station_.monitor.events_after(last, text.empty() ? kFeedPatience : 0ms)) {
        last = notice.number;
        if (only.empty() || notice.stream == only) {
          text += fmt::format("id: {}\ndata: {}\n\n", notice.number, notice.json);
        }
      }
      return text;
    });
  }

  void send_previews(const Request& request, Response& response) {
    const std::string listed = request.get_param_value("ids");
    std::vector<int> streams;
    for (const auto part : std::views::split(listed, ',')) {
      streams.push_back(number_in<int>({part.begin(), part.end()}, "a stream's ID"));
    }
    if (streams.empty()) {
      throw Error("misconfig.request", "no stream is named", "add ?ids=0,1");
    }
    const auto watch = std::make_shared<Pictures::Watch>(station_.previews, std::move(streams));
    start_feed(response, "multipart/x-mixed-replace; boundary=zerohop", [watch] {
      std::string parts;
      for (const Pictures::Picture& picture : watch->next(kFeedPatience)) {
        parts += fmt::format(
            "--zerohop\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\nX-Stream: "
            "{}\r\n\r\n{}\r\n",
            picture.jpeg->size(), picture.stream, *picture.jpeg);
      }
      return parts;
    });
  }

  void listen() {
    const Endpoint& at = station_.options.listen;
    errno = EADDRNOTAVAIL;
    if (at.port == 0) {
      port_ = http_.bind_to_any_port(at.host);
    } else if (http_.bind_to_port(at.host, at.port)) {
      port_ = at.port;
    }
    if (port_ < 0) {
      const std::string reason = std::generic_category().message(errno);
      throw Error("resource.port", fmt::format("cannot listen on {} ({})", at.text(), reason),
                  "choose another place with --listen");
    }
    thread_ = std::jthread([this] { http_.listen_after_bind(); });
    http_.wait_until_ready();
  }

  Station& station_;
  httplib::Server http_;
  std::atomic<int> feeds_ = 0;
  int port_ = -1;
  std::jthread thread_;
};

HttpFront::HttpFront(Station& station) : routes_(std::make_unique<Routes>(station)) {}

HttpFront::~HttpFront() = default;

int HttpFront::port() const {
  return routes_->port();
}

}  // namespace zerohop::server
