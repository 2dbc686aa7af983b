#include "model/hub/checksum.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include "core/files.hpp"

namespace zerohop::hub {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChunkBytes = 1 << 20;

void check(bool succeeded) {
  if (!succeeded) {
    throw Error("resource.library", "OpenSSL could not work out a checksum",
                "check that its configuration allows SHA-1 and SHA-256");
  }
}

std::string hash(const EVP_MD* algorithm, std::string_view prefix, const fs::path& path) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                      EVP_MD_CTX_free);
  check(state && EVP_DigestInit_ex(state.get(), algorithm, nullptr) == 1);
  check(EVP_DigestUpdate(state.get(), prefix.data(), prefix.size()) == 1);

  std::ifstream file(path, std::ios::binary);
  std::vector<char> chunk(kChunkBytes);
  while (file.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    check(EVP_DigestUpdate(state.get(), chunk.data(), file.gcount()) == 1);
  }
  if (!file.eof()) {
    throw read_error(path, errno);
  }

  std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
  unsigned size = 0;
  check(EVP_DigestFinal_ex(state.get(), bytes.data(), &size) == 1);
  return fmt::format("{:02x}", fmt::join(std::span(bytes).first(size), ""));
}

}  // namespace

std::string sha256_of(const fs::path& file) {
  return hash(EVP_sha256(), "", file);
}

std::string git_blob_id_of(const fs::path& file) {
  return hash(EVP_sha1(), fmt::format("blob {}{}", fs::file_size(file), '\0'), file);
}

}  // namespace zerohop::hub
