#include "model/hub/client.hpp"

#include <functional>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "model/hub/checksum.hpp"
#include "model/hub/http.hpp"

namespace zerohop::hub {
namespace {

constexpr std::size_t kLargestListing = std::size_t{64} << 20;
/// The checksum of a file that lies elsewhere, in the redirect that leads to it.
constexpr const char* kLinkedChecksum = "x-linked-etag";
constexpr int kStatusUnauthorised = 401;
constexpr int kStatusForbidden = 403;
constexpr int kStatusNotFound = 404;

bool is_hash(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

Error strange_answer(const Name& name, std::string_view fault) {
  return {"io.network", fmt::format("the server's answer for '{}' {}", name.text, fault),
          "check that HF_ENDPOINT and any proxy lead to Hugging Face or a mirror of it"};
}

Error not_found(const Name& name, const Response& response) {
  const std::string reason = response.header("x-error-code");
  std::string missing = "nothing by that name";
  if (reason == "RepoNotFound") {
    missing = "no such repository";
  } else if (reason == "RevisionNotFound") {
    missing = fmt::format("no revision '{}'", name.revision);
  } else if (!name.file.empty()) {
    missing = fmt::format("no file '{}'", name.file);
  }
  return {"io.not_found", fmt::format("for '{}', {} has {}", name.text, response.host, missing),
          "check the name"};
}

Error denied(const Environment& environment, const Name& name, const Response& response) {
  // The Hub does not tell a stranger whether a repository is private or missing.
  const bool gated = response.header("x-error-code") == "GatedRepo";
  return {"io.denied",
          fmt::format("{} refuses '{}' (status {}), which is {}", response.host, name.text,
                      response.status, gated ? "gated" : "private or does not exist"),
          fmt::format("{}, and {} a token that may read it",
                      gated ? "accept its terms on its page" : "check the name",
                      environment.token.empty() ? "set HF_TOKEN to" : "check that HF_TOKEN is")};
}

/// The server's own words are never shown: they could echo the token.
void require_success(const Environment& environment, const Name& name, const Response& response) {
  if (response.status == kStatusNotFound) {
    throw not_found(name, response);
  }
  if (response.status == kStatusUnauthorised || response.status == kStatusForbidden) {
    throw denied(environment, name, response);
  }
  if (response.status != http::kOk) {
    throw Error(
        "io.network",
        fmt::format("{} answers status {} for '{}'", response.host, response.status, name.text),
        "try again later");
  }
}

std::string path_of(const Name& name, const std::string& revision) {
  return fmt::format("/{}/resolve/{}/{}", name.repository, escaped(revision),
                     escaped(name.file, "/"));
}

std::string checksum_in(std::string tag) {
  tag.erase(0, tag.starts_with("W/") ? 2 : 0);
  std::erase(tag, '"');
  return tag;
}

void verify(const Name& name, const std::filesystem::path& file, const std::string& expected) {
  const std::string seen =
      expected.size() == kSha256Digits ? sha256_of(file) : git_blob_id_of(file);
  if (seen != expected) {
    throw Error("io.checksum",
                fmt::format("'{}' of {} came with checksum {}, but should have {}", name.file,
                            name.repository, seen, expected),
                "try again; if it stays so, a proxy or mirror alters it");
  }
}

}  // namespace

std::vector<std::string> list_files(const Environment& environment, const Name& name) {
  std::string text;
  const auto append = [&](std::string_view part, std::int64_t /*total*/) {
    if (text.append(part).size() > kLargestListing) {
      throw strange_answer(name, "is too long");
    }
  };
  const std::string path =
      fmt::format("/api/models/{}/revision/{}", name.repository, escaped(name.revision));
  require_success(environment, name, http_get(environment, path, append));
  try {
    const auto listing = nlohmann::json::parse(text);
    std::vector<std::string> files;
    for (const auto& sibling : listing.at("siblings")) {
      files.push_back(sibling.at("rfilename").get<std::string>());
    }
    std::erase_if(files, std::not_fn(is_plain_path));
    return files;
  } catch (const nlohmann::json::exception&) {
    throw strange_answer(name, "is no list of files");
  }
}

// It takes a request of its own, because mirrors send these headers for HEAD alone.
Version find_version(const Environment& environment, const Name& name) {
  const Response response = http_head(environment, path_of(name, name.revision), kLinkedChecksum);
  const bool is_linked = response.headers.contains(kLinkedChecksum);
  if (!is_linked) {
    require_success(environment, name, response);
  }
  Version version{.commit = response.header("x-repo-commit"),
                  .checksum = checksum_in(response.header(is_linked ? kLinkedChecksum : "etag"))};
  if (!is_hash(version.commit, kSha1Digits)) {
    throw strange_answer(name, "names no commit");
  }
  if (!is_hash(version.checksum, kSha256Digits) && !is_hash(version.checksum, kSha1Digits)) {
    throw strange_answer(name, "has no checksum");
  }
  return version;
}

void download(const Environment& environment, const Name& name, const Version& version,
              const std::filesystem::path& target,
              const decltype(ModelOptions::on_download)& on_progress) {
  OutputFile file(target.c_str());
  DownloadProgress progress{.file = name.file};
  const auto write = [&](std::string_view part, std::int64_t total) {
    file.write(part);
    progress.bytes += std::ssize(part);
    progress.total_bytes = total;
    if (on_progress) {
      on_progress(progress);
    }
  };
  require_success(environment, name, http_get(environment, path_of(name, version.commit), write));
  file.sync();
  verify(name, target, version.checksum);
}

}  // namespace zerohop::hub
