#include "casters.hpp"

#include <charconv>

namespace zerohop::python {
namespace {

/// It takes the reference. Null, with Python's error set, is no text.
bool take_bytes(PyObject* encoded, std::string& text) {
  const auto bytes = nb::steal<nb::bytes>(encoded);
  if (!bytes.is_valid()) {
    PyErr_Clear();
    return false;
  }
  text.assign(bytes.c_str(), bytes.size());
  return true;
}

}  // namespace

nb::handle text_to_python(std::string_view text) noexcept {
  return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
}

bool text_from_python(nb::handle source, std::string& text) noexcept {
  return take_bytes(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"), text);
}

bool path_from_python(nb::handle source, std::filesystem::path& path) noexcept {
  PyObject* encoded = nullptr;
  std::string text;
  if (!take_bytes(PyUnicode_FSConverter(source.ptr(), static_cast<void*>(&encoded)) != 0 ? encoded
                                                                                         : nullptr,
                  text)) {
    return false;
  }
  path = std::move(text);
  return true;
}

std::optional<double> seconds_since_1970(
    std::optional<std::chrono::system_clock::time_point> time) {
  if (!time) {
    return std::nullopt;
  }
  return std::chrono::duration<double>(time->time_since_epoch()).count();
}

double shortest(float value) {
  std::array<char, 32> digits{};
  const char* const end = std::to_chars(digits.begin(), digits.end(), value).ptr;
  double wide = value;
  std::from_chars(digits.data(), end, wide);
  return wide;
}

}  // namespace zerohop::python
