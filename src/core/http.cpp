#include "core/http.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <new>

#include <curl/curl.h>
#include <fmt/format.h>

#include "core/lower_case.hpp"
#include "core/pool.hpp"
#include "core/scope_exit.hpp"
#include "core/shared_library.hpp"
#include "core/trimmed.hpp"
#include "core/variables.hpp"
#include "zerohop/error.hpp"
#include "zerohop/version.hpp"

namespace zerohop::http {
namespace {

constexpr std::size_t kLongestRefusal = 4096;

SharedLibrary load_curl() {
  SharedLibrary library("libcurl.so.4");
  if (!library.is_loaded()) {
    throw Error("resource.library", fmt::format("libcurl did not load ({})", library.failure()),
                "install it; an ONNX model that you download yourself needs none");
  }
  library.function<decltype(&curl_global_init)>("curl_global_init")(CURL_GLOBAL_DEFAULT);
  return library;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a member.
#define ZEROHOP_CURL(name) \
  decltype(&curl_##name) name = library.function<decltype(&curl_##name)>("curl_" #name)
// NOLINTEND(bugprone-macro-parentheses)

/// Loaded on first use: it brings a dozen libraries that most runs have no need of.
struct Curl {
  SharedLibrary library = load_curl();
  ZEROHOP_CURL(easy_init);
  ZEROHOP_CURL(easy_cleanup);
  ZEROHOP_CURL(easy_strerror);
  ZEROHOP_CURL(multi_init);
  ZEROHOP_CURL(multi_cleanup);
  ZEROHOP_CURL(multi_add_handle);
  ZEROHOP_CURL(multi_remove_handle);
  ZEROHOP_CURL(multi_perform);
  ZEROHOP_CURL(multi_poll);
  ZEROHOP_CURL(multi_wakeup);
  ZEROHOP_CURL(multi_info_read);
  ZEROHOP_CURL(slist_append);
  ZEROHOP_CURL(slist_free_all);
  ZEROHOP_CURL(version_info);
  ZEROHOP_CURL(easy_setopt);
  ZEROHOP_CURL(easy_getinfo);
};

const Curl& curl() {
  static const Curl loaded;
  return loaded;
}

bool is_loopback(std::string_view url) {
  const std::string host = host_of(url) + ':';
  return host.starts_with("127.0.0.1:") || host.starts_with("localhost:") ||
         host.starts_with("[::1]:");
}

class Exchange {
 public:
  Exchange(const Request& request, const BodySink& sink) : stop_(request.stop), sink_(sink) {
    if (!handle_ || !waiter_) {
      throw std::bad_alloc();
    }
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_USERAGENT, fmt::format("zerohop/{}", version()).c_str());
    set(CURLOPT_NOBODY, sink ? 0L : 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_CONNECTTIMEOUT, long{request.timeout_seconds});
    set(CURLOPT_LOW_SPEED_TIME, long{request.timeout_seconds});
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_ERRORBUFFER, failure_words_.data());
    set(CURLOPT_HEADERFUNCTION, &deliver<&Exchange::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &deliver<&Exchange::take_body>);
    set(CURLOPT_WRITEDATA, this);
    set_if_any(CURLOPT_CAINFO,
               first_set({"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}));
    set_if_any(CURLOPT_CAPATH, first_set({"SSL_CERT_DIR"}));
    set_if_any(CURLOPT_NOPROXY, is_loopback(request.url) ? "*" : "");
    set_token(request.token);
    if (!request.content_type.empty()) {
      add_header("Content-Type: " + request.content_type);
      // Otherwise a large body waits a second for a go-ahead that few servers give.
      add_header("Expect:");
      set(CURLOPT_HTTPHEADER, headers_.get());
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size is set above.
      set(CURLOPT_POSTFIELDS, request.body.data());
    }
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  Reply perform() {
    const CURLcode result = refused_ != CURLE_OK ? refused_ : transfer();
    if (thrown_) {
      std::rethrow_exception(thrown_);
    }
    if (result != CURLE_OK) {
      reply_.failure =
          failure_words_[0] != '\0' ? failure_words_.data() : curl().easy_strerror(result);
    }
    const char* const next_url = get<const char*>(CURLINFO_REDIRECT_URL);
    reply_.next_url = next_url == nullptr ? "" : next_url;
    reply_.status = status();
    return reply_;
  }

 private:
  /// Unlike curl_easy_perform, it wakes at once for a stop.
  CURLcode transfer() {
    constexpr int kLongestWaitMs = 500;
    const Curl& api = curl();
    CURLM* const waiter = waiter_.get();
    if (api.multi_add_handle(waiter, handle_.get()) != CURLM_OK) {
      return CURLE_FAILED_INIT;
    }
    const ScopeExit remover([&] { api.multi_remove_handle(waiter, handle_.get()); });
    const std::stop_callback waker(stop_, [&] { api.multi_wakeup(waiter); });
    int count = 0;
    while (!stop_.stop_requested()) {
      if (api.multi_perform(waiter, &count) != CURLM_OK) {
        return CURLE_FAILED_INIT;
      }
      if (const CURLMsg* const end = api.multi_info_read(waiter, &count)) {
        return end->data.result;
      }
      api.multi_poll(waiter, nullptr, 0, kLongestWaitMs, nullptr);
    }
    throw Cancelled();
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    const CURLcode result = curl().easy_setopt(handle_.get(), option, value);
    refused_ = result != CURLE_OK ? result : refused_;
  }

  void set_if_any(CURLoption option, const std::string& text) {
    if (!text.empty()) {
      set(option, text.c_str());
    }
  }

  // One that was read from a file often ends in a newline, which would end its header.
  void set_token(std::string token) {
    std::erase_if(token, [](unsigned char letter) { return letter <= ' '; });
    if (!token.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, token.c_str());
    }
  }

  void add_header(const std::string& line) {
    curl_slist* const longer = curl().slist_append(headers_.get(), line.c_str());
    if (longer == nullptr) {
      throw std::bad_alloc();
    }
    if (!headers_) {
      headers_.reset(longer);
    }
  }

  template <class Value>
  Value get(CURLINFO what) const {
    Value value{};
    curl().easy_getinfo(handle_.get(), what, &value);
    return value;
  }

  int status() const { return static_cast<int>(get<long>(CURLINFO_RESPONSE_CODE)); }

  /// As libcurl's callback. No exception may pass through C, so it is kept for `perform`.
  template <void (Exchange::*Take)(std::string_view)>
  static std::size_t deliver(char* data, std::size_t /*unit*/, std::size_t size, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    try {
      (exchange.*Take)({data, size});
      return size;
    } catch (...) {
      exchange.thrown_ = std::current_exception();
      return 0;
    }
  }

  void take_header(std::string_view line) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) {
      return;
    }
    reply_.headers[lower_case(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
  }

  void take_body(std::string_view part) {
    if (status() == kOk) {
      sink_(part, std::max<std::int64_t>(get<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T), 0));
    } else {
      reply_.refusal += part.substr(0, kLongestRefusal - reply_.refusal.size());
    }
  }

  std::stop_token stop_;
  const BodySink& sink_;
  std::array<char, CURL_ERROR_SIZE> failure_words_{};
  /// For an option that this libcurl lacks.
  CURLcode refused_ = CURLE_OK;
  Reply reply_;
  std::exception_ptr thrown_;
  std::unique_ptr<curl_slist, decltype(Curl::slist_free_all)> headers_{nullptr,
                                                                       curl().slist_free_all};
  std::unique_ptr<CURL, decltype(Curl::easy_cleanup)> handle_{curl().easy_init(),
                                                              curl().easy_cleanup};
  std::unique_ptr<CURLM, decltype(Curl::multi_cleanup)> waiter_{curl().multi_init(),
                                                                curl().multi_cleanup};
};

}  // namespace

std::string Reply::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Reply exchange(const Request& request, const BodySink& sink) {
  return Exchange(request, sink).perform();
}

std::string curl_version_number() {
  return curl().version_info(CURLVERSION_FIRST)->version;
}

std::string_view origin_of(std::string_view url) {
  return url.substr(0, url.find_first_of("/?#", url.find("://") + 3));
}

std::string host_of(std::string_view url) {
  const std::string_view origin = origin_of(url);
  return std::string(origin.substr(origin.find_last_of("/@") + 1));
}

}  // namespace zerohop::http
