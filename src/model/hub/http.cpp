#include "model/hub/http.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <new>
#include <optional>

#include <curl/curl.h>
#include <fmt/format.h>

#include "core/lower_case.hpp"
#include "core/shared_library.hpp"
#include "zerohop/error.hpp"
#include "zerohop/version.hpp"

namespace zerohop::hub {
namespace {

constexpr int kMostRedirects = 10;

SharedLibrary load_curl() {
  SharedLibrary library("libcurl.so.4");
  if (!library.is_loaded()) {
    throw Error("resource.library", fmt::format("libcurl did not load ({})", library.failure()),
                "install it, or download the model yourself and give its path");
  }
  library.function<decltype(&curl_global_init)>("curl_global_init")(CURL_GLOBAL_DEFAULT);
  return library;
}

/// Loaded on first use: it brings a dozen libraries that most runs have no need of.
struct Curl {
  SharedLibrary library = load_curl();
  decltype(&curl_easy_init) open = library.function<decltype(open)>("curl_easy_init");
  decltype(&curl_easy_cleanup) close = library.function<decltype(close)>("curl_easy_cleanup");
  decltype(&curl_easy_setopt) set = library.function<decltype(set)>("curl_easy_setopt");
  decltype(&curl_easy_getinfo) get = library.function<decltype(get)>("curl_easy_getinfo");
  decltype(&curl_easy_perform) perform = library.function<decltype(perform)>("curl_easy_perform");
  decltype(&curl_easy_strerror) words = library.function<decltype(words)>("curl_easy_strerror");
};

const Curl& curl() {
  static const Curl loaded;
  return loaded;
}

/// A URL up to its path, such as `https://huggingface.co`.
std::string_view origin_of(std::string_view url) {
  return url.substr(0, url.find_first_of("/?#", url.find("://") + 3));
}

std::string host_of(std::string_view url) {
  const std::string_view origin = origin_of(url);
  return std::string(origin.substr(origin.find_last_of("/@") + 1));
}

Error network_error(std::string_view url, std::string_view what) {
  return {"io.network", fmt::format("the download from {} failed ({})", host_of(url), what),
          "check the connection, and any proxy or HF_ENDPOINT, and try again"};
}

/// One request and its answer. With an empty sink it asks for the headers alone.
class Exchange {
 public:
  Exchange(const Environment& environment, const std::string& url, const BodySink& sink)
      : url_(url), sink_(sink) {
    if (!handle_) {
      throw std::bad_alloc();
    }
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_USERAGENT, fmt::format("zerohop/{}", version()).c_str());
    set(CURLOPT_NOBODY, sink ? 0L : 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_CONNECTTIMEOUT, long{environment.timeout_seconds});
    set(CURLOPT_LOW_SPEED_TIME, long{environment.timeout_seconds});
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_ERRORBUFFER, failure_words_.data());
    set(CURLOPT_HEADERFUNCTION, &deliver<&Exchange::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &deliver<&Exchange::take_body>);
    set(CURLOPT_WRITEDATA, this);
    if (!environment.certificate_file.empty()) {
      set(CURLOPT_CAINFO, environment.certificate_file.c_str());
    }
    if (!environment.certificate_folder.empty()) {
      set(CURLOPT_CAPATH, environment.certificate_folder.c_str());
    }
    if (!environment.token.empty() && origin_of(url) == origin_of(environment.endpoint)) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, environment.token.c_str());
    }
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  Response perform() {
    const CURLcode result = curl().perform(handle_.get());
    if (thrown_) {
      std::rethrow_exception(thrown_);
    }
    if (result != CURLE_OK) {
      throw network_error(url_,
                          failure_words_[0] != '\0' ? failure_words_.data() : curl().words(result));
    }
    return {status(), host_of(url_), headers_};
  }

  /// Where a redirect leads; else empty.
  std::string next_url() const {
    const char* const url = get<const char*>(CURLINFO_REDIRECT_URL);
    return url == nullptr ? "" : url;
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode result = curl().set(handle_.get(), option, value); result != CURLE_OK) {
      throw network_error(url_, curl().words(result));
    }
  }

  template <class Value>
  Value get(CURLINFO what) const {
    Value value{};
    curl().get(handle_.get(), what, &value);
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
    constexpr std::string_view kSpaces = " \t\r\n";
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) {
      return;
    }
    const std::string name = lower_case(line.substr(0, colon));
    std::string value(line.substr(colon + 1));
    value.erase(0, value.find_first_not_of(kSpaces));
    value.erase(value.find_last_not_of(kSpaces) + 1);
    headers_[name] = value;
  }

  void take_body(std::string_view part) {
    if (status() == kStatusOk) {
      sink_(part, std::max<std::int64_t>(get<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T), 0));
    }
  }

  std::string url_;
  const BodySink& sink_;
  std::array<char, CURL_ERROR_SIZE> failure_words_{};
  std::map<std::string, std::string> headers_;
  std::exception_ptr thrown_;
  std::unique_ptr<CURL, decltype(Curl::close)> handle_{curl().open(), curl().close};
};

bool is_secure(std::string_view url) {
  return url.starts_with("https://");
}

bool is_web(std::string_view url) {
  return is_secure(url) || url.starts_with("http://");
}

Response follow(const Environment& environment, const std::string& path, const BodySink& sink,
                const std::optional<std::string>& last_header) {
  if (!is_web(environment.endpoint)) {
    throw Error("misconfig.option", "HF_ENDPOINT is no web address", "begin it with https://");
  }
  std::string url = environment.endpoint + path;
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    Exchange exchange(environment, url, sink);
    Response response = exchange.perform();
    const std::string next = exchange.next_url();
    if (next.empty() || (last_header && response.headers.contains(*last_header))) {
      return response;
    }
    if (is_secure(url) ? !is_secure(next) : !is_web(next)) {
      throw network_error(url, "it redirects to a protocol that is less safe");
    }
    url = next;
  }
  throw network_error(url, "it redirects too often");
}

}  // namespace

std::string Response::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string curl_version_number() {
  const auto describe = curl().library.function<decltype(&curl_version_info)>("curl_version_info");
  return describe(CURLVERSION_FIRST)->version;
}

Response http_get(const Environment& environment, const std::string& path, const BodySink& sink) {
  return follow(environment, path, sink, std::nullopt);
}

Response http_head(const Environment& environment, const std::string& path,
                   const std::string& wanted) {
  return follow(environment, path, {}, wanted);
}

}  // namespace zerohop::hub
