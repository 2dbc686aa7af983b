#include <memory>
#include <string>

#include <archive.h>
#include <archive_entry.h>

#include "harness.hpp"
#include "model/archive.hpp"
#include "model/recipe.hpp"

namespace zerohop {
namespace {

std::string zipped(std::string_view bytes) {
  constexpr std::size_t kOverhead = 1024;
  std::string result(2 * bytes.size() + kOverhead, '\0');
  std::size_t used = 0;
  const std::unique_ptr<archive, decltype(&archive_free)> writer(archive_write_new(), archive_free);
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_write_set_format_raw(writer.get());
  archive_write_add_filter_gzip(writer.get());
  archive_write_set_filter_option(writer.get(), "gzip", "compression-level", "0");
  archive_write_open_memory(writer.get(), result.data(), result.size(), &used);
  archive_write_header(writer.get(), entry.get());
  archive_write_data(writer.get(), bytes.data(), bytes.size());
  ensure(archive_write_close(writer.get()) == ARCHIVE_OK, "the input could not be zipped");
  result.resize(used);
  return result;
}

}  // namespace

// gzip's checksum would stop nearly every mutation, so a bare tar file is zipped here.
void fuzz(std::string_view input) {
  const std::string package = is_gzip(input) ? std::string(input) : zipped(input);
  Recipe::of(ModelFile::parse(package, "fuzz.tar.gz"), {});
}

}  // namespace zerohop
